package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

// game is what outlives a level.
type game struct {
	out    io.Writer
	runner schedule.Runner
	levels []level // the current one first
	world  *ecs.World
	won    bool
	// These are set once, and are good in every level.
	player, lantern ecs.Entity
}

func newGame(out io.Writer, levels []level) (*game, error) {
	g := &game{out: out, levels: levels}
	g.runner.World = func() *ecs.World { return g.world }
	g.runner.AfterTick = func(schedule.Tick) error {
		_, err := g.runner.ApplyNext()
		return err
	}
	w, err := levels[0].build(nil, g.queueExit)
	if err != nil {
		return nil, err
	}
	g.world = w
	g.lantern = w.Spawn(Lantern{Oil: 20}, transform.At(0.5, 1, 0))
	g.player = w.Spawn(Player{Health: 100, Light: g.lantern}, transform.At(0, 0, 0))
	if err := errors.Join(w.SetKey(g.player, "player"), transform.Of(w).Reparent(g.lantern, g.player, transform.KeepLocal)); err != nil {
		return nil, err
	}
	g.report("enters")
	return g, nil
}

func (g *game) queueExit() { g.runner.QueueTransition(g.nextLevel) }

// nextLevel runs between ticks. If it fails, the game is still in the old level.
func (g *game) nextLevel() error {
	g.report("leaves")
	if len(g.levels) == 1 {
		g.won = true
		return nil
	}
	travellers := []ecs.Entity{g.player, g.lantern}
	next, err := g.levels[1].build(travellers, g.queueExit)
	if err != nil {
		return err
	}
	carried, err := snapshot.Transfer(g.world, next, travellers)
	if err != nil {
		return err
	}
	// The lantern is still attached, so it comes to the entrance too.
	if err := transform.Of(next).SetPose(g.player, geom.Identity()); err != nil {
		return err
	}
	old := g.world
	g.world, g.levels = next, g.levels[1:]
	fmt.Fprintf(g.out, "  carried %d entities, cleared %d reference(s)\n", carried.Len(), carried.Dropped())
	g.report("enters")
	// Transfer copies. Clearing lets the old level's remove hooks free what it holds.
	return old.Clear()
}

func (g *game) report(verb string) {
	player, _ := ecs.Of[Player](g.world).Get(g.player)
	lantern, _ := ecs.Of[Lantern](g.world).Get(player.Light)
	fmt.Fprintf(g.out, "player %v %s the %s at tick %d: health %d, lantern %v has oil %d\n",
		g.player, verb, g.levels[0].name, schedule.Of(g.world).Now().Number, player.Health, player.Light, lantern.Oil)
}
