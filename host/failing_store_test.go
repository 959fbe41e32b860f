package host_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

func TestFailingStore(t *testing.T) {
	for name, landed := range map[string]bool{"an append is refused": false, "an append lands and reports failure": true} {
		bubble(t, name, func(t *testing.T) {
			disk := newFaulty()
			var events diary[uint64]
			s := openTown(t, host.Config{Store: disk, OnEvent: func(e host.Event) { events.add(e.Number) }})
			s.pay("ada", 1, 1)
			disk.on("append", func(_ context.Context, write func() error) error {
				if landed {
					return errors.Join(write(), errBroken)
				}
				return errBroken
			})
			for id := range uint64(2) {
				_, err := s.try("ada", id+2, Pay{N: id + 2})
				failsWith(t, err, host.ErrUnavailable, town, errBroken.Error())
				pass(time.Minute)
			}
			same(t, "the state", s.state(), host.Stalled)
			failsWith(t, s.Sectors()[0].Err, errBroken)
			same(t, "the events so far", events.take(), []uint64{1})

			disk.mend()
			other := s.crashed()
			same(t, "whether a crash keeps it", valueOf[Account](other, "ada") == accountAfter(2), landed)
			pass(time.Second)
			same(t, "the state", s.state(), host.Running)
			same(t, "the account", valueOf[Account](s, "ada"), accountAfter(2))
			same(t, "the events", events.take(), []uint64{2})
			for _, s := range []*site{s, other} {
				s.pay("ada", 1, 3)
				same(t, "the account", valueOf[Account](s, "ada"), accountAfter(3))
			}
		})
	}
	bubble(t, "keys are found after an append has landed and filled the store", func(t *testing.T) {
		disk := newFaulty()
		s := openTown(t, host.Config{Store: disk})
		rename := func(from, to string) error {
			return s.Do(t.Context(), town, func(w *ecs.World) error {
				if from == "" {
					return w.SetKey(w.Spawn(Note{noise(0, 1<<14)}), to)
				}
				e, _ := w.Lookup(from)
				return w.SetKey(e, to)
			})
		}
		succeed(t, rename("", "old"))
		disk.on("append", func(_ context.Context, write func() error) error { return errors.Join(write(), store.ErrFull) })
		failsWith(t, rename("old", "new"), host.ErrUnavailable)
		pass(3 * time.Second)
		disk.mend()
		pass(time.Minute)
		_, old := s.Locate("old")
		_, found := s.Locate("new")
		same(t, "whether the old key and the new are found", []bool{old, found}, []bool{false, true})
	})
	bubble(t, "a step behind a slow commit outlives the panic of a later call", func(t *testing.T) {
		disk := newFaulty()
		s := openTown(t, host.Config{Store: disk, Manual: true, Game: till(t, eachTick(func(w *ecs.World, _ schedule.Tick) { w.Spawn(Note{}) }))})
		release := disk.hold("append")
		s.ticks(1)
		synctest.Wait()
		s.ticks(1)
		time.AfterFunc(time.Second, release)
		s.panicAfter(func(*ecs.World) {})
		s.look(func(w *ecs.World) { same(t, "the notes", ecs.NewQuery1[Note](w).Count(), 2) })
	})
	bubble(t, "every kind of write fails at random", func(t *testing.T) {
		disk := newFaulty()
		s := openTown(t, host.Config{Store: disk, Game: till(t, drifting), CheckpointEvery: time.Second / 5, KeepEvents: 1})
		var writes atomic.Uint64
		disk.on("", func(_ context.Context, write func() error) error {
			switch rand.New(rand.NewPCG(writes.Add(1), 7)).IntN(5) {
			case 0:
				return errBroken
			case 1:
				return errors.Join(write(), errBroken)
			}
			return write()
		})
		for id := uint64(1); id <= 150; pass(time.Second / 20) {
			if result, err := s.try("ada", id, Pay{N: id}); err != nil {
				failsWith(t, err, host.ErrUnavailable)
			} else {
				same(t, "the payments before", replyOf[uint64](t, result), id-1)
				id++
			}
			verified(t, disk.Store)
		}
		same(t, "the account", valueOf[Account](s.crashed(), "ada"), accountAfter(150))
	})
	for name, every := range map[string]time.Duration{"rare": time.Hour, "frequent": time.Second / 5} {
		bubble(t, "a slow commit stops ticks, with "+name+" checkpoints", func(t *testing.T) {
			var ticks atomic.Int64
			disk := newFaulty()
			openTown(t, host.Config{Store: disk, RunAhead: 10, CheckpointEvery: every, Game: till(t, eachTick(func(w *ecs.World, _ schedule.Tick) {
				ticks.Add(1)
				w.Spawn()
			}))})
			synctest.Wait()
			release, before := disk.hold("append"), ticks.Load()
			pass(time.Minute)
			same(t, "the ticks: one in the commit, and RunAhead more", ticks.Load()-before, 11)
			release()
			if pass(time.Second); ticks.Load()-before < 31 {
				t.Fatalf("it has run only %d ticks", ticks.Load()-before)
			}
		})
	}
	bubble(t, "a slow commit stops timers", func(t *testing.T) {
		var rings atomic.Int64
		disk := newFaulty()
		s := openTown(t, host.Config{Store: disk, RunAhead: 10, Game: till(t, func(p *game.Plugin) {
			game.React(p, "Count", func(*game.Reaction, Rang) error { rings.Add(1); return nil })
		})})
		s.give("ada", 1, Alarm{After: time.Second, Every: time.Second}, game.Applied)
		disk.hold("append")
		pass(time.Hour)
		same(t, "the rings", rings.Load(), 11)
	})
	bubble(t, "commands behind a slow commit share the next", func(t *testing.T) {
		disk := newFaulty()
		s := openTown(t, host.Config{Store: disk})
		release, before := disk.hold("append"), verified(t, disk).Sequence
		for id := range uint64(50) {
			go s.try("ada", id+1, Pay{N: id + 1}) //nolint:errcheck // the account shows the outcome
			synctest.Wait()
		}
		release()
		same(t, "the account", valueOf[Account](s, "ada"), accountAfter(50))
		same(t, "the records", verified(t, disk).Sequence-before, 2)
	})
	bubble(t, "a conflict stops the sector for good", func(t *testing.T) {
		loser := openTown(t, host.Config{})
		succeed(t, loser.Add(t.Context(), "city", nil))
		loser.pay("ada", 1, 1)
		winner := startHost(t, loser.config)
		winner.pay("ada", 2, 2)
		for range 2 {
			_, err := loser.try("ada", 2, Pay{N: 99})
			failsWith(t, err, store.ErrConflict, town)
			pass(time.Hour)
		}
		same(t, "the state", loser.state(), host.Stopped)
		failsWith(t, loser.Close(t.Context()), store.ErrConflict)
		same(t, "the account", valueOf[Account](winner.crashed(), "ada"), accountAfter(2))
	})
	bubble(t, "a start that cannot checkpoint fails, and harms nothing", func(t *testing.T) {
		disk := newFaulty()
		s := openTown(t, host.Config{Store: disk})
		s.pay("ada", 1, 2)
		disk.refuse("put")
		failsWith(t, s.Close(t.Context()), errBroken, town)
		s.config.Game = till(t, nudgingAtLoad)
		_, err := host.Start(t.Context(), s.config)
		failsWith(t, err, errBroken, town)
		disk.mend()
		startHost(t, s.config).pay("ada", 1, 3)
	})
}

