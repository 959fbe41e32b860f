package motion

import (
	"math"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// This file has what a scene takes from a view: which copy of an entity to draw, and how the map wraps.

// isHidden reports whether an entity is not to be drawn from a sector, as it is drawn from another or not at all.
func (s *Scene) isHidden(sec *sector, e ecs.Entity) bool {
	if s.View == nil || sec.mirror.ServerID(e) == 0 {
		return sec.superseded[e]
	}
	return !s.View.Shows(sec.mirror, e)
}

func (s *Scene) period() geom.Vec3 {
	if s.View == nil {
		return geom.Vec3{}
	}
	return s.View.Period()
}

// laps returns the whole periods that bring a position as near to another as it can be.
func laps(from, to, period geom.Vec3) geom.Vec3 {
	along := func(gap, size float64) float64 {
		if size == 0 {
			return 0
		}
		return size * math.Floor(gap/size+0.5)
	}
	return geom.Vec3{X: along(to.X-from.X, period.X), Y: along(to.Y-from.Y, period.Y), Z: along(to.Z-from.Z, period.Z)}
}

// lapsToAvatar returns what puts a position on the avatar's side of the seam of a map that wraps.
func (s *Scene) lapsToAvatar(position geom.Vec3) geom.Vec3 {
	period := s.period()
	if period == (geom.Vec3{}) {
		return geom.Vec3{}
	}
	avatar, ok := ecs.Of[transform.Local]((*ecs.World)(s.View.Merged.Engine.World)).Get(s.View.Avatar())
	if !ok {
		return geom.Vec3{}
	}
	return laps(position, avatar.Position, period)
}

// unwrap moves a root's track by whole periods, so that it glides to a position the short way.
func (s *Scene) unwrap(t track, to geom.Vec3) {
	shift := laps(t.last().pose.Position, to, s.period())
	for n := range t {
		t[n].pose.Position = t[n].pose.Position.Add(shift)
	}
}
