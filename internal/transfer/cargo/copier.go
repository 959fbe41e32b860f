package cargo

import (
	"reflect"

	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// Copier copies entities out of one world and into it. It runs one Gather and one Build at a time, and the
// caller keeps the world deferred meanwhile.
type Copier struct {
	world    *core.World
	policies map[reflect.Type]*Policy
	cache    cache

	// These keep their memory from one operation to the next.
	gatherer gatherer
	builder  builder
	remapper remapper
	// spareIDs is the rest of the block from which NewIDs takes.
	spareIDs []Entity
}

// cache has what is worked out from the policies. SetPolicy empties it.
type cache struct {
	kinds map[*core.Kind]*Kind
	// relations has the kinds of the relations, by id.
	relations []*Kind
	// shapes has, by archetype, the shape that takes every component. storedShapes is the same under
	// GatherOptions.Stored.
	shapes, storedShapes []*Shape
	taggedShapes         map[taggedShape]*Shape
	// destinations is keyed by Shape.token.
	destinations map[*byte]*destination
}

func newCache() cache {
	return cache{kinds: map[*core.Kind]*Kind{}, destinations: map[*byte]*destination{}}
}

// Of returns the copier of a world.
func Of(w *core.World) *Copier {
	return core.Extra(w, func(c *Copier, w *core.World) {
		c.world = w
		c.policies = map[reflect.Type]*Policy{}
		c.cache = newCache()
		c.gatherer.Copier = c
		c.gatherer.selection.world = w
		c.builder.Copier = c
		c.remapper.cloner.Rename = c.remapper.newID
	})
}

// NewIDs returns room for n ids, which the caller may keep. Small ones share a block, to save an allocation each.
func (c *Copier) NewIDs(n int) []Entity {
	const block = 512
	if n >= block {
		return make([]Entity, n)
	}
	if n > len(c.spareIDs) {
		c.spareIDs = make([]Entity, block)
	}
	ids := c.spareIDs[:n:n]
	c.spareIDs = c.spareIDs[n:]
	return ids
}

// entry returns the address of an element of a table that is indexed by id, which it extends if need be.
func entry[T any](table *[]T, id int) *T {
	*table = mem.Extend(*table, id+1)
	return &(*table)[id]
}
