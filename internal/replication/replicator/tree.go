package replicator

import (
	"slices"

	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
)

// tree keeps each entity's place among the rules, which follows from its ChildOf ancestors: which rules it holds,
// which restricted entity is above it, and who owns it. A change costs the subtree below it. With no rule it does nothing.
type tree struct {
	planner *Planner
	childOf *core.Relation
	// restrictions has the rules that hide entities. rules has those, and the ones that hide components.
	restrictions, rules []*rule
	// bySight means that some restriction goes by distance or by a predicate.
	bySight bool
	owners  owners
	// shape collects the entities whose parent or rules have come or gone, and ownership those whose Owner has changed.
	shape, ownership core.Watcher

	// stale has the entities that are yet to be placed in this frame. Those from Planner.scanned up have never been
	// placed, unless they are in early. The parent of an entity that is placed is placed too.
	stale, early bitset.Set
	// placed has the entities that this frame has placed.
	placed bitset.Set

	climbing bitset.Set // has those in path
	path     []uint32
}

// unreachable is above an entity whose ancestors go round in a cycle with a restricted entity in it. Nobody passes it.
const unreachable = ^uint32(0)

func (t *tree) newRule(c *core.Component, viewers *rules.Viewers) *rule {
	r := &rule{Viewers: viewers, component: c, number: len(t.rules)}
	t.rules = append(t.rules, r)
	return r
}

// setUp comes after the columns have made their rules.
func (t *tree) setUp(p *Planner) {
	w := p.world
	t.planner, t.childOf, t.owners = p, w.ChildOf(), newOwners(w)
	for n := range p.engine.Game.Restrictions {
		restriction := &p.engine.Game.Restrictions[n]
		r := t.newRule(w.FindComponent(restriction.Go), &restriction.Viewers)
		r.restricts = true
		t.restrictions = append(t.restrictions, r)
		t.bySight = t.bySight || r.Near || len(r.Predicates) > 0
	}
	t.shape.Only = core.Spawned | core.Added | core.Removed
	for _, r := range t.rules {
		r.component.Watch(&t.shape)
	}
	if len(t.rules) > 0 {
		t.childOf.Watch(&t.shape)
	}
	if slices.ContainsFunc(t.rules, func(r *rule) bool { return r.Owner || r.Near }) {
		t.owners.component.Watch(&t.ownership)
	}
}

// update places the entities whose place may have changed, and has the viewers whom that concerns review them.
func (t *tree) update() {
	if len(t.rules) == 0 {
		return
	}
	p := t.planner
	t.owners.forget()
	t.placed.Clear()
	t.shape.Touched.AddAll(&t.ownership.Touched)
	t.shape.Touched.AddAll(&p.deaths.Touched)
	for i := range t.shape.Touched.All() {
		t.markStale(i)
	}
	t.shape.Touched.Clear()
	t.ownership.Touched.Clear()
	for i, ok := t.stale.Next(0); ok; i, ok = t.stale.Next(i) {
		t.place(i)
	}
	if len(p.viewers) > 0 {
		for at, slots := range wordsOf(&t.placed) {
			t.notify(p.pages[at], slots)
		}
	}
}

func (t *tree) isPlaced(i uint32) bool {
	return i == 0 || !t.stale.Has(i) && (i < t.planner.scanned || t.early.Has(i))
}

// markStale takes away the places of an entity and its descendants.
func (t *tree) markStale(i uint32) {
	stack := t.path[:0]
	stack = append(stack, i)
	for len(stack) > 0 {
		i, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if i == 0 || !t.isPlaced(i) {
			continue
		}
		t.stale.Add(i)
		for child := range t.childOf.Sources(i) {
			stack = append(stack, child)
		}
	}
	t.path = stack
}

