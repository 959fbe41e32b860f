package server

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/transform"
)

// How long the fallen stay down.
const (
	heroDowntime    = 2 * time.Second
	monsterDowntime = 5 * time.Second
)

// revived is scheduled when a hero or a monster falls.
type revived struct{ Target ecs.Entity }

// scored is a kill, on its way to the lobby.
type scored struct{ Player string }

func (revived) Audience() game.Audience { return game.ServerOnly() }
func (scored) Audience() game.Audience  { return game.ServerOnly() }

// addCombat turns shots into wounds, deaths and scores. These are facts, so a crash neither loses nor repeats one.
func addCombat(p *game.Plugin) {
	game.DefineEvent[revived](p, "Revived")
	game.DefineEvent[scored](p, "Scored")
	health, down := game.Writes[shared.Health](), game.Writes[shared.Down]()
	game.React(p, "burn", burn)
	game.React(p, "wound", wound, health)
	game.React(p, "fall", fall, down, game.Reads[shared.Hero]())
	game.React(p, "revive", revive, health, down, game.Reads[nest](), game.Writes[transform.Local]())
	game.React(p, "report", report)
	game.React(p, "count", count, game.Writes[shared.Score]())
}

func burn(r *game.Reaction, e shared.Beamed) error {
	if e.Target != 0 {
		r.Emit(shared.Hit{By: e.By, Target: e.Target, Damage: shared.BeamDamage})
	}
	return nil
}

func wound(r *game.Reaction, e shared.Hit) error {
	health, _ := game.Get[shared.Health](r, e.Target)
	if health.Left == 0 { // another hit in the same tick came first
		return nil
	}
	health.Left = max(0, health.Left-e.Damage)
	game.Set(r, e.Target, health)
	if health.Left == 0 {
		r.Emit(shared.Killed{By: e.By, Target: e.Target})
	}
	return nil
}

func fall(r *game.Reaction, e shared.Killed) error {
	downtime := monsterDowntime
	if game.Has[shared.Hero](r, e.Target) {
		downtime = heroDowntime
	}
	game.Set(r, e.Target, shared.Down{})
	r.EmitAt(r.Now().Add(downtime), revived{Target: e.Target})
	return nil
}

func revive(r *game.Reaction, e revived) error {
	start := mirrored(heroStart, r.Sector())
	if home, ok := game.Get[nest](r, e.Target); ok {
		start = home.At
	}
	health, _ := game.Get[shared.Health](r, e.Target)
	health.Left = health.Full
	game.Set(r, e.Target, health)
	game.Set(r, e.Target, transform.Local{Position: start})
	game.Remove[shared.Down](r, e.Target)
	return nil
}

func report(r *game.Reaction, e shared.Killed) error {
	switch {
	case e.By == "": // monsters keep no score
	case r.Sector() == Lobby:
		r.Emit(scored{Player: e.By})
	default:
		r.Send(Lobby, scored{Player: e.By})
	}
	return nil
}

func count(r *game.Reaction, e scored) error {
	if entry, ok := r.Lookup(scoreKey(e.Player)); ok {
		score, _ := game.Get[shared.Score](r, entry)
		score.Kills++
		game.Set(r, entry, score)
	}
	return nil
}
