package client_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
)

type (
	Card     struct{ Face string }
	FaceDown struct{}
	Turn     struct{ Key string }
	Turned   struct{ Card ecs.Entity }
)

func (Turned) Audience() game.Audience { return game.Everyone() }

// cards is the plugin that the server and its clients share.
func cards() *game.Plugin {
	p := game.NewPlugin("cards", "1.0.0")
	game.DefineTrait[Card](p, "Card", game.Replicated())
	game.DefineTrait[FaceDown](p, "FaceDown")
	game.Restrict[FaceDown](p, game.ItsOwner(), game.WithRole("dealer"))
	game.ReplicateKeys(p) // so that a mirror can look keys up
	game.DefineCommand[Turn](p, "Turn")
	game.DefineEvent[Turned](p, "Turned")
	return p
}

func dealer(ctx context.Context) *host.Host {
	p := cards()
	// Without this, every call that names a key is rejected.
	game.Locatable(p, func(_ game.Player, key string) bool { return key == "top" })
	game.Handle(p, func(c *game.Check, turn Turn) (ecs.Entity, error) {
		if e, ok := c.Lookup(turn.Key); ok {
			return e, nil
		}
		return 0, fmt.Errorf("there is no card %q", turn.Key)
	}, func(d *game.Decision, _ Turn, card ecs.Entity) error {
		d.Emit(Turned{card})
		return nil
	})
	game.React(p, "Show", func(r *game.Reaction, e Turned) error {
		game.Remove[FaceDown](r, e.Card)
		return nil
	}, game.Writes[FaceDown]())
	g, err := game.New(p)
	check(err)
	h, err := host.Start(ctx, host.Config{Game: g})
	check(err)
	check(h.Add(ctx, "table", func(w *ecs.World) error {
		w.Spawn(Card{"two of clubs"})
		return w.SetKey(w.Spawn(Card{"ace of spades"}, FaceDown{}), "top")
	}))
	return h
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	h := dealer(ctx)
	server := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: host.Guests()}))
	defer server.Close()

	g, err := game.New(cards())
	check(err)
	c, err := client.Dial(ctx, client.Config{
		URL:     server.URL,
		Game:    g,
		OnEvent: func(e client.Event) { fmt.Printf("heard %T\n", e.Payload) },
	})
	check(err)

	table := c.Watch("table")
	ecs.Of[Card](table.World()).OnAdd(func(_ ecs.Entity, card *Card) { fmt.Println("sees the", card.Face) })
	for !table.Live() {
		<-c.Ready()
		check(c.Update())
	}

	result, err := c.CommandFor(ctx, "table", "top", Turn{Key: "top"})
	check(err)          // the call has failed
	check(result.Err()) // the command was not applied
	check(c.Update())   // the frame has come before the result
	top, _ := table.World().Lookup("top")
	fmt.Println(ecs.Of[Card](table.World()).Get(top))
	c.Close()
	check(h.Close(ctx))
	// Output:
	// sees the two of clubs
	// heard client_test.Turned
	// sees the ace of spades
	// {ace of spades} true
}
