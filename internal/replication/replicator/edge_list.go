package replicator

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
)

// A source with many edges has a list in place of a row, so that a change to one edge is found, stored and sent
// without a look at the others. Relations whose data can name entities have only rows.

// minListed is how many edges it takes.
const minListed = 64

// edgeList has the edges of one source.
type edgeList struct {
	// edges is oldest first. One that has gone stays until there are many such.
	edges []listedEdge
	// positions has where each edge that has not gone lies in edges, by the slot of its target.
	positions map[uint32]int32
	size      int // about how many bytes its row has

	// heard has what the feed has told of since the last frame. stale means that this does not say enough.
	heard []core.Change
	stale bool

	// In this frame, isNew means that the list has been made from a row, and knows nothing of the last frame. Otherwise
	// the edges from firstNew up are new, and formers has the old values of those before that have changed or gone.
	isNew    bool
	firstNew int
	formers  map[int32][]byte
	// flipped has the slots of the targets that have come or gone for everyone, and then of those that have for the
	// player whose frame is being written.
	flipped []uint32
}

type listedEdge struct {
	target Entity
	value  []byte // nil if it has gone
}

// hear takes a change from the feed of a relation that may have lists.
func (c *column) hear(change core.Change) {
	c.Touched.Add(change.Entity.Index())
	l := c.listOf(change.Entity.Index())
	switch {
	case l == nil || l.stale:
	case change.Target == 0 || len(l.heard) > len(l.edges):
		l.stale, l.heard = true, nil
	default:
		l.heard = append(l.heard, change)
	}
}

// listOf returns the list of the source in a slot, or nil.
func (c *column) listOf(i uint32) *edgeList {
	if len(c.lists) == 0 {
		return nil
	}
	return c.lists[i]
}

// makeList returns a list with the edges of a row, or nil if they should stay a row.
func (c *column) makeList(row []byte) *edgeList {
	if c.lists == nil || len(row) < minListed {
		return nil
	}
	r := wire.NewReader(row)
	count := r.Int()
	if count < minListed {
		return nil
	}
	l := &edgeList{edges: make([]listedEdge, count), positions: make(map[uint32]int32, count), size: len(row), isNew: true}
	r = wire.NewReader(bytes.Clone(r.Rest()))
	for n := range l.edges {
		target, ahead := Entity(r.Uvarint()), *r
		c.Schema.Skip(&ahead, 1)
		l.edges[n] = listedEdge{target, r.Take(ahead.Offset() - r.Offset())}
		if len(l.edges[n].value) == 0 {
			l.edges[n].value = []byte{}
		}
		l.positions[target.Index()] = int32(n)
	}
	c.dirtyLists = append(c.dirtyLists, l)
	return l
}

// updateList applies what a list has heard, and reports whether that has been enough to bring it up to date.
func (c *column) updateList(l *edgeList, pg *page, i uint32) (done bool) {
	p, heard := c.planner, l.heard
	l.heard = emptied(heard)
	if l.stale || p.deaths.Touched.Has(i) || pg.now.id(i) == 0 || c.relation.TargetCount(i) < minListed/2 {
		return false
	}
	// values has the value that each edge which was heard of has now, and lastAdded the change that has last made it.
	values, lastAdded := make(map[uint32][]byte, len(heard)), map[uint32]int{}
	for n, change := range heard {
		if change.Event == core.Added {
			lastAdded[change.Target] = n
		}
		data := c.relation.Data(i, change.Target)
		if data.IsNil() || values[change.Target] != nil {
			continue
		}
		value, err := c.Encoder.Append([]byte{}, data)
		if err != nil {
			return false // and the row reports it
		}
		values[change.Target] = value
	}
	for n, change := range heard {
		target, value := change.Target, values[change.Target]
		at, known := l.positions[target]
		last, added := lastAdded[target]
		switch {
		case added && last != n:
		case added && value != nil:
			if known {
				l.set(at, nil)
			}
			l.positions[target] = int32(len(l.edges))
			l.edges = append(l.edges, listedEdge{p.world.EntityAt(target), value})
			l.size += targetSize + len(value)
		case known && (value == nil || !bytes.Equal(value, l.edges[at].value)):
			l.set(at, value)
		}
	}
	p.work += len(heard)
	if len(l.formers) > 0 || len(l.edges) > l.firstNew {
		c.markMaskable(c.pages[pg.at], bitOf(i))
		c.dirtyLists = append(c.dirtyLists, l)
	}
	return true
}

// targetSize is about how many bytes an id takes in a row.
const targetSize = 5

