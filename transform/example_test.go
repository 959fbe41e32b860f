package transform_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

func Example() {
	w := ecs.NewWorld()
	space := transform.Of(w)
	local, pose := ecs.Of[transform.Local](w), ecs.Of[transform.WorldPose](w)

	ship, turret := w.Spawn(transform.At(10, 0, 0)), w.Spawn(transform.At(0, 2, 0))
	w.Spawn(transform.At(-50, 0, 0)) // a station that never moves
	if err := ecs.RelationOf[transform.AttachedTo](w).Add(turret, ship); err != nil {
		log.Fatal(err)
	}
	fmt.Println("computed:", space.Propagate())

	local.Mut(ship).Position.X += 5
	fmt.Println("computed:", space.Propagate())
	p, _ := pose.Get(turret)
	fmt.Println("turret:", p.Translation())
	// Output:
	// computed: 3
	// computed: 2
	// turret: {15 2 0}
}

// A matrix with shear needs an Offset beside its Local.
func ExampleSplit() {
	leaning := geom.Affine{{1, 0.5, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}
	local, offset, sheared := transform.Split(leaning)

	w := ecs.NewWorld()
	tower := w.Spawn(local, offset)
	transform.Of(w).Propagate()

	pose, _ := ecs.Of[transform.WorldPose](w).Get(tower)
	top := pose.Point(geom.XY(0, 10))
	fmt.Printf("sheared: %t, top: %.1f, %.1f\n", sheared, top.X, top.Y)
	// Output: sheared: true, top: 5.0, 10.0
}

func check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		log.Fatal(err)
	}
}

// A crate is loaded where it stands, and then travels with the ship.
func ExampleSpace_Reparent() {
	w := ecs.NewWorld()
	space := transform.Of(w)
	ship, crate := w.Spawn(transform.At(10, 0, 0)), w.Spawn(transform.At(12, 1, 0))

	check(space.Reparent(crate, ship, transform.KeepWorld))
	ecs.Of[transform.Local](w).Mut(ship).Position.X += 100
	pose, err := space.Pose(crate) // needs no pass
	check(err)
	fmt.Println(pose.Translation())
	// Output: {112 1 0}
}

// A knight holds a sword without owning it, so it stays where he fell.
func ExampleSpace_AttachToSocket() {
	w := ecs.NewWorld()
	space := transform.Of(w)
	knight := w.Spawn(transform.At(5, 0, 0), transform.Sockets{"hand": transform.At(1, 2, 0)})
	sword := w.Spawn(transform.At(0, 0, 0))

	check(space.AttachToSocket(sword, knight, "hand", transform.KeepLocal))
	check(w.Destroy(knight))
	pose, err := space.Pose(sword)
	check(err)
	fmt.Println(pose.Translation())
	// Output: {6 2 0}
}
