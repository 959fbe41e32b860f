package host_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/store"
)

// marred is a store in which one record reads as something else, or with nil as missing.
type marred struct {
	store.Store
	sequence uint64
	data     []byte
}

func (m marred) Read(ctx context.Context, log string, from uint64) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		for r, err := range m.Store.Read(ctx, log, from) {
			if r.Sequence == m.sequence {
				r.Data = m.data
			}
			if (r.Data != nil || err != nil) && !yield(r, err) {
				return
			}
		}
	}
}

func storedRecord(t testing.TB, from store.Reader, log string, sequence uint64) []byte {
	for r, err := range from.Read(t.Context(), log, sequence) {
		succeed(t, err)
		return r.Data
	}
	return nil
}

func TestGapsAndDamageAreRefusedAndNamed(t *testing.T) {
	bubble(t, "in records and checkpoints", func(t *testing.T) {
		s, twin := openTown(t, host.Config{}), openTown(t, host.Config{})
		for _, s := range []*site{s, twin} {
			s.pay("ada", 1, 2)
			pass(30 * time.Second) // for a checkpoint
			s.pay("ada", 3, 6)
		}
		state := verified(t, s.config.Store)
		refused := func(data store.Store, words ...string) {
			t.Helper()
			_, err := host.Start(t.Context(), host.Config{Game: s.config.Game, Store: data})
			failsWith(t, err, save.ErrDamaged, append(words, town)...)
			_, err = host.Replay(t.Context(), s.config.Game, data, town)
			failsWith(t, err, save.ErrDamaged, append(words, town)...)
		}
		for n := state.Checkpoint.Sequence + 1; n <= state.Sequence; n++ {
			data, name := storedRecord(t, s.config.Store, town, n), fmt.Sprint("record ", n)
			refused(marred{s.config.Store, n, nil}, name, "missing")
			refused(marred{s.config.Store, n, data[:len(data)-1]}, name, "checksum")
			refused(marred{s.config.Store, n, storedRecord(t, s.config.Store, town, n-1)}, name, "does not follow")
			if n < state.Sequence { // another game's last record names a checkpoint that is missing
				refused(marred{s.config.Store, n, storedRecord(t, twin.config.Store, town, n)}, name, "does not follow")
			}
			data[len(data)/2] ^= 1
			refused(marred{s.config.Store, n, data}, name, "checksum")
		}
		same(t, "the store after all that", verified(t, s.config.Store).Hash, state.Hash)

		data, name := copyOf(t, s.config.Store), fmt.Sprint("checkpoint of record ", state.Checkpoint.Sequence)
		succeed(t, data.DeleteCheckpoint(t.Context(), town, state.Checkpoint.ID()))
		refused(data, name)
		succeed(t, data.PutCheckpoint(t.Context(), town, state.Checkpoint.ID(), []byte("something else")))
		refused(data, name, "hash")
	})
	bubble(t, "in a log under another name", func(t *testing.T) {
		s, data := openTown(t, host.Config{}), store.NewMemory()
		succeed(t, data.Append(t.Context(), "city", 1, storedRecord(t, s.config.Store, town, 1)))
		_, err := host.Start(t.Context(), host.Config{Game: s.config.Game, Store: data})
		failsWith(t, err, save.ErrDamaged, "city", "record 1")
	})
}

func checkpointsIn(t testing.TB, from store.Reader) []string {
	ids, err := from.Checkpoints(t.Context(), town)
	succeed(t, err)
	return slices.DeleteFunc(ids, func(id string) bool { return strings.Contains(id, ".uptime-") }) // such a marker is empty
}

func TestCheckpoints(t *testing.T) {
	drift := func(s *site) int {
		synctest.Wait()
		return valueOf[Drift](startHost(s.t, host.Config{Game: s.config.Game, Store: copyOf(s.t, s.config.Store), Manual: true}), "ada").X
	}
	bubble(t, "one counts only once a record names it", func(t *testing.T) {
		disk := newFaulty()
		s := openTown(t, host.Config{Store: disk, Game: till(t, drifting), Interval: time.Second, KeepEvents: 1})
		s.pay("ada", 1, 1)
		pass(25 * time.Second)
		same(t, "the drift", drift(s), 21)
		before := checkpointsIn(t, disk)
		disk.hold("append")
		pass(10 * time.Second)
		after := checkpointsIn(t, disk)
		same(t, "the checkpoints that were there", after[:len(after)-1], before)
		same(t, "the drift", drift(s), 21)

		other := s.crashed()
		if pass(time.Minute); slices.Contains(checkpointsIn(t, other.config.Store), after[len(after)-1]) {
			t.Error("the checkpoint that never counted is still there")
		}
	})
	bubble(t, "a slow one holds up no command", func(t *testing.T) {
		disk := newFaulty()
		s := openTown(t, host.Config{Store: disk})
		release := disk.hold("put")
		s.pay("ada", 1, 2)
		pass(time.Minute)
		s.pay("ada", 3, 4)
		release()
		same(t, "the account", valueOf[Account](s.crashed(), "ada"), accountAfter(4))
	})
	bubble(t, "they go on while the game's time is ahead of the clock", func(t *testing.T) {
		pass(time.Second)
		s := openTown(t, host.Config{Game: till(t, drifting), Manual: true, Interval: 100 * 365 * 24 * time.Hour})
		succeed(t, s.Step(t.Context()))
		s.pay("ada", 1, 1)
		s.config.Manual, s.config.Interval = false, time.Second
		s = s.restarted()
		pass(25 * time.Second)
		same(t, "the drift", drift(s), 21)
	})
}

