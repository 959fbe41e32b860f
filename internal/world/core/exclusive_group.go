package core

import (
	"fmt"
	"slices"
)

// JoinGroup puts c in an exclusive group: an entity has at most one member.
func (c *Component) JoinGroup(name string) {
	w := c.world
	group := w.registry.groups[name]
	if slices.Contains(group, c) {
		return
	}
	w.MustNotBeFrozen()
	for _, other := range group {
		if c.usedWith(other) {
			panic(fmt.Sprintf("ecs: %s and %s have been used together; declare the group %q before using its members", c.name, other.name, name))
		}
	}
	for _, other := range group {
		c.excludes = append(c.excludes, other)
		other.excludes = append(other.excludes, c)
	}
	w.registry.groups[name] = append(group, c)
	w.refresh()
}

// usedWith reports whether a table, an entity or a spawner has both components.
func (c *Component) usedWith(other *Component) bool {
	for e := range c.Holders {
		if !other.Get(e).IsNil() {
			return true
		}
	}
	for _, a := range c.world.tables.spawnedTogether {
		if slices.Contains(a.components, c) && slices.Contains(a.components, other) {
			return true
		}
	}
	return slices.ContainsFunc(c.world.tables.list, func(t *table) bool { return c.columns[t.id] != nil && other.columns[t.id] != nil })
}

// Excludes returns the components that share an exclusive group with c.
func (c *Component) Excludes() []*Component { return c.excludes }

// Compatible returns an error unless one entity may be given all the components.
func Compatible(components []*Component) error {
	for i, c := range components {
		if c.isAlias {
			return fmt.Errorf("%w: %s is an alias", ErrValue, c.name)
		}
		for _, other := range c.excludes {
			if slices.Contains(components[:i], other) {
				return fmt.Errorf("%w: %s and %s are in one exclusive group", ErrRule, other.name, c.name)
			}
		}
	}
	return nil
}
