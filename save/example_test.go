package save_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		log.Fatal(err)
	}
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

func ExampleFile_WriteFile() {
	type Mass float64
	folder := must(os.MkdirTemp("", "orrery"))
	defer func() { check(os.RemoveAll(folder)) }()
	path := filepath.Join(folder, "game.save")
	w := ecs.NewWorld()
	ship := w.Spawn(Mass(900))

	file, err := save.Capture(w)
	check(err)
	check(file.WriteFile(path, save.Compress()))

	next := ecs.NewWorld()
	masses := ecs.Of[Mass](next) // register every stored type first
	file, err = save.ReadFile(path)
	check(err)
	report, err := file.Load(next)
	check(err)

	fmt.Println(masses.Get(ship))
	fmt.Println(report)
	// Output:
	// 900 true
	// []
}

func ExampleMigrate() {
	type HeatV1 struct{ Fahrenheit float64 }
	type HeatV2 struct{ Celsius float64 }
	type Heat struct{ Kelvin float64 }

	old := ecs.NewWorld()
	ecs.Of[HeatV1](old, ecs.Named("Heat"))
	kettle := old.Spawn(HeatV1{212})
	file := must(save.Capture(old))

	w := ecs.NewWorld()
	heat := ecs.Of[Heat](w)
	save.Declare[Heat](w,
		save.Migrate(1, func(old HeatV1) (HeatV2, error) { return HeatV2{(old.Fahrenheit - 32) / 1.8}, nil }),
		save.Migrate(2, func(old HeatV2) (Heat, error) { return Heat{old.Celsius + 273.15}, nil }),
	)
	fmt.Println(must(file.Load(w)))
	fmt.Println(heat.Get(kettle))
	// Output:
	// ["Heat": migrated from "version 1" (1 stored)]
	// {373.15} true
}

func ExampleFromSnapshot() {
	type Turret struct{ Mount ecs.Entity }
	w := ecs.NewWorld()
	hull := w.Spawn()
	turret := w.Spawn(Turret{hull})
	check(w.SetParent(turret, hull))
	ship := must(snapshot.Capture(w, []ecs.Entity{hull}))

	var disk bytes.Buffer
	file, err := save.FromSnapshot(w, ship)
	check(err, file.Write(&disk))

	next := ecs.NewWorld()
	turrets := ecs.Of[Turret](next)
	next.Spawn()
	prefab, _, err := must(save.Read(&disk)).Snapshot(next)
	check(err)
	made, err := prefab.Restore(next)
	check(err)
	fmt.Println(made.Roots())
	fmt.Println(turrets.Get(made.Entity(turret)))
	// Output:
	// [2v0]
	// {2v0} true
}

func ExampleKeepUnknown() {
	type Cloak struct{ Charge int }
	modded := ecs.NewWorld()
	ship := modded.Spawn(Cloak{7})

	plain := ecs.NewWorld()
	fmt.Println(must(must(save.Capture(modded)).Load(plain, save.KeepUnknown())))

	check(modded.Clear())
	must(must(save.Capture(plain)).Load(modded))
	fmt.Println(ecs.Of[Cloak](modded).Get(ship))
	// Output:
	// ["Cloak": carried (1 stored)]
	// {7} true
}
