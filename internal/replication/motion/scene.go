package motion

import (
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/replication/pilot"
	"github.com/orrery/orrery/internal/replication/predict"
	"github.com/orrery/orrery/internal/replication/view"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/transform"
)

// Scene is what a client draws, of all its sectors. The zero value is ready.
type Scene struct {
	// Teleport, unless it is zero, is how far a local position may change in one frame and still glide.
	Teleport float64
	// Origin, if it is set, says where a sector's origin lies.
	Origin func(sector string) geom.Vec3
	// Predictor, if it is set, has the entities that are drawn as predicted.
	Predictor *predict.Predictor
	// View, if it is set, says which of an entity's places is drawn, and for how long.
	View *view.View

	// sectors is in the order of Add, which is the order of drawing.
	sectors []*sector
}

// A sector is what is kept for drawing one mirror.
type sector struct {
	mirror   *mirror.Mirror
	world    *core.World
	playhead *pilot.Playhead
	local    *core.Component
	attached *core.Relation
	// moved hears of local poses, and remounted of what they are relative to.
	moved, remounted, destroyed core.Watcher

	tracks map[ecs.Entity]track
	// travellers has the trees that have left, and have not shown in another sector.
	travellers []*traveller
	// superseded has the entities that another sector has shown to arrive before this one has shown them leave.
	superseded map[ecs.Entity]bool
	draft      draft
}

// Add starts to draw a mirror. The caller keeps its playhead up.
func (s *Scene) Add(m *mirror.Mirror, playhead *pilot.Playhead) {
	w := m.Engine.World
	transform.Of((*ecs.World)(w))
	sec := &sector{
		mirror: m, world: w, playhead: playhead, local: core.ComponentOf[transform.Local](w), attached: core.RelationOf[transform.AttachedTo](w),
		tracks: map[ecs.Entity]track{}, superseded: map[ecs.Entity]bool{},
	}
	sec.draft = draft{Structure: w.Structure(nil), scene: s, sector: sec}
	sec.local.Watch(&sec.moved)
	sec.attached.Watch(&sec.remounted)
	for _, t := range []reflect.Type{reflect.TypeFor[transform.Socket](), reflect.TypeFor[transform.Offset]()} {
		w.FindComponent(t).Watch(&sec.remounted)
	}
	sec.destroyed.Only = core.Destroyed
	sec.destroyed.Notify = func(change core.Change) {
		delete(sec.tracks, change.Entity)
		delete(sec.superseded, change.Entity)
	}
	w.WatchEntities(&sec.destroyed)
	sec.restart()
	s.sectors = append(s.sectors, sec)
}

// Remove stops drawing a mirror.
func (s *Scene) Remove(m *mirror.Mirror) {
	if sec := s.of(m); sec != nil {
		sec.moved.Close()
		sec.remounted.Close()
		sec.destroyed.Close()
		s.sectors = slices.DeleteFunc(s.sectors, func(other *sector) bool { return other == sec })
	}
}

func (s *Scene) of(m *mirror.Mirror) *sector {
	if sec := s.named(m.Sector()); sec != nil && sec.mirror == m {
		return sec
	}
	return nil
}

func (s *Scene) named(name string) *sector {
	for _, sec := range s.sectors {
		if sec.mirror.Sector() == name {
			return sec
		}
	}
	return nil
}

func (s *Scene) origin(sec *sector) geom.Vec3 {
	if s.Origin == nil {
		return geom.Vec3{}
	}
	return s.Origin(sec.mirror.Sector())
}

// Record takes a frame that has just been applied to a mirror, and that its playhead has observed. The
// crossings are those that the view has made of it.
func (s *Scene) Record(now time.Duration, m *mirror.Mirror, frame *protocol.FrameMessage, crossings ...view.Crossing) {
	sec := s.of(m)
	if sec == nil {
		return
	}
	if frame.Snapshot {
		sec.restart()
	} else {
		s.extendTracks(now, sec)
	}
	for _, c := range crossings {
		s.Carry(now, c.From, c.Old, c.To, c.New)
	}
	s.followMoves(now, sec, frame.Moves)
}

// restart begins every track anew.
func (sec *sector) restart() {
	clear(sec.tracks)
	clear(sec.superseded)
	sec.moved.Touched.Clear()
	sec.remounted.Touched.Clear()
	_, latest := sec.playhead.Span()
	for _, e := range sec.world.Entities() {
		if pose, ok := sec.sentPose(e); ok {
			sec.tracks[e] = track{{latest, pose}}
		}
	}
}

// sentPose returns the local pose of one of the server's entities. The client's own are drawn where they are.
func (sec *sector) sentPose(e ecs.Entity) (transform.Local, bool) {
	if !sec.mirror.Has(e) {
		return transform.Local{}, false
	}
	return ecs.Of[transform.Local]((*ecs.World)(sec.world)).Get(e)
}

func (s *Scene) extendTracks(now time.Duration, sec *sector) {
	from, latest := sec.playhead.Span()
	playhead := sec.playhead.At(now)
	for slot := range sec.remounted.Touched.All() { // poses in two frames of reference do not blend
		delete(sec.tracks, sec.world.EntityAt(slot))
		sec.moved.Touched.Add(slot)
	}
	for slot := range sec.moved.Touched.All() {
		e := sec.world.EntityAt(slot)
		pose, ok := sec.sentPose(e)
		t := sec.tracks[e]
		if ok && t != nil && s.period() != (geom.Vec3{}) && !sec.isAttached(e) {
			s.unwrap(t, pose.Position)
		}
		switch {
		case !ok:
			delete(sec.tracks, e)
		case t == nil || s.jumps(t.last().pose.Position, pose.Position):
			sec.tracks[e] = track{{latest, pose}}
		default:
			sec.tracks[e] = t.add(sample{latest, pose}, from, playhead)
		}
	}
	sec.moved.Touched.Clear()
	sec.remounted.Touched.Clear()
}

func (s *Scene) jumps(from, to geom.Vec3) bool {
	return s.Teleport > 0 && to.Sub(from).Length() > s.Teleport
}
