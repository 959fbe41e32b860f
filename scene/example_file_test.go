package scene_test

import (
	"fmt"
	"log"
	"os"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/transform"
)

type (
	Health struct{ Points int }
	Weapon struct {
		Damage int
		Muzzle ecs.Entity
	}
	ReportsTo struct{}
)

func ExampleReadFile() {
	frigate, err := scene.ReadFile(os.DirFS("testdata"), "frigate.json")
	if err != nil {
		log.Fatal(err)
	}
	w := ecs.NewWorld()
	ecs.Of[Health](w)
	ecs.RelationOf[ReportsTo](w)
	weapons := ecs.Of[Weapon](w)
	entities, err := frigate.Spawn(w, 0)
	if err != nil {
		log.Fatal(err)
	}

	for _, e := range entities {
		if weapon, ok := weapons.Get(e); ok {
			path, _ := hierarchy.Of(w).Path(entities[0], weapon.Muzzle)
			pose, _ := transform.Of(w).Pose(weapon.Muzzle)
			fmt.Printf("%s at x=%.0f does %d\n", path, pose.Translation().X, weapon.Damage)
		}
	}
	// Output:
	// fore/mount/barrel at x=108 does 12
	// aft/mount/barrel at x=92 does 20
}

func ExampleSkipUnknown() {
	frigate, err := scene.ReadFile(os.DirFS("testdata"), "frigate.json", scene.SkipUnknown())
	if err != nil {
		log.Fatal(err)
	}
	w := ecs.NewWorld()
	ecs.Of[Health](w)
	if _, err := frigate.Spawn(w, 0); err != nil {
		log.Fatal(err)
	}
	fmt.Println(frigate.Components(), frigate.Relations())
	fmt.Println(frigate.Unknown(w))
	// Output:
	// [Health Weapon] [ReportsTo transform.AttachedTo]
	// [Weapon] [ReportsTo]
}

func ExampleWrite() {
	w := ecs.NewWorld()
	barrel := w.Spawn(hierarchy.Name("barrel"), transform.At(2, 0, 0))
	mount := w.Spawn(hierarchy.Name("mount"), transform.At(0, 0, 0), Weapon{Damage: 12, Muzzle: barrel})
	if err := transform.Of(w).Reparent(barrel, mount, transform.KeepLocal); err != nil {
		log.Fatal(err)
	}
	if err := scene.Write(os.Stdout, w, []ecs.Entity{mount}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {
	//   "version": 1,
	//   "entities": [
	//     {
	//       "name": "mount",
	//       "components": {"Weapon": {"Damage": 12, "Muzzle": "barrel"}},
	//       "children": [{"name": "barrel", "position": [2, 0, 0]}]
	//     }
	//   ]
	// }
}