// set gives another value to an edge that there was in the last frame, or with nil takes it away.
func (l *edgeList) set(at int32, value []byte) {
	edge := &l.edges[at]
	if l.formers == nil {
		l.formers = map[int32][]byte{}
	}
	l.formers[at], l.size = edge.value, l.size+len(value)-len(edge.value)
	edge.value = value
	if value == nil {
		delete(l.positions, edge.target.Index())
		l.size -= targetSize
	}
}

// roll forgets the last frame's changes.
func (l *edgeList) roll() {
	if len(l.edges) > 2*len(l.positions) {
		l.edges = slices.Clone(slices.DeleteFunc(l.edges, func(edge listedEdge) bool { return edge.value == nil }))
		for at, edge := range l.edges {
			l.positions[edge.target.Index()] = int32(at)
		}
	}
	l.isNew, l.firstNew, l.formers, l.flipped = false, len(l.edges), nil, nil
}

// formerValue returns the value that the edge at a position had in the last frame, or nil if there was none.
func (l *edgeList) formerValue(at int) []byte {
	if at >= l.firstNew {
		return nil
	}
	if old, changed := l.formers[int32(at)]; changed {
		return old
	}
	return l.edges[at].value
}

// row writes the list as a row in a buffer, as it is or as it was in the last frame.
func (l *edgeList) row(buffer *[]byte, isLast bool) []byte {
	valueAt := func(at int) []byte {
		if isLast && !l.isNew {
			return l.formerValue(at)
		}
		return l.edges[at].value
	}
	count := 0
	for at := range l.edges {
		if valueAt(at) != nil {
			count++
		}
	}
	row := wire.AppendCount((*buffer)[:0], count)
	for at, edge := range l.edges {
		if value := valueAt(at); value != nil {
			row = append(wire.AppendUvarint(row, uint64(edge.target)), value...)
		}
	}
	*buffer = row
	return row
}

// edgeChange is an edge of a list as a player had it and is to have it. Either value may be nil.
type edgeChange struct {
	at         int
	old, value []byte
}

// listChanges returns the edges of a list that have changed for the player, in order.
func (e *encoder) listChanges(l *edgeList) []edgeChange {
	changes := e.edgeChanges[:0]
	add := func(at int) {
		change, target := edgeChange{at: at}, l.edges[at].target
		if e.before.sees(target) {
			change.old = l.formerValue(at)
		}
		if e.now.sees(target) {
			change.value = l.edges[at].value
		}
		if (change.old == nil) != (change.value == nil) || !bytes.Equal(change.old, change.value) {
			changes = append(changes, change)
		}
		e.planner.work++
	}
	for at := range l.formers {
		add(int(at))
	}
	for at := l.firstNew; at < len(l.edges); at++ {
		add(at)
	}
	for _, target := range l.flipped {
		if at, known := l.positions[target]; known {
			add(int(at))
		}
	}
	slices.SortFunc(changes, func(a, b edgeChange) int { return cmp.Compare(a.at, b.at) })
	e.edgeChanges = changes
	return slices.CompactFunc(changes, func(a, b edgeChange) bool { return a.at == b.at })
}

// nextKept returns the position of the first edge, from some position on, that the player had and keeps. It returns
// firstNew if there is none.
func (e *encoder) nextKept(l *edgeList, from int) int {
	for at := from; at < l.firstNew; at++ {
		if edge := l.edges[at]; edge.value != nil && e.before.sees(edge.target) && e.now.sees(edge.target) {
			return at
		}
	}
	return l.firstNew
}

// editList sends some changes to a list as an edit. It sends nothing, and reports so, if the player keeps no edge, as
// an edit can neither start from none nor lead to none.
func (e *encoder) editList(c *column, i uint32, l *edgeList, changes []edgeChange) (sent bool) {
	if e.nextKept(l, 0) == l.firstNew {
		return false
	}
	var removed, changed, added list
	anchor := -1
	for _, change := range changes {
		target := uint64(l.edges[change.at].target)
		switch {
		case change.value == nil:
			removed.count, removed.data = removed.count+1, wire.AppendUvarint(removed.data, target)
		case change.old != nil:
			changed.count++
			changed.data = e.planner.differ.AppendEdgeChange(wire.AppendUvarint(changed.data, target), c.Type, change.old, change.value)
		default:
			if anchor < change.at {
				anchor = e.nextKept(l, change.at)
			}
			var before Entity // none for the end
			if anchor < l.firstNew {
				before = l.edges[anchor].target
			}
			added.count++
			added.data = append(wire.AppendUvarint(wire.AppendUvarint(added.data, uint64(before)), target), change.value...)
		}
	}
	e.rows.add(i)
	e.rows.data = added.flush(changed.flush(removed.flush(append(e.rows.data, 0))))
	return true
}
