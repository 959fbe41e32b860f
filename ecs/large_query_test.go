package ecs_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
)

// A cursor tests rows by 64 and takes them by hundreds, so these tests need larger tables than the model's.

type (
	Rare  struct{}
	Layer int
)

// crowd is a world of random entities in a few large tables.
type crowd struct {
	*ecs.World
	random   *rand.Rand
	entities ids
	health   ecs.Component[Health]
	layer    ecs.Component[Layer]
	docked   ecs.Component[Docked]
	stunned  ecs.Component[Stunned]
	rare     ecs.Component[Rare]
	likes    ecs.Relation[Likes]
}

func newCrowd(t *testing.T, seed uint64) *crowd {
	t.Helper()
	w := newWorld(t)
	c := &crowd{
		World: w, random: rand.New(rand.NewPCG(seed, 18)),
		health: ecs.Of[Health](w), layer: ecs.Of[Layer](w), docked: ecs.Of[Docked](w), likes: ecs.RelationOf[Likes](w),
		stunned: ecs.Of[Stunned](w, ecs.Sparse()), rare: ecs.Of[Rare](w, ecs.Sparse()),
	}
	for n := range 1200 + c.random.IntN(200) {
		c.entities = append(c.entities, w.Spawn(Health(n%97)))
	}
	c.stir(t, c.random.IntN(3)*1500) // with none, rows are in the order of their ids
	return c
}

func (c *crowd) pick() ecs.Entity { return c.entities[c.random.IntN(len(c.entities))] }

func (c *crowd) stir(t *testing.T, changes int) {
	t.Helper()
	for range changes {
		e := c.pick()
		switch c.random.IntN(12) {
		case 0:
			must(t, c.docked.Set(e, Docked{}))
		case 1, 2:
			must(t, c.layer.Set(e, Layer(c.random.IntN(5))))
		case 3:
			must(t, c.layer.Remove(e))
		case 4:
			for range 4 {
				must(t, c.likes.Add(e, c.pick()))
			}
		case 5:
			must(t, c.likes.RemoveAll(e))
		case 6:
			*c.health.Mut(e) += Health(c.random.IntN(9))
		case 7:
			if children, _ := c.Children(e); len(children) == 0 {
				must(t, c.Destroy(e))
				c.entities[slices.Index(c.entities, e)] = c.Spawn(Health(c.random.IntN(97)))
			}
		default:
			_ = c.SetParent(e, c.pick()) // it may close a cycle
		}
	}
	for range 400 {
		must(t, c.stunned.Set(c.pick(), Stunned{}))
		must(t, c.stunned.Remove(c.pick()))
	}
	must(t, c.rare.Set(c.pick(), Rare{}))
}

type testedFilter struct {
	ecs.Filter
	matches func(ecs.Entity) bool
}

func (c *crowd) anyFilter(depth int) testedFilter {
	if depth == 0 {
		target := c.pick()
		return []testedFilter{
			{ecs.With[Docked](), c.docked.Has},
			{ecs.With[Layer](), c.layer.Has},
			{ecs.With[Stunned](), c.stunned.Has},
			{ecs.With[Stunned](), c.stunned.Has},
			{ecs.With[Rare](), c.rare.Has},
			{ecs.RelatedTo[ecs.ChildOf](target), func(e ecs.Entity) bool { parent, _ := c.Parent(e); return parent == target }},
		}[c.random.IntN(6)]
	}
	a, b := c.anyFilter(depth-1), c.anyFilter(c.random.IntN(depth))
	return []testedFilter{
		a,
		{ecs.Not(a.Filter), func(e ecs.Entity) bool { return !a.matches(e) }},
		{ecs.All(a.Filter, b.Filter), func(e ecs.Entity) bool { return a.matches(e) && b.matches(e) }},
		{ecs.Any(a.Filter, b.Filter), func(e ecs.Entity) bool { return a.matches(e) || b.matches(e) }},
		{ecs.Related[ecs.ChildOf](a.Filter), func(e ecs.Entity) bool { parent, _ := c.Parent(e); return parent != 0 && a.matches(parent) }},
		{ecs.Related[Likes](a.Filter), func(e ecs.Entity) bool { return slices.ContainsFunc(c.likes.Targets(e), a.matches) }},
	}[c.random.IntN(6)]
}

func (c *crowd) where(matches func(ecs.Entity) bool) (found ids) {
	for _, e := range c.entities {
		if matches(e) {
			found = append(found, e)
		}
	}
	slices.Sort(found)
	return found
}

