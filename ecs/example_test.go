package ecs_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/orrery/orrery/ecs"
)

func Example() {
	type Position struct{ X, Y float64 }
	type Velocity struct{ X, Y float64 }
	type Docked struct{} // a tag

	w := ecs.NewWorld()
	ship := w.Spawn(Position{}, Velocity{X: 1, Y: 2})
	w.Spawn(Position{}, Velocity{X: 5}, Docked{})

	flying := ecs.NewQuery2[Position, Velocity](w, ecs.ReadOnly[Velocity](), ecs.Without[Docked]())
	for _, row := range flying.All() {
		p, v := row.Get()
		p.X += v.X
		p.Y += v.Y
	}

	pos := ecs.Of[Position](w)
	fmt.Println(pos.Get(ship))
	// Output: {1 2} true
}

// Destroying an entity takes its subtree, bottom up.
func ExampleWorld_SetParent() {
	type Name string

	w := ecs.NewWorld()
	ecs.Of[Name](w).OnRemove(func(_ ecs.Entity, name *Name) { fmt.Println("lost the", *name) })
	ship, turret, gunner := w.Spawn(Name("ship")), w.Spawn(Name("turret")), w.Spawn(Name("gunner"))
	if err := errors.Join(w.SetParent(turret, ship), w.SetParent(gunner, turret)); err != nil {
		log.Fatal(err)
	}
	fmt.Println("cycle refused:", errors.Is(w.SetParent(ship, gunner), ecs.ErrCycle))

	if err := w.Destroy(ship); err != nil {
		log.Fatal(err)
	}
	// Output:
	// cycle refused: true
	// lost the gunner
	// lost the turret
	// lost the ship
}

// An edge carries data, and goes when either of its ends does.
func ExampleRelationOf() {
	type Owes struct{ Credits int }

	w := ecs.NewWorld()
	owes := ecs.RelationOf[Owes](w)
	pilot, bank, smuggler := w.Spawn(), w.Spawn(), w.Spawn()
	if err := errors.Join(owes.Set(pilot, bank, Owes{100}), owes.Set(pilot, smuggler, Owes{5})); err != nil {
		log.Fatal(err)
	}
	fmt.Println("creditors:", owes.TargetCount(pilot))

	if err := w.Destroy(bank); err != nil {
		log.Fatal(err)
	}
	for _, creditor := range owes.Targets(pilot) {
		debt, _ := owes.Get(pilot, creditor)
		fmt.Println("still owed:", debt.Credits)
	}
	// Output:
	// creditors: 2
	// still owed: 5
}

// A destroy inside a loop is queued, so the crate is alive until the loop ends.
func ExampleWorld_Dying() {
	type Player struct{ Name string }

	w := ecs.NewWorld()
	crate := w.Spawn()
	w.Spawn(Player{"Ada"})
	w.Spawn(Player{"Bo"})

	for _, row := range ecs.NewQuery1[Player](w).All() {
		if w.Dying(crate) {
			fmt.Println(row.Get().Name, "is too late")
		} else if err := w.Destroy(crate); err == nil {
			fmt.Println(row.Get().Name, "takes the crate")
		}
	}
	fmt.Println("alive:", w.Alive(crate))
	// Output:
	// Ada takes the crate
	// Bo is too late
	// alive: false
}

// A query's writes are noticed without being declared.
func ExampleComponent_Watch() {
	type Shield struct{ Charge int }

	w := ecs.NewWorld()
	ships := make([]ecs.Entity, 3)
	if err := ecs.NewSpawner1[Shield](w).SpawnBatch(ships, []Shield{{100}, {40}, {100}}); err != nil {
		log.Fatal(err)
	}
	shield := ecs.Of[Shield](w)
	watcher := shield.Watch()
	defer watcher.Close()

	for _, row := range ecs.NewQuery1[Shield](w).All() {
		s := row.Get()
		s.Charge = min(s.Charge+10, 100)
	}
	for _, ship := range watcher.Drain(nil) {
		s, _ := shield.Get(ship)
		fmt.Println("recharged to", s.Charge)
	}
	// Output: recharged to 50
}
