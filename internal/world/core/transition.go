package core

import (
	"slices"

	"github.com/orrery/orrery/internal/world/mem"
)

// transition is what adding or removing a component does to the entities of one table. They stay in that table
// if only sparse tags change.
type transition struct {
	from, to *table
	cause    *Component
	adds     bool

	// quiet means that only cause comes or goes, that it is no sparse tag, and that no hook or tracker is concerned.
	// unobserved means that no watcher is either, so the move is all there is to do.
	quiet, unobserved bool
	// inline is set if it is unobserved, and the values can be copied without a call.
	inline *inlineMove

	// targets has, for each column of from, its counterpart in to, or nil.
	targets []*mem.Column
	// column is where an added component goes.
	column *mem.Column
	// An entity need not have the sparse tags in removed.
	added, removed []*Component
	hooks          [hookKinds][]*hook
	// dependents has those of the trackers in which one entity's change may alter whether another matches.
	// trackers has the other trackers that are concerned, as they see the table to.
	dependents []dependency
	trackers   []tableTracker
}

// transition returns the transition that adds c to an entity of a table that lacks it, or removes it from one that has it.
func (c *Component) transition(table uint32, adds bool) *transition {
	cache := &c.transitions
	if c.sparse && !adds {
		cache = &c.clearings
	}
	if int(table) >= len(*cache) || (*cache)[table] == nil {
		s := c.newTransition(table, adds)
		*cache = mem.Extend(*cache, int(table)+1)
		(*cache)[table] = s
	}
	return (*cache)[table]
}

func (c *Component) newTransition(table uint32, adds bool) *transition {
	from, gained, lost := c.world.tables.list[table], []*Component{c}, c.excludes
	if !adds {
		gained, lost = nil, gained
	}
	components := slices.DeleteFunc(slices.Clone(from.components), func(other *Component) bool { return slices.Contains(lost, other) })
	to := c.world.tableOf(append(components, gained...))
	s := &transition{
		cause: c, adds: adds, from: from, to: to, column: c.columns[to.id],
		added: appendSparse(to.lacking(from), gained), removed: appendSparse(from.lacking(to), lost),
	}
	for _, other := range from.stored {
		s.targets = append(s.targets, other.columns[to.id])
	}
	s.hooks = [hookKinds][]*hook{
		OnAdd:    hooksOf(s.added, OnAdd),
		OnSet:    hooksOf(s.added, OnSet),
		OnRemove: hooksOf(s.removed, OnRemove),
	}
	s.findTrackers()
	s.quiet = len(s.added)+len(s.removed) == 1 && !c.sparse && len(s.dependents)+len(s.trackers) == 0 &&
		len(s.hooks[OnAdd])+len(s.hooks[OnSet])+len(s.hooks[OnRemove]) == 0
	s.unobserved = s.quiet && !c.feed.wants(Added|Removed)
	if s.unobserved && !c.isAlias {
		s.inline = &inlineMove{table: table, from: from, to: to, column: s.column}
		for n, column := range from.columns {
			if !s.inline.mover.Add(column, s.targets[n]) {
				s.inline = nil
				break
			}
		}
	}

	return s
}

// appendSparse appends the sparse tags of a list, each once.
func appendSparse(dst, components []*Component) []*Component {
	for _, c := range components {
		if c.sparse && !slices.Contains(dst, c) {
			dst = append(dst, c)
		}
	}
	return dst
}

// leaves reports whether the entity in slot i will have c, which is no alias, after the transition.
func (s *transition) leaves(c *Component, i uint32) bool {
	if !c.sparse {
		return c.columns[s.to.id] != nil
	}
	return slices.Contains(s.added, c) || c.tagged.Has(i) && !slices.Contains(s.removed, c)
}

// lacking returns the components of t that other lacks.
func (t *table) lacking(other *table) []*Component {
	return slices.DeleteFunc(slices.Clone(t.components), func(c *Component) bool { return c.columns[other.id] != nil })
}

// apply changes some entities, and tells the hooks, trackers and feeds. value is what an added
// component is set to. The world must be deferred.
func (s *transition) apply(w *World, value mem.Ptr, entities ...Entity) {
	// A hook may stage another value, which can move the staging column, but
	// value keeps the old array alive and intact.
	if len(s.hooks[OnRemove]) > 0 {
		for _, e := range entities {
			w.runHooks(s.hooks[OnRemove], e)
		}
		s = s.cause.transition(s.from.id, s.adds) // a hook may have started a tracker
	}
	if len(s.dependents) > 0 {
		for n := range entities { // a tracker foresees the change of only one entity
			s.change(w, value, entities[n:n+1])
		}
	} else {
		s.change(w, value, entities)
	}
	if len(s.hooks[OnAdd])+len(s.hooks[OnSet]) > 0 {
		w.runAddHooks(&s.hooks, entities)
	}
}

// change is apply without the hooks.
func (s *transition) change(w *World, value mem.Ptr, entities []Entity) {
	w.trackTransition(s, entities)
	first := w.move(s, entities...)
	for _, c := range s.added {
		switch column := c.columns[s.to.id]; {
		case c.sparse:
			c.addTag(entities)
		case c.base != nil:
			column.Fill(first, len(entities), c.initial)
		default:
			column.Fill(first, len(entities), value)
			for n := 0; n < len(entities) && c.complete != nil; n++ {
				c.complete(column.At(first + uint32(n)))
			}
		}
	}
	for _, c := range s.removed {
		if c.sparse {
			c.removeTag(entities)
		} else {
			c.feed.publishAll(Removed, entities)
		}
	}
	for _, c := range s.added {
		c.feed.publishAll(Added, entities)
	}
	w.afterChange()
}
