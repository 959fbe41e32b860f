package game_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
)

type (
	Adventurer struct{ Gold int }
	Reward     struct{ Gold int }
)

func (Reward) Audience() game.Audience { return game.ServerOnly() }

func adventure() (*game.Game, error) {
	p := game.NewPlugin("adventure", "1.0.0")
	game.DefineTrait[Adventurer](p, "Adventurer")
	game.DefineEvent[Reward](p, "Reward")

	game.Avatar(p, "town", func(r *game.Reaction, _ string) (ecs.Entity, error) {
		return r.Spawn(Adventurer{Gold: 5}), nil
	}, game.Writes[Adventurer](), game.KeyPrefix("hero/"), game.ParkAfter(30*time.Second))

	game.React(p, "reward", func(r *game.Reaction, e Reward) error {
		hero, _ := game.Get[Adventurer](r, r.Addressee())
		hero.Gold += e.Gold
		game.Set(r, r.Addressee(), hero)
		return nil
	}, game.Writes[Adventurer]())
	return game.New(p)
}

func ExampleAvatar() {
	if err := rewardAda(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: Ada has 15 gold
}

func rewardAda(ctx context.Context) error {
	g, err := adventure()
	if err != nil {
		return err
	}
	h, err := host.Start(ctx, host.Config{Game: g, Store: store.NewMemory(), Manual: true})
	if err != nil {
		return err
	}
	defer func() { _ = h.Close(ctx) }()

	leave, err := h.Attend("ada")
	if err != nil {
		return err
	}
	defer leave()
	reward := func(w *ecs.World) error {
		game.SectorOf(w).SendTo("hero/ada", Reward{Gold: 10})
		return nil
	}
	show := func(w *ecs.World) error {
		ada, _ := w.Lookup("hero/ada")
		hero, _ := ecs.Of[Adventurer](w).Get(ada)
		fmt.Println("Ada has", hero.Gold, "gold")
		return nil
	}
	return errors.Join(h.Add(ctx, "town", nil), h.Settle(ctx), h.Do(ctx, "town", reward), h.Do(ctx, "town", show))
}
