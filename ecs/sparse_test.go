package ecs_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
)

type (
	Stunned struct{}
	Asleep  struct{}
	Walking struct{ Speed int }
)

func (*Stunned) String() string { return "stunned" }
func (*Walking) String() string { return "walking" }

func TestASparseTagMovesNothing(t *testing.T) {
	w := newWorld(t)
	stunned, position := ecs.Of[Stunned](w, ecs.Sparse()), ecs.Of[Position](w)
	e := spawn(w, 3, Position{})
	before := position.Mut(e[0])
	must(t, stunned.Set(e[0], Stunned{}))
	equal(t, "has it", stunned.Has(e[0]), true)
	equal(t, "the address of its position", position.Mut(e[0]), before)
	must(t, stunned.Remove(e[0]))
	equal(t, "has it after Remove", stunned.Has(e[0]), false)
	equal(t, "the address of its position after Remove", position.Mut(e[0]), before)
}

func TestASparseTagDoesNotPassToTheNextEntityInItsSlot(t *testing.T) {
	w := newWorld(t)
	stunned := ecs.Of[Stunned](w, ecs.Sparse())
	first := w.Spawn(Stunned{})
	must(t, w.Destroy(first))
	second := w.Spawn()
	equal(t, "the slot", second.Index(), first.Index())
	equal(t, "the newcomer has it", stunned.Has(second), false)
	must(t, stunned.Set(second, Stunned{}))
	equal(t, "the dead one has it", stunned.Has(first), false)
}

func TestSparseTagsShareAGroupWithOtherComponents(t *testing.T) {
	for _, deferred := range []bool{false, true} {
		w := newWorld(t)
		state := ecs.ExclusiveIn("state")
		stunned, asleep, walking := ecs.Of[Stunned](w, ecs.Sparse(), state), ecs.Of[Asleep](w, ecs.Sparse(), state), ecs.Of[Walking](w, state)
		var log []string
		stunned.OnAdd(func(ecs.Entity, *Stunned) { log = append(log, "+stunned") })
		stunned.OnRemove(func(ecs.Entity, *Stunned) { log = append(log, "-stunned") })
		asleep.OnRemove(func(ecs.Entity, *Asleep) { log = append(log, "-asleep") })
		walking.OnRemove(func(ecs.Entity, *Walking) { log = append(log, "-walking") })
		awake := ecs.GroupBy(w, func(*Position) int { return 0 }, ecs.Without[Asleep]())
		e := w.Spawn(Position{}, Walking{3})
		changes := func() {
			must(t, stunned.Set(e, Stunned{}))
			must(t, asleep.Set(e, Asleep{}))
			must(t, walking.Set(e, Walking{4}))
			must(t, stunned.Set(e, Stunned{}))
		}
		if deferred {
			w.Defer(changes)
		} else {
			changes()
		}
		equal(t, "hooks", fmt.Sprint(log), "[-walking +stunned -stunned -asleep -walking +stunned]")
		names, _ := w.Components(e)
		equal(t, "components", fmt.Sprint(names), "[Position Stunned]")
		equal(t, "awake", awake.Count(0), 1)
		must(t, ecs.SetAll(ecs.NewQuery(w), Asleep{}))
		equal(t, "stunned after SetAll", stunned.Has(e), false)
		equal(t, "awake after SetAll", awake.Count(0), 0)
	}
}

func TestHooksOfSparseTagsKeepTheOrderOfRegistration(t *testing.T) {
	w := newWorld(t)
	var log []string
	ecs.Of[Position](w).OnRemove(func(ecs.Entity, *Position) { log = append(log, "position") })
	ecs.Of[Stunned](w, ecs.Sparse()).OnRemove(func(ecs.Entity, *Stunned) { log = append(log, "stunned") })
	ecs.Of[Health](w).OnRemove(func(ecs.Entity, *Health) { log = append(log, "health") })
	must(t, w.Destroy(w.Spawn(Health(1), Stunned{}, Position{})))
	must(t, w.Destroy(w.Spawn(Health(1))))
	must(t, w.Destroy(w.Spawn(Stunned{})))
	equal(t, "hooks", fmt.Sprint(log), "[position stunned health health stunned]")
}

func TestASparseTagInAProjectionOrBehindAnAlias(t *testing.T) {
	w := newWorld(t)
	stunned := ecs.Of[Stunned](w, ecs.Sparse())
	ecs.Implement[fmt.Stringer, Stunned](w)
	ecs.Implement[fmt.Stringer, Walking](w)
	root, e := w.Spawn(), spawn(w, 4, Walking{})
	for _, child := range e {
		must(t, w.SetParent(child, root))
	}
	must(t, stunned.Set(e[1], Stunned{}))
	var has []bool
	for _, row := range ecs.NewProjection1[Stunned](w, ecs.AllSources[ecs.ChildOf]()).From(root) {
		has = append(has, row.Get() != nil)
	}
	equal(t, "the projection", fmt.Sprint(has), "[false true false false]")
	var states []string
	for _, row := range ecs.NewQuery1[fmt.Stringer](w).All() {
		states = append(states, (*row.Get()).String())
	}
	equal(t, "the alias", fmt.Sprint(states), "[walking stunned walking walking]")
}

func TestAQueryMadeBeforeItsTagIsDeclaredSparse(t *testing.T) {
	w := newWorld(t)
	e := spawn(w, 2, Position{})
	q := ecs.NewQuery(w, ecs.With[Stunned]())
	equal(t, "at first", q.Count(), 0)
	must(t, ecs.Of[Stunned](w, ecs.Sparse()).Set(e[1], Stunned{}))
	equal(t, "matches", fmt.Sprint(slices.Collect(q.All())), fmt.Sprint(e[1:]))
}

func TestMistakesWithSparsePanic(t *testing.T) {
	for want, mistake := range map[string]func(*ecs.World){
		"has fields":           func(w *ecs.World) { ecs.Of[Position](w, ecs.Sparse()) },
		"as an ordinary tag":   func(w *ecs.World) { w.Spawn(Stunned{}); ecs.Of[Stunned](w, ecs.Sparse()) },
		"which is for compone": func(w *ecs.World) { ecs.RelationOf[Follows](w, ecs.Sparse()) },
		"used together": func(w *ecs.World) {
			ecs.Of[Stunned](w, ecs.Sparse(), ecs.ExclusiveIn("state"))
			ecs.NewSpawner2[Stunned, Walking](w)
			ecs.Of[Walking](w, ecs.ExclusiveIn("state"))
		},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("the panic is %q, want one with %q", got, want)
				}
			}()
			mistake(newWorld(t))
		}()
	}
}
