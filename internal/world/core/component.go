package core

import (
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
)

// Component is a component type in one world.
type Component struct {
	Kind
	// columns has an element for each table, which is nil where the table lacks c.
	columns []*mem.Column
	// readIndex is where Read looks entities up. It is the world's index, or an empty one if a
	// copy of a value needs more care, so that the usual Read has nothing more to test.
	readIndex *entity.Index
	// transitions caches, by table id, the transition that adds or removes c.
	transitions []*transition
	// clearings has those that clear a sparse tag, for which transitions has only those that set it.
	clearings []*transition
	// recent is a copy of the inline move that was made last. The next is usually the same, and
	// finding it here saves a long chain of loads.
	recent inlineMove

	hooks          [hookKinds][]*hook
	dependents     []dependency
	parallelWrites bitset.Set    // the writes that workers have reported
	spareCopies    []*mem.Column // for audits to compare against

	// readOnly means that c is derived or a protected trait, so users may not write it.
	readOnly, protected bool

	// guarded means that it has an exposure or a shield, or audits reads, as in a world that is logged.
	guarded, auditsReads bool
	shield               *shield

	base    *Component // what c is derived from
	derived *Component // what is derived from c
	initial mem.Ptr    // the first value of a derived component

	complete func(mem.Ptr) // see CompleteWith

	excludes []*Component // those that share an exclusive group with c

	// A sparse tag has no columns. tagged has the slots of the entities that have it, and is empty for any
	// other component. quietTag means that setting or clearing it concerns nothing but its feed.
	sparse, quietTag bool
	tagged           bitset.Set
	tagValue         mem.Ptr // the address of every entity's value

	isAlias         bool
	implementations []*Component
	boxes           []Box // by implementation

	// checksNothing means that c is no alias, sparse tag or member of a group, and that no guard is asked about it.
	checksNothing bool
	staged        staging
	// removalQueued holds the entities for which a removal of c is queued. A Set on
	// one of them has to queue behind it. extraRemovals counts their further removals.
	removalQueued bitset.Set
	extraRemovals map[uint32]int
}

// Get returns the address of e's value, which is nil if there is none.
func (c *Component) Get(e Entity) (p mem.Ptr) {
	inline.Innermost(func() {
		if slot := c.world.index.Find(e); slot != nil {
			if column := c.columns[slot.Table]; column != nil {
				p = column.At(slot.Row)
			} else if c.tagged.Has(e.Index()) {
				p = c.tagValue
			}
		}
	})
	return p
}

// has reports whether the entity in slot i, which is in the given table, has c itself.
func (c *Component) has(table, i uint32) bool { return c.columns[table] != nil || c.tagged.Has(i) }

// Find is Get with a type.
func Find[T any](c *Component, e Entity) *T { return mem.As[T](c.Get(e)) }

// Has reports whether Get would find a value of T. Being generic, it can be inlined into a user's code,
// whose package does not import this one.
func Has[T any](c *Component, e Entity) (has bool) {
	inline.Do(func() {
		if slot := c.world.index.Find(e); slot != nil {
			has = c.columns[slot.Table] != nil || mem.IsTag[T]() && c.tagged.Has(e.Index())
		}
	})
	return has
}

// Read is Get for a copy. It is spelled out, since the compiler keeps a branch for each nil
// that an inlined function may return.
func Read[T any](c *Component, e Entity) (T, bool) {
	return inline.Call(func() (value T, ok bool) {
		index := c.readIndex
		if i, slots := index.Position(e), index.Slots(); i < uint64(len(slots)) {
			if slot := &slots[i]; slot.Holds(e) {
				if column := c.columns[slot.Table]; column != nil {
					return *mem.At[T](column, slot.Row), true
				}
				return value, mem.IsTag[T]() && c.tagged.Has(e.Index())
			}
		}
		if c.guarded {
			if p := mem.As[T](c.Read(e)); p != nil {
				return *p, true
			}
		}
		return value, false
	})
}
