package fleet

import (
	"embed"
	"math"
	"math/rand/v2"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/transform"
)

// In units a second. A ship crosses a border every few seconds, and never passes a
// whole sector in one tick.
const minSpeed, maxSpeed = 150, 450

//go:embed ship.json
var files embed.FS

// design is what goes under the root of each ship.
type design struct {
	parts   *scene.Scene
	builtIn bool
}

func newDesign(model *scene.Scene) (design, error) {
	if model != nil {
		return design{parts: model}, nil
	}
	parts, err := scene.Load(files, "ship.json")
	return design{parts: parts, builtIn: true}, err
}

// launch spawns a ship at a random place, on a random course.
func (s *sector) launch(number int, d design, random *rand.Rand) error {
	pose := transform.At(between(random, 0, sectorSize), between(random, 0, sectorSize), 0)
	pose.Rotation = geom.Heading(between(random, -math.Pi, math.Pi))
	course := pose.Rotation.Rotate(geom.XY(between(random, minSpeed, maxSpeed), 0))
	root, err := s.hulls.Spawn(ship{Number: number}, velocity{course}, pose)
	if err != nil {
		return err
	}
	parts, err := d.parts.Spawn(s.world, root)
	if err == nil && d.builtIn {
		s.commission(root, parts, random)
	}
	return err
}

// commission makes a built-in ship differ from the others. Its first part is the captain.
func (s *sector) commission(root ecs.Entity, parts []ecs.Entity, random *rand.Rand) {
	s.ship.Mut(root).Captain = parts[0]
	for _, part := range parts {
		if t := s.turret.Mut(part); t != nil {
			s.crew.Mut(t.Gunner).Skill = between(random, 0.5, 1)
			t.Rate = between(random, -3, 3)
		}
	}
}

func between(random *rand.Rand, low, high float64) float64 {
	return low + float64(random.Float64()*(high-low))
}
