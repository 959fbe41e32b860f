package core

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/mem"
)

// Derive makes c come and go with base, starting at the given value. Only the
// package that calls Derive writes it, straight into its columns. Entities that
// have base already gain c where they are.
func (c *Component) Derive(base *Component, initial mem.Ptr) {
	w := c.world
	if len(c.columns) > 0 {
		panic(fmt.Sprintf("ecs: %s is derived from %s and must not be given to an entity", c.name, base.name))
	}
	c.base, c.initial, base.derived = base, initial, c
	for _, t := range w.Tables() {
		if base.Column(t.id) == nil {
			continue
		}
		delete(w.tables.byKey, string(w.tables.keyOf(t.components)))
		t.components = append(slices.Clone(t.components), c)
		slices.SortFunc(t.components, byID)
		w.tables.byKey[string(w.tables.keyOf(t.components))] = t
		t.adopt(c)
		t.staging[len(t.staging)-1].Reserve(t.stagedRows)
		for row := range t.entities {
			c.mem.Copy(c.columns[t.id].At(uint32(row)), initial)
		}
	}
	w.tables.layout++
	w.refresh()
}

// Base returns the component that c is derived from, or nil.
func (c *Component) Base() *Component { return c.base }
