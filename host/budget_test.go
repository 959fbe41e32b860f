package host_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/store"
)

// memo makes an event take about 4 KB of log.
var memo = noise(0, 4000)

// chatter emits that many large events in a sector, one every 100 ms. It needs a bubble.
func (s *site) chatter(sector string, events int) {
	s.t.Helper()
	for range events {
		succeed(s.t, s.Do(s.t.Context(), sector, func(w *ecs.World) error { game.SectorOf(w).Emit(Paid{"ada", 1, memo}); return nil }))
		pass(100 * time.Millisecond)
	}
}

// storedBytes returns the size of a sector's records and checkpoints, having verified them.
func storedBytes(t testing.TB, from store.Reader, sector string) (total int) {
	t.Helper()
	_, _, err := (&history.Log{Store: from, Sector: sector}).Verify(t.Context())
	first, _, noBounds := from.Bounds(t.Context(), sector)
	ids, noList := from.Checkpoints(t.Context(), sector)
	succeed(t, err, noBounds, noList)
	for r, err := range from.Read(t.Context(), sector, first) {
		succeed(t, err)
		total += len(r.Data)
	}
	for _, id := range ids {
		data, err := from.Checkpoint(t.Context(), sector, id)
		succeed(t, err)
		total += len(data)
	}
	return total
}

// measure returns the value of a counter or a gauge that has no labels.
func (s *site) measure(name string) float64 {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(s.Metrics())
	families, err := registry.Gather()
	succeed(s.t, err)
	for _, family := range families {
		if family.GetName() == name {
			return family.GetMetric()[0].GetCounter().GetValue() + family.GetMetric()[0].GetGauge().GetValue()
		}
	}
	s.t.Fatalf("there is no metric %s", name)
	return 0
}

func TestHistoryKeepsToItsBudget(t *testing.T) {
	const budget = 400_000
	bubble(t, "and says that events are cut", func(t *testing.T) {
		var logged strings.Builder
		s := openTown(t, host.Config{HistoryBytes: budget, Logger: slog.New(slog.NewTextHandler(&logged, nil))})
		s.chatter(town, 40)
		same(t, "whether events are cut within the budget", s.Sectors()[0].EventsCut, false)
		for range 20 {
			s.chatter(town, 20)
			size := storedBytes(t, s.config.Store, town)
			if size > budget || size < budget/2 {
				t.Fatalf("the store has %d bytes", size)
			}
			same(t, "the measured bytes", s.measure("orrery_history_bytes"), float64(size))
		}
		same(t, "whether events are cut", s.Sectors()[0].EventsCut, true)
		same(t, "whether cuts are counted", s.measure("orrery_history_cuts_total") > 0, true)
		same(t, "the warnings", strings.Count(logged.String(), "before KeepEvents"), 1)

		s = s.crashed()
		same(t, "whether events are cut after a crash", s.Sectors()[0].EventsCut, true)
		same(t, "the payments", valueOf[Account](s, "ada").Count, 440)
		kept := s.follow("new", 0)
		same(t, "the events", kept, span(kept[0], 440))
		_, err := host.Replay(t.Context(), s.config.Game, s.config.Store, town)
		succeed(t, err)
	})
	for name, wrong := range map[string]time.Duration{"a right clock": 0, "a clock in the future": year} {
		bubble(t, "the oldest goes first, though it is unloaded and stamped by "+name, func(t *testing.T) {
			s := startOff(t, host.Config{Game: till(t), Store: store.NewMemory(), HistoryBytes: budget}, wrong)
			succeed(t, s.Add(t.Context(), "port", nil))
			s.chatter("port", 50)
			succeed(t, s.Unload(t.Context(), "port"))
			s = s.after(time.Minute, 0)
			succeed(t, s.Add(t.Context(), town, nil))
			s.chatter(town, 60)
			port, all := s.Sectors()[0], s.Sectors()
			same(t, "the cuts", []any{port.State, port.EventsCut, all[1].EventsCut}, []any{host.Unloaded, true, false})
			if size := storedBytes(t, s.config.Store, "port") + storedBytes(t, s.config.Store, town); size > budget {
				t.Errorf("the store has %d bytes", size)
			}
			s = s.crashed()
			s.chatter("port", 1)
			storedBytes(t, s.config.Store, "port")
		})
	}
	bubble(t, "a cursor loses nothing", func(t *testing.T) {
		s := openTown(t, host.Config{HistoryBytes: budget})
		s.chatter(town, 5)
		same(t, "the events", s.follow("feed", 4), span(1, 3))
		s.chatter(town, 200)
		s = s.crashed()
		s.chatter(town, 95)
		same(t, "the events", s.follow("feed", 0), span(4, 300))
		s.chatter(town, 30)
		if size := storedBytes(t, s.config.Store, town); size > budget {
			t.Errorf("the store has %d bytes once the cursor has moved on", size)
		}
	})
	bubble(t, "recovery loses nothing to a budget that nothing fits", func(t *testing.T) {
		s := openTown(t, host.Config{HistoryBytes: 1})
		for id := uint64(1); id < 30; id++ {
			s.pay("ada", id, id)
			same(t, "the account", valueOf[Account](s.crashed(), "ada"), accountAfter(id))
		}
	})
	t.Run("a negative budget is refused", func(t *testing.T) {
		_, err := host.Start(t.Context(), host.Config{Game: till(t), HistoryBytes: -1})
		failsWith(t, err, host.ErrInvalid)
	})
}

