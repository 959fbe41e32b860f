package search

import (
	"reflect"

	"github.com/orrery/orrery/internal/world/core"
)

// Filter is a condition on the entities that a search finds. The zero Filter accepts all.
type Filter struct {
	// If of is not nil, an entity must have that component or relation, or lack it, as wanted says.
	of       reflect.Type
	wanted   bool
	except   core.Entity
	noGhosts bool
}

// Having returns the filter for the entities that have a type, or for those that lack it.
func Having(t reflect.Type, wanted bool) Filter { return Filter{of: t, wanted: wanted} }

// Except returns the filter for all entities but one.
func Except(e core.Entity) Filter { return Filter{except: e} }

// Pretend has filters ask a function, in place of the world, whether an entity has a type.
func (x *Index) Pretend(has func(reflect.Type, core.Entity) bool) { x.pretended = has }

// NoGhosts returns the filter for the entities of the searched world itself.
func NoGhosts() Filter { return Filter{noGhosts: true} }

// kindCache has the kinds of a search's first filters, once they have been looked up. Those of further filters are
// looked up for each entity, so that no number of filters allocates.
type kindCache [8]*core.Kind

// accepts reports whether a living entity passes some filters and the view's own condition.
func (v *View) accepts(e core.Entity, filters []Filter, cache *kindCache) bool {
	if v.neighbour != nil {
		return v.neighbour.accepts(e, filters, v.allow)
	}
	for n := range filters {
		f := &filters[n]
		if f.of == nil {
			if f.except == e {
				return false
			}
			continue
		}
		if pretended := v.index.pretended; pretended != nil {
			if pretended(f.of, e) != f.wanted {
				return false
			}
			continue
		}
		var kind *core.Kind
		if n < len(cache) && cache[n] != nil {
			kind = cache[n]
		} else {
			kind = v.index.world.FindKind(f.of)
		}
		if n < len(cache) {
			cache[n] = kind
		}
		if has(kind, e) != f.wanted {
			return false
		}
	}
	return v.allow == nil || v.allow(e)
}

// has is false for a nil kind, which is that of a type that the world does not know.
func has(kind *core.Kind, e core.Entity) bool {
	if c := kind.Component(); c != nil {
		return c.Resolve(e) != nil
	}
	return kind != nil && kind.HasAt(e.Index())
}
