package snapshot_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

type (
	Stunned  struct{}
	Selected struct{}
)

func registerTags(w *ecs.World, sparse bool) {
	var options []ecs.TypeOption
	if sparse {
		options = append(options, ecs.Sparse())
	}
	ecs.Of[Stunned](w, options...)
	ecs.Of[Selected](w, options...)
}

// eachTaggedTrip runs a test for each operation, with tags that are sparse in neither world, in one or in both. The
// ship and the gunner are stunned, and the gunner is also selected.
func eachTaggedTrip(t *testing.T, test func(t *testing.T, p trip, carry func(...snapshot.Option) (snapshot.Result, error))) {
	for _, sparse := range [][2]bool{{false, false}, {true, false}, {false, true}, {true, true}} {
		t.Run(fmt.Sprint("sparse ", sparse), func(t *testing.T) {
			eachWay(t, func(t *testing.T, p trip, carry func(...snapshot.Option) (snapshot.Result, error)) {
				registerTags(p.from, sparse[0])
				if p.to != p.from {
					registerTags(p.to, sparse[1])
				}
				stunned, selected := ecs.Of[Stunned](p.from), ecs.Of[Selected](p.from)
				must(t, stunned.Set(p.ship, Stunned{}), stunned.Set(p.gunner, Stunned{}), selected.Set(p.gunner, Selected{}))
				test(t, p, carry)
			})
		})
	}
}

// holders lists the names of the arrivals that have T, in the order of their ids.
func holders[T any](w *ecs.World, made snapshot.Result) (names []Name) {
	matches := slices.Collect(ecs.NewQuery(w, ecs.With[T]()).All())
	for _, e := range made.All() {
		if slices.Contains(matches, e) {
			names = append(names, first(ecs.Of[Name](w).Get(e)))
		}
	}
	return names
}

func TestTagsTravelWhetherOrNotTheyAreSparse(t *testing.T) {
	eachTaggedTrip(t, func(t *testing.T, p trip, carry func(...snapshot.Option) (snapshot.Result, error)) {
		var added []Name
		ecs.Of[Stunned](p.to).OnAdd(func(e ecs.Entity, _ *Stunned) { added = append(added, first(ecs.Of[Name](p.to).Get(e))) })
		made, err := carry()
		must(t, err)
		equal(t, "the stunned", holders[Stunned](p.to, made), []Name{"ship", "gunner"})
		equal(t, "the selected", holders[Selected](p.to, made), []Name{"gunner"})
		equal(t, "the add hooks", added, []Name{"ship", "gunner"})
		equal(t, "left behind", len(made.LeftBehind()), 0)
		for range 4 {
			equal(t, "a newcomer in a freed slot is stunned", ecs.Of[Stunned](p.from).Has(p.from.Spawn()), false)
		}
	})
}

func TestAnAllowListChoosesAmongSparseTags(t *testing.T) {
	eachTaggedTrip(t, func(t *testing.T, p trip, carry func(...snapshot.Option) (snapshot.Result, error)) {
		made, err := carry(snapshot.Components(ecs.Of[Name](p.from), ecs.Of[Selected](p.from)))
		must(t, err)
		equal(t, "the selected", holders[Selected](p.to, made), []Name{"gunner"})
		if strings.HasSuffix(t.Name(), "/Transfer") {
			equal(t, "the stunned, whom WithTags takes", holders[Stunned](p.to, made), []Name{"ship", "gunner"})
			return
		}
		equal(t, "the stunned", holders[Stunned](p.to, made), nil)
		equal(t, "left behind", made.LeftBehind(), map[string]int{"Stunned": 2})
	})
}

func TestPoliciesHoldForSparseTags(t *testing.T) {
	eachTaggedTrip(t, func(t *testing.T, p trip, carry func(...snapshot.Option) (snapshot.Result, error)) {
		var materialized []string
		snapshot.SetPolicy[Selected](p.from, snapshot.Never)
		snapshot.SetPolicy[Stunned](p.from, snapshot.Custom[Stunned, string]{
			Capture: func(at snapshot.Site, _ *Stunned) (string, error) {
				return string(first(ecs.Of[Name](at.World).Get(at.Entity))), nil
			},
			Materialize: func(_ snapshot.Site, name string) (Stunned, error) {
				materialized = append(materialized, name)
				return Stunned{}, nil
			},
		})
		made, err := carry()
		must(t, err)
		equal(t, "materialized", materialized, []string{"ship", "gunner"})
		equal(t, "the stunned", holders[Stunned](p.to, made), []Name{"ship", "gunner"})
		equal(t, "the selected", holders[Selected](p.to, made), nil)
		equal(t, "left behind", made.LeftBehind(), map[string]int{"Selected": 1})
	})
}

