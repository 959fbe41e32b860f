package ecs_test

import (
	"errors"
	"reflect"
	"runtime"
	"strconv"
	"testing"
	"weak"

	"github.com/orrery/orrery/ecs"
)

// payload is large enough to get an allocation of its own.
type payload [8]int

type Cargo struct {
	Text  string
	List  []int
	Table map[int]int
	Box   *payload
}

func newCargo(n int) Cargo {
	return Cargo{strconv.Itoa(n), []int{n}, map[int]int{n: n}, &payload{n}}
}

func TestPointersSurviveTableChangesUnderTheCollector(t *testing.T) {
	w := newWorld(t)
	cargo, docked, e := ecs.Of[Cargo](w), ecs.Of[Docked](w), spawn(w, 500)
	for round := range 10 {
		collected := make(chan struct{})
		go func() { runtime.GC(); close(collected) }()
		for running := true; running; {
			select {
			case <-collected:
				running = false
			default:
				runtime.Gosched()
			}
			w.Defer(func() {
				for i := round; i < len(e); i += 10 {
					must(t, cargo.Remove(e[i]), cargo.Set(e[i], newCargo(i)))
				}
			})
			for _, id := range e {
				must(t, docked.Set(id, Docked{}))
			}
			for _, id := range e {
				must(t, docked.Remove(id))
			}
		}
	}
	for i, id := range e {
		if got, _ := cargo.Get(id); !reflect.DeepEqual(got, newCargo(i)) {
			t.Fatalf("cargo %d = %v", i, got)
		}
	}
}

func TestRemovedValuesAreFreed(t *testing.T) {
	type Tows Cargo
	var w *ecs.World
	var cargo ecs.Component[Cargo]
	var a, b ecs.Entity
	deferred := func(f func() error) (err error) {
		w.Defer(func() { err = f() })
		return err
	}
	for name, use := range map[string]func(Cargo) error{
		"Remove":    func(c Cargo) error { return errors.Join(cargo.Set(a, c), cargo.Remove(a)) },
		"overwrite": func(c Cargo) error { return errors.Join(cargo.Set(a, c), cargo.Set(a, Cargo{})) },
		"Destroy":   func(c Cargo) error { return w.Destroy(w.Spawn(c)) },
		"cascade":   func(c Cargo) error { return errors.Join(w.SetParent(w.Spawn(c), a), w.Destroy(a)) },
		"Clear":     func(c Cargo) error { ecs.ResourceOf[Cargo](w).Set(c); w.Spawn(c); return w.Clear() },
		"table change": func(c Cargo) error {
			return errors.Join(cargo.Set(a, c), ecs.Of[Docked](w).Set(a, Docked{}), w.Destroy(a))
		},
		"dropped change": func(c Cargo) error {
			return deferred(func() error { return errors.Join(w.Destroy(a), cargo.Set(a, c)) })
		},
		"watched loop": func(c Cargo) error {
			cargo.Watch()
			e := w.Spawn(c)
			each(ecs.NewQuery1[Cargo](w), false, func(ecs.Entity, *Cargo) {})
			return w.Destroy(e)
		},
		"edge": func(c Cargo) error {
			tows := ecs.RelationOf[Tows](w)
			return errors.Join(tows.Set(a, b, Tows(c)), tows.Remove(a, b))
		},
		"replaced edge": func(c Cargo) error {
			tows := ecs.RelationOf[Tows](w, ecs.Exclusive())
			return errors.Join(tows.Set(a, b, Tows(c)), tows.Add(a, a))
		},
		"edge to the dead": func(c Cargo) error {
			return deferred(func() error { return errors.Join(ecs.RelationOf[Tows](w).Set(a, b, Tows(c)), w.Destroy(b)) })
		},
		"resource": func(c Cargo) error { r := ecs.ResourceOf[Cargo](w); r.Set(c); r.Remove(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			w = newWorld(t)
			cargo, a, b = ecs.Of[Cargo](w), w.Spawn(), w.Spawn()
			box := func() weak.Pointer[payload] {
				c := newCargo(1)
				must(t, use(c))
				return weak.Make(c.Box)
			}()
			runtime.GC()
			equal(t, "freed", box.Value() == nil, true)
		})
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	if testing.CoverMode() == "atomic" {
		t.Skip("atomic coverage counters keep the iterators from being inlined")
	}
	w := newWorld(t)
	pos, health := ecs.Of[Position](w), ecs.Of[Health](w)
	e := spawn(w, 300, Position{}, Velocity{X: 1})
	for _, child := range e[1:] {
		must(t, w.SetParent(child, e[0]))
	}
	q, spawner := ecs.NewQuery2[Position, Velocity](w), ecs.NewSpawner1[Health](w)
	children := ecs.NewQuery1[Position](w, ecs.RelatedTo[ecs.ChildOf](e[0]))
	watcher, buffer := ecs.Of[Velocity](w).Watch(), make(ids, 0, len(e))
	unwatched := ecs.NewQuery2[Position, Velocity](w, ecs.ReadOnly[Velocity]())
	addRemove := func() bool { return health.Set(e[1], 1) == nil && health.Remove(e[1]) == nil }
	for name, work := range map[string]func() bool{
		"iterate": func() bool {
			for _, row := range unwatched.All() {
				p, v := row.Get()
				p.X += v.X
			}
			return pos.Mut(e[0]).X > 0
		},
		"iterate chunks": func() bool {
			n := 0
			for _, chunk := range q.Chunks() {
				n += len(first(chunk.Get()))
			}
			return n == len(e)
		},
		"iterate watched": func() bool {
			for _, row := range q.All() {
				second(row.Get()).Y++
			}
			return len(watcher.Drain(buffer)) == len(e)
		},
		"iterate children":    func() bool { return children.Count() == len(e)-1 },
		"get":                 func() bool { return second(pos.Get(e[7])) && pos.Set(e[7], Position{}) == nil },
		"add-remove":          addRemove,
		"deferred add-remove": func() (ok bool) { w.Defer(func() { ok = addRemove() }); return ok },
		"spawn-destroy":       func() bool { return w.Destroy(first(spawner.Spawn(1))) == nil },
		"AppendChildren":      func() bool { return len(first(w.AppendChildren(buffer, e[0]))) == len(e)-1 },
	} {
		worked := true
		equal(t, "allocations of "+name, testing.AllocsPerRun(20, func() { worked = work() && worked }), 0)
		equal(t, name+" worked", worked, true)
	}
}
