package physics

import (
	"errors"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/transform"
)

// SpawnRoad spawns a static slab, two kilometres long, whose top is the X axis.
func SpawnRoad(w *ecs.World) (ecs.Entity, error) {
	slab, err := NewBody(BodyDef{Shapes: []Shape{{Points: Rectangle(2000, 2), Friction: 0.9}}})
	if err != nil {
		return 0, err
	}
	return ecs.NewSpawner2[transform.Local, Body](w).Spawn(transform.At(0, -1, 0), slab)
}

// SpawnCar spawns a sample vehicle that stands on the X axis and drives along it at up
// to the given speed. It returns the chassis, whose children are two sprung wheels.
func SpawnCar(w *ecs.World, x, speed float64) (ecs.Entity, error) {
	const radius, drop = 0.4, 0.5
	hull, hullErr := NewBody(BodyDef{Kind: Dynamic, Shapes: []Shape{{Points: Rectangle(3, 0.5), Density: 2}}})
	tyre, tyreErr := NewBody(BodyDef{Kind: Dynamic, Shapes: []Shape{{Radius: radius, Density: 1, Friction: 0.9}}})
	if err := errors.Join(hullErr, tyreErr); err != nil {
		return 0, err
	}
	parts := ecs.NewSpawner2[transform.Local, Body](w)
	chassis, err := parts.Spawn(transform.At(x, radius+drop, 0), hull)
	if err != nil {
		return 0, err
	}
	addWheel := func(offset float64) error {
		axle, err := NewJoint(JointDef{
			Kind: Wheel, TargetAnchor: Vec2{offset, -drop}, Axis: Vec2{0, 1},
			Frequency: 4, Damping: 0.7, Motor: Motor{Speed: -speed / radius, Torque: 3},
		})
		if err != nil {
			return err
		}
		wheel, err := parts.Spawn(transform.At(x+offset, radius, 0), tyre)
		if err != nil {
			return err
		}
		return errors.Join(
			transform.Of(w).Reparent(wheel, chassis, transform.KeepWorld),
			ecs.RelationOf[Joint](w).Set(wheel, chassis, axle))
	}
	for _, offset := range []float64{-1, 1} {
		if err := addWheel(offset); err != nil {
			return 0, errors.Join(err, w.Destroy(chassis))
		}
	}
	return chassis, nil
}
