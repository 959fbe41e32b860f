package server

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/transform"
)

// The town's eastern neighbour begins at X = 48.
const (
	beyond = "arena-2-1"
	step   = 25 * time.Millisecond
)

// world is the whole game on a manual host.
type world struct {
	*host.Host
	t        *testing.T
	config   host.Config
	leave    map[string]func()
	commands uint64
}

// newWorld has no monsters or loot but those that furnish puts east of the town.
func newWorld(t *testing.T, furnish func(*ecs.World)) *world {
	t.Parallel()
	g, err := Game(shared.Plugin(), func(w *ecs.World, cell game.Cell) error {
		if cell.Sector == beyond {
			furnish(w)
		}
		return SeedScenery(w, cell)
	})
	check(t, err)
	w := &world{t: t, config: host.Config{Game: g, Store: store.NewMemory(), Manual: true, Interval: step, RandomSeed: 1}, leave: map[string]func(){}}
	w.start()
	t.Cleanup(func() { check(t, w.Close(context.Background())) })
	return w
}

func (w *world) start() {
	var err error
	w.Host, err = host.Start(w.t.Context(), w.config)
	check(w.t, err)
}

func (w *world) run(d time.Duration) {
	for range d / step {
		check(w.t, w.Step(w.t.Context()))
	}
	check(w.t, w.Settle(w.t.Context()))
}

func (w *world) attend(players ...game.Player) {
	for _, player := range players {
		leave, err := w.Attend(player.ID)
		check(w.t, err)
		w.leave[player.ID] = leave
	}
	check(w.t, w.Do(w.t.Context(), beyond, func(*ecs.World) error { return nil })) // as a player's sight would wake it
	w.run(5 * step)
}

func (w *world) sectorOf(player game.Player) string {
	place, _ := w.Locate(heroPrefix + player.ID)
	return place.Sector
}

func (w *world) withHero(player game.Player, f func(*ecs.World, ecs.Entity)) {
	check(w.t, w.Do(w.t.Context(), w.sectorOf(player), func(in *ecs.World) error {
		hero, _ := in.Lookup(heroPrefix + player.ID)
		f(in, hero)
		return nil
	}))
}

// move puts a hero somewhere, without a tick.
func (w *world) move(player game.Player, x, y float64) {
	w.withHero(player, func(in *ecs.World, hero ecs.Entity) { ecs.Of[transform.Local](in).Mut(hero).Position = geom.XY(x, y) })
}

func (w *world) give(player game.Player, command any) {
	w.t.Helper()
	w.commands++
	result, err := w.Submit(w.t.Context(), w.sectorOf(player), host.Command{Player: player, ID: w.commands, Payload: command})
	check(w.t, err)
	check(w.t, result.Err())
}

func (w *world) inventory(player game.Player) map[shared.Kind]int32 {
	items := map[shared.Kind]int32{}
	w.withHero(player, func(in *ecs.World, hero ecs.Entity) {
		for id, row := range ecs.NewQuery1[shared.Stack](in, ecs.ReadOnly[shared.Stack]()).All() {
			if parent, _ := in.Parent(id); parent == hero {
				items[row.Get().Kind] += row.Get().Count
			}
		}
	})
	return items
}

func heroValue[T any](w *world, player game.Player) (value T) {
	w.withHero(player, func(in *ecs.World, hero ecs.Entity) { value, _ = ecs.Of[T](in).Get(hero) })
	return value
}

func lay(w *ecs.World, kind shared.Kind, x, y float64) {
	w.Spawn(shared.Loot{Kind: kind}, transform.At(x, y, 0))
}

