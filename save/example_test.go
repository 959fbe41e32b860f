package save_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/transform"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	type Hull struct {
		Points int16
		Paint  string
		Crew   map[string]ecs.Entity
	}
	old := ecs.NewWorld()
	cook := old.Spawn(transform.At(1, 2, 3))
	ship := old.Spawn(Hull{Points: 80, Paint: "red", Crew: map[string]ecs.Entity{"cook": cook}})
	if err := old.SetParent(cook, ship); err != nil {
		log.Fatal(err)
	}
	var disk bytes.Buffer
	if err := must(save.Capture(old)).Write(&disk, save.Compress()); err != nil {
		log.Fatal(err)
	}

	// A year later.
	type Body struct {
		Crew   map[string]ecs.Entity
		Health float64 `orrery:"was=Points"`
		Shield int
	}
	w := ecs.NewWorld()
	transform.Of(w)
	bodies := ecs.Of[Body](w)
	save.Declare[Body](w, save.Was("Hull"))
	for _, note := range must(must(save.Read(&disk)).Load(w)) {
		fmt.Println(note)
	}
	fmt.Println(bodies.Get(ship))
	fmt.Println(w.Children(ship))
	// Output:
	// "Body": renamed from "Hull" (1 stored)
	// "Body", field "Body.Health": renamed from "Points" (1 stored)
	// "Body", field "Body.Health": widened from "int16" (1 stored)
	// "Body", field "Body.Shield": added (1 stored)
	// "Body", field "Body.Paint": dropped (1 stored)
	// {map[cook:1v0] 80 0} true
	// [1v0] <nil>
}