func TestRecordsWithNoEventsAreNotKept(t *testing.T) {
	bubble(t, "once the log is large", func(t *testing.T) {
		s := openTown(t, host.Config{})
		var note ecs.Entity
		s.look(func(w *ecs.World) { note = w.Spawn(Note{}) })
		for n := range 100 {
			s.look(func(w *ecs.World) {
				_ = ecs.Of[Note](w).Set(note, Note{noise(uint64(n), 100_000)})
			})
			pass(time.Second)
		}
		first, last, err := s.config.Store.Bounds(t.Context(), town)
		succeed(t, err)
		if last-first > 35 {
			t.Errorf("records %d to %d are kept", first, last)
		}
		same(t, "whether events are cut", s.Sectors()[0].EventsCut, false)
	})
}

func TestPruningDoesNotGoByTheWallClock(t *testing.T) {
	begin := func(t *testing.T, keep, wrong time.Duration) *site {
		s := startOff(t, host.Config{Game: till(t), Store: store.NewMemory(), KeepEvents: keep, CheckpointEvery: time.Second}, wrong)
		succeed(t, s.Add(t.Context(), town, nil))
		s.chatter(town, 50)
		return s
	}
	bubble(t, "a record from the future does not freeze it", func(t *testing.T) {
		s := begin(t, 5*time.Second, year).after(0, 0)
		s.chatter(town, 100)
		if first := s.follow("new", 0)[0]; first < 75 || first > 101 {
			t.Errorf("the first kept event is %d", first)
		}
	})
	for name, wrong := range map[string]time.Duration{"future": year, "past": -year} {
		bubble(t, "a reading in the "+name+" prunes nothing", func(t *testing.T) {
			s := begin(t, time.Hour, 0).after(0, wrong)
			s.chatter(town, 50)
			s = s.after(0, 0)
			s.chatter(town, 50)
			same(t, "the events", s.follow("new", 0), span(1, 150))
		})
	}
	bubble(t, "nor does one long step", func(t *testing.T) {
		s := begin(t, time.Hour, 0)
		s.config.Manual, s.config.Interval = true, year
		s = s.restarted()
		succeed(t, s.Step(t.Context()))
		s.chatter(town, 1)
		s.config.Manual, s.config.Interval = false, 0
		s = s.restarted()
		s.chatter(town, 49)
		same(t, "the events", s.follow("new", 0), span(1, 100))
	})
}
