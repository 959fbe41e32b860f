package fleet

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/transform"
)

const (
	turretsPerShip = 3
	// builtInEntities counts the root, the captain, and each turret with its
	// barrel and gunner.
	builtInEntities = 2 + 3*turretsPerShip

	// In units a second. A ship crosses a border every few seconds, and never
	// passes a whole sector in one tick.
	minSpeed, maxSpeed = 150, 450
)

// launch spawns a ship at a random place, on a random course.
func (s *sector) launch(number int, model *scene.Scene, random *rand.Rand) error {
	pose := transform.At(between(random, 0, sectorSize), between(random, 0, sectorSize), 0)
	pose.Rotation = geom.Heading(between(random, -math.Pi, math.Pi))
	course := pose.Rotation.Rotate(geom.XY(between(random, minSpeed, maxSpeed), 0))
	root, err := s.hulls.Spawn(ship{Number: number}, velocity{course}, pose)
	if err != nil {
		return err
	}
	if model != nil {
		_, err = model.Spawn(s.world, root)
		return err
	}
	return s.fitOut(root, random)
}

// fitOut gives a root the built-in ship's turrets and crew.
func (s *sector) fitOut(root ecs.Entity, random *rand.Rand) error {
	captain, err := s.addPart(root, "captain", transform.At(4, 0, 1))
	if err != nil {
		return err
	}
	relief := captain
	for i := range turretsPerShip {
		gunner, err := s.addTurret(root, transform.At(float64(2-3*i), 0, 1), relief, random)
		if err != nil {
			return err
		}
		if err := s.reportsTo.Add(gunner, captain); err != nil {
			return err
		}
		relief = gunner
	}
	s.ship.Mut(root).Captain = captain
	return s.crew.Set(captain, crew{Skill: 1, Post: root, Relief: relief})
}

// addTurret adds a turret with its barrel and its gunner.
func (s *sector) addTurret(root ecs.Entity, pose transform.Local, relief ecs.Entity, random *rand.Rand) (gunner ecs.Entity, err error) {
	mount, err := s.addPart(root, "turret", pose)
	if err != nil {
		return 0, err
	}
	if _, err = s.addPart(mount, "barrel", transform.At(1, 0, 0.5)); err != nil {
		return 0, err
	}
	if gunner, err = s.addPart(root, "gunner", transform.At(-0.5, 0, 0)); err != nil {
		return 0, err
	}
	return gunner, errors.Join(
		// A gunner turns with the turret but belongs to the ship, so would survive its loss.
		s.attachedTo.Add(gunner, mount),
		s.crew.Set(gunner, crew{Skill: between(random, 0.5, 1), Post: mount, Relief: relief}),
		s.turret.Set(mount, turret{Rate: between(random, -3, 3), Gunner: gunner}),
	)
}

// addPart spawns an entity that dies with parent and moves with it.
func (s *sector) addPart(parent ecs.Entity, name hierarchy.Name, pose transform.Local) (ecs.Entity, error) {
	part, err := s.parts.Spawn(name, pose)
	if err != nil {
		return 0, err
	}
	return part, errors.Join(s.world.SetParent(part, parent), s.attachedTo.Add(part, parent))
}

func between(random *rand.Rand, low, high float64) float64 {
	return low + float64(random.Float64()*(high-low))
}
