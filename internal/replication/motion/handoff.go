package motion

import (
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/spatial"
)

// maxTransit is how long a tree is drawn while it is in no sector.
const maxTransit = 2 * time.Second

// A traveller is a copy of a tree that has left its sector.
type traveller struct {
	root ecs.Entity
	// track is the root's, which frame turns into world poses.
	track track
	frame geom.Affine
	parts []part
	until time.Duration
	// to is the sector that it has left for, and there the server's id for the root in it, once that is known.
	to    string
	there ecs.Entity
}

// A part is an entity of a traveller that has a pose, the root included.
type part struct {
	entity ecs.Entity
	// pose is relative to the root.
	pose   geom.Affine
	values map[reflect.Type]mem.Ptr
}

// Prepare takes a frame that is about to be applied to a mirror, and copies the trees that leave in it.
func (s *Scene) Prepare(now time.Duration, m *mirror.Mirror, frame *protocol.FrameMessage) {
	sec := s.of(m)
	if sec == nil {
		return
	}
	for _, move := range frame.Moves {
		if root := m.ID(move.Root); move.Kind == protocol.Departed && sec.tracks[root] != nil && !sec.superseded[root] {
			s.copyTree(now, sec, root, move.Sector)
		}
	}
	if frame.Snapshot && s.View != nil {
		s.copyLosses(now, sec, m.Losses(frame))
	}
}

// copyLosses copies the trees that a snapshot lacks, as they may have crossed during the break. The ids are the server's, sorted.
func (s *Scene) copyLosses(now time.Duration, sec *sector, lost []ecs.Entity) {
	for _, e := range lost {
		root := sec.mirror.ID(e)
		parent := sec.world.Structure(nil).Target(sec.world.ChildOf(), root)
		_, withParent := slices.BinarySearch(lost, sec.mirror.ServerID(parent))
		if !withParent && sec.tracks[root] != nil && sec.traveller(root) == nil {
			s.copyTree(now, sec, root, "")
		}
	}
}

func (s *Scene) copyTree(now time.Duration, sec *sector, root ecs.Entity, to string) {
	poseOf := spatial.Of(sec.world).Pose
	toRoot, ok := poseOf(nil, root).Inverse()
	if !ok {
		return // it has no size
	}
	t := &traveller{root: root, track: sec.tracks[root], frame: geom.Identity(), to: to, until: now + maxTransit}
	if sec.isAttached(root) {
		unplace, _ := t.track.last().pose.Matrix().Inverse() // it is a factor of a matrix that has an inverse
		t.frame = poseOf(nil, root).Mul(unplace)
	}
	if s.named(to) == nil {
		t.until = now + sec.playhead.Delay(now)
	}
	for _, e := range sec.world.OwnedTree(root) {
		if sec.tracks[e] == nil {
			continue
		}
		p := part{entity: e, pose: toRoot.Mul(poseOf(nil, e)), values: map[reflect.Type]mem.Ptr{}}
		for _, c := range sec.world.ComponentsOf(e) {
			value := c.Type().New()
			c.Type().Copy(value, c.Get(e))
			p.values[c.Type().Go] = value
		}
		t.parts = append(t.parts, p)
	}
	sec.travellers = append(sec.travellers, t)
}

// isAttached reports whether an entity's local pose is relative to another's.
func (sec *sector) isAttached(e ecs.Entity) bool {
	parent := sec.world.Structure(nil).Target(sec.attached, e)
	return parent != 0 && !sec.local.Get(parent).IsNil()
}

func (sec *sector) traveller(root ecs.Entity) *traveller {
	for _, t := range sec.travellers {
		if t.root == root {
			return t
		}
	}
	return nil
}

// followMoves joins the trees that have left one mirror to those that have come into another. Either sector may be
// the first to name both ids.
func (s *Scene) followMoves(now time.Duration, sec *sector, moves []protocol.Move) {
	for _, move := range moves {
		root, other := sec.mirror.ID(move.Root), s.named(move.Sector)
		switch t := sec.traveller(root); {
		case move.Kind == protocol.Arrived && move.There != 0 && other != nil:
			s.Carry(now, other.mirror, other.mirror.ID(move.There), sec.mirror, root)
		case move.Kind == protocol.Completed && t != nil && !s.isHero(sec, root):
			// If it does not show soon it is hidden, or has passed through within one frame.
			t.there, t.until = move.There, min(t.until, now+sec.playhead.Delay(now))
		case move.Kind == protocol.Returned && t != nil && sec.tracks[root] != nil:
			s.Carry(now, sec.mirror, root, sec.mirror, root)
		}
	}
	for _, from := range s.sectors {
		for _, t := range slices.Clone(from.travellers) {
			if to := s.named(t.to); t.there != 0 && to != nil && to.mirror.Has(to.mirror.ID(t.there)) {
				s.Carry(now, from.mirror, t.root, to.mirror, to.mirror.ID(t.there))
			}
		}
		from.travellers = slices.DeleteFunc(from.travellers, func(t *traveller) bool {
			return from.mirror.Has(t.root) || !s.isDrawn(now, from, t)
		})
	}
}

func (s *Scene) isDrawn(now time.Duration, sec *sector, t *traveller) bool {
	if s.View != nil {
		return s.View.Shows(sec.mirror, t.root) || s.isPredicted(sec, t.root)
	}
	return now < t.until || s.isPredicted(sec, t.root)
}

// Carry is told that the tree under old has become that under root. It stops drawing the first, and has the second
// go on from where that was drawn. It does nothing if it has been told so before.
func (s *Scene) Carry(now time.Duration, source *mirror.Mirror, old ecs.Entity, destination *mirror.Mirror, root ecs.Entity) {
	from, to := s.of(source), s.of(destination)
	if from == nil || to == nil {
		return
	}
	var before track
	switch t := from.traveller(old); {
	case t != nil:
		from.travellers = slices.DeleteFunc(from.travellers, func(other *traveller) bool { return other == t })
		if t.frame == geom.Identity() {
			before = t.track
		}
	case from != to && source.Has(old) && !from.superseded[old]:
		for _, e := range from.world.OwnedTree(old) {
			from.superseded[e] = true
		}
		if !from.isAttached(old) {
			before = from.tracks[old]
		}
	}
	after := to.tracks[root]
	if before == nil || after == nil || to.isAttached(root) {
		return
	}
	shift := s.origin(from).Sub(s.origin(to))
	shift = shift.Add(laps(before.last().pose.Position, after[0].pose.Position, s.period()))
	if s.jumps(before.last().pose.Position.Add(shift), after[0].pose.Position) {
		return
	}
	// The track starts with what is being drawn, and goes on with what lies ahead of that in either sector.
	drawn, playhead := from.playhead.At(now), to.playhead.At(now)
	joined := track{{playhead, before.at(drawn)}}
	for _, next := range before {
		next.at += playhead - drawn
		if next.at > playhead && next.at < after[0].at {
			joined = append(joined, next)
		}
	}
	for i := range joined {
		joined[i].pose.Position = joined[i].pose.Position.Add(shift)
	}
	if ahead := slices.IndexFunc(after, func(next sample) bool { return next.at > playhead }); ahead >= 0 {
		to.tracks[root] = slices.Concat(joined, after[ahead:])
	}
}
