package core

import (
	"github.com/orrery/orrery/internal/world/inline"
)

// Projection is the components at the end of a path. Package ecs defines its projections as this
// type, so that other packages can convert them. The query's fields must be optional.
type Projection[R any] struct {
	parts Parts[R]
	path  Path
}

// NewProjection returns a projection. The query's fields must be optional.
func NewProjection[R any](parts Parts[R], path Path) *Projection[R] {
	return &Projection[R]{parts, path}
}

// Parts returns the projection's query and path.
func (p *Projection[R]) Parts() (Parts[R], Path) { return p.parts, p.path }

// Begin starts a loop from e, and returns its first entity and row, or zero. The loop calls Next after each.
//
// The usual one reads a parent from inside another loop. It needs no cursor, and makes no call.
func (p *Projection[R]) Begin(e Entity) (reached Entity, row R, cursor *Cursor, version uint64) {
	inline.Do(func() {
		q := p.parts.Query
		w := q.world
		version = w.version
		if p.path.Direction != FirstTarget || w.scope.depth == 0 || !q.Direct() || p.path.Relation.graph != nil {
			cursor = q.OpenAlong(p.path, e)
			reached, row = p.advance(cursor, true)
			return
		}
		if w.index.Find(e) == nil {
			return
		}
		if i := p.path.Relation.tree.Target(e.Index()); i != 0 {
			reached, row = w.index.At(i), DirectRow[R](q, i)
		}
	})
	return reached, row, cursor, version
}

// Next returns the entity and the row that follow, unless the loop has ended or wants no more.
func (p *Projection[R]) Next(last Entity, cursor *Cursor, version uint64, more bool) (reached Entity, row R) {
	inline.Do(func() {
		if cursor != nil {
			reached, row = p.advance(cursor, more)
		} else if q := p.parts.Query; q.world.version != version {
			q.EndDirectRow(last)
		}
	})
	return reached, row
}

// advance steps a cursor by one row. It counts in First, so what is left of the run starts there.
func (p *Projection[R]) advance(c *Cursor, more bool) (reached Entity, row R) {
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
