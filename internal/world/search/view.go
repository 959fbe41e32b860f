package search

import (
	"reflect"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/grid"
)

// View is an index at some time. The zero View is empty.
type View struct {
	index *Index
	allow func(core.Entity) bool
	// neighbour is set while a search looks in that neighbour's index.
	neighbour *Neighbour
	// The view is dead unless its lease, if it has one, is still in the same term.
	lease *Lease
	term  uint64
	// at counts only if past is set.
	at           time.Duration
	past, sorted bool
}

// Lease limits the life of views. The zero value is ready to use, and one serves for any number of terms.
type Lease struct {
	// Holder may be nil.
	Holder Holder
	term   uint64
}

// Holder is who has been lent views.
type Holder interface {
	// FiltersUnknown is called before a search with a filter on a type that the world does not know. It may panic.
	FiltersUnknown(t reflect.Type)
}

// End kills the views that have been given the lease so far. A search of one panics.
func (l *Lease) End() { l.term++ }

// During returns the view, alive until the lease's next End.
func (v View) During(l *Lease) View {
	v.lease, v.term = l, l.term
	return v
}

// Where returns a view that finds only what allow accepts, in place of any earlier such function. It is asked about
// living entities that a search would otherwise find, in no set order, and must not change the world.
func (v View) Where(allow func(core.Entity) bool) View {
	v.allow = allow
	return v
}

// Sorted returns a view whose searches give their results by distance and then id, so that their order depends only on the state.
func (v View) Sorted() View {
	v.sorted = true
	return v
}

// open readies a copy of a view for one search, and reports whether there is anything to look in.
func (v *View) open(filters []Filter) bool {
	if v.lease != nil && v.lease.term != v.term {
		panic("spatial: a View is used after the function that was given it has returned; ask for a new one each time")
	}
	if v.index != nil && v.lease != nil && v.lease.Holder != nil {
		for _, f := range filters {
			if f.of != nil && v.index.world.FindKind(f.of) == nil {
				v.lease.Holder.FiltersUnknown(f.of)
			}
		}
	}
	if v.index != nil && v.past {
		v.at = v.index.Clamp(v.at)
		v.past = v.at < v.index.history.end
	}
	return v.index != nil
}

// walk calls visit once for each entity that may be in a region, with its shape. See grid.Index.Walk. Fetching a
// shape is slow, so near is first asked about a sphere round each that is more than a point, and false skips it.
func (v *View) walk(r *grid.Region, enter func(geom.Box) bool, near func(grid.Sphere) bool, visit func(core.Entity, shape)) {
	x := v.index
	x.grid.Walk(r, enter, func(entries []grid.Entry, radii []float64) {
		for n := range entries {
			switch entry := &entries[n]; {
			case !v.inPlace(entry):
			case radii == nil:
				visit(entityOf(entry), shape{kind: point, origin: entry.Center})
			case near(grid.Sphere{Center: entry.Center, Radius: radii[n]}):
				visit(entityOf(entry), *x.extents.get(entry.Slot))
			}
		}
	})
	if !v.past {
		return
	}
	x.history.paths.Walk(r, enter, func(entries []grid.Entry, radii []float64) {
		for n := range entries {
			entry := &entries[n]
			if !near(grid.Sphere{Center: entry.Center, Radius: radii[n]}) || !x.history.movedAfter(entry.Slot, v.at) {
				continue
			}
			present := x.shapeAt(entry.Slot)
			if s := x.history.rewind(entry.Slot, &present, v.at); s.kind != absent {
				visit(entityOf(entry), s)
			}
		}
	})
}

// inPlace reports whether an entity had its present shape at the view's time.
func (v *View) inPlace(entry *grid.Entry) bool {
	return !v.past || !v.index.history.movedAfter(entry.Slot, v.at)
}

func entityOf(entry *grid.Entry) core.Entity { return entity.New(entry.Slot, entry.Tag) }
