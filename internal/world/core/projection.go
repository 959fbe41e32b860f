package core

import (
	"github.com/orrery/orrery/internal/world/edge"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
)

// Projection is the components at the end of a path. Package ecs defines its projections as this
// type, so that other packages can convert them. The query's fields must be optional.
type Projection[R any] struct {
	parts Parts[R]
	path  Path

	// directAt is the version of the world at which the path was last found to have one target, and its row to need no cursor.
	// The fields below it are copies, which spare Begin some loads.
	directAt uint64
	world    *World
	tree     *edge.Tree
	fields   [maxArity]*Component
}

// NewProjection returns a projection. The query's fields must be optional.
func NewProjection[R any](parts Parts[R], path Path) *Projection[R] {
	p := &Projection[R]{parts: parts, path: path, world: parts.Query.world, tree: &path.Relation.tree}
	copy(p.fields[:], parts.Query.fields)
	return p
}

// Parts returns the projection's query and path.
func (p *Projection[R]) Parts() (Parts[R], Path) { return p.parts, p.path }

// Begin starts a loop from e, and returns its first entity and row, or zero. After each the loop calls Next, unless it is Over.
//
// The usual one reads a parent from inside another loop. It needs no cursor, and makes no call.
func (p *Projection[R]) Begin(e Entity) (reached Entity, row R, cursor *Cursor) {
	inline.Do(func() {
		if w := p.world; p.directAt == w.version && w.scope.depth != 0 {
			reached, row = p.direct(e)
		} else {
			reached, row, cursor = p.open(e)
		}
	})
	return reached, row, cursor
}

// direct returns the one target of e, or zero, and its row.
func (p *Projection[R]) direct(e Entity) (reached Entity, row R) {
	inline.Inner(func() {
		index := &p.world.index
		slots, nodes, at := index.Slots(), p.tree.Nodes(), index.Position(e)
		if at < uint64(len(nodes)) && at < uint64(len(slots)) && slots[at].Holds(e) && nodes[at].Target != 0 {
			slot := mem.Element(slots, nodes[at].Target)
			reached = slot.ID(nodes[at].Target)
			p.fields[0].pointAt(mem.Pointer(&row, 0), slot) // apart, so that there is no loop if it is the only one
			for n := 1; n < mem.PointerCount[R](); n++ {
				p.fields[n].pointAt(mem.Pointer(&row, n), slot)
			}
		}
	})
	return reached, row
}

// pointAt stores the address of an entity's value, if its table has one.
func (c *Component) pointAt(dst *mem.Ptr, slot *entity.Slot) {
	if column := *mem.Element(c.columns, slot.Table); column != nil {
		*dst = column.At(slot.Row)
	}
}

// open is the rest of Begin.
//
//go:noinline
func (p *Projection[R]) open(e Entity) (reached Entity, row R, cursor *Cursor) {
	w := p.world
	if w.scope.depth == 0 || p.path.Direction != FirstTarget || p.path.Relation.graph != nil || p.parts.Query.needsCursor() {
		cursor = p.parts.Query.OpenAlong(p.path, e)
		reached, row = p.Next(e, cursor, true)
		return reached, row, cursor
	}
	if !w.scope.frozen {
		p.directAt = w.version
	}
	reached, row = p.direct(e)
	return reached, row, nil
}

// Over reports whether a loop that has had its first row needs nothing more.
func (p *Projection[R]) Over(cursor *Cursor) bool {
	return cursor == nil && p.directAt == p.world.version
}

// Next returns the entity and the row that follow, unless the loop has ended or wants no more.
// It counts a cursor's rows in First, so what is left of the run starts there.
func (p *Projection[R]) Next(last Entity, c *Cursor, more bool) (reached Entity, row R) {
	if c == nil {
		p.parts.Query.publishUnaudited(last)
		return 0, row
	}
	if !more {
		c.Stop(c.First)
		return 0, row
	}
	if (len(c.window) == 0 || c.First == c.End) && !c.Next() {
		return 0, row
	}
	c.First++
	return c.Entities[c.First-1], p.parts.Row(&c.Base, c.First-1)
}

// needsCursor reports whether some field is an alias, a sparse tag or guarded, or is watched and may be written.
func (q *Query) needsCursor() bool {
	for i, c := range q.fields {
		if c.isAlias || c.sparse || c.guarded || q.writes[i] && c.feed.wants(Written) {
			return true
		}
	}
	return false
}

// publishUnaudited follows user code that has had a row of e without a cursor. A watcher that the code has
// started has no copy to compare with, so it is told of a write.
func (q *Query) publishUnaudited(e Entity) {
	for i, c := range q.fields {
		if q.writes[i] && !c.Get(e).IsNil() {
			c.feed.publish(Written, e)
		}
	}
}
