package game_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
)

type Lamp struct{ Lit bool }

type Light struct{ Key string }

type Switched struct {
	Lamp ecs.Entity
	Lit  bool
}

func (Switched) Audience() game.Audience { return game.Everyone() }

// fatal stands in for the *testing.T of a test.
type fatal struct{ *log.Logger }

func (fatal) Helper() {}

func Example() {
	p := game.NewPlugin("lamps", "1.0.0")
	game.DefineTrait[Lamp](p, "Lamp")
	game.DefineCommand[Light](p, "Light")
	game.DefineEvent[Switched](p, "Switched")

	game.Handle(p, func(c *game.Check, light Light) (ecs.Entity, error) {
		id, _ := c.Lookup(light.Key)
		if lamp, ok := game.Get[Lamp](c, id); !ok || lamp.Lit {
			return 0, errors.New("there is no such lamp to light")
		}
		return id, nil
	}, func(d *game.Decision, _ Light, lamp ecs.Entity) error {
		d.Emit(Switched{Lamp: lamp, Lit: true})
		d.EmitAt(d.Now().Add(time.Hour), Switched{Lamp: lamp})
		return nil
	})

	game.React(p, "switch", func(r *game.Reaction, e Switched) error {
		game.Set(r, e.Lamp, Lamp{Lit: e.Lit})
		return nil
	}, game.Writes[Lamp]())

	g, err := game.New(p)
	if err != nil {
		log.Fatal(err)
	}

	s := gametest.New(fatal{log.Default()}, g).Seed(func(w *ecs.World) error { return w.SetKey(w.Spawn(Lamp{}), "porch") })
	ada := game.Player{ID: "ada"}
	fmt.Println(s.When(ada, Light{Key: "porch"}).Events)
	fmt.Println(s.When(ada, Light{Key: "porch"}).Result.Reason)
	fmt.Println(s.Wait(time.Hour).Events)
	// Output:
	// [{1v0 true}]
	// there is no such lamp to light
	// [{1v0 false}]
}

func ExampleNew() {
	lamps := game.NewPlugin("lamps", "1.0.0")
	street := game.NewPlugin("street", "1.0.0", game.Needs("lamps", "2.0.0"), game.Needs("roads", "1.0.0"))
	game.Fill(street, Lamp{})

	_, err := game.New(lamps, street)
	fmt.Println(err)
	// Output:
	// plugin "street": it needs version "2.0.0" of "lamps", or a later one that is compatible, and the game has "1.0.0"
	// plugin "street": it needs the plugin "roads", which is missing
	// plugin "street": it fills an unknown slot: not declared: no plugin defines game_test.Lamp as a slot
}

func ExampleDefineSlot() {
	type Fuel struct{ Name string }

	lamps := game.NewPlugin("lamps", "1.0.0")
	game.DefineSlot[Fuel](lamps, "Fuel")

	press := game.NewPlugin("press", "1.0.0", game.Needs("lamps", "1.0.0"))
	game.Fill(press, Fuel{Name: "olive oil"})

	g, err := game.New(lamps, press)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(game.Fills[Fuel](g))
	// Output: [{olive oil}]
}
