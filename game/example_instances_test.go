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
)

type (
	Dungeon    struct{ Level int }
	Dragon     struct{ Health int }
	Delve      struct{ Party []string }
	Descended  struct{ Party []string }
	Slay       struct{}
	DragonFell struct{}
)

func (Descended) Audience() game.Audience  { return game.ServerOnly() }
func (DragonFell) Audience() game.Audience { return game.Everyone() }

func dungeons(p *game.Plugin) {
	game.DefineTrait[Dragon](p, "Dragon")
	game.DefineSectorKind(p, "dungeon", func(w *ecs.World, d Dungeon) error {
		w.Spawn(Dragon{Health: 100 * d.Level})
		return nil
	}, game.CloseWhenEmpty(time.Minute))

	game.React(p, "Descend", func(r *game.Reaction, e Descended) error {
		dungeon := game.OpenSector(r, Dungeon{Level: 3})
		for _, player := range e.Party {
			hero, _ := r.Lookup(player)
			r.Handoff(hero, dungeon)
		}
		return nil
	})
	game.React(p, "Ascend", func(r *game.Reaction, _ DragonFell) error {
		game.CloseSector(r) // which sends the heroes back
		return nil
	})
}

func ExampleOpenSector() {
	p := game.NewPlugin("quest", "1.0.0")
	dungeons(p)
	emitOn(p, "Delve", "Descended", func(_ string, d Delve) Descended { return Descended(d) })
	emitOn(p, "Slay", "DragonFell", func(string, Slay) DragonFell { return DragonFell{} })
	town := startTown(p, "ada", "bo")
	defer town.stop()

	town.submit("town", "ada", Delve{Party: []string{"ada", "bo"}})
	fmt.Println(len(town.Sectors()), "sectors; together:", town.sectorOf("ada") == town.sectorOf("bo"))
	town.submit(town.sectorOf("bo"), "bo", Slay{})
	fmt.Println(len(town.Sectors()), "sector; in", town.sectorOf("ada"), "and", town.sectorOf("bo"))
	// Output:
	// 2 sectors; together: true
	// 1 sector; in town and town
}

type (
	Match struct {
		Map     string
		Started bool
	}
	Play    struct{ Map string }
	Queued  struct{ Player, Map string }
	Begin   struct{ Map string }
	Begun   struct{ Map string }
	Matches struct{}
)

func (Queued) Audience() game.Audience { return game.ServerOnly() }
func (Begun) Audience() game.Audience  { return game.Everyone() }

func lobby(p *game.Plugin) {
	game.DefineSectorKind[Match](p, "match", nil, game.Capacity(2), game.CloseWhenEmpty(time.Minute))

	game.React(p, "Seat", func(r *game.Reaction, e Queued) error {
		hero, _ := r.Lookup(e.Player)
		game.JoinSector(r, hero, Match{Map: e.Map})
		return nil
	})
	game.React(p, "Lock", func(r *game.Reaction, e Begun) error {
		game.Publish(r, Match{Map: e.Map, Started: true}) // which nobody asks to join
		return nil
	})

	game.DefineRequest[Matches, []game.Listing[Match]](p, "Matches")
	game.Answer(p, func(c *game.Check, _ Matches) ([]game.Listing[Match], error) {
		return game.ListSectors[Match](c), nil
	})
}

func ExampleJoinSector() {
	p := game.NewPlugin("lobby", "1.0.0")
	lobby(p)
	emitOn(p, "Play", "Queued", func(player string, play Play) Queued { return Queued{player, play.Map} })
	emitOn(p, "Begin", "Begun", func(_ string, b Begin) Begun { return Begun(b) })
	town := startTown(p, "ada", "bo", "cy", "di")
	defer town.stop()

	for _, player := range []string{"ada", "bo", "cy"} {
		town.submit("town", player, Play{Map: "docks"})
	}
	town.submit(town.sectorOf("cy"), "cy", Begin{Map: "docks"})
	town.submit("town", "di", Play{Map: "docks"})
	for _, player := range []string{"bo", "cy", "di"} {
		fmt.Println(player, "is with ada:", town.sectorOf(player) == town.sectorOf("ada"), "with cy:", town.sectorOf(player) == town.sectorOf("cy"))
	}
	// Output:
	// bo is with ada: true with cy: false
	// cy is with ada: false with cy: true
	// di is with ada: false with cy: false
}

// emitOn defines a command that only emits an event.
func emitOn[C any, E game.Event](p *game.Plugin, command, event string, eventOf func(player string, command C) E) {
	game.DefineCommand[C](p, command)
	game.DefineEvent[E](p, event)
	game.Handle(p, func(c *game.Check, command C) (E, error) { return eventOf(c.Player().ID, command), nil },
		func(d *game.Decision, _ C, event E) error {
			d.Emit(event)
			return nil
		})
}

// exampleTown is a manual host with one sector, in which each player has a hero whose key is their id.
type exampleTown struct {
	*host.Host
	commands uint64
}

func startTown(p *game.Plugin, players ...string) *exampleTown {
	g, err := game.New(p)
	exitOn(err)
	h, err := host.Start(context.Background(), host.Config{Game: g, Manual: true})
	exitOn(err)
	exitOn(h.Add(context.Background(), "town", func(w *ecs.World) (err error) {
		for _, player := range players {
			err = errors.Join(err, w.SetKey(w.Spawn(game.Owner{Player: player}), player))
		}
		return err
	}))
	return &exampleTown{Host: h}
}

func (t *exampleTown) submit(sector, player string, payload any) {
	t.commands++
	_, err := t.Submit(context.Background(), sector, host.Command{Player: game.Player{ID: player}, ID: t.commands, Payload: payload})
	exitOn(errors.Join(err, t.Settle(context.Background())))
}

func (t *exampleTown) sectorOf(key string) string {
	at, _ := t.Locate(key)
	return at.Sector
}

func (t *exampleTown) stop() { exitOn(t.Close(context.Background())) }

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
