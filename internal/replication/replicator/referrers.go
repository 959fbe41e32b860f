package replicator

import (
	"cmp"
	"slices"
)

// When an entity comes into a player's view or leaves it, the rows that name it must be sent again. This file finds
// them. The world knows the sources of edges, so only entity fields need an index.

// referrer says that some rows of a column, all in one page, may name some entities of another.
type referrer struct {
	column, at uint32
	// sources is exact. targets keeps an entity that is no longer named, for as long as there are sources.
	sources, targets uint64
	// newest is no lower than the generation of any entity that is named. Rows often go on naming one that has died, and
	// this tells it from the later ones in its slot.
	newest uint32
}

// mayName reports whether the rows may name the entity that one of some slots of a page shows, or showed in the last frame.
func (r *referrer) mayName(pg *page, slots uint64) bool {
	for i := range each(pg.at, slots&r.targets) {
		for _, e := range [...]Entity{pg.before.id(i), pg.now.id(i)} {
			if e != 0 && e.Generation() <= r.newest {
				return true
			}
		}
	}
	return false
}

func searchReferrers(list []referrer, c *column, at uint32) (position int, found bool) {
	return slices.BinarySearchFunc(list, referrer{column: uint32(c.number), at: at}, func(a, b referrer) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.column, b.column))
	})
}

// index notes the entities that the fields of a row name.
func (c *column) index(i uint32, row []byte) {
	if !c.hasFields {
		return
	}
	p := c.planner
	p.references = c.appendReferences(p.references[:0], row, false)
	for _, e := range p.references {
		list := p.referrers[e.Index()>>6]
		n, found := searchReferrers(list, c, i>>6)
		if !found {
			list = slices.Insert(list, n, referrer{column: uint32(c.number), at: i >> 6})
			p.referrers[e.Index()>>6] = list
		}
		list[n].sources |= bitOf(i)
		list[n].targets |= bitOf(e.Index())
		list[n].newest = max(list[n].newest, e.Generation())
	}
}

// unindex undoes index.
func (c *column) unindex(i uint32, row []byte) {
	if !c.hasFields {
		return
	}
	p := c.planner
	p.references = c.appendReferences(p.references[:0], row, false)
	for _, e := range p.references {
		list := p.referrers[e.Index()>>6]
		n, found := searchReferrers(list, c, i>>6)
		switch {
		case !found:
		case list[n].sources != bitOf(i):
			list[n].sources &^= bitOf(i)
		case len(list) == 1:
			delete(p.referrers, e.Index()>>6)
		default:
			p.referrers[e.Index()>>6] = slices.Delete(list, n, n+1)
		}
	}
}

// reindex follows the change of a row, either of whose values may be nil. It reports whether every player who has the
// row in both frames sees all that it names in both, so that it needs no mask.
func (c *column) reindex(i uint32, old, row []byte) (plain bool) {
	p := c.planner
	p.references = c.appendReferences(p.references[:0], old, true)
	count := len(p.references)
	p.references = c.appendReferences(p.references, row, true)
	plain = !slices.ContainsFunc(p.references, func(e Entity) bool { return !p.isSteadilySeenWith(i, e) })
	if c.relation != nil || !slices.Equal(p.references[:count], p.references[count:]) {
		c.unindex(i, old)
		c.index(i, row)
	}
	return plain
}

// isSteadilySeenWith reports whether all who see the entity in a slot also see another, in this frame and the last.
func (p *Planner) isSteadilySeenWith(i uint32, e Entity) bool {
	if !p.shows(e) {
		return false
	}
	source, target := p.pages[i>>6], p.pages[e.Index()>>6]
	unsteady := source.restructured&bitOf(i) != 0 || (target.restructured|target.replaced)&bitOf(e.Index()) != 0
	return !unsteady && p.tree.isSeenWith(i, e.Index())
}

// findReferrers calls found with the rows that may name some entities of a page. For an edge it gives one row,
// and the slot of the target.
func (p *Planner) findReferrers(at uint32, slots uint64, found func(c *column, at uint32, slots uint64, target uint32)) {
	for _, r := range p.referrers[at] {
		if r.mayName(p.pages[at], slots) {
			found(p.stored[r.column], r.at, r.sources, 0)
		}
		p.work++
	}
	for _, c := range p.relations {
		for target := range each(at, slots) {
			for source := range c.relation.Sources(target) {
				found(c, source>>6, bitOf(source), target)
				p.work++
			}
		}
	}
}

// markMaskable marks the rows that name an entity which has come or gone for everyone, or is no longer seen by the
// same rules. What has changed for only some players is left to the encoder.
func (p *Planner) markMaskable() {
	mark := func(c *column, at uint32, slots uint64, target uint32) {
		cp := c.pageAt(at)
		if cp == nil || slots&cp.has == 0 {
			return
		}
		c.markMaskable(cp, slots&cp.has)
		if l := c.listOf(lowest(at, slots)); l != nil {
			l.flipped, c.dirtyLists = append(l.flipped, target), append(c.dirtyLists, l)
		}
	}
	p.pageList = p.dirty.AppendTo(emptied(p.pageList))
	for _, at := range p.pageList {
		pg := p.pages[at]
		slots := pg.replaced | (pg.now.guarded^pg.before.guarded)&pg.now.shown | p.poses.toggledPrivately(at)
		if slots != 0 {
			p.findReferrers(at, slots, mark)
		}
	}
}
