package ecs_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/orrery/orrery/ecs"
)

type Shape interface{ Area() float64 }

type Square struct{ Side float64 }

func (s Square) Area() float64 { return s.Side * s.Side }

type Rectangle struct{ Width, Height float64 }

func (r Rectangle) Area() float64 { return r.Width * r.Height }

// One query reads every component that implements an interface.
func ExampleImplement() {
	w := ecs.NewWorld()
	ecs.Implement[Shape, Square](w)
	ecs.Implement[Shape, Rectangle](w)
	w.Spawn(Square{Side: 3})
	w.Spawn(Rectangle{Width: 2, Height: 5})

	for _, row := range ecs.NewQuery1[Shape](w).All() {
		shape := *row.Get()
		fmt.Println(shape.Area())
	}
	// Output:
	// 9
	// 10
}

// The members of a group are the states of a machine.
func ExampleExclusiveIn() {
	type Docked struct{}
	type Flying struct{ Speed float64 }

	w := ecs.NewWorld()
	docked := ecs.Of[Docked](w, ecs.ExclusiveIn("state"))
	flying := ecs.Of[Flying](w, ecs.ExclusiveIn("state"))

	ship := w.Spawn(Docked{})
	if err := flying.Set(ship, Flying{Speed: 3}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(docked.Has(ship), flying.Has(ship))
	// Output: false true
}

func ExampleOneOf() {
	type Serves struct{}

	w := ecs.NewWorld()
	factions, guild, pilot := w.Spawn(), w.Spawn(), w.Spawn()
	serves := ecs.RelationOf[Serves](w, ecs.Exclusive(), ecs.OneOf(factions))

	fmt.Println("refused:", errors.Is(serves.Add(pilot, guild), ecs.ErrRule))
	if err := errors.Join(w.SetParent(guild, factions), serves.Add(pilot, guild)); err != nil {
		log.Fatal(err)
	}
	fmt.Println("serves:", serves.Has(pilot, guild))
	// Output:
	// refused: true
	// serves: true
}

// A new order replaces the old one, which is destroyed.
func ExampleOwnsTargets() {
	type Obeys struct{}

	w := ecs.NewWorld()
	obeys := ecs.RelationOf[Obeys](w, ecs.Exclusive(), ecs.OwnsTargets())
	ship, patrol, retreat := w.Spawn(), w.Spawn(), w.Spawn()
	if err := errors.Join(obeys.Add(ship, patrol), obeys.Add(ship, retreat)); err != nil {
		log.Fatal(err)
	}
	parent, _ := w.Parent(retreat)
	fmt.Println(w.Alive(patrol), parent == ship)
	// Output: false true
}
