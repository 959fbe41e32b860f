package core_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// arrive brings entities with the values 1, 2 and so on into the world, and calls end to commit or abort.
func arrive(w *core.World, e ids, chosen bool, end func(*core.Arrival)) {
	health := core.ComponentOf[Health](w)
	w.Defer(func() {
		arrival := w.Arrive(e, chosen)
		arrival.Add(w.ArchetypeOf([]*core.Component{health}), e)
		for n := range e {
			*core.Find[Health](health, e[n]) = Health(n + 1)
		}
		end(&arrival)
	})
}

func TestEveryWayToSpawnEndsAlike(t *testing.T) {
	const count = 130 // which spans three words of the index
	var want ids
	var values []Health
	for n := range count {
		want = append(want, entity.New(uint32(n+1), 0))
		values = append(values, Health(n+1))
	}
	commit := func(a *core.Arrival) { must(t, a.Commit(nil, func() {})) }
	ways := map[string]func(*ecs.World, *core.World){
		"Spawn": func(w *ecs.World, _ *core.World) {
			for _, value := range values {
				w.Spawn(value)
			}
		},
		"spawner": func(w *ecs.World, _ *core.World) {
			spawner := ecs.NewSpawner1[Health](w)
			for _, value := range values {
				_, err := spawner.Spawn(value)
				must(t, err)
			}
		},
		"batch": func(w *ecs.World, _ *core.World) {
			must(t, ecs.NewSpawner1[Health](w).SpawnBatch(make(ids, count), values))
		},
		"queued batch": func(w *ecs.World, _ *core.World) {
			w.Defer(func() { must(t, ecs.NewSpawner1[Health](w).SpawnBatch(make(ids, count), values)) })
		},
		"SpawnNow": func(w *ecs.World, inner *core.World) {
			w.Defer(func() {
				for _, value := range values {
					inner.SpawnNow(first(w.AllocateID()), []*core.Component{core.ComponentOf[Health](inner)}, []mem.Ptr{mem.PtrOf(&value)})
				}
			})
		},
		"arrival":        func(_ *ecs.World, inner *core.World) { arrive(inner, make(ids, count), false, commit) },
		"chosen arrival": func(_ *ecs.World, inner *core.World) { arrive(inner, slices.Clone(want), true, commit) },
	}
	for name, spawn := range ways {
		for _, setting := range []string{"plain", "watched", "derived", "hooked", "tracked"} {
			t.Run(name+"/"+setting, func(t *testing.T) {
				w, inner := newWorld(t)
				health, shadow := core.ComponentOf[Health](inner), core.ComponentOf[Shadow](inner)
				var heard ids
				hear := func(c core.Change) { heard = append(heard, c.Entity) }
				switch setting {
				case "watched":
					health.Watch(&core.Watcher{Notify: hear})
				case "derived":
					shadow.Derive(health, mem.PtrOf(new(Shadow(9))))
				case "hooked":
					ecs.Of[Health](w).OnAdd(func(e ecs.Entity, _ *Health) { heard = append(heard, e) })
				case "tracked":
					inner.Track(&core.Filter{Op: core.FilterHas, Component: health}).Watch(&core.Watcher{Notify: hear})
				}
				spawn(w, inner)

				run := slices.Collect(inner.Runs())[0]
				same(t, "rows", run.Entities, want...)
				same(t, "values", mem.Slice[Health](run.Values(health), count), values...)
				if setting == "derived" {
					same(t, "derived values", mem.Slice[Shadow](run.Values(shadow), count), slices.Repeat([]Shadow{9}, count)...)
				} else if setting != "plain" {
					same(t, "heard", heard, want...)
				}
			})
		}
	}
}

func TestAnAbortedArrivalGivesItsIDsBack(t *testing.T) {
	w, inner := newWorld(t)
	feed := record(0, core.ComponentOf[Health](inner).Watch)
	abort := func(a *core.Arrival) { a.Abort(false) }
	issued, reserved := make(ids, 2), entity.New(9, 3)
	must(t, w.ReserveIDs(reserved))
	arrive(inner, issued, false, abort)
	arrive(inner, ids{reserved, entity.New(1, 5)}, true, abort)
	feed.expect(t, "changes")
	same(t, "the next ids", ids{w.Spawn(), w.Spawn()}, issued...)
	must(t, w.ReleaseID(reserved))
}

func TestAnArrivalWhoseHookPanicsIsUndone(t *testing.T) {
	w, inner := newWorld(t)
	health, removed, undone := ecs.Of[Health](w), 0, false
	health.OnAdd(func(_ ecs.Entity, h *Health) {
		w.Spawn()
		if *h == 2 {
			panic("boom")
		}
	})
	health.OnRemove(func(ecs.Entity, *Health) { removed++ })
	members := record(0, inner.Track(&core.Filter{Op: core.FilterAll}).Watch)
	arrive(inner, make(ids, 3), false, func(a *core.Arrival) {
		_, panicked := errors.AsType[*core.PanicError](a.Commit(nil, func() { undone = true }))
		same(t, "panicked and undone", []bool{panicked, undone}, true, true)
	})
	same(t, "entities and remove hooks", []int{w.Len(), removed}, 0, 3)
	members.expect(t, "members")
}

func TestFamiliesKeepTheTableCount(t *testing.T) {
	const families = 200_000
	w, inner := newWorld(t)
	e := make(ids, 2*families)
	must(t, ecs.NewSpawner1[Health](w).SpawnBatch(e, nil))
	before := core.TableCount(inner)
	for i, child := range e[families:] {
		if err := w.SetParent(child, e[i]); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, "tables", core.TableCount(inner), before)
	equal(t, "children", ecs.NewQuery(w, ecs.Related[ecs.ChildOf]()).Count(), families)
}

func TestDefaultEntityLimit(t *testing.T) {
	_, inner := newWorld(t)
	same(t, "room", []bool{inner.Index().Room(16_000_000) == nil, inner.Index().Room(16_000_001) == nil}, true, false)
}
