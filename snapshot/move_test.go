package snapshot_test

import (
	"errors"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
)

func TestMoveTakesTreesWhole(t *testing.T) {
	p := newTrip(t)
	holes := ids{p.to.Spawn(), p.to.Spawn(), p.to.Spawn()}
	must(t, p.to.Destroy(holes[0]), p.to.Destroy(holes[2]))
	probe, guards := p.from.Spawn(Target{p.pilot}), ecs.RelationOf[Guards](p.from)
	must(t, guards.Set(p.ship, p.gunner, Guards{probe}), guards.Add(p.ship, p.pilot))

	moved, err := snapshot.Move(p.from, p.to, ids{probe, p.ship}, snapshot.RefuseExternal())
	must(t, err)
	ship, pilot, gunner := moved.Entity(p.ship), moved.Entity(p.pilot), moved.Entity(p.gunner)
	equal(t, "Len, Dropped and what stays", []int{moved.Len(), moved.Dropped(), p.from.Len()}, []int{4, 0, 1})
	equal(t, "Roots", moved.Roots(), ids{moved.Entity(probe), ship})
	equal(t, "an entity that stayed", moved.Entity(p.dock), 0)
	equal(t, "parent of the root", first(p.to.Parent(ship)), 0)
	equal(t, "siblings", first(p.to.Children(ship)), ids{pilot, gunner})
	equal(t, "name", first(ecs.Of[Name](p.to).Get(gunner)), "gunner")
	equal(t, "holders of the key", ids{first(p.from.Lookup("ship")), first(p.to.Lookup("ship"))}, ids{0, ship})
	equal(t, "field", first(ecs.Of[Target](p.to).Get(moved.Entity(probe))), Target{pilot})
	equal(t, "edges", ecs.RelationOf[Guards](p.to).Targets(ship), ids{gunner, pilot})
	equal(t, "edge data", first(ecs.RelationOf[Guards](p.to).Get(ship, gunner)), Guards{moved.Entity(probe)})
}

func TestMoveRemapsNestedFields(t *testing.T) {
	type Roster struct {
		Seats   [2]Target
		List    ids
		Ranks   map[ecs.Entity]Target
		Captain *ecs.Entity
		Any     any
		Shared  chan int `orrery:"shared"`
		Cache   func()   `orrery:"skip"`
	}
	shared := make(chan int)
	roster := func(a, b ecs.Entity) Roster {
		return Roster{[2]Target{{a}, {b}}, ids{b, 0, a}, map[ecs.Entity]Target{a: {b}}, &a, Target{b}, shared, nil}
	}
	p := newTrip(t)
	original := roster(p.pilot, p.gunner)
	must(t, ecs.Of[Roster](p.from).Set(p.ship, original))
	ecs.Of[Roster](p.from).Mut(p.ship).Cache = func() {}
	arrived := ecs.Of[Roster](p.to)
	moved, err := snapshot.Move(p.from, p.to, ids{p.ship})
	must(t, err)
	equal(t, "copy", first(arrived.Get(moved.Entity(p.ship))), roster(moved.Entity(p.pilot), moved.Entity(p.gunner)))
	equal(t, "original", original, roster(p.pilot, p.gunner))
}

func TestExternalReferencesNeverReachAStranger(t *testing.T) {
	p := newTrip(t)
	dead := p.from.Spawn()
	must(t, p.from.Destroy(dead))
	heir := p.from.Spawn() // has the slot of dead, and goes along
	must(t, p.from.SetParent(heir, p.ship), ecs.Of[Holder](p.from).Set(p.ship, Holder{ids{p.dock, dead}}))
	must(t, ecs.RelationOf[Guards](p.from).Add(p.ship, p.dock), ecs.RelationOf[Guards](p.from).Add(p.dock, p.ship))
	moved, err := snapshot.Move(p.from, p.to, ids{p.ship})
	must(t, err)
	ship := moved.Entity(p.ship)
	equal(t, "fields", first(ecs.Of[Holder](p.to).Get(ship)), Holder{ids{0, 0}})
	equal(t, "edges", ecs.RelationOf[Guards](p.to).TargetCount(ship)+ecs.RelationOf[Guards](p.from).TargetCount(p.dock), 0)
	equal(t, "Dropped", moved.Dropped(), 2)
}

