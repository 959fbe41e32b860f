// Package inlined has the calls that games make most, in a package that imports nothing of Orrery but ecs.
// A test reads what the compiler makes of it.
package inlined

import "github.com/orrery/orrery/ecs"

type (
	position struct{ X, Y float64 }
	velocity struct{ X, Y float32 }
	stunned  struct{}
)

// Get reads by id.
func Get(w *ecs.World, positions ecs.Component[position], ids []ecs.Entity) (sum float64) {
	for _, e := range ids {
		if p, ok := positions.Get(e); ok && w.Alive(e) {
			sum += p.X
		}
	}
	return sum
}

// Has tests for a component and a tag.
func Has(positions ecs.Component[position], tag ecs.Component[stunned], e ecs.Entity) bool {
	return positions.Has(e) && tag.Has(e)
}

// Rows is a loop by rows.
func Rows(q *ecs.Query2[position, velocity]) {
	for _, row := range q.All() {
		p, v := row.Get()
		p.X += float64(v.X)
	}
}

// Chunks is a loop by columns.
func Chunks(q *ecs.Query2[position, velocity]) {
	for _, chunk := range q.Chunks() {
		p, v := chunk.Get()
		for i := range p {
			p[i].X += float64(v[i].X)
		}
	}
}

// Parents reads the parent of each row.
func Parents(q *ecs.Query1[velocity], parent *ecs.Projection[ecs.Row1[position]]) {
	for e, row := range q.All() {
		for _, above := range parent.From(e) {
			row.Get().X = float32(above.Get().X)
		}
	}
}

// Toggle sets and clears a tag.
func Toggle(tag ecs.Component[stunned], e ecs.Entity) error {
	if err := tag.Set(e, stunned{}); err != nil {
		return err
	}
	return tag.Remove(e)
}

// Spawn spawns through a spawner.
func Spawn(s *ecs.Spawner2[position, velocity]) (ecs.Entity, error) {
	return s.Spawn(position{}, velocity{})
}
