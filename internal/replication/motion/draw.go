package motion

import (
	"iter"
	"reflect"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/replication/predict"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/spatial"
	"github.com/orrery/orrery/transform"
)

// A draft is a mirror's world with the local poses that are drawn at one moment. It has no keys, and only
// exclusive relations, which is all that working out a pose reads.
type draft struct {
	core.Structure
	scene  *Scene
	sector *sector
	now    time.Duration
	// pose is what Value last gave the address of.
	pose transform.Local
}

func (d *draft) Lookup(string) ecs.Entity                           { return 0 }
func (d *draft) NewSources(*core.Relation, ecs.Entity) []ecs.Entity { return nil }

func (d *draft) HasEdge(r *core.Relation, source, target ecs.Entity) bool {
	return target != 0 && d.Target(r, source) == target
}

func (d *draft) Targets(r *core.Relation, source ecs.Entity) []ecs.Entity {
	if target := d.Target(r, source); target != 0 {
		return []ecs.Entity{target}
	}
	return nil
}

func (d *draft) Value(c *core.Component, e ecs.Entity) mem.Ptr {
	if c != d.sector.local {
		return c.Get(e)
	}
	var ok bool
	d.pose, ok = d.scene.localPose(d.now, d.sector, e, d.sector.tracks[e])
	if !ok {
		return c.Get(e)
	}
	return mem.PtrOf(&d.pose)
}

// predicted returns what is predicted of an entity, or nil.
func (s *Scene) predicted(sec *sector, e ecs.Entity) *predict.Body {
	if s.Predictor == nil {
		return nil
	}
	return s.Predictor.Find(sec.mirror, e)
}

func (s *Scene) isPredicted(sec *sector, e ecs.Entity) bool { return s.predicted(sec, e) != nil }

// isHero reports whether an entity is the player's own, and is predicted.
func (s *Scene) isHero(sec *sector, e ecs.Entity) bool {
	b := s.predicted(sec, e)
	return b != nil && b == s.Predictor.Hero()
}

// predictedBodies returns the hero and its spawns.
func (s *Scene) predictedBodies() []*predict.Body {
	if s.Predictor == nil || s.Predictor.Hero() == nil {
		return nil
	}
	return append(s.Predictor.Spawns(), s.Predictor.Hero())
}

// localPose returns an entity's pose as it is predicted, or else as its track has it, which may be nil.
func (s *Scene) localPose(now time.Duration, sec *sector, e ecs.Entity, t track) (transform.Local, bool) {
	if b := s.predicted(sec, e); b != nil {
		if pose, ok := b.Pose(now); ok {
			return pose, true
		}
	}
	if t == nil {
		return transform.Local{}, false
	}
	return t.at(sec.playhead.At(now)), true
}

// placed returns a pose of a sector's in the coordinates that all share.
func (s *Scene) placed(sec *sector, pose geom.Affine) geom.Affine {
	origin := s.origin(sec).Add(s.lapsToAvatar(pose.Translation()))
	pose[0][3] += origin.X
	pose[1][3] += origin.Y
	pose[2][3] += origin.Z
	return pose
}

// Pose returns the world pose to draw an entity at. It reports false if that has no pose, or is neither in the
// mirror nor on its way from there.
func (s *Scene) Pose(now time.Duration, m *mirror.Mirror, e ecs.Entity) (geom.Affine, bool) {
	sec := s.of(m)
	if sec == nil {
		return geom.Affine{}, false
	}
	if b := s.predicted(sec, e); b != nil && b.Gone {
		return geom.Affine{}, false
	}
	if !sec.local.Get(e).IsNil() {
		return s.livePose(now, sec, e), true
	}
	for _, t := range sec.travellers {
		for _, p := range t.parts {
			if p.entity == e && s.isDrawn(now, sec, t) {
				return s.partPose(now, sec, t, p), true
			}
		}
	}
	return geom.Affine{}, false
}

func (s *Scene) livePose(now time.Duration, sec *sector, e ecs.Entity) geom.Affine {
	sec.draft.now = now
	return s.placed(sec, spatial.Of(sec.world).Pose(&sec.draft, e))
}

func (s *Scene) partPose(now time.Duration, sec *sector, t *traveller, p part) geom.Affine {
	root, _ := s.localPose(now, sec, t.root, t.track) // it has a track
	return s.placed(sec, t.frame.Mul(root.Matrix()).Mul(p.pose))
}

// Body is something to draw.
type Body struct {
	Mirror *mirror.Mirror
	// Entity is zero for a predicted spawn that the server has yet to make.
	Entity    ecs.Entity
	Value     mem.Ptr
	Pose      geom.Affine
	Predicted bool
}

// Bodies returns all that has a pose and a component of that type, each once.
func (s *Scene) Bodies(now time.Duration, component reflect.Type) iter.Seq[Body] {
	return func(yield func(Body) bool) {
		for _, sec := range s.sectors {
			// offer draws an entity with the value that it has, unless its prediction says otherwise.
			offer := func(e ecs.Entity, value mem.Ptr, pose func() geom.Affine) bool {
				b := s.predicted(sec, e)
				if b != nil && (b.Lacks(component) || !b.Value(component).IsNil()) {
					value = b.Value(component)
				}
				hidden := value.IsNil() || s.isHidden(sec, e) || b != nil && b.Gone
				return hidden || yield(Body{sec.mirror, e, value, pose(), b != nil})
			}
			if c := sec.world.FindComponent(component); c != nil {
				for _, e := range append(sec.having(c), s.gaining(sec, c)...) {
					if !offer(e, c.Get(e), func() geom.Affine { return s.livePose(now, sec, e) }) {
						return
					}
				}
			}
			for _, t := range sec.travellers {
				for _, p := range t.parts {
					if s.isDrawn(now, sec, t) && !offer(p.entity, p.values[component], func() geom.Affine { return s.partPose(now, sec, t, p) }) {
						return
					}
				}
			}
		}
		s.unconfirmedSpawns(now, component, yield)
	}
}

// having returns the entities that have a component and a pose. The list is the caller's, so the world may change under it.
func (sec *sector) having(c *core.Component) (entities []ecs.Entity) {
	for run := range sec.world.Runs(sec.local) {
		for _, e := range run.Entities {
			if !c.Get(e).IsNil() {
				entities = append(entities, e)
			}
		}
	}
	return entities
}

// gaining returns the entities with a pose that have a component only by prediction.
func (s *Scene) gaining(sec *sector, c *core.Component) (entities []ecs.Entity) {
	for _, b := range s.predictedBodies() {
		if b.Mirror == sec.mirror && !sec.local.Get(b.Entity).IsNil() && c.Get(b.Entity).IsNil() && !b.Value(c.Type().Go).IsNil() {
			entities = append(entities, b.Entity)
		}
	}
	return entities
}

func (s *Scene) unconfirmedSpawns(now time.Duration, component reflect.Type, yield func(Body) bool) {
	for _, b := range s.predictedBodies() {
		sec, value := s.of(b.Mirror), b.Value(component)
		pose, ok := b.Pose(now)
		if ok && sec != nil && b.Entity == 0 && !b.Gone && !value.IsNil() && !yield(Body{b.Mirror, 0, value, s.placed(sec, pose.Matrix()), true}) {
			return
		}
	}
}
