package game_test

import (
	"fmt"
	"log"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
	"github.com/orrery/orrery/transform"
)

type PickedUp struct{ Carrier, Lantern ecs.Entity }

func (PickedUp) Audience() game.Audience { return game.Everyone() }

type Dropped struct{ Lantern ecs.Entity }

func (Dropped) Audience() game.Audience { return game.Everyone() }

func carrying() *game.Plugin {
	p := game.NewPlugin("caves", "1.0.0")
	game.DefineEvent[PickedUp](p, "PickedUp")
	game.DefineEvent[Dropped](p, "Dropped")
	game.Load(p, transform.Module())

	game.React(p, "pick-up", func(r *game.Reaction, e PickedUp) error {
		game.Reparent(r, e.Lantern, e.Carrier, transform.KeepLocal)
		game.AttachToSocket(r, e.Lantern, e.Carrier, "hand", transform.KeepLocal)
		game.Set(r, e.Lantern, transform.At(0, 0, 0))
		return nil
	}, game.Reparents())

	game.React(p, "drop", func(r *game.Reaction, e Dropped) error {
		game.Reparent(r, e.Lantern, 0, transform.KeepWorld)
		return nil
	}, game.Reparents())
	return p
}

func ExampleAttachToSocket() {
	g, err := game.New(carrying())
	if err != nil {
		log.Fatal(err)
	}
	var carrier, lantern ecs.Entity
	s := gametest.New(fatal{log.Default()}, g).Seed(func(w *ecs.World) error {
		carrier = w.Spawn(transform.At(7, 0, 0), transform.Sockets{"hand": transform.At(1, 2, 0)})
		lantern = w.Spawn(transform.At(5, 0, 0))
		return nil
	})
	for _, event := range []game.Event{PickedUp{Carrier: carrier, Lantern: lantern}, Dropped{Lantern: lantern}} {
		w := s.Given(event).World()
		pose, _ := transform.Of(w).Pose(lantern)
		owner, _ := w.Parent(lantern)
		fmt.Println(pose.Translation(), "held:", owner == carrier)
	}
	// Output:
	// {8 2 0} held: true
	// {8 2 0} held: false
}
