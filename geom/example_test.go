package geom_test

import (
	"fmt"
	"math"

	"github.com/orrery/orrery/geom"
)

// A turret sits two units ahead of a ship that faces +Y.
func Example() {
	unit := geom.Vec3{X: 1, Y: 1, Z: 1}
	ship := geom.Compose(geom.XY(10, 5), geom.Heading(math.Pi/2), unit)
	turret := ship.Mul(geom.Compose(geom.XY(2, 0), geom.IdentityQuat(), unit))
	fmt.Printf("%.1f\n", turret.Translation())
	// Output: {10.0 7.0 0.0}
}

func ExampleAffine_Inverse() {
	world := geom.Compose(geom.XY(10, 0), geom.IdentityQuat(), geom.Vec3{X: 2, Y: 2, Z: 2})
	if toLocal, ok := world.Inverse(); ok {
		fmt.Println(toLocal.Point(geom.XY(14, 6)))
	}

	flat := geom.Compose(geom.Vec3{}, geom.IdentityQuat(), geom.Vec3{X: 1, Y: 1})
	_, ok := flat.Inverse()
	fmt.Println(ok)
	// Output:
	// {2 3 0}
	// false
}

func ExampleAffine_Decompose() {
	parent := geom.Compose(geom.XY(1, 2), geom.IdentityQuat(), geom.Vec3{X: 4, Y: -1, Z: 1})
	position, _, scale, exact := parent.Decompose()
	fmt.Println(position, scale, exact)

	// A child turned under a stretched parent is sheared.
	child := geom.Compose(geom.Vec3{}, geom.Heading(math.Pi/4), geom.Vec3{X: 1, Y: 1, Z: 1})
	_, _, _, exact = parent.Mul(child).Decompose()
	fmt.Println(exact)
	// Output:
	// {1 2 0} {4 -1 1} true
	// false
}

func ExampleBox_Union() {
	hull := geom.Box{Min: geom.XY(-2, -1), Max: geom.XY(2, 1)}
	bounds := geom.EmptyBox()
	for _, at := range []geom.Vec3{geom.XY(10, 10), geom.XY(20, 15)} {
		world := geom.Compose(at, geom.IdentityQuat(), geom.Vec3{X: 1, Y: 1, Z: 1})
		bounds = bounds.Union(hull.Transform(world))
	}
	fmt.Println(bounds, bounds.Contains(geom.Vec3{}))
	// Output: {{8 9 0} {22 16 0}} false
}

// A gun turns a third of the way towards its target.
func ExampleQuat_Slerp() {
	gun, target := geom.XY(1, 1), geom.XY(1, 9)
	aim := geom.Heading(target.Sub(gun).Heading())
	facing := geom.IdentityQuat().Slerp(aim, 1.0/3)
	fmt.Printf("%.0f degrees\n", facing.Heading()*180/math.Pi)
	// Output: 30 degrees
}
