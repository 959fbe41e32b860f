package ecs_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
)

func TestManyTargetsWithData(t *testing.T) {
	w := newWorld(t)
	likes, e := ecs.RelationOf[Likes](w), spawn(w, 4)
	must(t, likes.Set(e[0], e[3], Likes{3}), likes.Add(e[0], e[1]), likes.Set(e[0], e[2], Likes{2}))
	must(t, likes.Add(e[2], e[3]), likes.Add(e[1], e[3]))
	must(t, likes.Add(e[0], e[3]), likes.Set(e[0], e[2], Likes{20})) // both exist
	likes.Mut(e[0], e[1]).Amount++

	equal(t, "Target", first(likes.Target(e[0])), e[3])
	same(t, "Targets", likes.Targets(e[0]), e[3], e[1], e[2])
	same(t, "Sources", likes.Sources(e[3]), e[0], e[1], e[2])
	same(t, "AppendTargets", likes.AppendTargets(ids{e[3]}, e[1]), e[3], e[3])
	same(t, "AppendSources", likes.AppendSources(ids{e[3]}, e[1]), e[3], e[0])
	same(t, "counts", []int{likes.TargetCount(e[0]), likes.SourceCount(e[3]), likes.TargetCount(e[3])}, 3, 3, 0)
	for target, amount := range map[ecs.Entity]int{e[1]: 1, e[2]: 20, e[3]: 3} {
		equal(t, "data", first(likes.Get(e[0], target)).Amount, amount)
	}
	equal(t, "reverse edge", likes.Has(e[3], e[0]) || second(likes.Get(e[3], e[0])) || likes.Mut(e[3], e[0]) != nil, false)

	must(t, likes.Remove(e[0], e[3]), likes.Remove(e[0], e[3]), likes.Add(e[0], e[3]))
	same(t, "Targets after adding again", likes.Targets(e[0]), e[1], e[2], e[3])
	equal(t, "data after adding again", first(likes.Get(e[0], e[3])), Likes{})
	must(t, likes.RemoveAll(e[0]))
	equal(t, "has a target", second(likes.Target(e[0])), false)
	same(t, "Sources after RemoveAll", likes.Sources(e[3]), e[1], e[2])
}

func TestEdgeHooks(t *testing.T) {
	var w *ecs.World
	var likes ecs.Relation[Likes]
	var e ids
	const removed = "remove 0>1=5"
	for name, c := range map[string]struct {
		do        func() error
		want      string
		exclusive bool
	}{
		"add":         {do: func() error { return likes.Set(e[0], e[2], Likes{6}) }, want: "add 0>2=6"},
		"add again":   {do: func() error { return likes.Add(e[0], e[1]) }},
		"new data":    {do: func() error { return likes.Set(e[0], e[1], Likes{6}) }},
		"remove":      {do: func() error { return likes.Remove(e[0], e[1]) }, want: removed},
		"remove none": {do: func() error { return likes.Remove(e[0], e[2]) }, exclusive: true},
		"remove all":  {do: func() error { return likes.RemoveAll(e[0]) }, want: removed},
		"source dies": {do: func() error { return w.Destroy(e[0]) }, want: removed},
		"target dies": {do: func() error { return w.Destroy(e[1]) }, want: removed},
		"both die":    {do: func() error { return errors.Join(w.SetParent(e[0], e[1]), w.Destroy(e[1])) }, want: removed},
		"self edge":   {do: func() error { return errors.Join(likes.Add(e[2], e[2]), w.Destroy(e[2])) }, want: "add 2>2=0, remove 2>2=0"},
		"replace":     {do: func() error { return likes.Add(e[0], e[2]) }, want: removed + ", add 0>2=0", exclusive: true},
	} {
		t.Run(name, func(t *testing.T) {
			eitherWay(t, func(t *testing.T, world *ecs.World, do func(func() error)) {
				w, likes, e = world, ecs.RelationOf[Likes](world), spawn(world, 3)
				if c.exclusive {
					ecs.RelationOf[Likes](w, ecs.Exclusive())
				}
				must(t, likes.Set(e[0], e[1], Likes{5}))
				var events journal
				note := func(kind string) func(_, _ ecs.Entity, _ *Likes) {
					return func(source, target ecs.Entity, data *Likes) {
						equal(t, "deferred, with the edge there", w.Deferred() && likes.Has(source, target), true)
						equal(t, "too many targets", c.exclusive && likes.TargetCount(source) != 1, false)
						events.add("%s %d>%d=%d", kind, slices.Index(e, source), slices.Index(e, target), data.Amount)
					}
				}
				likes.OnAdd(note("add"))
				likes.OnRemove(note("remove"))
				do(c.do)
				equal(t, "hooks", strings.Join(events, ", "), c.want)
			})
		})
	}
}

func TestExclusiveReplacesTheTarget(t *testing.T) {
	w := newWorld(t)
	follows, e := ecs.RelationOf[Follows](w, ecs.Exclusive()), spawn(w, 3)
	must(t, follows.Add(e[0], e[1]), follows.Add(e[0], e[2]))
	refused(t, follows.Add(e[0], deadEntity(t, w)), ecs.ErrDead)
	same(t, "Targets", follows.Targets(e[0]), e[2])
	same(t, "Sources of the old target", follows.Sources(e[1]))
}

func TestAcyclicRefusesACycle(t *testing.T) {
	for name, rules := range map[string][]ecs.TypeOption{"many": {ecs.Acyclic()}, "exclusive": {ecs.Acyclic(), ecs.Exclusive()}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			follows, e := ecs.RelationOf[Follows](w, rules...), spawn(w, 4)
			must(t, follows.Add(e[0], e[1]), follows.Add(e[1], e[2]), follows.Add(e[2], e[3]))
			for _, target := range e[:3] {
				refused(t, follows.Add(e[2], target), ecs.ErrCycle)
			}
			same(t, "Targets", follows.Targets(e[2]), e[3])
			must(t, follows.Add(e[0], e[3])) // a diamond is no cycle
		})
	}
}

func TestDestroySources(t *testing.T) {
	w := newWorld(t)
	follows, e := ecs.RelationOf[Follows](w, ecs.DestroySources()), tree(t, w, -1, -1, -1, 2, -1)
	must(t, follows.Add(e[2], e[0]), follows.Add(e[2], e[1]), follows.Add(e[4], e[3]), w.Destroy(e[1]))
	same(t, "survivors", survivors(w, e), 0)
}

func TestOnlyEdgesToTheDeadGo(t *testing.T) {
	for name, c := range map[string]struct {
		destroy        []int
		likes, follows int
	}{
		"one":         {[]int{3}, 1, 2},
		"singly":      {[]int{3, 4}, 1, 1},
		"in one tree": {[]int{2}, 1, 1},
		"shared":      {[]int{1, 4}, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			likes, follows, e := ecs.RelationOf[Likes](w), ecs.RelationOf[Follows](w), tree(t, w, -1, -1, -1, 2, 2)
			must(t, likes.Add(e[0], e[3]), follows.Add(e[0], e[4]), likes.Add(e[0], e[1]), follows.Add(e[0], e[1]))
			for _, i := range c.destroy {
				must(t, w.Destroy(e[i]))
			}
			same(t, "counts", []int{likes.TargetCount(e[0]), follows.TargetCount(e[0])}, c.likes, c.follows)
			for _, target := range append(likes.Targets(e[0]), follows.Targets(e[0])...) {
				equal(t, "target is alive", w.Alive(target), true)
			}
		})
	}
}