// place gives a place to the entity in a slot and to its ancestors, as far as they lack one.
func (t *tree) place(i uint32) {
	path := t.path[:0]
	for ; !t.isPlaced(i) && !t.climbing.Has(i); i = t.childOf.Target(i) {
		t.climbing.Add(i)
		t.findRules(i)
		path = append(path, i)
	}
	var above uint32
	if !t.climbing.Has(i) {
		above = t.groupOf(i)
	} else if slices.ContainsFunc(path[slices.Index(path, i):], t.isRestricted) {
		above = unreachable
	}
	for _, i := range slices.Backward(path) {
		t.climbing.Remove(i)
		t.setPlace(i, above)
		above = t.groupOf(i)
	}
	t.path = path
}

func (t *tree) findRules(i uint32) {
	for _, r := range t.rules {
		holds := r.component.HasAt(i)
		r.listStale = r.listStale || holds || r.holders.Has(i)
		setMember(&r.holders, i, holds)
	}
}

func (t *tree) setPlace(i, above uint32) {
	p := t.planner
	pg := p.page(i >> 6)
	if pg.above == nil && above != 0 {
		pg.above = new([64]uint32)
	}
	if pg.above != nil {
		pg.above[i&63] = above
	}
	pg.now.guarded = withBit(pg.now.guarded, i, above != 0 || t.isRestricted(i))
	pg.restructured |= bitOf(i)
	p.markChanged(pg, (pg.now.guarded^pg.before.guarded)&bitOf(i))

	var byOwner, byDistance bool
	for _, r := range t.rules {
		holds := r.holders.Has(i)
		byOwner, byDistance = byOwner || holds && r.Owner, byDistance || holds && r.Near
	}
	var owner *account
	if byOwner {
		owner = p.accounts.ofOwner(t.owners.of(i))
	}
	p.accounts.setOwner(pg, i, owner)
	p.nearby.place(i, byDistance)

	t.stale.Remove(i)
	t.placed.Add(i)
	if i >= p.scanned {
		t.early.Add(i)
	}
	p.work++
}

func (t *tree) isRestricted(i uint32) bool {
	for _, r := range t.restrictions {
		if r.holders.Has(i) {
			return true
		}
	}
	return false
}

// above returns the nearest restricted ancestor of the entity in a slot, or 0, or unreachable.
func (t *tree) above(i uint32) uint32 {
	if pg := t.planner.pageOf(i); pg != nil && pg.above != nil {
		return pg.above[i&63]
	}
	return 0
}

// groupOf is above, but gives a restricted entity itself. A player passes all of a group or none.
func (t *tree) groupOf(i uint32) uint32 {
	above := t.above(i)
	if above != unreachable && t.isRestricted(i) {
		return i
	}
	return above
}

// isSeenWith reports whether all who pass the rules of one entity are sure to pass those of another.
func (t *tree) isSeenWith(i, other uint32) bool {
	group := t.groupOf(other)
	return group == 0 || group == t.groupOf(i) || group == t.above(i)
}

// notify has some entities that have been placed reviewed by each viewer who had any right to them, or may have now.
// Distances and predicates are seen to elsewhere, and a review that changes anything goes on to the children.
func (t *tree) notify(pg *page, slots uint64) {
	p := t.planner
	for _, v := range pg.viewers {
		v.near.remove(pg.at, wordOf(&p.deaths.Touched, pg.at)) // the next entity in the slot gets no margin
		v.review(pg.at, slots&v.rightsIn(v.findPane(pg.at)))
		p.work++
	}
	for _, r := range t.rules {
		held := slots & wordOf(&r.holders, pg.at)
		for n := 0; n < len(r.privileged) && held != 0; n++ {
			r.privileged[n].review(pg.at, held)
		}
	}
	for i := range each(pg.at, slots) {
		if owner := pg.ownerOf(i); owner != nil {
			for _, v := range owner.viewers {
				v.review(pg.at, bitOf(i))
			}
		}
		parent := t.childOf.Target(i)
		if above := p.pageOf(parent); above != nil && above.passed&bitOf(parent) != 0 {
			for _, v := range above.viewers {
				if v.passes(parent) {
					v.review(pg.at, bitOf(i))
				}
				p.work++
			}
		}
	}
}
