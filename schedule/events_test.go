package schedule_test

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

func TestEventsArriveInOrderAtTheEnd(t *testing.T) {
	g := newGame(t)
	numbers, words := schedule.EventsOf[int](g.w), schedule.EventsOf[string](g.w)
	numbers.Handle("numbers", func(n int) {
		g.log("%d", n)
		g.w.Spawn()
		words.Emit("echo")
	})
	remove := words.Handle("words", func(word string) { g.log("%s %d", word, g.w.Len()) })
	g.Add("emit").Run(func(schedule.Tick) {
		numbers.Emit(1)
		schedule.EventsOf[string](g.w).Emit("word")
		schedule.EventsOf[bool](g.w).Emit(true) // nobody listens
		numbers.Emit(2)
	})
	g.named("store", schedule.In(schedule.Store))
	g.tick("store", "1", "word 1", "2", "echo 2", "echo 2")
	remove()
	g.tick("store", "1", "2")
}

func TestEventRoundsAreBounded(t *testing.T) {
	g := newGame(t)
	g.LimitEventRounds(3)
	countdown := schedule.EventsOf[int](g.w)
	countdown.Handle("countdown", func(n int) {
		if g.log("%d", n); n > 0 {
			countdown.Emit(n - 1)
		}
	})
	countdown.Emit(5)
	g.tick("5", "4", "3")
	_ = g.failure(schedule.ErrEventRounds, "")
	g.tick("2", "1", "0")
}

func TestEventsOfAHeldDestroyArriveInItsTick(t *testing.T) {
	g := newGame(t)
	lost := schedule.EventsOf[Hull](g.w)
	lost.Handle("mourn", func(h Hull) { g.log("lost %d", h) })
	g.hull.OnRemove(func(_ ecs.Entity, h *Hull) { lost.Emit(*h) })
	must(t, g.DestroyLater(g.w.Spawn(Hull(1))))
	g.tick("lost 1")
}

func TestRemovedHandlersAreFreed(t *testing.T) {
	g := newGame(t)
	events := schedule.EventsOf[Hull](g.w)
	events.Handle("kept", func(h Hull) { g.log("kept %d", h) })
	handler := func(Hull) {}
	live := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	before := live()
	for i := range 100_000 {
		remove := events.Handle(strconv.Itoa(i), handler)
		remove()
		remove()
	}
	equal(t, "the heap has grown by a megabyte", live() > before+1<<20, false)
	events.Emit(1)
	g.tick("kept 1")
}

func TestAHandlerMayRemoveItselfAndOthers(t *testing.T) {
	g := newGame(t)
	events, e := schedule.EventsOf[Hull](g.w), g.w.Spawn()
	var removers []func()
	removers = append(removers, events.Handle("once", func(Hull) {
		for _, remove := range removers {
			remove()
		}
		events.Handle("late", func(h Hull) { g.log("late %d", h) })
		must(t, g.w.SetParent(e, e))
	}), events.Handle("never", func(Hull) { g.log("never") }))
	events.Handle("kept", func(h Hull) { g.log("kept %d", h) })
	events.Emit(1)
	events.Emit(2)
	g.tick("kept 1", "kept 2", "late 2")
	_ = g.failure(ecs.ErrCycle, "once")
}