func TestOneOfTwoHeroesGetsLootOnABorder(t *testing.T) {
	rows := []float64{32, 35, 38, 41}
	w := newWorld(t, func(in *ecs.World) {
		for _, y := range rows {
			lay(in, shared.Potion, 48.1, y)
		}
	})
	w.attend(ada, bo)
	w.move(ada, 47, 45)
	w.move(bo, 49, 45)
	w.run(time.Second)
	for delay, y := range rows { // Ada's ghost is nearer, and takes a moment to get there
		w.move(ada, 47.5, y)
		for range delay {
			check(t, w.Step(t.Context()))
		}
		w.move(bo, 49, y)
		w.run(time.Second)
	}
	adas, bos := w.inventory(ada)[shared.Potion], w.inventory(bo)[shared.Potion]
	if adas == 0 || bos == 0 || adas+bos != 4 || w.sectorOf(ada) != Town || w.sectorOf(bo) != beyond {
		t.Errorf("of 4 potions, Ada has %d in %s and Bo %d in %s", adas, w.sectorOf(ada), bos, w.sectorOf(bo))
	}
}

func TestAMonsterHuntsOverABorderAndIsBombedOverIt(t *testing.T) {
	w := newWorld(t, func(in *ecs.World) {
		lay(in, shared.Bomb, 48.1, 36)
		spawnMonster(in, nest{At: geom.XY(54, 36), Drops: shared.Potion}, false)
	})
	w.attend(ada)
	w.move(ada, 47.6, 36)
	w.run(4 * time.Second)
	if health := heroValue[shared.Health](w, ada); health.Left == health.Full {
		t.Error("Ada has not been bitten")
	}
	w.give(ada, shared.Use{Kind: shared.Bomb})
	w.run(time.Second)
	items, kills := w.inventory(ada), heroValue[shared.Hero](w, ada).Kills
	if !maps.Equal(items, map[shared.Kind]int32{shared.Potion: 1}) || kills != 1 {
		t.Errorf("Ada has %v and %d kills", items, kills)
	}
}

func TestAnInventorySurvivesParkingAndARestart(t *testing.T) {
	w := newWorld(t, func(in *ecs.World) {
		lay(in, shared.Potion, 50, 36)
		lay(in, shared.Potion, 50, 36)
		lay(in, shared.Bomb, 50, 36)
	})
	w.attend(ada)
	w.move(ada, 50, 36)
	w.run(time.Second)
	w.leave["ada"]()
	w.run(20 * time.Second)
	if sector := w.sectorOf(ada); sector != "" {
		t.Fatalf("Ada is still in %s", sector)
	}
	check(t, w.Close(t.Context()))
	w.start()
	w.attend(ada)
	if items := w.inventory(ada); !maps.Equal(items, map[shared.Kind]int32{shared.Potion: 2, shared.Bomb: 1}) || w.sectorOf(ada) != beyond {
		t.Errorf("Ada is back in %s with %v", w.sectorOf(ada), items)
	}
}

func TestEachPartyHasADungeonWhichIsRemoved(t *testing.T) {
	w := newWorld(t, func(*ecs.World) {})
	players := []game.Player{ada, bo, cy}
	w.attend(players...)
	for _, player := range players {
		w.move(player, gateAt.X, gateAt.Y)
	}
	w.run(step)
	w.give(bo, shared.JoinParty{Player: "ada"})
	w.give(cy, shared.JoinParty{Player: "bo"})
	if party := heroValue[shared.Hero](w, cy).Party; party != "ada" {
		t.Errorf("Cy is in the party of %s", party)
	}
	w.give(cy, shared.LeaveParty{})
	travel := func() {
		for _, player := range players {
			w.give(player, shared.Travel{})
		}
		w.run(5 * step)
	}
	isDungeon := func(s host.SectorStatus) bool { return strings.HasPrefix(s.Name, "dungeon~") }

	travel()
	if w.sectorOf(ada) != w.sectorOf(bo) || w.sectorOf(ada) == w.sectorOf(cy) || !slices.ContainsFunc(w.Sectors(), isDungeon) {
		t.Errorf("they are in %s, %s and %s", w.sectorOf(ada), w.sectorOf(bo), w.sectorOf(cy))
	}
	travel()
	w.run(dungeonLinger + 2*time.Second)
	if slices.ContainsFunc(w.Sectors(), isDungeon) {
		t.Errorf("the sectors are %v", w.Sectors())
	}
	for _, player := range players {
		if sector := w.sectorOf(player); sector != Town {
			t.Errorf("%s is in %q", player.ID, sector)
		}
	}
}
