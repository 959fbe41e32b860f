package schedule_test

import (
	"cmp"
	"maps"
	"slices"

	"github.com/orrery/orrery/ecs"
)

// view is an ordered query or a grouping.
type view struct{ verify, close func() }

func (s *story) addView() {
	c := s.condition()
	byHull := ecs.OrderBy(func(a, b *Hull) int { return cmp.Compare(*a%5, *b%5) })
	byGauge := ecs.OrderBy(func(a, b *Gauge) int { return cmp.Compare((*a).Level()%3, (*b).Level()%3) })
	switch s.IntN(5) {
	case 0:
		s.addOrder(c.requiring(hull), func(e ecs.Entity) []int64 { return []int64{int64(s.now.value(e, hull) % 5)} }, byHull)
	case 1:
		s.addOrder(c, func(e ecs.Entity) []int64 { return []int64{s.now.depth(e, follows)} }, ecs.ParentsFirst[Follows]())
	case 2:
		s.addOrder(c.requiring(gauge), func(e ecs.Entity) []int64 {
			return []int64{s.now.depth(e, childOf), int64(s.now.value(e, gauge) % 3)}
		}, ecs.ParentsFirst[ecs.ChildOf](), byGauge)
	case 3:
		groups := ecs.GroupBy(s.w, func(g *Gauge) int { return (*g).Level() % 4 }, c.filter)
		addGroups(s, c.requiring(gauge), groups, func(e ecs.Entity) []int { return []int{s.now.value(e, gauge) % 4} })
	default:
		r := s.IntN(len(s.relations))
		addGroups(s, c, s.relations[r].groups(s.w, c.filter), func(e ecs.Entity) []ecs.Entity { return s.now[e].targets[r] })
	}
}

// depth counts the steps to a root, or to a cycle, which is deeper than any tree.
func (p picture) depth(e ecs.Entity, r int) int64 {
	var path []ecs.Entity
	for ; len(p[e].targets[r]) > 0; e = p[e].targets[r][0] {
		if at := slices.Index(path, e); at >= 0 {
			return 1<<40 + int64(at)
		}
		path = append(path, e)
	}
	return int64(len(path))
}

func (s *story) addOrder(c condition, key func(ecs.Entity) []int64, orderings ...ecs.QueryOption) {
	q := ecs.NewQuery(s.w, append(orderings, c.filter)...)
	s.views = append(s.views, view{close: q.Close, verify: func() {
		want := c.matches(s.now)
		slices.SortStableFunc(want, func(a, b ecs.Entity) int { return slices.Compare(key(a), key(b)) })
		same(s.t, "the order of "+c.text, slices.Collect(q.All()), want...)
	}})
}

func addGroups[K cmp.Ordered](s *story, c condition, groups *ecs.Groups[K], keys func(ecs.Entity) []K) {
	var announced []K
	groups.OnAppear(func(key K) { announced = append(announced, key) })
	groups.OnEmpty(func(key K) {
		if at := slices.Index(announced, key); at >= 0 {
			announced = slices.Delete(announced, at, at+1)
		} else {
			s.t.Errorf("the group %v of %s empties, and never appeared", key, c.text)
		}
	})
	s.views = append(s.views, view{close: groups.Close, verify: func() {
		want := map[K][]ecs.Entity{}
		for _, e := range c.matches(s.now) {
			for _, key := range keys(e) {
				want[key] = append(want[key], e)
			}
		}
		s.w.Defer(func() {}) // the callbacks must not need a read
		same(s.t, "the announced groups of "+c.text, slices.Sorted(slices.Values(announced)), slices.Sorted(maps.Keys(want))...)
		same(s.t, "the keys of "+c.text, groups.Keys(), announced...)
		for key, members := range want {
			same(s.t, "a group of "+c.text, groups.Members(key), members...)
			equal(s.t, "its size", groups.Count(key), len(members))
		}
	}})
}
