package host_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/store"
)

func TestTicksThatNobodyAttendsToShareRecords(t *testing.T) {
	bubble(t, "", func(t *testing.T) {
		const interval = 10 * time.Millisecond
		data := store.NewMemory()
		spawning := eachTick(func(w *ecs.World, _ schedule.Tick) { w.Spawn(Note{}) })
		s := openTown(t, host.Config{Game: till(t, spawning), Store: data, Interval: interval, CheckpointEvery: time.Hour})
		recordsIn := func(d time.Duration) uint64 {
			before := verified(t, data).Sequence
			pass(d)
			return verified(t, data).Sequence - before
		}
		pass(2*time.Second + interval/2)
		same(t, "records in a second", recordsIn(time.Second), 4)

		for range 30 {
			pass(interval)
			var ticks int
			succeed(t, s.Peek(t.Context(), town, func(w *ecs.World) error {
				ticks = w.Len()
				return nil
			}))
			if behind := ticks - verified(t, data).World.Living(); behind > 25 {
				t.Fatalf("a crash would lose %d ticks, which is over a quarter of a second", behind)
			}
		}

		began := time.Now()
		s.give("ada", 1, Pay{N: 1}, game.Applied)
		same(t, "the wait for an answer", time.Since(began), 0)
		same(t, "records in the half second after a call", recordsIn(time.Second/2), 50)
	})
}
