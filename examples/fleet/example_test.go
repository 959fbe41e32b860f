package fleet_test

import (
	"context"
	"fmt"
	"log"

	"github.com/orrery/orrery/examples/fleet"
)

// The hash is the same on every processor, and with or without the purego tag.
func Example() {
	f, err := fleet.New(context.Background(), fleet.Config{Ships: 40, Sectors: 6, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	for range 10 * fleet.TickRate {
		if err := f.Step(); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%+v\n", f.Census())
	fmt.Println(f.Hash())
	// Output:
	// {Ships:40 Entities:440 Sectors:6 Ticks:600 Handoffs:159}
	// ba254344a7355239
}
