package core

// Typed is a query whose rows have the type R. The queries of package ecs embed
// it, which lets other packages reach it through Rows with no exported method.
type Typed[R any] struct{ parts Parts[R] }

// Parts is what a Typed holds.
type Parts[R any] struct {
	Query *Query
	// Row returns row i of a window.
	Row func(bases *Bases, i int) R
}

// NewTyped returns a Typed.
func NewTyped[R any](q *Query, row func(*Bases, int) R) Typed[R] { return Typed[R]{Parts[R]{q, row}} }

// RowSource is anything that embeds a Typed.
type RowSource[R any] interface{ typed() Parts[R] }

//nolint:unused // PartsOf calls it, through RowSource
func (t Typed[R]) typed() Parts[R] { return t.parts }

// PartsOf returns what source holds.
func PartsOf[R any](source RowSource[R]) Parts[R] { return source.typed() }

// Each calls yield for each row of a cursor, until it returns false. It reports
// whether the cursor ran to its end.
func (p Parts[R]) Each(c *Cursor, yield func(Entity, R) bool) bool {
	for c.Next() {
		for i := c.First; i < c.End; i++ {
			if !yield(c.Entities[i], p.Row(&c.Base, i)) {
				c.Stop(i + 1)
				return false
			}
		}
	}
	return true
}
