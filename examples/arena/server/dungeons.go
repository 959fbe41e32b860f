package server

import (
	"errors"
	"strings"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
)

// dungeonLinger is how long a dungeon waits for its party to come back, before it closes and is removed.
const dungeonLinger = 10 * time.Second

// dungeon is the parameters of an instance. Heroes who ask for the same get the same one.
type dungeon struct{ Party string }

// enlisted says that a hero has changed its party.
type enlisted struct {
	Hero  ecs.Entity
	Party string
}

// travelled says that a hero has stepped into a gate.
type travelled struct{ Hero ecs.Entity }

func (enlisted) Audience() game.Audience  { return game.ServerOnly() }
func (travelled) Audience() game.Audience { return game.ServerOnly() }

// addDungeons lets heroes form parties, and gives each party a dungeon of its own.
func addDungeons(p *game.Plugin) {
	game.DefineSectorKind(p, "dungeon", seedDungeon, game.CloseWhenEmpty(dungeonLinger))
	game.DefineEvent[enlisted](p, "Enlisted")
	game.DefineEvent[travelled](p, "Travelled")
	game.Handle(p, checkJoin, emit[shared.JoinParty, enlisted])
	game.Handle(p, checkLeave, emit[shared.LeaveParty, enlisted])
	game.Handle(p, checkTravel, emit[shared.Travel, travelled])
	game.React(p, "enlist", enlist, game.Writes[shared.Hero]())
	game.React(p, "travel", travel, game.Reads[shared.Hero]())
}

func inDungeon(r *game.Reaction) bool { return strings.HasPrefix(r.Sector(), "dungeon~") }

// emit applies a command whose check has returned its one event.
func emit[C any, E game.Event](d *game.Decision, _ C, event E) error {
	d.Emit(event)
	return nil
}

func checkJoin(c *game.Check, join shared.JoinParty) (enlisted, error) {
	hero, err := actor(c)
	if err != nil {
		return enlisted{}, err
	}
	for _, hit := range around[shared.Hero](c, hero, shared.Reach) {
		if other, _ := game.Get[shared.Hero](c, hit.Entity); other.Player == join.Player {
			return enlisted{Hero: hero, Party: other.Party}, nil
		}
	}
	return enlisted{}, errors.New("they are too far away")
}

func checkLeave(c *game.Check, _ shared.LeaveParty) (enlisted, error) {
	hero, err := actor(c)
	return enlisted{Hero: hero, Party: c.Player().ID}, err
}

func checkTravel(c *game.Check, _ shared.Travel) (travelled, error) {
	hero, err := actor(c)
	if err == nil && len(around[shared.Gate](c, hero, shared.Reach)) == 0 {
		err = errors.New("there is no gate here")
	}
	return travelled{Hero: hero}, err
}

func enlist(r *game.Reaction, e enlisted) error {
	hero, _ := game.Get[shared.Hero](r, e.Hero)
	hero.Party = e.Party
	game.Set(r, e.Hero, hero)
	return nil
}

// travel leaves the hero's position alone, as both gates have the same.
func travel(r *game.Reaction, e travelled) error {
	if inDungeon(r) {
		r.Handoff(e.Hero, Town)
		return nil
	}
	hero, _ := game.Get[shared.Hero](r, e.Hero)
	game.JoinSector(r, e.Hero, dungeon{Party: hero.Party})
	return nil
}
