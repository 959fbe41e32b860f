// Package server has the arena's rules that no client holds: who sees what, damage, monsters, loot and dungeons.
package server

import (
	"errors"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

const (
	// sightRange reaches the corners of a screen.
	sightRange = 23
	heroPrefix = "hero/"
)

// Game adds the server's rules to the shared plugin, and returns the whole game. The map's own seed is [SeedCell].
func Game(p *game.Plugin, seed func(*ecs.World, game.Cell) error) (*game.Game, error) {
	game.Grid(p, "arena", game.SeedCells(seed), game.PauseCells(30*time.Second))
	game.Roam[shared.Health](p) // heroes and monsters
	game.Roam[shared.Bolt](p)

	game.Restrict[shared.Health](p, game.Nearby())
	game.Restrict[shared.Bolt](p, game.Nearby())
	game.Restrict[shared.Loot](p, game.Nearby())
	game.Restrict[shared.Stack](p, game.ItsOwner())

	game.Avatar(p, Town, spawnHero, game.KeyPrefix(heroPrefix), game.ParkAfter(10*time.Second),
		game.Writes[shared.Hero](), game.Writes[shared.Health](), game.Writes[shared.Gun](), game.Writes[game.Controller](),
		game.Writes[game.Sight](), game.Writes[spatial.Sphere](), game.Writes[transform.Local]())
	addCombat(p)
	addMonsters(p)
	addLoot(p)
	addInventory(p)
	addDungeons(p)
	return game.New(p)
}

func spawnHero(r *game.Reaction, player string) (ecs.Entity, error) {
	return r.Spawn(shared.Hero{Player: player, Party: player}, shared.Health{Left: 100, Full: 100}, shared.Gun{},
		game.Controller{Player: player}, game.Sight{Range: sightRange},
		spatial.Sphere{Radius: shared.HeroRadius}, transform.Local{Position: heroStart}), nil
}

// actor returns the hero of the player who has given a command, if it can act.
func actor(c *game.Check) (ecs.Entity, error) {
	hero, here := game.AvatarOf(c, c.Player().ID)
	switch {
	case !here:
		return 0, errors.New("your hero is not here")
	case game.Has[shared.Down](c, hero):
		return 0, errors.New("you are down")
	}
	return hero, nil
}

// around finds what has a T near a hero, on either side of a border.
func around[T any](c *game.Check, hero ecs.Entity, radius float64) []spatial.Hit {
	pose, _ := game.Pose(c, hero)
	return c.Space().Within(nil, pose.Translation(), radius, spatial.With[T](), spatial.Except(hero))
}
