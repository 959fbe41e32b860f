package server

import (
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// Lobby is the sector in which heroes start, and which keeps the scores.
const Lobby = "north-west"

func heroKey(player string) string  { return "hero/" + player }
func scoreKey(player string) string { return "score/" + player }

// addHeroes gives each player one hero in the whole game, which is hidden while they are away.
func addHeroes(p *game.Plugin) {
	game.React(p, "welcome", welcome, game.Spawns(), game.Writes[shared.Score](), game.Writes[shared.Hero](),
		game.Writes[game.Controller](), game.Writes[shared.Health](), game.Writes[shared.Gun](),
		game.Writes[spatial.Sphere](), game.Writes[transform.Local]())

	game.React(p, "hide", func(r *game.Reaction, e game.Left) error {
		if hero, ok := r.Lookup(heroKey(e.Player)); ok {
			game.Set(r, hero, shared.Away{})
		}
		return nil
	}, game.Writes[shared.Away]())

	game.React(p, "show", func(r *game.Reaction, e game.Joined) error {
		if hero, ok := r.Lookup(heroKey(e.Player)); ok {
			game.Remove[shared.Away](r, hero)
		}
		return nil
	}, game.Writes[shared.Away]())
}

// welcome spawns a new player's hero. The lobby cannot see into other sectors, so it knows a player by their score.
func welcome(r *game.Reaction, e game.Joined) error {
	if _, known := r.Lookup(scoreKey(e.Player)); known || r.Sector() != Lobby {
		return nil
	}
	r.SetKey(r.Spawn(shared.Score{Player: e.Player}), scoreKey(e.Player))
	hero := r.Spawn(shared.Hero{Player: e.Player}, game.Controller{Player: e.Player}, shared.Health{Left: 100, Full: 100},
		shared.Gun{}, spatial.Sphere{Radius: shared.HeroRadius}, transform.Local{Position: mirrored(heroStart, Lobby)})
	r.SetKey(hero, heroKey(e.Player))
	return nil
}