func TestLargeLoopsFindTheirMatchesAndReportTheirWrites(t *testing.T) {
	for seed := range uint64(12) {
		c := newCrowd(t, seed)
		watcher := c.health.Watch()
		for round := range 25 {
			f := c.anyFilter(1 + round%3)
			q, want := ecs.NewQuery1[Health](c.World, f.Filter), c.where(f.matches)
			equal(t, "Count", q.Count(), len(want))
			var seen, written ids
			limit := len(want) - c.random.IntN(2)*c.random.IntN(len(want)+1)
			visit := func(e ecs.Entity, value *Health) {
				equal(t, "the row's value", value, c.health.Mut(e))
			}
			if round%2 == 0 { // Mut would report every row
				visit = func(e ecs.Entity, value *Health) {
					if c.random.IntN(3) == 0 {
						*value++
						written = append(written, e)
					}
				}
			}
			watcher.Drain(nil)
			if round%4 < 2 {
				for e, row := range q.All() {
					if len(seen) == limit {
						break
					}
					seen = append(seen, e)
					visit(e, row.Get())
				}
			} else {
				for entities, chunk := range q.Chunks() {
					seen = append(seen, entities...)
					for n, e := range entities {
						visit(e, &chunk.Get()[n])
					}
				}
			}
			slices.Sort(seen)
			slices.Sort(written)
			if (limit == len(want) || round%4 >= 2) && !slices.Equal(seen, want) {
				t.Fatalf("seed %d, round %d: the loop gave %v, want %v", seed, round, seen, want)
			}
			if got := watcher.Drain(nil); round%2 == 0 && !slices.Equal(got, written) {
				t.Fatalf("seed %d, round %d: the watcher has %v, want %v", seed, round, got, written)
			}
		}
	}
}

func TestOrdersFollowTheirKeysAndTargets(t *testing.T) {
	byLayer := func(a, b *Layer) int { return cmp.Compare(*a, *b) }
	for seed := range uint64(6) {
		c := newCrowd(t, seed)
		c.stir(t, 1500)
		targets := func(e ecs.Entity) ids { return ecs.RelationOf[ecs.ChildOf](c.World).Targets(e) }
		first := ecs.OrderByTarget[ecs.ChildOf](byLayer)
		if seed%2 == 0 {
			targets, first = c.likes.Targets, ecs.OrderByTarget[Likes](byLayer)
		}
		layerOf := func(e ecs.Entity) (Layer, bool) {
			for _, target := range targets(e) {
				if layer, ok := c.layer.Get(target); ok {
					return layer, true
				}
			}
			return 0, false
		}
		q := ecs.NewQuery1[Health](c.World, first, ecs.OrderBy(func(a, b *Health) int { return cmp.Compare(*b, *a) }), ecs.Without[Stunned]())
		layers := ecs.NewQuery1[Layer](c.World)
		for round := range 20 {
			want := c.where(func(e ecs.Entity) bool { _, ok := layerOf(e); return ok && !c.stunned.Has(e) })
			slices.SortStableFunc(want, func(a, b ecs.Entity) int {
				layerA, _ := layerOf(a)
				layerB, _ := layerOf(b)
				healthA, _ := c.health.Get(a)
				healthB, _ := c.health.Get(b)
				return cmp.Or(cmp.Compare(layerA, layerB), cmp.Compare(healthB, healthA))
			})
			var got ids
			for e, row := range q.All() {
				got = append(got, e)
				if c.random.IntN(20) < round {
					*row.Get() += Health(c.random.IntN(5))
				}
			}
			if len(want) < 20 || !slices.Equal(got, want) {
				t.Fatalf("seed %d, round %d: the order is %v, want %v", seed, round, got, want)
			}
			for _, row := range layers.All() {
				if c.random.IntN(30) == 0 {
					*row.Get() = Layer(c.random.IntN(5))
				}
			}
			c.stir(t, round%3*40)
		}
		q.Close()
	}
}

func TestChangesToWholeQueriesKeepEveryOtherValue(t *testing.T) {
	for seed := range uint64(12) {
		c := newCrowd(t, seed)
		names := ecs.Of[string](c.World)
		healths := map[ecs.Entity]Health{}
		for _, e := range c.entities {
			healths[e], _ = c.health.Get(e)
			must(t, names.Set(e, e.String()))
		}
		for round := range 8 {
			f := c.anyFilter(round % 2)
			q, matches := ecs.NewQuery(c.World, f.Filter), c.where(f.matches)
			want := c.where(func(e ecs.Entity) bool {
				_, matched := slices.BinarySearch(matches, e)
				return matched && round%2 == 0 || !matched && c.layer.Has(e)
			})
			if round%2 == 0 {
				must(t, ecs.SetAll(q, Layer(100+round)))
			} else {
				must(t, ecs.RemoveAll[Layer](q))
			}
			check(t, c.World)
			if got := c.where(c.layer.Has); !slices.Equal(got, want) {
				t.Fatalf("seed %d, round %d: %v have a layer, want %v", seed, round, got, want)
			}
			for _, e := range c.entities {
				health, _ := c.health.Get(e)
				name, _ := names.Get(e)
				layer, _ := c.layer.Get(e)
				_, matched := slices.BinarySearch(matches, e)
				if health != healths[e] || name != e.String() || (layer == Layer(100+round)) != (matched && round%2 == 0) {
					t.Fatalf("seed %d, round %d: %v has %v, %q and %v", seed, round, e, health, name, layer)
				}
			}
		}
	}
}
