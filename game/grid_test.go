package game_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
)

func TestAGridThatMakesNoSenseIsRefused(t *testing.T) {
	cells := game.Cells(2, 2, 100)
	for want, define := range map[string]func(*game.Plugin){
		"give game.Cells":      func(p *game.Plugin) { game.Grid(p, "land") },
		"its name":             func(p *game.Plugin) { game.Grid(p, "a/b", cells) },
		"the size of a cell":   func(p *game.Plugin) { game.Grid(p, "land", game.Cells(2, 2, math.NaN())) },
		"must be zero or more": func(p *game.Plugin) { game.Grid(p, "land", cells, game.Margin(-1)) },
		"use larger cells":     func(p *game.Plugin) { game.Grid(p, "land", cells, game.Margin(100)) },
		"one cell across":      func(p *game.Plugin) { game.Grid(p, "land", game.Cells(1, 2, 100), game.Wrapping()) },
		"has no grid":          game.Roam[game.Owner],
		"can have only one": func(p *game.Plugin) {
			game.Grid(p, "land", cells)
			game.Grid(p, "sea", cells)
		},
	} {
		p := game.NewPlugin("map", "1.0.0")
		define(p)
		if _, err := game.New(p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestACellHasOneName(t *testing.T) {
	p := game.NewPlugin("map", "1.0.0")
	game.Grid(p, "", game.Cells(3, 2, 100), game.OnXZ())
	g, err := game.New(p)
	if err != nil {
		t.Fatal(err)
	}
	want := game.Cell{Sector: "2-1", Column: 2, Row: 1, Min: geom.Vec3{X: 200, Z: 100}, Max: geom.Vec3{X: 300, Z: 200}}
	if named, _ := g.CellNamed("2-1"); named != want || g.CellAt(geom.Vec3{X: 250, Y: -9, Z: 100}) != want {
		t.Errorf("got %v, want %v", named, want)
	}
	for _, name := range []string{"", "-2-1", "02-1", "+2-1", "3-0", "2--1", "2-1-", "land-2-1"} {
		if _, ok := g.CellNamed(name); ok {
			t.Errorf("%q is taken for a cell", name)
		}
	}
}

func TestAServerAddsItsSeedToASharedGrid(t *testing.T) {
	var seeded game.Cell
	seed := game.SeedCells(func(_ *ecs.World, cell game.Cell) error {
		seeded = cell
		return nil
	})
	shared := game.NewPlugin("shared", "1.0.0")
	game.Grid(shared, "land", game.Cells(2, 2, 10))
	server := game.NewPlugin("server", "1.0.0", game.Needs("shared", "1.0.0"))
	game.Grid(server, "land", seed, game.PauseCells(time.Minute))
	g, err := game.New(server, shared)
	if err != nil {
		t.Fatal(err)
	}
	h, err := host.Start(t.Context(), host.Config{Game: g, Manual: true})
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(h.Do(t.Context(), "land-1-0", func(*ecs.World) error { return nil }), h.Close(t.Context()))
	if want := g.CellAt(geom.XY(15, 5)); err != nil || seeded != want {
		t.Errorf("it has seeded %v (%v), want %v", seeded, err, want)
	}

	game.Grid(server, "land", seed)
	if _, err := game.New(server, shared); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("a second seed gives %v", err)
	}
}
