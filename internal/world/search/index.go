package search

import (
	"reflect"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/grid"
	"github.com/orrery/orrery/internal/world/spatial"
)

// Components are what an index reads. A value of Pose is a geom.Affine, of Bounds a geom.Box, and of Sphere a float64.
type Components struct{ Pose, Bounds, Sphere *core.Component }

// Body is an entity's pose in the world, with its extents in its own space.
type Body struct {
	Pose geom.Affine
	// Radius counts if it is above zero. Otherwise Bounds does, if HasBounds is set.
	Radius    float64
	Bounds    geom.Box
	HasBounds bool
}

// Index has the shapes of a world's entities as of the last Update or Record. An entity that dies or loses its pose
// leaves it at once.
type Index struct {
	world      *core.World
	components Components
	solver     *spatial.Solver
	posed      []*core.Component // just Pose, so that asking for its runs allocates nothing

	// grid has each entity by its slot, with its generation for a tag.
	grid    grid.Index
	extents extents
	history history

	changed, gone core.Watcher
	// resets is the world's count of the resets of its clock, at the last Update.
	resets        uint64
	batch, others []change // scratch of Record and takePoints

	neighbours []*Neighbour
	border     *Border
	// covered is for an index with no world. It holds all that it has had since it was last empty.
	covered geom.Box

	// A variant is an index that is kept up along with this one. Only a variant has adjust.
	variants []*Index
	adjust   func(core.Entity, Body) Body

	pretended func(reflect.Type, core.Entity) bool // see Pretend
}

// holder is where a world keeps its index.
type holder struct{ index *Index }

// Of returns the index of a world. The first time, it calls register and fills the index.
func Of(w *core.World, register func() Components) *Index {
	h := core.Extra(w, func(*holder, *core.World) {})
	if h.index == nil {
		h.index = newIndex(w, register())
		h.index.Update()
	}
	return h.index
}

// Find returns the index of a world, or nil if nothing has asked for one.
func Find(w *core.World) *Index { return core.Extra(w, func(*holder, *core.World) {}).index }

func newIndex(w *core.World, c Components) *Index {
	x := &Index{world: w, components: c, solver: spatial.Of(w), posed: []*core.Component{c.Pose}}
	x.history.jumpSpeed = DefaultJumpSpeed
	c.Pose.Watch(&x.changed)
	c.Bounds.Watch(&x.changed)
	c.Sphere.Watch(&x.changed)
	x.gone.Only = core.Removed | core.Destroyed
	x.gone.Notify = func(change core.Change) {
		x.remove(change.Entity.Index())
		for _, variant := range x.variants {
			variant.remove(change.Entity.Index())
		}
	}
	c.Pose.Watch(&x.gone)
	w.WatchEntities(&x.gone)
	x.touchAll()
	return x
}

func (x *Index) touchAll() {
	for e := range x.components.Pose.Holders {
		x.changed.Touched.Add(e.Index())
	}
}

// Variant returns a second index of the same entities, in which each has the body that adjust makes of its true one, such
// as the rounded one that a client has. It is kept up by the Update and Record of x, from the next on, and has as long
// a history. adjust is asked whenever an entity's world pose or extent has changed, and must change nothing.
func (x *Index) Variant(adjust func(core.Entity, Body) Body) *Index {
	variant := &Index{world: x.world, components: x.components, adjust: adjust}
	variant.history.settings = x.history.settings
	x.variants = append(x.variants, variant)
	x.touchAll()
	return variant
}

func (x *Index) remove(slot uint32) {
	x.grid.Remove(slot)
	x.extents.remove(slot)
	x.history.remove(slot)
}

// shapeAt returns the present shape in a slot, which may be absent.
func (x *Index) shapeAt(slot uint32) shape {
	if s := x.extents.get(slot); s != nil {
		return *s
	}
	if s, ok := x.grid.Get(slot); ok {
		return shape{kind: point, origin: s.Center}
	}
	return shape{}
}

// KeepHistory makes the history at least as long as span, which is at most MaxHistory.
func (x *Index) KeepHistory(span time.Duration) {
	x.history.span = max(x.history.span, span)
	for _, variant := range x.variants {
		variant.KeepHistory(span)
	}
}

// History returns how far back At can go. It is zero if no history is kept.
func (x *Index) History() time.Duration { return x.history.span }

// SetJumpSpeed sets the speed above which a sudden move is a jump.
func (x *Index) SetJumpSpeed(speed float64) {
	x.history.jumpSpeed = speed
	for _, variant := range x.variants {
		variant.SetJumpSpeed(speed)
	}
}

// Forget drops the history, which starts again with the next Update or Record. A mirror calls it before it records a snapshot.
func (x *Index) Forget() {
	x.history.forget()
	for _, variant := range x.variants {
		variant.Forget()
	}
}

// Now returns the view of the present.
func (x *Index) Now() View { return View{index: x} }

// At returns the view of a time, which each search clamps to the history.
func (x *Index) At(t time.Duration) View { return View{index: x, at: t, past: true} }

// Clamp returns the time that a search of At(t) would look at.
func (x *Index) Clamp(t time.Duration) time.Duration {
	now := x.history.end
	if x.world != nil {
		now = max(now, x.world.Clock().Time)
	}
	return min(max(t, x.history.oldest, now-x.history.span), now)
}
