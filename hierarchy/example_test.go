package hierarchy_test

import (
	"fmt"
	"strings"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
)

// newShip returns a world with a ship, its hold and two armed turrets.
func newShip() (w *ecs.World, ship ecs.Entity) {
	w = ecs.NewWorld()
	ship = spawn(w, 0, "ship")
	spawn(w, spawn(w, ship, "hold"), "crate")
	spawn(w, spawn(w, ship, "turret"), "gun")
	spawn(w, spawn(w, ship, "turret"), "gun")
	return w, ship
}

func ExampleTree_Walk() {
	w, ship := newShip()
	tree, names := hierarchy.Of(w), ecs.Of[hierarchy.Name](w)
	err := tree.Walk(ship, func(e ecs.Entity, depth int) hierarchy.Flow {
		name, _ := names.Get(e)
		fmt.Println(strings.Repeat("  ", depth) + string(name))
		if name == "hold" {
			return hierarchy.Skip
		}
		return hierarchy.Continue
	})
	fmt.Println(err)
	// Output:
	// ship
	//   hold
	//   turret
	//     gun
	//   turret
	//     gun
	// <nil>
}

func ExampleTree_FindPath() {
	w, ship := newShip()
	tree := hierarchy.Of(w)
	gun, _ := tree.FindPath(ship, "turret[1]/gun")
	fmt.Println(tree.Path(ship, gun))

	_, err := tree.FindPath(ship, "turet/gun")
	fmt.Println(err)
	// Output:
	// turret[1]/gun <nil>
	// FindPath ChildOf on entity 1v0: step 1, "turet", not found under entity 1v0; did you mean "turret"?
}

func ExampleOver() {
	type ReportsTo struct{}
	w := ecs.NewWorld()
	reportsTo := ecs.RelationOf[ReportsTo](w, ecs.Exclusive())
	ranks := hierarchy.Over[ReportsTo](w)

	captain, mate, cook := w.Spawn(), w.Spawn(), w.Spawn()
	_ = reportsTo.Add(mate, captain)
	_ = reportsTo.Add(cook, mate)
	fmt.Println(ranks.Depth(cook))
	fmt.Println(ranks.IsAncestor(captain, cook))
	// Output:
	// 2 <nil>
	// true
}

func ExampleEventsOf() {
	w, ship := newShip()
	tree := hierarchy.Of(w)
	turret, _ := tree.Find(ship, "turret")
	gun, _ := tree.Find(turret, "gun")

	type Hit struct{ Damage int }
	hits := hierarchy.EventsOf[Hit](tree)
	_, _ = hits.On(turret, func(_, _ ecs.Entity, hit *Hit) hierarchy.Flow {
		if hit.Damage -= 5; hit.Damage <= 0 {
			return hierarchy.Stop // the armour held
		}
		return hierarchy.Continue
	})
	_, _ = hits.On(ship, func(_, _ ecs.Entity, hit *Hit) hierarchy.Flow {
		fmt.Println("the ship takes", hit.Damage)
		return hierarchy.Continue
	})

	_, _ = hits.Up(gun, Hit{Damage: 12})
	consumer, _ := hits.Up(gun, Hit{Damage: 3})
	fmt.Println("stopped by the turret:", consumer == turret)
	// Output:
	// the ship takes 7
	// stopped by the turret: true
}
