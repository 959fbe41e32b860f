package modeltest

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/ecs"
)

// orderedQuery is a query in the order of the health of a target, and then of the entity's own label.
type orderedQuery struct {
	*ecs.Query
	relation relation
}

// checkOrder starts an ordered query, or compares the one that there is with a sort, and perhaps closes it.
func (w *world) checkOrder() {
	if !w.mode.watchers || w.loops > 0 {
		return
	}
	if w.ordered == nil {
		byPoints := func(a, b *health) int { return cmp.Compare(a.Points%5, b.Points%5) }
		r, first := relChildOf, ecs.OrderByTarget[ecs.ChildOf](byPoints)
		if w.oneIn(2) {
			r, first = relLikes, ecs.OrderByTarget[likes](byPoints)
		}
		w.logf("order by the health of the target of %v", r)
		w.ordered = &orderedQuery{ecs.NewQuery(w.World, first, ecs.OrderBy(func(a, b *label) int { return cmp.Compare(*a, *b) })), r}
	}
	m, ranks := w.model, map[ecs.Entity]int32{}
	var want []ecs.Entity
	for _, e := range m.living() {
		targets := m.targets(w.ordered.relation, e)
		at := slices.IndexFunc(targets, func(target ecs.Entity) bool { return m.value(kindHealth, target) != nil })
		if at >= 0 && m.value(kindLabel, e) != nil {
			want, ranks[e] = append(want, e), m.value(kindHealth, targets[at]).(health).Points%5
		}
	}
	slices.SortStableFunc(want, func(a, b ecs.Entity) int {
		return cmp.Or(cmp.Compare(ranks[a], ranks[b]), cmp.Compare(m.value(kindLabel, a).(label), m.value(kindLabel, b).(label)))
	})
	w.agreeOnList("the ordered query", 0, slices.Collect(w.ordered.All()), want)
	if w.oneIn(20) {
		w.ordered.Close()
		w.ordered = nil
	}
}
