package host_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/store"
)

func (s *site) tickNumber() (n uint64) {
	s.look(func(w *ecs.World) { n = schedule.Of(w).Now().Number })
	return n
}

func TestSleepingSectors(t *testing.T) {
	bubble(t, "with nothing to tick it neither ticks nor writes", func(t *testing.T) {
		s := openTown(t, host.Config{Game: till(t, drifting), Interval: time.Second, KeepEvents: 72 * time.Hour})
		s.give("ada", 1, Alarm{After: 48*time.Hour - time.Second/2}, game.Applied)
		pass(time.Hour)
		records := verified(t, s.config.Store).Sequence
		pass(46 * time.Hour)
		same(t, "the records", verified(t, s.config.Store).Sequence, records)
		same(t, "the ticks", s.tickNumber(), 0)

		pass(time.Hour + 9*time.Second) // the timer makes something that drifts
		same(t, "the drift", valueOf[Drift](s, "ada").X, 10)
		s.look(func(w *ecs.World) { succeed(t, w.Clear()) })
		ticks := s.tickNumber()
		pass(time.Hour)
		same(t, "the ticks", s.tickNumber(), ticks)
	})
	bubble(t, "commands do not wait for a tick, or hasten one", func(t *testing.T) {
		s, start := openTown(t, host.Config{Game: till(t, drifting), Interval: time.Hour}), time.Now()
		s.pay("ada", 1, 20)
		same(t, "the time that has passed", time.Since(start), 0)
		same(t, "the ticks", s.tickNumber(), 1)
	})
}

func TestAPanicReloadsOneSector(t *testing.T) {
	var broken atomic.Bool
	var panics diary[time.Time]
	faultyGame := till(t, eachTick(func(w *ecs.World, _ schedule.Tick) {
		if game.SectorOf(w).Name() == town && broken.Load() {
			succeed(t, w.SetKey(w.Spawn(Note{"half done"}), "half"))
			game.SectorOf(w).Emit(Paid{Player: "ada", N: 9})
			panics.add(time.Now())
			panic("a bug")
		}
	}))
	whole := func(s *site) {
		s.pay("ada", 1, 3)
		same(s.t, "the account", valueOf[Account](s, "ada"), accountAfter(3))
		same(s.t, "the tick's work", valueOf[Note](s, "half"), Note{})
	}
	bubble(t, "with back-off", func(t *testing.T) {
		s := openTown(t, host.Config{Game: faultyGame, Interval: time.Second})
		succeed(t, s.Add(t.Context(), "city", nil))
		s.pay("ada", 1, 2)
		synctest.Wait()
		broken.Store(true)
		pass(2 * time.Minute)
		var pauses []time.Duration
		for times := panics.take(); len(times) > 1; times = times[1:] {
			pauses = append(pauses, times[1].Sub(times[0]))
		}
		same(t, "the pauses", fmt.Sprint(pauses), "[100ms 200ms 400ms 800ms 1.6s 3.2s 6.4s 12.8s 25.6s 30s 30s]")
		same(t, "the state", s.state(), host.Reloading)
		_, err := s.try("ada", 3, Pay{N: 3})
		failsWith(t, err, host.ErrUnavailable, "a bug")
		succeed(t, s.Do(t.Context(), "city", func(w *ecs.World) error {
			same(t, "the other's ticks", schedule.Of(w).Now().Number, 121)
			return nil
		}))
		broken.Store(false)
		pass(30 * time.Second)
		whole(s)
	})
	bubble(t, "in a manual host", func(t *testing.T) {
		s := openTown(t, host.Config{Game: faultyGame, Manual: true})
		s.pay("ada", 1, 2)
		broken.Store(true)
		failsWith(t, s.Step(t.Context()), host.ErrUnavailable, "a bug")
		broken.Store(false)
		succeed(t, s.Step(t.Context()))
		whole(s)
	})
	bubble(t, "in Do", func(t *testing.T) {
		s := openTown(t, host.Config{})
		s.pay("ada", 1, 2)
		failsWith(t, s.Do(t.Context(), town, func(w *ecs.World) error { panic(w.SetKey(w.Spawn(Note{"x"}), "half")) }), host.ErrUnavailable)
		pass(time.Second)
		whole(s)
	})
}

