package scene_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

func Example() {
	model, err := scene.ReadFile(os.DirFS("testdata"), "ship.gltf")
	if err != nil {
		log.Fatal(err)
	}
	w := ecs.NewWorld()
	ship := w.Spawn(transform.At(100, 0, 0))
	entities, err := model.Spawn(w, ship)
	if err != nil {
		log.Fatal(err)
	}
	transform.Of(w).Propagate()

	poses := ecs.Of[transform.WorldPose](w)
	for i, e := range entities {
		pose, _ := poses.Get(e)
		fmt.Println(model.Node(i).Name, pose.Translation())
	}
	// Output:
	// hull {100 0 0}
	// fin {96 0 0}
	// turret {100 2 0}
	// barrel {103 2 0}
}

func ExampleByName() {
	_, err := scene.ReadFile(os.DirFS("testdata"), "ship.gltf", scene.ByName("Port"))
	fmt.Println(err)
	// Output:
	// ship.gltf: cannot choose the scene: none is named "Port"; the file has scene 0 "Ship", scene 1 "Dock"
}

// A hook turns what an artist wrote on a node into the game's own component.
func ExampleExtras() {
	type Weapon struct{ Damage int }
	w := ecs.NewWorld()
	weapons := ecs.Of[Weapon](w)
	ecs.Of[scene.Extras](w).OnAdd(func(e ecs.Entity, extras *scene.Extras) {
		var weapon Weapon
		if json.Unmarshal([]byte(*extras), &weapon) == nil && weapon.Damage > 0 {
			_ = weapons.Set(e, weapon) // e is alive in its own hook
		}
	})

	model, err := scene.ReadFile(os.DirFS("testdata"), "ship.gltf")
	if err != nil {
		log.Fatal(err)
	}
	entities, err := model.Spawn(w, 0)
	if err != nil {
		log.Fatal(err)
	}
	for i, e := range entities {
		if weapon, ok := weapons.Get(e); ok {
			fmt.Println(model.Node(i).Name, weapon.Damage)
		}
	}
	// Output: turret 12
}

func ExampleRegister() {
	model, err := scene.ReadFile(os.DirFS("testdata"), "ship.gltf")
	if err != nil {
		log.Fatal(err)
	}
	here, there := ecs.NewWorld(), ecs.NewWorld()
	entities, err := model.Spawn(here, 0)
	if err != nil {
		log.Fatal(err)
	}

	scene.Register(there)
	if _, err := snapshot.Move(here, there, entities[:1]); err != nil {
		log.Fatal(err)
	}
	fmt.Println(here.Len(), there.Len())
	// Output: 0 4
}
