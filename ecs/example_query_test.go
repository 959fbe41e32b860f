package ecs_test

import (
	"cmp"
	"errors"
	"fmt"
	"log"

	"github.com/orrery/orrery/ecs"
)

func ExampleOrderBy() {
	type Sprite struct {
		Name  string
		Layer int
	}

	w := ecs.NewWorld()
	w.Spawn(Sprite{"ship", 1})
	w.Spawn(Sprite{"stars", 0})
	comet := w.Spawn(Sprite{"comet", 0})

	sprites := ecs.NewQuery1[Sprite](w, ecs.ReadOnly[Sprite](),
		ecs.OrderBy(func(a, b *Sprite) int { return cmp.Compare(a.Layer, b.Layer) }))
	defer sprites.Close()

	ecs.Of[Sprite](w).Mut(comet).Layer = 2
	for _, row := range sprites.All() {
		fmt.Println(row.Get().Name)
	}
	// Output:
	// stars
	// ship
	// comet
}

func ExampleGroupBy() {
	type Pilot struct{ Name, Team string }

	w := ecs.NewWorld()
	teams := ecs.GroupBy(w, func(p *Pilot) string { return p.Team })
	teams.OnAppear(func(team string) { fmt.Println(team, "joins") })
	teams.OnEmpty(func(team string) { fmt.Println(team, "is out") })

	w.Spawn(Pilot{"Ada", "red"})
	bo := w.Spawn(Pilot{"Bo", "blue"})
	if err := ecs.Of[Pilot](w).Set(bo, Pilot{"Bo", "red"}); err != nil {
		log.Fatal(err)
	}
	for _, row := range ecs.Among(ecs.NewQuery1[Pilot](w), teams.Members("red")...) {
		fmt.Println(row.Get().Name, "is red")
	}
	// Output:
	// red joins
	// blue joins
	// blue is out
	// Ada is red
	// Bo is red
}

// Every child has a row, with nil for a component that it lacks.
func ExampleProjection() {
	type Name string
	type Ammo int

	w := ecs.NewWorld()
	ship, gun, radar := w.Spawn(), w.Spawn(Name("gun"), Ammo(40)), w.Spawn(Name("radar"))
	if err := errors.Join(w.SetParent(gun, ship), w.SetParent(radar, ship)); err != nil {
		log.Fatal(err)
	}

	parts := ecs.NewProjection2[Name, Ammo](w, ecs.AllSources[ecs.ChildOf]())
	for _, row := range parts.From(ship) {
		if name, ammo := row.Get(); ammo != nil {
			fmt.Println(*name, "has", *ammo)
		} else {
			fmt.Println(*name, "takes no ammo")
		}
	}
	// Output:
	// gun has 40
	// radar takes no ammo
}

// Workers write their own rows, and queue any other change.
func ExampleParallel() {
	type Fuel struct{ Litres int }

	w := ecs.NewWorld()
	for litres := range 1000 {
		w.Spawn(Fuel{litres})
	}
	ecs.Parallel(ecs.NewQuery1[Fuel](w), 4, func(worker *ecs.Worker, e ecs.Entity, row ecs.Row1[Fuel]) {
		fuel := row.Get()
		if fuel.Litres -= 100; fuel.Litres < 0 {
			worker.Queue(func() { _ = w.Destroy(e) })
		}
	})
	fmt.Println(w.Len())
	// Output: 900
}

func ExampleParseFilter() {
	type Ship struct{}
	type Turret struct{}
	type Jammed struct{}

	w := ecs.NewWorld()
	ship, ready, jammed := w.Spawn(Ship{}), w.Spawn(Turret{}), w.Spawn(Turret{}, Jammed{})
	if err := errors.Join(w.SetParent(ready, ship), w.SetParent(jammed, ship)); err != nil {
		log.Fatal(err)
	}

	filter, err := ecs.ParseFilter(w, "Turret, !Jammed, ChildOf(Ship)")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ecs.NewQuery(w, filter).Count())

	_, err = ecs.ParseFilter(w, "Turret, ChildOf(Ship")
	fmt.Println(err)
	// Output:
	// 1
	// filter, line 1, column 21: expected ")", but the text ends
}
