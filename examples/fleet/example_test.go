package fleet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/orrery/orrery/examples/fleet"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// The hash is the same on every processor, and with or without the purego tag.
func Example() {
	ctx := context.Background()
	f, err := fleet.Start(ctx, fleet.Config{Ships: 40, Sectors: 6, Seed: 1}, fleet.Options{Manual: true})
	check(err)
	for range 10 * fleet.TickRate {
		check(f.Host().Step(ctx))
	}
	check(f.Halt(ctx))
	census, err := f.Census(ctx)
	check(err)
	fmt.Printf("%+v\n", census)
	check(f.Close(ctx))
	// Output:
	// {Ships:40 Entities:440 Sectors:6 Ticks:600 Handoffs:148 Hash:afdc06e80cbcd63c}
}

func ExampleFleet_Submit() {
	ctx := context.Background()
	f, err := fleet.Start(ctx, fleet.Config{Sectors: 4}, fleet.Options{Manual: true})
	check(err)
	for id, payload := range []any{shared.Launch{}, shared.Steer{Speed: 300}, shared.Launch{}} {
		result, err := f.Submit(ctx, host.Command{Player: game.Player{ID: "ann"}, ID: uint64(id + 1), Payload: payload})
		check(err)
		at, _ := f.Host().Locate(shared.ShipKey("ann"))
		fmt.Printf("%v %q in %s\n", result.Status, result.Reason, at.Sector)
		for range 200 {
			check(f.Host().Step(ctx))
		}
		check(f.Halt(ctx))
	}
	check(f.Close(ctx))
	// Output:
	// applied "" in 0-0
	// applied "" in 0-0
	// rejected "you have a ship already" in 1-0
}
