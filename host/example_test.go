package host_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store/sqlite"
)

type (
	Wallet   struct{ Coins int }
	Spend    struct{ Coins int }
	Emigrate struct{ To string }
	Spent    struct {
		Wallet ecs.Entity
		Coins  int
	}
	Emigrated struct {
		Wallet ecs.Entity
		To     string
	}
)

func (Spent) Audience() game.Audience     { return game.Everyone() }
func (Emigrated) Audience() game.Audience { return game.Everyone() }

func bank() (*game.Game, error) {
	p := game.NewPlugin("bank", "1.0.0")
	game.DefineTrait[Wallet](p, "Wallet")
	game.DefineCommand[Spend](p, "Spend")
	game.DefineEvent[Spent](p, "Spent")
	game.Handle(p, func(c *game.Check, spend Spend) (ecs.Entity, error) {
		e, _ := c.Lookup(c.Player().ID)
		if wallet, _ := game.Get[Wallet](c, e); spend.Coins < 1 || spend.Coins > wallet.Coins {
			return 0, errors.New("you cannot afford that")
		}
		return e, nil
	}, func(d *game.Decision, spend Spend, wallet ecs.Entity) error {
		d.Emit(Spent{wallet, spend.Coins})
		return nil
	})
	game.React(p, "Debit", func(r *game.Reaction, spent Spent) error {
		wallet, _ := game.Get[Wallet](r, spent.Wallet)
		game.Set(r, spent.Wallet, Wallet{wallet.Coins - spent.Coins})
		return nil
	}, game.Writes[Wallet]())

	game.DefineCommand[Emigrate](p, "Emigrate")
	game.DefineEvent[Emigrated](p, "Emigrated")
	game.Handle(p, func(c *game.Check, _ Emigrate) (ecs.Entity, error) {
		e, ok := c.Lookup(c.Player().ID)
		if !ok {
			return 0, errors.New("you are not here")
		}
		return e, nil
	}, func(d *game.Decision, emigrate Emigrate, wallet ecs.Entity) error {
		d.Emit(Emigrated{wallet, emigrate.To})
		return nil
	})
	game.React(p, "Leave", func(r *game.Reaction, e Emigrated) error {
		r.Handoff(e.Wallet, e.To)
		return nil
	})
	return game.New(p)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "bank")
	check(err)
	defer os.RemoveAll(dir) //nolint:errcheck // it is only an example's folder
	g, err := bank()
	check(err)

	// The second run finds what the first has left, and does not spend twice.
	for range 2 {
		data, err := sqlite.Open(ctx, dir)
		check(err)
		h, err := host.Start(ctx, host.Config{Game: g, Store: data})
		check(err)
		check(h.Add(ctx, "town", func(w *ecs.World) error { return w.SetKey(w.Spawn(Wallet{Coins: 10}), "ada") }))

		for id := range uint64(2) {
			result, err := h.Submit(ctx, "town", host.Command{Player: game.Player{ID: "ada"}, ID: id + 1, Payload: Spend{Coins: 7}})
			check(err)
			fmt.Printf("%v %q\n", result.Status, result.Reason)
		}
		check(h.Do(ctx, "town", func(w *ecs.World) error {
			ada, _ := w.Lookup("ada")
			fmt.Println(ecs.Of[Wallet](w).Get(ada))
			return nil
		}))
		check(errors.Join(h.Close(ctx), data.Close()))
	}
	// Output:
	// applied ""
	// rejected "you cannot afford that"
	// {3} true
	// applied ""
	// rejected "you cannot afford that"
	// {3} true
}

func ExampleHost_Locate() {
	ctx := context.Background()
	g, err := bank()
	check(err)
	h, err := host.Start(ctx, host.Config{Game: g, Manual: true})
	check(err)
	check(h.Add(ctx, "town", func(w *ecs.World) error { return w.SetKey(w.Spawn(Wallet{Coins: 10}), "ada") }))
	check(h.Add(ctx, "city", nil))

	_, err = h.Submit(ctx, "town", host.Command{Player: game.Player{ID: "ada"}, ID: 1, Payload: Emigrate{To: "city"}})
	check(err)
	fmt.Println(h.Locate("ada"))
	check(h.Settle(ctx))
	fmt.Println(h.Locate("ada"))
	check(h.Close(ctx))
	// Output:
	// {town true} true
	// {city false} true
}
