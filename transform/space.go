package transform

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/propagate"
	"github.com/orrery/orrery/internal/world/spatial"
)

// Space keeps the poses of one world.
type Space struct {
	world                   *core.World
	local, pose, offset     *core.Component
	sockets, socket, bounds *core.Component
	attached                *core.Relation
	// stale holds the entities whose own pose or attachment has changed.
	stale    core.Watcher
	identity geom.Affine
	pass     *propagate.Pass
	changed  []ecs.Entity // scratch of Propagate
	forecast forecast
}

// Of returns the space of a world, and registers this package's types in it the
// first time.
func Of(w *ecs.World) *Space { return core.Extra((*core.World)(w), (*Space).setUp) }

// installer makes the registration of a type set up its world's Space.
type installer struct{}

func (installer) Install(w *core.World) { Of((*ecs.World)(w)) }

func (s *Space) setUp(w *core.World) {
	s.world, s.identity = w, geom.Identity()
	s.local, s.pose, s.offset = core.ComponentOf[Local](w), core.ComponentOf[WorldPose](w), core.ComponentOf[Offset](w)
	s.sockets, s.socket, s.bounds = core.ComponentOf[Sockets](w), core.ComponentOf[Socket](w), core.ComponentOf[Bounds](w)
	s.pose.Derive(s.local, mem.PtrOf(&WorldPose{Affine: s.identity}))
	s.local.CompleteWith(func(value mem.Ptr) { mem.As[kernel.Pose](value).Complete() })
	s.attached = core.RelationOf[AttachedTo](w)
	s.attached.Declare(core.Exclusive | core.Acyclic)
	s.attached.Compensate(core.Compensation{
		Needs: s.local, Touches: []*core.Component{s.local, s.offset, s.socket}, Patches: s.compensate, Rejoin: s.rejoinPatches,
	})
	*spatial.Of(w) = spatial.Solver{
		Attached:  s.attached,
		Propagate: s.Propagate,
		Stale:     &s.stale.Touched,
		Pose:      func(d core.Draft, e ecs.Entity) geom.Affine { return view{s, d}.worldPose(e, nil) },
		Plan:      func(d core.Draft, a attachment) (attachment, []core.Patch, error) { return view{s, d}.plan(a) },
		Make:      s.commit,
	}
	s.forecast = newForecast(s)
	w.SetForecaster(&s.forecast)
	for _, c := range s.forecast.inputs {
		c.Watch(&s.stale)
		c.Watch(&core.Watcher{Only: core.Added | core.Replaced, Notify: func(change core.Change) { s.forecast.noteSet(c, change.Entity) }})
	}
	s.attached.Watch(&s.stale)
	s.pass = propagate.New(propagate.Inputs{
		Local: s.local, Pose: s.pose, Attached: s.attached,
		Frame: s.currentView().frame, Offset: s.offset, Socket: s.socket, Stale: &s.stale.Touched,
	})
}

// Propagate brings every [WorldPose] up to date and returns how many it
// computed. It computes each entity whose pose or attachment has changed, and
// each entity below one, exactly once, and no other. Watchers and set hooks of
// WorldPose hear afterwards, and only of poses that differ.
//
// It also moves some rows of the entities that have a Local towards the order of their
// trees, so that passes stay fast however old the world is. That is a structural change:
// it ends the life of pointers to components, may change the order of an unsorted
// query, and is queued while the world is deferred.
func (s *Space) Propagate() (computed int) {
	s.world.MustNotBeFrozen()
	s.world.PublishLoopWrites(&s.stale)
	if s.stale.Touched.IsEmpty() {
		return 0
	}
	changed := s.changed
	s.changed = nil // a hook may propagate again
	s.world.AsApplied(func() { computed, changed = s.pass.Run(changed) })
	s.pose.RefreshCopies()
	if len(changed) > 0 {
		s.pose.ReportDerived(changed)
	}
	s.changed = changed[:0]
	s.pass.Reorder(computed)
	return computed
}

// Kernel names the code that multiplies poses on this processor: "avx2" or "go".
// All give the same bits.
func Kernel() string { return kernel.Name() }
