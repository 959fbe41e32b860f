package game

import (
	"reflect"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/mem"
)

// GetGhost is [Get] for a system that has found a ghost. It returns a deep copy. It panics in a worker of a parallel loop.
func GetGhost[T any](s Sector, ghost ecs.Entity) (value T, ok bool) {
	if p := s.engine.GhostValue(reflect.TypeFor[T](), ghost); !p.IsNil() {
		return *mem.As[T](p), true
	}
	return value, false
}

// GhostPose is [Pose] for a system that has found a ghost. Over the seam of a map, it is on this cell's side.
func (s Sector) GhostPose(ghost ecs.Entity) (geom.Affine, bool) {
	if s.engine.Ghosts == nil || !s.engine.IsGhost(ghost) {
		return geom.Identity(), false
	}
	return s.engine.Ghosts.Pose(ghost, false)
}

// IsGhost reports whether an id is a ghost's. It goes by the id alone, so a reactor may ask.
func (g *Game) IsGhost(e ecs.Entity) bool { return rules.Open(g).IsGhost(e) }
