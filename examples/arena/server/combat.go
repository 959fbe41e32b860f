package server

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// How long the fallen stay down.
const (
	heroDowntime    = 2 * time.Second
	monsterDowntime = 8 * time.Second
)

// wounded is a message to what has been struck.
type wounded struct {
	By     string
	At     geom.Vec3
	Damage int32
}

// scored is a message to a hero that has made a kill.
type scored struct{}

// revived is scheduled when a hero or a monster falls.
type revived struct{ Target ecs.Entity }

func (wounded) Audience() game.Audience { return game.ServerOnly() }
func (scored) Audience() game.Audience  { return game.ServerOnly() }
func (revived) Audience() game.Audience { return game.ServerOnly() }

// addCombat turns shots into wounds, deaths and scores. These are facts, so a crash neither loses nor repeats one.
func addCombat(p *game.Plugin) {
	game.DefineEvent[wounded](p, "Wounded")
	game.DefineEvent[scored](p, "Scored")
	game.DefineEvent[revived](p, "Revived")
	health, down := game.Writes[shared.Health](), game.Writes[shared.Down]()
	game.React(p, "burn", burn)
	game.React(p, "strike", strike)
	game.React(p, "wound", wound, health)
	game.React(p, "fall", fall, down, game.Reads[shared.Hero]())
	game.React(p, "revive", revive, health, down, game.Reads[nest](), game.Writes[transform.Local]())
	game.React(p, "score", score, game.Writes[shared.Hero]())
}

func burn(r *game.Reaction, e shared.Beamed) error {
	if e.Target != 0 {
		r.Emit(shared.Struck{By: e.By, Target: e.Target, At: e.To, Damage: shared.BeamDamage})
	}
	return nil
}

// strike reaches the target whether it is here, over a border or crossing one.
func strike(r *game.Reaction, e shared.Struck) error {
	r.SendToEntity(e.Target, wounded{By: e.By, At: e.At, Damage: e.Damage})
	return nil
}

func wound(r *game.Reaction, e wounded) error {
	target := r.Addressee()
	health, _ := game.Get[shared.Health](r, target)
	if health.Left == 0 { // another hit came first
		return nil
	}
	health.Left = max(0, health.Left-e.Damage)
	game.Set(r, target, health)
	r.Emit(shared.Hit{By: e.By, Target: target})
	if health.Left == 0 {
		r.Emit(shared.Killed{By: e.By, Target: target, At: e.At})
	}
	return nil
}

func fall(r *game.Reaction, e shared.Killed) error {
	if e.By != "" { // monsters keep no score
		r.SendTo(heroPrefix+e.By, scored{})
	}
	game.Set(r, e.Target, shared.Down{})
	switch {
	case game.Has[shared.Hero](r, e.Target):
		r.EmitAt(r.Now().Add(heroDowntime), revived{Target: e.Target})
	case !inDungeon(r):
		r.EmitAt(r.Now().Add(monsterDowntime), revived{Target: e.Target})
	}
	return nil
}

// revive may put the target in another cell, to which the grid then hands it.
func revive(r *game.Reaction, e revived) error {
	start := heroStart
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

func score(r *game.Reaction, _ scored) error {
	hero, _ := game.Get[shared.Hero](r, r.Addressee())
	hero.Kills++
	game.Set(r, r.Addressee(), hero)
	return nil
}
