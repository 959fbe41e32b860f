package hierarchy_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/snapshot"
)

func TestHandlersBelongToOneTypeAndOneTree(t *testing.T) {
	f := newFamily(t)
	ecs.RelationOf[follows](f.w, ecs.Exclusive())
	var log []string
	must(hierarchy.EventsOf[hit](f.tree).On(f.a, record(&log, "a", hierarchy.Stop)))
	must(hierarchy.EventsOf[hit](hierarchy.Over[follows](f.w)).Up(f.a, hit{}))
	must(hierarchy.EventsOf[string](f.tree).Up(f.a, ""))
	same(t, "consumer", must(hierarchy.EventsOf[hit](hierarchy.Of(f.w)).Up(f.d, hit{})), f.a)
	sameList(t, "log", log, "a")
}

func TestHandlersChangeDuringASend(t *testing.T) {
	f := newFamily(t)
	hits := hierarchy.EventsOf[hit](f.tree)
	var log []string
	var once, second func()
	once = must(hits.On(f.d, func(_, _ ecs.Entity, _ *hit) hierarchy.Flow {
		once()
		second()
		must(hits.On(f.a, record(&log, "new", hierarchy.Continue)))
		return hierarchy.Continue
	}))
	second = must(hits.On(f.d, record(&log, "cancelled", hierarchy.Continue)))
	must(hits.On(f.d, record(&log, "third", hierarchy.Continue)))
	must(hits.Up(f.d, hit{}))
	must(hits.Up(f.d, hit{}))
	sameList(t, "log", log, "third", "third", "new")
}

func TestNestedSendsKeepTheirOwnEvent(t *testing.T) {
	f := newFamily(t)
	hits := hierarchy.EventsOf[hit](f.tree)
	must(hits.On(f.b, func(_, _ ecs.Entity, h *hit) hierarchy.Flow {
		h.Damage--
		must(hits.Up(f.f, hit{100}))
		return hierarchy.Continue
	}))
	var got []int
	must(hits.On(f.a, func(_, origin ecs.Entity, h *hit) hierarchy.Flow {
		got = append(got, int(origin.Index()), h.Damage)
		return hierarchy.Continue
	}))
	must(hits.Up(f.d, hit{10}))
	sameList(t, "origins and damage", got, int(f.f.Index()), 100, int(f.d.Index()), 9)
}

func TestHandlersThatFeedEachOtherAreStopped(t *testing.T) {
	f := newFamily(t)
	hits := hierarchy.EventsOf[hit](f.tree)
	calls := 0
	var last error
	hits.OnEvery(func(at, _ ecs.Entity, _ *hit) hierarchy.Flow {
		calls++
		_, _ = hits.Up(at, hit{})
		_, last = hits.Up(at, hit{})
		return hierarchy.Continue
	})
	for round := 1; round <= 2; round++ {
		must(hits.Up(f.a, hit{}))
		same(t, "calls", calls, 100*round)
		fails(t, last, "Up", hierarchy.ErrEventLoop, "hit")
	}
}

func TestHandlerOnAQueuedSpawn(t *testing.T) {
	f := newFamily(t)
	hits := hierarchy.EventsOf[hit](f.tree)
	var log []string
	f.w.Defer(func() {
		e := spawn(f.w, f.a, "new")
		must(hits.On(e, record(&log, "kept", hierarchy.Continue)))
		must(hits.On(e, record(&log, "cancelled", hierarchy.Continue)))()
	})
	must(hits.Down(f.a, hit{}))
	sameList(t, "log", log, "kept")
}

func TestRemoveHookCanStillSend(t *testing.T) {
	f := newFamily(t)
	hits := hierarchy.EventsOf[hit](f.tree)
	var log []string
	ecs.Of[hierarchy.Name](f.w).OnRemove(func(e ecs.Entity, _ *hierarchy.Name) { must(hits.Up(e, hit{})) })
	must(hits.On(f.c, record(&log, "c", hierarchy.Continue)))
	check(f.w.Destroy(f.a))
	sameList(t, "log", log, "c", "c")
}

// listen gives e a consuming handler that alone keeps some memory alive.
func listen(hits *hierarchy.Events[hit], e ecs.Entity) (held weak.Pointer[[64]int], remove func()) {
	memory := new([64]int)
	return weak.Make(memory), must(hits.On(e, func(_, _ ecs.Entity, _ *hit) hierarchy.Flow {
		memory[0]++
		return hierarchy.Stop
	}))
}

func TestHandlersDieWithTheirEntity(t *testing.T) {
	for name, kill := range map[string]func(f family){
		"destroy": func(f family) { check(f.w.Destroy(f.d)) },
		"cascade": func(f family) { check(f.w.Destroy(f.a)) },
		"queued":  func(f family) { f.w.Defer(func() { check(f.w.Destroy(f.d)) }) },
		"clear":   func(f family) { check(f.w.Clear()) },
		"move": func(f family) {
			next := ecs.NewWorld()
			hierarchy.Of(next)
			must(snapshot.Move(f.w, next, []ecs.Entity{f.a}))
		},
	} {
		f := newFamily(t)
		hits := hierarchy.EventsOf[hit](f.tree)
		held, remove := listen(hits, f.d)
		kill(f)
		runtime.GC()
		same(t, name+": memory held", held.Value() != nil, false)
		check(f.w.SpawnAt(f.d))
		same(t, name+": consumer once the id is back", must(hits.Up(f.d, hit{})), 0)
		listen(hits, f.d)
		remove()
		same(t, name+": consumer after a stale remove", must(hits.Up(f.d, hit{})), f.d)
	}
}

func TestFailedArrivalLeavesNoHandler(t *testing.T) {
	from, to := newFamily(t), newFamily(t)
	hits := hierarchy.EventsOf[hit](to.tree)
	listen(hits, to.a)
	var arrived ecs.Entity
	var held weak.Pointer[[64]int]
	refuse := true
	ecs.Of[hierarchy.Name](to.w).OnAdd(func(e ecs.Entity, _ *hierarchy.Name) {
		arrived = e
		if held, _ = listen(hits, e); refuse {
			panic("refused")
		}
	})
	_, err := snapshot.Move(from.w, to.w, []ecs.Entity{from.d})
	same(t, "Move failed", err != nil, true)
	runtime.GC()
	same(t, "memory held", held.Value() != nil, false)
	check(to.w.SpawnAt(arrived))
	same(t, "consumer once the id is back", must(hits.Up(arrived, hit{})), 0)

	refuse = false
	must(snapshot.Move(from.w, to.w, []ecs.Entity{from.d}))
	same(t, "consumer after a good move", must(hits.Up(arrived, hit{})), arrived)
}
