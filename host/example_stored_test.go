package host_test

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/store"
)

// A second edition of a game renames a type and a field, removes another field and adds a third.
func ExampleStart_changedTypes() {
	ctx, data := context.Background(), store.NewMemory()
	start := func(p *game.Plugin) *host.Host {
		g, err := game.New(p)
		check(err)
		h, err := host.Start(ctx, host.Config{Game: g, Store: data, Logger: slog.New(slog.DiscardHandler)})
		check(err)
		return h
	}

	type Lamp struct{ Oil, Wick int }
	p := game.NewPlugin("lamps", "1.0.0")
	game.DefineTrait[Lamp](p, "Lamp")
	h := start(p)
	check(h.Add(ctx, "town", func(w *ecs.World) error { return w.SetKey(w.Spawn(Lamp{Oil: 7, Wick: 1}), "lamp") }))
	check(h.Close(ctx))

	type Lantern struct {
		Fuel   int `orrery:"was=Oil"`
		Colour string
	}
	p = game.NewPlugin("lamps", "2.0.0")
	game.DefineTrait[Lantern](p, "Lantern", game.Stored(
		save.Was("lamps.Lamp"),
		save.RetireFields("Wick"), // Colour is new, and is not Wick renamed
	))
	h = start(p)
	check(h.Do(ctx, "town", func(w *ecs.World) error {
		e, _ := w.Lookup("lamp")
		lantern, _ := ecs.Of[Lantern](w).Get(e)
		fmt.Printf("%+v\n", lantern)
		return nil
	}))
	check(h.Close(ctx))
	// Output: {Fuel:7 Colour:}
}
