package action

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// Wall stops walkers.
type Wall struct{}

// Build puts a pillar on the border.
func Build(w *ecs.World) error {
	w.Spawn(Wall{}, transform.At(10, 8, 0), spatial.Sphere{Radius: 1})
	return nil
}

func blocked(s *game.Step, at geom.Vec3) bool {
	var buffer [4]spatial.Hit
	return len(s.Space().Within(buffer[:0], at, 0.4, spatial.With[Wall]())) > 0
}