func TestAFailedMoveLeavesSparseTagsAsTheyWere(t *testing.T) {
	p := newTrip(t)
	registerTags(p.from, true)
	registerTags(p.to, true)
	must(t, ecs.SetAll(ecs.NewQuery(p.from), Stunned{}))
	before, removed := slices.Concat(describe(p.from), describe(p.to)), 0
	ecs.Of[Stunned](p.to).OnRemove(func(ecs.Entity, *Stunned) { removed++ })
	ecs.Of[Stunned](p.to).OnAdd(func(e ecs.Entity, _ *Stunned) {
		if first(ecs.Of[Name](p.to).Get(e)) == "pilot" {
			panic("not the pilot")
		}
	})
	if _, err := snapshot.Move(p.from, p.to, ids{p.ship}); err == nil {
		t.Fatal("the hook's panic has not failed the move")
	}
	equal(t, "remove hooks", removed, 3)
	snapshot.SetPolicy[Stunned](p.to, snapshot.Never)
	refused(t, second(snapshot.Move(p.from, p.to, ids{p.ship})), snapshot.ErrForbidden, "Stunned")
	equal(t, "the worlds", slices.Concat(describe(p.from), describe(p.to)), before)
	equal(t, "the stunned in the destination", ecs.NewQuery(p.to, ecs.With[Stunned]()).Count(), 0)
}

func TestTransferLeavesASparseTagBehindUnlessAsked(t *testing.T) {
	from, to := newWorld(t), newWorld(t)
	registerTags(from, true)
	registerTags(to, true)
	e := from.Spawn(Stunned{})
	made, err := snapshot.Transfer(from, to, ids{e})
	must(t, err)
	equal(t, "stunned", ecs.Of[Stunned](to).Has(e), false)
	equal(t, "left behind", made.LeftBehind(), map[string]int{"Stunned": 1})
}

func TestARootThatKeepsItsWorldPoseKeepsItsSparseTag(t *testing.T) {
	from, to := newWorld(t), newWorld(t)
	registerTags(from, true)
	registerTags(to, true)
	transform.Of(to)
	space := transform.Of(from)
	dock, ship := from.Spawn(transform.At(1, 0, 0)), from.Spawn(transform.At(2, 0, 0), Stunned{})
	must(t, space.Reparent(ship, dock, transform.KeepLocal))
	made, err := snapshot.Move(from, to, ids{ship})
	must(t, err)
	equal(t, "the pose", first(ecs.Of[transform.Local](to).Get(made.Entity(ship))), transform.At(3, 0, 0))
	equal(t, "stunned", ecs.Of[Stunned](to).Has(made.Entity(ship)), true)
}

func TestATreeThatBatchesHaveShapedMovesWhole(t *testing.T) {
	from, to := newWorld(t), newWorld(t)
	for _, w := range []*ecs.World{from, to} {
		registerTags(w, true)
		ecs.Of[Name](w)
		ecs.Of[Target](w)
		ecs.Of[Holder](w)
	}
	root, crew, doomed := from.Spawn(Name("ship")), make(ids, 3), make(ids, 2)
	must(t, from.SpawnBatch(doomed, []Name{"rat"}, []Selected{}))
	must(t, from.SpawnBatch(crew, []Name{"a", "b", "c"}, []Stunned{}, []Holder{}))
	for _, e := range slices.Concat(crew, doomed) {
		must(t, from.SetParent(e, root))
	}
	stunned := ecs.NewQuery(from, ecs.With[Stunned]())
	must(t, ecs.SetAll(stunned, Target{root}), ecs.RemoveAll[Holder](stunned), ecs.DestroyAll(ecs.NewQuery(from, ecs.With[Selected]())))
	must(t, ecs.Of[Stunned](from).Remove(crew[1]))
	made, err := snapshot.Move(from, to, ids{root})
	must(t, err)
	equal(t, "the entities in each world", []int{from.Len(), to.Len()}, []int{0, 4})
	equal(t, "the stunned", holders[Stunned](to, made), []Name{"a", "c"})
	equal(t, "those with a holder", holders[Holder](to, made), nil)
	for _, e := range crew {
		equal(t, "a target", first(ecs.Of[Target](to).Get(made.Entity(e))), Target{made.Entity(root)})
	}
}