// follow returns the numbers of a cursor's events, up to one that its handler refuses.
func (s *site) follow(cursor string, refuse uint64) (numbers []uint64) {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Millisecond)
	defer cancel()
	err := s.Follow(ctx, town, cursor, func(e host.Event) error {
		if e.Number == refuse {
			return errBroken
		}
		numbers = append(numbers, e.Number)
		return nil
	})
	if !errors.Is(err, errBroken) {
		failsWith(s.t, err, context.DeadlineExceeded)
	}
	return numbers
}

func span(first, last uint64) (numbers []uint64) {
	for n := first; n <= last; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func TestRetention(t *testing.T) {
	// live makes a payment every ten seconds, and returns the most that the store has held.
	live := func(s *site, first, last uint64) (records uint64, checkpoints int) {
		for id := first; id <= last; id++ {
			s.pay("ada", id, id)
			pass(10 * time.Second)
			oldest, newest, err := s.config.Store.Bounds(s.t.Context(), town)
			succeed(s.t, err)
			records, checkpoints = max(records, newest-oldest+1), max(checkpoints, len(checkpointsIn(s.t, s.config.Store)))
		}
		verified(s.t, s.config.Store)
		return records, checkpoints
	}
	config := host.Config{KeepEvents: 200 * time.Second, KeepResults: 10}
	bubble(t, "events are kept for their time, and the store levels off", func(t *testing.T) {
		s := openTown(t, config)
		records, checkpoints := live(s, 1, 60)
		if laterRecords, laterCheckpoints := live(s, 61, 200); laterRecords > records || laterCheckpoints > checkpoints || checkpoints > 8 {
			t.Errorf("it held %d records and %d checkpoints, and then %d and %d", records, checkpoints, laterRecords, laterCheckpoints)
		}
		kept := s.follow("new", 0)
		if same(t, "the events", kept, span(kept[0], 200)); len(kept) < 20 || len(kept) > 27 {
			t.Errorf("%d events are kept, of which 20 are due", len(kept))
		}
	})
	bubble(t, "the checkpoint before the last is kept, with the log behind it", func(t *testing.T) {
		s := openTown(t, host.Config{KeepEvents: 1})
		live(s, 1, 10)
		kept, err := verified(t, s.config.Store).Ledger.Kept()
		first, _, failure := s.config.Store.Bounds(t.Context(), town)
		succeed(t, err, failure)
		same(t, "the checkpoints", checkpointsIn(t, s.config.Store), []string{kept[0].ID(), kept[1].ID()})
		same(t, "the first record", first, kept[0].Sequence+1)
	})
	bubble(t, "a cursor holds back the log until it is dropped, and no checkpoints", func(t *testing.T) {
		s := openTown(t, config)
		s.pay("ada", 1, 5)
		same(t, "the events", s.follow("feed", 4), span(1, 3))
		s = s.crashed()
		if _, checkpoints := live(s, 6, 150); checkpoints > 10 {
			t.Errorf("%d checkpoints are held", checkpoints)
		}
		same(t, "the events", s.follow("feed", 100), span(4, 99))
		live(s, 151, 200)
		same(t, "the events", s.restarted().follow("feed", 120), span(100, 119))
		s = startHost(t, s.config)
		succeed(t, s.DropCursor(t.Context(), town, "feed"))
		live(s, 201, 202)
		if first := s.follow("feed", 0)[0]; first < 170 {
			t.Errorf("event %d is still kept", first)
		}
	})
	bubble(t, "a cursor that keeps up holds back nothing, and comes to rest", func(t *testing.T) {
		s := openTown(t, host.Config{KeepEvents: 1})
		var numbers diary[uint64]
		var ends diary[error]
		go func() {
			ends.add(s.Follow(t.Context(), town, "feed", func(e host.Event) error { numbers.add(e.Number); return nil }))
		}()
		synctest.Wait()
		live(s, 1, 20)
		for range 300 { // records with no events
			s.look(func(w *ecs.World) { w.Spawn() })
			pass(time.Second)
		}
		if records, _ := live(s, 21, 21); records > 100 {
			t.Errorf("%d records are held", records)
		}
		pass(time.Hour)
		last := verified(t, s.config.Store).Sequence
		pass(time.Hour)
		same(t, "the last record", verified(t, s.config.Store).Sequence, last)
		same(t, "the events", numbers.take(), span(1, 21))
		succeed(t, s.Close(t.Context()))
		synctest.Wait()
		failsWith(t, ends.take()[0], host.ErrClosed)
	})
	bubble(t, "unloading piles up no checkpoints while time stands still", func(t *testing.T) {
		s := openTown(t, host.Config{Manual: true, KeepEvents: 1})
		for id := range uint64(20) {
			s.pay("ada", id+1, id+1)
			succeed(t, s.Unload(t.Context(), town))
		}
		if n := len(checkpointsIn(t, s.config.Store)); n > 4 {
			t.Errorf("%d checkpoints are held", n)
		}
	})
}

func TestReplay(t *testing.T) {
	// edited adds a reactor, which may be nil, to those of the till.
	edited := func(t *testing.T, react func(*game.Reaction, ecs.Entity) error) *game.Game {
		return till(t, func(p *game.Plugin) {
			game.DefineTrait[Heat](p, "Heat")
			game.DefineEvent[Noted](p, "Noted")
			game.React(p, "Edit", func(r *game.Reaction, paid Paid) error {
				if e, _ := r.Lookup(paid.Player); paid.N == 3 && react != nil {
					return react(r, e)
				}
				return nil
			}, game.Writes[Heat](), game.Writes[Account](), game.Spawns(), game.Destroys())
		})
	}
	type edit = func(*game.Reaction, ecs.Entity) error
	heat := func(n int) edit {
		return func(r *game.Reaction, e ecs.Entity) error { game.Set(r, e, Heat{n}); return nil }
	}
	spawn := func(r *game.Reaction, _ ecs.Entity) error { r.Spawn(Heat{1}); return nil }
	destroy := func(r *game.Reaction, e ecs.Entity) error { r.Destroy(e); return nil }
	const one, two, account = `{"N":1}`, `{"N":2}`, `{"Count":3,"Digest":1026,"Rung":0}`
	for name, c := range map[string]struct {
		then, now                 edit
		trait, recorded, replayed string
	}{
		"another value":  {heat(1), heat(2), "till.Heat", one, two},
		"a new write":    {nil, heat(1), "till.Heat", "", one},
		"a lost write":   {heat(1), nil, "till.Heat", one, ""},
		"a new spawn":    {nil, spawn, "till.Heat", "", one},
		"a lost spawn":   {spawn, nil, "till.Heat", one, ""},
		"a new destroy":  {nil, destroy, "till.Account", account, ""},
		"a lost destroy": {destroy, nil, "till.Account", "", account},
		"a failure":      {now: func(*game.Reaction, ecs.Entity) error { return errBroken }},
	} {
		bubble(t, name, func(t *testing.T) {
			s := openTown(t, host.Config{Game: edited(t, c.then)})
			s.pay("ada", 1, 2)
			s = s.restarted()
			s.pay("ada", 3, 3)
			s.pay("bob", 1, 2)
			synctest.Wait()
			events, err := host.Replay(t.Context(), s.config.Game, s.config.Store, town)
			succeed(t, err)
			same(t, "the events", events, 5)

			_, err = host.Replay(t.Context(), edited(t, c.now), s.config.Store, town)
			d, ok := errors.AsType[*host.Divergence](err)
			if !ok || errors.Is(err, errBroken) != (c.trait == "") || (d.Entity == 0) != (c.trait == "") {
				t.Fatalf("got %v", err)
			}
			same(t, "the divergence", []any{d.Sector, d.First, d.Last, d.Trait, d.Recorded, d.Replayed}, []any{town, uint64(3), uint64(3), c.trait, c.recorded, c.replayed})
		})
	}
	bubble(t, "a first reactor for an event", func(t *testing.T) {
		define := func(p *game.Plugin) { game.DefineEvent[Noted](p, "Noted") }
		s := openTown(t, host.Config{Game: till(t, define)})
		s.pay("ada", 1, 1)
		s.look(func(w *ecs.World) { e, _ := w.Lookup("ada"); game.SectorOf(w).Emit(Noted{e}) })
		_, err := host.Replay(t.Context(), till(t, define, func(p *game.Plugin) {
			game.React(p, "Wipe", func(r *game.Reaction, n Noted) error { game.Remove[Account](r, n.ID); return nil }, game.Writes[Account]())
		}), s.config.Store, town)
		failsWith(t, err, nil, "events 2 to 2", "till.Account", "absent in the replay")
		_, err = host.Replay(t.Context(), s.config.Game, s.config.Store, "city")
		failsWith(t, err, host.ErrNoSector)
	})
}

func TestVerifyLooksBehindTheLastCheckpoint(t *testing.T) {
	bubble(t, "where a start does not", func(t *testing.T) {
		s := openTown(t, host.Config{})
		s.pay("ada", 1, 3)
		succeed(t, s.Close(t.Context()))
		s.config.Store = marred{s.config.Store, 2, nil}
		_, _, err := (&history.Log{Store: s.config.Store, Sector: town}).Verify(t.Context())
		failsWith(t, err, save.ErrDamaged, "record 2")
		startHost(t, s.config).pay("ada", 1, 4)
	})
}
