package core

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/mem"
)

// Criterion is one key of a query's order: either a comparison of a component,
// or the depth in an exclusive relation.
type Criterion struct {
	Component *Component
	Compare   func(a, b mem.Ptr) int
	Relation  *Relation
}

// Roster is a tracker that collects the slots whose membership, or whose value
// of some components and relations, has changed.
type Roster struct {
	*Tracker
	Watcher
	components []*Component
	relations  []*Relation

	followed *Relation
	// Edges has the followed edges that members have gained or lost, oldest first.
	// The roster's owner empties it.
	Edges []Edge
}

// Edge is the ends of an edge, which may be gone.
type Edge struct{ Source, Target Entity }

// NewRoster starts a roster in which every member counts as touched.
func (w *World) NewRoster(filter *Filter, components []*Component, relations []*Relation) *Roster {
	r := &Roster{components: components, relations: relations}
	r.Tracker = w.Track(filter, r)
	for i := range r.members.All() {
		r.Touched.Add(i)
	}
	for _, c := range components {
		c.Watch(&r.Watcher)
	}
	for _, relation := range relations {
		relation.Watch(&r.Watcher)
	}
	return r
}

// Follow has the roster list the changed edges of a relation that its filter
// mentions, so that its owner need not look at a member's other edges. If the
// relation is exclusive there are none, and the member is touched instead.
func (r *Roster) Follow(relation *Relation) {
	r.followed, relation.rosters = relation, append(relation.rosters, r)
}

func (r *Roster) noteEdge(source, target uint32) {
	switch index := &r.world.index; {
	case !r.members.Has(source): // it is touched when it enters
	case r.followed.graph == nil:
		r.Touched.Add(source)
	default:
		r.Edges = append(r.Edges, Edge{index.At(source), index.At(target)})
	}
}

// Entered implements Listener.
func (r *Roster) Entered(e Entity) { r.Touched.Add(e.Index()) }

// Leaving implements Listener.
func (r *Roster) Leaving(e Entity) { r.Touched.Add(e.Index()) }

// Close stops the roster.
func (r *Roster) Close() {
	r.world.MustNotBeFrozen()
	for _, c := range r.components {
		c.Unwatch(&r.Watcher)
	}
	for _, relation := range r.relations {
		relation.watchers = without(relation.watchers, &r.Watcher)
	}
	if r.followed != nil {
		r.followed.rosters, r.Edges = without(r.followed.rosters, r), nil
	}
	r.Tracker.Close()
}

// order keeps a query's matches sorted. It does so when a loop starts: it sorts
// the entities that have changed, and merges them with the rest.
type order struct {
	roster   *Roster
	criteria []Criterion
	depths   []depths // by criterion
	sorted   []uint32
	// readers counts the open cursors that hold sorted or an earlier list.
	readers      int
	spare, moved []uint32
}

func newOrder(w *World, filter *Filter, criteria []Criterion) *order {
	var components []*Component
	var relations []*Relation
	for _, c := range criteria {
		if c.Relation != nil {
			relations = append(relations, c.Relation)
		} else {
			components = append(components, c.Component)
		}
	}
	return &order{roster: w.NewRoster(filter, components, relations), criteria: criteria, depths: make([]depths, len(criteria))}
}

func (o *order) compare(a, b uint32) int {
	index := &o.roster.world.index
	for k, c := range o.criteria {
		var result int
		if c.Relation != nil {
			result = cmp.Compare(o.depths[k].of[a], o.depths[k].of[b])
		} else {
			result = c.Compare(c.Component.Peek(index.At(a)), c.Component.Peek(index.At(b)))
		}
		if result != 0 {
			return result
		}
	}
	return cmp.Compare(a, b)
}

// update brings sorted up to date. If a comparison panics, it can be run again.
func (o *order) update() {
	touched, members := &o.roster.Touched, &o.roster.members
	if o.roster.NoticeWrites(); touched.IsEmpty() {
		return
	}
	for k, c := range o.criteria {
		if c.Relation != nil {
			o.depths[k].update(c.Relation.Tree(), members, touched, len(c.Relation.world.index.Slots()))
		}
	}
	moved := o.moved[:0]
	for i := range touched.All() {
		if members.Has(i) {
			moved = append(moved, i)
		}
	}
	o.moved = moved
	slices.SortFunc(moved, o.compare)

	merged := o.spare[:0]
	for _, i := range o.sorted {
		if !touched.Has(i) {
			merged = append(merged, i)
		}
	}
	// Merge from the back, in place, with a search for each entity that moved.
	kept := len(merged)
	merged = append(merged, moved...)
	for n := len(moved); n > 0; n-- {
		at, _ := slices.BinarySearchFunc(merged[:kept], moved[n-1], o.compare)
		copy(merged[at+n:], merged[at:kept])
		merged[at+n-1], kept = moved[n-1], at
	}
	if o.spare, o.sorted = o.sorted, merged; o.readers > 0 {
		o.spare = nil
	}
	touched.Clear()
}
