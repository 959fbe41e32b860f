package ecs_test

import (
	"cmp"
	"fmt"

	"github.com/orrery/orrery/ecs"
)

func ExampleSparse() {
	type Stunned struct{}

	w := ecs.NewWorld()
	stunned := ecs.Of[Stunned](w, ecs.Sparse())
	active := ecs.NewQuery1[Position](w, ecs.Without[Stunned]())

	orc := w.Spawn(Position{})
	w.Spawn(Position{})
	if err := stunned.Set(orc, Stunned{}); err != nil {
		panic(err)
	}
	fmt.Println(active.Count())
	// Output: 1
}

func ExampleWorld_SpawnBatch() {
	type Hostile struct{}

	w := ecs.NewWorld()
	wave := make([]ecs.Entity, 3)
	places := []Position{{X: 1}, {X: 2}, {X: 3}}
	err := w.SpawnBatch(wave, places, []Health{100}, []Hostile{})
	fmt.Println(wave, err)
	// Output: [1v0 2v0 3v0] <nil>
}

func ExampleSetAll() {
	type (
		Shield  struct{ Charge int }
		Exposed struct{}
		Wreck   struct{}
	)
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}

	w := ecs.NewWorld()
	w.Spawn(Position{}, Docked{}, Exposed{})
	w.Spawn(Position{}, Wreck{})

	docked := ecs.NewQuery(w, ecs.With[Docked]())
	check(ecs.SetAll(docked, Shield{Charge: 100}))
	check(ecs.RemoveAll[Exposed](docked))
	check(ecs.DestroyAll(ecs.NewQuery(w, ecs.With[Wreck]())))

	for e := range ecs.NewQuery(w).All() {
		fmt.Println(w.Components(e))
	}
	// Output: [Docked Position Shield] <nil>
}

func ExampleOrderByTarget() {
	type (
		Window struct{ Depth int }
		Label  string
	)

	w := ecs.NewWorld()
	menu, chat := w.Spawn(Window{Depth: 2}), w.Spawn(Window{Depth: 1})
	_ = w.SetParent(w.Spawn(Label("Quit")), menu)
	_ = w.SetParent(w.Spawn(Label("Hello")), chat)

	byWindow := ecs.OrderByTarget[ecs.ChildOf](func(a, b *Window) int { return cmp.Compare(a.Depth, b.Depth) })
	labels := ecs.NewQuery1[Label](w, byWindow)
	defer labels.Close()

	ecs.Of[Window](w).Mut(chat).Depth = 3
	for _, row := range labels.All() {
		fmt.Println(*row.Get())
	}
	// Output:
	// Quit
	// Hello
}
