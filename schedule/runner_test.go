package schedule_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

func (g *game) runner() *schedule.Runner {
	return &schedule.Runner{World: func() *ecs.World { return g.w }, Interval: step, CatchUp: 3}
}

func TestRunKeepsTimeCatchesUpAndStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, start := newGame(t), time.Now()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var at []int64
		slow := g.Add("slow").Run(func(tick schedule.Tick) {
			equal(t, "the delta", tick.Delta, step)
			switch at = append(at, time.Since(start).Milliseconds()); tick.Number {
			case 1:
				time.Sleep(4 * time.Millisecond)
			case 2:
				time.Sleep(105 * time.Millisecond)
			case 7:
				cancel()
			}
		})
		last := g.Add("last")
		equal(t, "the error", g.runner().Run(ctx), context.Canceled)
		same(t, "the ticks' times", at, 10, 20, 125, 125, 125, 130, 140)
		equal(t, "the timing", slow.Timing(), schedule.Timing{Runs: 7, Max: 105 * time.Millisecond, Total: 109 * time.Millisecond})
		equal(t, "the last tick was finished", last.Timing().Runs, 7)
	})
}

func TestRunStopsWhileWaitingOrOnAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t)
		r := g.runner()
		ctx, cancel := context.WithTimeout(t.Context(), 25*time.Millisecond)
		defer cancel()
		equal(t, "the error", r.Run(ctx), context.DeadlineExceeded)
		equal(t, "ticks", g.Now().Number, 2)

		r.AfterTick = func(schedule.Tick) error { return errBroken }
		equal(t, "the error of AfterTick", r.Run(t.Context()), errBroken)
		refused(t, new(schedule.Runner).Run(t.Context()), schedule.ErrNoWorld)
		refused(t, (&schedule.Runner{World: r.World, Interval: -1}).Run(t.Context()), ecs.ErrValue)
	})
}

func TestAdvance(t *testing.T) {
	r := newGame(t).runner()
	for _, c := range []struct {
		elapsed  time.Duration
		ticks    int
		fraction float64
	}{{step / 2, 0, 0.5}, {-step, 0, 0.5}, {step * 7 / 4, 2, 0.25}, {time.Hour, 3, 0.25}, {step * 3 / 4, 1, 0}} {
		ticks, err := r.Advance(c.elapsed)
		must(t, err)
		equal(t, "ticks", ticks, c.ticks)
		equal(t, "the fraction", r.Fraction(), c.fraction)
	}
}

func TestAdvanceCountsATickWhoseCallbackFails(t *testing.T) {
	r := newGame(t).runner()
	r.AfterTick = func(schedule.Tick) error { return errBroken }
	ticks, err := r.Advance(3 * step)
	equal(t, "ticks", ticks, 1)
	equal(t, "the error", err, errBroken)
}

func TestTransitionsRunBetweenTicks(t *testing.T) {
	g, next := newGame(t), newGame(t)
	current := g
	r := &schedule.Runner{World: func() *ecs.World { return current.w }, Interval: step}
	refuses := func(cause error) {
		taken, err := r.ApplyNext()
		refused(t, err, cause)
		equal(t, "taken in spite of the refusal", taken, false)
	}
	g.HoldChanges(true)
	events := schedule.EventsOf[int](g.w)
	events.Handle("handler", func(int) { refuses(schedule.ErrInTick) })
	g.Add("leave").Run(func(schedule.Tick) {
		g.w.Spawn()
		must(t, g.DestroyLater(g.w.Spawn()))
		events.Emit(1)
		r.QueueTransition(func() error { current = next; return nil })
		r.QueueTransition(func() error { return errBroken })
		refuses(schedule.ErrInTick)
		refused(t, r.Step(), schedule.ErrInTick)
	})
	next.named("next")
	r.AfterTick = func(tick schedule.Tick) error {
		current.w.Defer(func() { refuses(ecs.ErrDeferred) })
		taken, err := r.ApplyNext()
		g.log("tick %d, entities %d, taken %v", tick.Number, g.w.Len(), taken)
		return err
	}

	must(t, r.Step())
	equal(t, "the transition's error", errors.Is(r.Step(), errBroken), true)
	must(t, r.Step())
	g.expect("tick 1, entities 1, taken true", "tick 1, entities 1, taken true", "tick 2, entities 1, taken false")
	next.expect("next", "next")

	next.Add("by hand").Run(func(schedule.Tick) { refuses(schedule.ErrInTick) })
	next.tick("next")
}
