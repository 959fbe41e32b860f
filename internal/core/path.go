package core

// Direction says which entities a Path reaches.
type Direction uint8

// The directions.
const (
	FirstTarget Direction = iota
	AllTargets
	AllSources
)

// Path is one step along a relation.
type Path struct {
	Relation  *Relation
	Direction Direction
}

// Append appends the indexes that the path reaches from e: targets oldest first,
// or sources lowest first.
func (p Path) Append(dst []uint32, e Entity) []uint32 {
	if !p.Relation.world.Alive(e) {
		return dst
	}
	if p.Direction == AllSources {
		return p.Relation.AppendSources(dst, e.Index())
	}
	for target := range p.Relation.Targets(e.Index()) {
		if dst = append(dst, target); p.Direction == FirstTarget {
			break
		}
	}
	return dst
}

// Projection is the components at the end of a path. Package ecs defines its
// projections as this type, so that other packages can convert them.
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

// Each calls yield for each row of a cursor, until it returns false. It reports
// whether the cursor ran to its end.
func (p Parts[R]) Each(c *Cursor, yield func(Entity, R) bool) bool {
	for c.Next() {
		for i, e := range c.Entities {
			if !yield(e, p.Row(&c.Base, i)) {
				c.Stop(i + 1)
				return false
			}
		}
	}
	return true
}