func openFolder(t testing.TB, dir string, options ...sqlite.Option) store.Store {
	t.Helper()
	data, err := sqlite.Open(t.Context(), dir, options...)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, data.Close()) })
	return data
}

func TestFullStore(t *testing.T) {
	dir := t.TempDir()
	data, err := sqlite.Open(t.Context(), dir, sqlite.SizeLimit(256<<10))
	succeed(t, err)
	succeed(t, data.PutCheckpoint(t.Context(), "ballast", "1", make([]byte, 64<<10)))
	s := openTown(t, host.Config{Store: data})
	id := uint64(1)
	fill := func() {
		for ; ; id++ {
			if _, err := s.try("ada", id, Pay{id, noise(id, 10_000)}); err != nil {
				failsWith(t, err, sqlite.ErrFull, town)
				failsWith(t, err, host.ErrUnavailable)
				same(t, "the state", s.state(), host.Stalled)
				return
			} else if id > 100 {
				t.Fatal("the store does not fill")
			}
		}
	}

	// Room is made while it runs.
	fill()
	succeed(t, data.DeleteCheckpoint(t.Context(), "ballast", "1"))
	for deadline := time.Now().Add(time.Minute); s.state() != host.Running && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	same(t, "the account", valueOf[Account](s, "ada"), accountAfter(id))

	// It is started again with more.
	fill()
	failsWith(t, s.Close(t.Context()), sqlite.ErrFull)
	succeed(t, data.Close())
	s = startHost(t, host.Config{Store: openFolder(t, dir)})
	same(t, "the account", valueOf[Account](s, "ada"), accountAfter(id-1))
	s.pay("ada", 1, id+1)
	same(t, "the last event", verified(t, s.config.Store).Events, id+1)
}
