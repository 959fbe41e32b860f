package doctest_test

import (
	"fmt"

	"github.com/orrery/orrery/column"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
)

func Example_fromArkOrFlecs() {
	type (
		Position struct{ X, Y float64 }
		Velocity struct{ X, Y float64 }
	)

	w := ecs.NewWorld()
	ship := w.Spawn(Position{}, Velocity{X: 1})
	gun := w.Spawn(Position{Y: 2})
	check(w.SetParent(gun, ship))

	moving := ecs.NewQuery2[Position, Velocity](w, ecs.ReadOnly[Velocity]())
	for _, row := range moving.All() {
		p, v := row.Get()
		p.X += v.X
	}

	next := ecs.NewWorld()
	positions := ecs.Of[Position](next)
	ecs.Of[Velocity](next) // a destination takes only the types that it registers
	moved, err := snapshot.Move(w, next, []ecs.Entity{ship})
	check(err)
	fmt.Println(positions.Get(moved.Entity(gun)))
	// Output: {0 2} true
}

func Example_batchesFromArkOrFlecs() {
	type (
		Position struct{ X, Y float32 }
		Velocity struct{ X, Y float32 }
		Stunned  struct{}
		Expired  struct{}
	)

	w := ecs.NewWorld()
	stunned := ecs.Of[Stunned](w, ecs.Sparse())
	sparks := make([]ecs.Entity, 1000)
	check(w.SpawnBatch(sparks, []Position{}, []Velocity{{X: 2}})) // no value means zero, and one is for all
	check(stunned.Set(sparks[0], Stunned{}))

	moving := ecs.NewQuery2[Position, Velocity](w, ecs.Without[Stunned]())
	for _, chunk := range moving.Chunks() {
		positions, velocities := chunk.Get()
		column.AddScaled(positions, velocities, 0.5)
	}
	fmt.Println(ecs.Of[Position](w).Get(sparks[1]))

	check(ecs.SetAll(moving, Expired{}))
	check(ecs.DestroyAll(ecs.NewQuery(w, ecs.With[Expired]())))
	fmt.Println(w.Len())
	// Output:
	// {1 0} true
	// 1
}