func TestSeeding(t *testing.T) {
	var sown atomic.Int64
	seed := func(w *ecs.World) error {
		sown.Add(1)
		sector := game.SectorOf(w)
		sector.EmitAt(sector.Now().Add(time.Hour), Rang{Player: "ada"})
		return w.SetKey(w.Spawn(Account{Count: 5}), "ada")
	}
	bubble(t, "it is one record, and happens once", func(t *testing.T) {
		sown.Store(0)
		disk := newFaulty()
		s := startHost(t, host.Config{Store: disk})
		release := disk.hold("append")
		var added diary[error]
		for range 2 {
			go func() { added.add(s.Add(t.Context(), town, seed)) }()
		}
		same(t, "the sectors after an early crash", len(s.crashed().Sectors())+len(s.Sectors())+len(added.take()), 0)
		release()
		other := s.crashed()
		same(t, "the answers", added.take(), make([]error, 2))
		same(t, "the records", verified(t, disk).Sequence, 1)
		succeed(t, other.Add(t.Context(), town, seed))
		pass(time.Hour)
		same(t, "the account", valueOf[Account](other, "ada"), Account{Count: 5, Rung: 1})
		same(t, "the seedings", sown.Load(), 1)
	})
	bubble(t, "the sector exists when its seed's events are given out", func(t *testing.T) {
		var s *site
		var sectors diary[int]
		s = startHost(t, host.Config{OnEvent: func(host.Event) { sectors.add(len(s.Sectors())) }})
		succeed(t, s.Add(t.Context(), town, func(w *ecs.World) error {
			game.SectorOf(w).Emit(Rang{Player: "ada"})
			return seed(w)
		}))
		same(t, "the sectors at each event", sectors.take(), []int{1})
	})
	bubble(t, "a seed that fails leaves no sector", func(t *testing.T) {
		s := startHost(t, host.Config{EntityLimit: 2})
		failsWith(t, s.Add(t.Context(), town, func(w *ecs.World) error { w.Spawn(); return errBroken }), errBroken, town)
		failsWith(t, s.Add(t.Context(), town, func(*ecs.World) error { panic("a bug") }), nil, "a bug")
		failsWith(t, s.Add(t.Context(), town, func(w *ecs.World) error { w.Spawn(); w.Spawn(); w.Spawn(); return nil }), ecs.ErrEntityLimit)
		failsWith(t, s.Add(t.Context(), town, func(w *ecs.World) error { w.Spawn(struct{ F func() }{}); return nil }), save.ErrUnstorable)
		failsWith(t, s.Add(t.Context(), "@town", nil), host.ErrInvalid)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		for range 20 {
			failsWith(t, s.Add(ended, town, nil), context.Canceled)
		}
		same(t, "the sectors", len(s.crashed().Sectors()), 0)
		succeed(t, s.Add(t.Context(), town, seed))
		same(t, "the account", valueOf[Account](s, "ada").Count, 5)
	})
}

// A bubble fails if a goroutine is left, so each of these also shows that Close leaves none.
func TestClose(t *testing.T) {
	bubble(t, "it drains and checkpoints", func(t *testing.T) {
		disk := newFaulty()
		s := openTown(t, host.Config{Store: disk, Game: till(t, drifting), Interval: time.Second})
		s.pay("ada", 1, 1)
		pass(3 * time.Second)
		release := disk.hold("")
		var answers diary[error]
		go func() { _, err := s.try("bob", 1, Pay{N: 1}); answers.add(err) }()
		pass(2 * time.Second)
		go func() { answers.add(s.Close(t.Context())) }()
		synctest.Wait()
		_, err := s.try("ada", 2, Pay{N: 2})
		failsWith(t, err, host.ErrClosed)
		failsWith(t, s.Add(t.Context(), "city", nil), host.ErrClosed)
		release()
		synctest.Wait()
		same(t, "the answers", answers.take(), make([]error, 2))
		same(t, "the state", s.state(), host.Stopped)
		s.config.Manual = true
		s = s.restarted()
		same(t, "the drift", valueOf[Drift](s, "ada").X, 6)
		same(t, "the account", valueOf[Account](s, "bob"), accountAfter(1))
	})
	bubble(t, "it gives up on a store that hangs", func(t *testing.T) {
		disk := newFaulty()
		s := openTown(t, host.Config{Store: disk})
		s.pay("ada", 1, 1)
		disk.hold("")
		var answers diary[error]
		go func() { _, err := s.try("ada", 2, Pay{N: 2}); answers.add(err) }()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		failsWith(t, s.Close(ctx), context.DeadlineExceeded)
		same(t, "the account", valueOf[Account](s.crashed(), "ada"), accountAfter(1))
		failsWith(t, answers.take()[0], host.ErrUnavailable)
	})
}

func TestManualSteppingRepeats(t *testing.T) {
	run := func(t *testing.T, seed uint64, latency time.Duration) (world picture, events []host.Event) {
		disk := newFaulty()
		disk.on("", func(_ context.Context, write func() error) error { time.Sleep(latency); return write() })
		t.Cleanup(func() { pass(latency) }) // Close does not wait for a write that ignores its context
		var heard diary[host.Event]
		s := openTown(t, host.Config{Game: chaos(t, lateTypes), Store: disk, Manual: true, RandomSeed: seed, Interval: chaosTick, OnEvent: heard.add})
		for id := range uint64(30) {
			s.give("ada", id+1, Stir{}, game.Applied)
			succeed(t, s.Step(t.Context()), s.Step(t.Context()), s.Step(t.Context()))
		}
		same(t, "the ticks", s.tickNumber(), 90)
		s.look(func(w *ecs.World) { world = pictureOf(w) })
		return world, heard.take()
	}
	bubble(t, "whatever the store's speed", func(t *testing.T) {
		world, events := run(t, 1, 0)
		slowWorld, slowEvents := run(t, 1, time.Hour)
		same(t, "the world", slowWorld, world)
		same(t, "the events", slowEvents, events)
		for _, seed := range []uint64{0, 2} {
			if _, others := run(t, seed, 0); fmt.Sprint(others) == fmt.Sprint(events) {
				t.Errorf("seed %d gives the same events", seed)
			}
		}
		failsWith(t, openTown(t, host.Config{}).Step(t.Context()), host.ErrInvalid)
	})
}