func TestHooksSeeTheFinishedTree(t *testing.T) {
	p := newTrip(t)
	must(t, ecs.Of[Target](p.from).Set(p.ship, Target{p.gunner}))
	var events []string
	ecs.Of[Target](p.from).OnRemove(func(ecs.Entity, *Target) { events = append(events, "left") })
	ecs.Of[Target](p.to).OnAdd(func(e ecs.Entity, target *Target) {
		equal(t, "parent of the target", first(p.to.Parent(target.Entity)), e)
		events = append(events, "aims at "+string(first(ecs.Of[Name](p.to).Get(target.Entity))))
	})
	watcher := ecs.Of[Target](p.to).Watch()
	moved, err := snapshot.Move(p.from, p.to, ids{p.ship})
	must(t, err)
	equal(t, "hooks", events, []string{"aims at gunner", "left"})
	equal(t, "changed", watcher.Drain(nil), moved.Roots())
}

func TestFailedMoveChangesNeitherWorld(t *testing.T) {
	type Unregistered struct{}
	var p trip
	var roots ids
	var to *ecs.World
	boom := errors.New("boom")
	for name, c := range map[string]struct {
		arrange func() error
		cause   error
	}{
		"same world":     {func() error { to = p.from; return nil }, snapshot.ErrSameWorld},
		"dead root":      {func() error { roots = append(roots, p.dock+1); return nil }, ecs.ErrDead},
		"repeated root":  {func() error { roots = append(roots, p.ship); return nil }, snapshot.ErrOverlap},
		"nested root":    {func() error { roots = append(roots, p.pilot); return nil }, snapshot.ErrOverlap},
		"cycle":          {func() error { return ecs.RelationOf[ecs.ChildOf](p.from).Add(p.ship, p.pilot) }, ecs.ErrCycle},
		"full":           {func() error { p.to.Spawn(); p.to.Spawn(); return nil }, ecs.ErrEntityLimit},
		"key":            {func() error { return p.from.SetKey(p.gunner, "resident") }, ecs.ErrKeyInUse},
		"component":      {func() error { return ecs.Of[Unregistered](p.from).Set(p.gunner, Unregistered{}) }, ecs.ErrUnknown},
		"relation":       {func() error { return ecs.RelationOf[Unregistered](p.from).Add(p.gunner, p.pilot) }, ecs.ErrUnknown},
		"external field": {func() error { return ecs.Of[Target](p.from).Set(p.gunner, Target{p.dock}) }, snapshot.ErrExternal},
		"external edge":  {func() error { return ecs.RelationOf[Guards](p.from).Add(p.gunner, p.dock) }, snapshot.ErrExternal},
		"boxed channel":  {func() error { return ecs.Of[Holder](p.from).Set(p.gunner, Holder{make(chan int)}) }, snapshot.ErrUncopyable},
		"channel":        {func() error { ecs.Of[chan int](p.to); return ecs.Of[chan int](p.from).Set(p.gunner, nil) }, snapshot.ErrUncopyable},
		"exclusive there": {func() error {
			ecs.RelationOf[Guards](p.to, ecs.Exclusive())
			guards := ecs.RelationOf[Guards](p.from)
			return errors.Join(guards.Add(p.gunner, p.ship), guards.Add(p.gunner, p.pilot))
		}, ecs.ErrValue},
		"acyclic there": {func() error {
			ecs.RelationOf[Guards](p.to, ecs.Acyclic())
			return ecs.RelationOf[Guards](p.from).Add(p.gunner, p.gunner)
		}, ecs.ErrCycle},
		"hook panics": {func() error {
			ecs.Of[Target](p.to).OnAdd(func(ecs.Entity, *Target) { p.to.Spawn(); panic(boom) })
			return ecs.Of[Target](p.from).Set(p.gunner, Target{})
		}, boom},
	} {
		t.Run(name, func(t *testing.T) {
			p = newTrip(t, ecs.EntityLimit(5))
			roots, to = ids{p.ship}, p.to
			must(t, c.arrange())
			before := [][]string{describe(p.from), describe(p.to)}
			for range 2 { // the first attempt must leave nothing behind for the second
				_, err := snapshot.Move(p.from, to, roots, snapshot.RefuseExternal())
				if _, typed := errors.AsType[*ecs.Error](err); !typed || !errors.Is(err, c.cause) {
					t.Fatalf("error = %v, want an *ecs.Error caused by %q", err, c.cause)
				}
				equal(t, "worlds", [][]string{describe(p.from), describe(p.to)}, before)
			}
			if !errors.Is(c.cause, boom) { // a hook has seen ids, which are then used up
				equal(t, "generation of the next id", p.to.Spawn().Generation(), 0)
			}
		})
	}
}

func TestMoveIsRefusedWhileDeferred(t *testing.T) {
	p := newTrip(t)
	for _, w := range []*ecs.World{p.from, p.to} {
		w.Defer(func() {
			_, err := snapshot.Move(p.from, p.to, ids{p.ship})
			equal(t, "refused", errors.Is(err, ecs.ErrDeferred), true)
		})
	}
	equal(t, "entities", []int{p.from.Len(), p.to.Len()}, []int{4, 1})
}
