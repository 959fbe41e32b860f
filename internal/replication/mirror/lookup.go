package mirror

import (
	"slices"

	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/mem"
)

// Sector returns the name of the sector that the mirror follows.
func (m *Mirror) Sector() string { return m.Engine.Sector }

// Has reports whether an id of the mirror's is that of an entity which the server has shown, and which is still there.
func (m *Mirror) Has(e Entity) bool { return e != 0 && m.spawned[e.Index()] == e }

// DecodeExact returns a new value of a replicated component, with the mirror's ids, from bytes that are not quantised.
// They must have passed the schema's Skip.
func (m *Mirror) DecodeExact(r *rules.ReplicatedType, data []byte) (mem.Ptr, error) {
	c := m.columns[slices.IndexFunc(m.columns, func(c *column) bool { return c.Type == r.Type })]
	value := c.mem.New()
	return value, c.decode(m.FromServer(c.Schema, data), value)
}
