package snapshot_test

import (
	"fmt"
	"log"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
)

// A ship crosses to another world with its crew, and still knows its captain.
func ExampleMove() {
	type Name string
	type Bridge struct{ Captain ecs.Entity }

	here, there := ecs.NewWorld(), ecs.NewWorld()
	// The destination must register every type that arrives.
	name, bridge := ecs.Of[Name](there), ecs.Of[Bridge](there)

	captain := here.Spawn(Name("Ada"))
	ship := here.Spawn(Name("Kestrel"), Bridge{Captain: captain})
	if err := here.SetParent(captain, ship); err != nil {
		log.Fatal(err)
	}

	moved, err := snapshot.Move(here, there, []ecs.Entity{ship}, snapshot.RefuseExternal())
	if err != nil {
		log.Fatal(err)
	}
	b, _ := bridge.Get(moved.Entity(ship))
	who, _ := name.Get(b.Captain)
	fmt.Println("captain:", who)
	fmt.Println("here:", here.Len(), "there:", there.Len())
	// Output:
	// captain: Ada
	// here: 0 there: 2
}