func TestRecoveryTellsHooksAndEnterWhy(t *testing.T) {
	bubble(t, "and runs no reactor", func(t *testing.T) {
		var calls diary[string]
		g := till(t, module("witness", func(s *schedule.Schedule, w *ecs.World) {
			ecs.Of[Account](w).OnAdd(func(ecs.Entity, *Account) {
				if calls.add(fmt.Sprint("add ", w.Reason() == ecs.Loading)); w.Reason() == ecs.Ordinary {
					w.Spawn(Note{})
				}
			})
			ecs.Of[Note](w).OnRemove(func(ecs.Entity, *Note) { calls.add("remove") })
			schedule.Match(s.Add("witness"), ecs.NewQuery1[Drift](w)).Enter(func(ecs.Entity, ecs.Row1[Drift]) {
				calls.add(fmt.Sprint("enter ", w.Reason() == ecs.Loading))
			})
		}), func(p *game.Plugin) {
			game.React(p, "Witness", func(*game.Reaction, Paid) error { calls.add("react"); return nil })
		})
		s := openTown(t, host.Config{Game: g})
		s.pay("ada", 1, 1)
		s.look(func(w *ecs.World) { succeed(t, w.Destroy(w.Spawn(Note{}))) })
		pass(time.Second)
		same(t, "the calls", slices.Sorted(slices.Values(calls.take())), []string{"add false", "enter false", "react", "remove"})
		for range 2 {
			s = s.crashed()
			pass(time.Second)
			same(t, "the calls at recovery", calls.take(), []string{"add true", "enter true"})
			s.look(func(w *ecs.World) { same(t, "the entities", w.Len(), 2) })
		}
	})
}

func TestUnload(t *testing.T) {
	bubble(t, "until a call or a timer, across restarts", func(t *testing.T) {
		s := openTown(t, host.Config{Game: till(t, drifting), Interval: time.Second})
		s.pay("ada", 1, 1)
		s.give("bob", 1, Alarm{After: 5 * time.Hour}, game.Applied)
		pass(3 * time.Second)
		succeed(t, s.Unload(t.Context(), town), s.Unload(t.Context(), town))
		pass(time.Hour)
		for _, s := range []*site{s.crashed(), s.restarted()} {
			same(t, "the state", s.state(), host.Unloaded)
			at, _ := s.Locate("ada")
			same(t, "the location", at.Sector, town)
		}
		s = startHost(t, host.Config{Game: s.config.Game, Store: copyOf(t, s.config.Store), Interval: time.Hour})
		manual := startHost(t, host.Config{Game: s.config.Game, Store: copyOf(t, s.config.Store), Manual: true})
		same(t, "the drift", valueOf[Drift](manual, "ada").X, 4)
		same(t, "the state after a call", manual.crashed().state(), host.Running)
		pass(4 * time.Hour)
		same(t, "the state after the timer", s.state(), host.Running)
		same(t, "the rings", valueOf[Account](s, "bob").Rung, 1)
	})
	bubble(t, "among commands", func(t *testing.T) {
		s := openTown(t, host.Config{})
		var outcomes diary[error]
		for id := range uint64(30) {
			go func() { outcomes.add(s.Unload(t.Context(), town)) }()
			s.pay("ada", id+1, id+1)
		}
		same(t, "the account", valueOf[Account](s.crashed(), "ada"), accountAfter(30))
		same(t, "the outcomes", outcomes.take(), make([]error, 30))
	})
}

func TestFixKeepsTheFirstValue(t *testing.T) {
	disk := newFaulty()
	disk.refuse("append")
	_, err := host.StoreOnce(t.Context(), disk, "size", []byte("lost"))
	failsWith(t, err, errBroken, "size")
	disk.mend()
	for _, value := range []string{"first", "second", "first", ""} {
		got, err := host.StoreOnce(t.Context(), disk, "size", []byte(value))
		succeed(t, err)
		same(t, "the value", string(got), "first")
	}
	same(t, "the sectors", len(startHost(t, host.Config{Store: disk}).Sectors()), 0)
	_, err = host.StoreOnce(t.Context(), disk, "", nil)
	failsWith(t, err, host.ErrInvalid)
	succeed(t, disk.Append(t.Context(), "@torn", 1, make([]byte, 40)))
	_, err = host.StoreOnce(t.Context(), disk, "torn", nil)
	failsWith(t, err, save.ErrDamaged, "torn")
}

func TestStartRefusesBadSettings(t *testing.T) {
	for _, config := range []host.Config{{}, {Game: till(t), RunAhead: -1}, {Game: till(t), Interval: -1}} {
		config.Store = store.NewMemory()
		_, err := host.Start(t.Context(), config)
		failsWith(t, err, host.ErrInvalid)
	}
}
