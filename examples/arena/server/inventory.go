package server

import (
	"errors"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
)

const (
	potionHealth = 50
	bombRadius   = 6
	bombDamage   = 60
)

// addInventory keeps a hero's items as its children. So they cross borders, enter dungeons and are parked with it.
func addInventory(p *game.Plugin) {
	game.React(p, "stow", stow, game.Spawns(), game.Writes[shared.Stack](), game.Writes[ecs.ChildOf]())
	game.Handle(p, planUse, emitAll)
	game.React(p, "spend", spend, game.Destroys(), game.Writes[shared.Stack](), game.Writes[shared.Health]())
}

// stackOf returns the stack in which a hero has items of a kind, if it has any.
func stackOf(v game.View, hero ecs.Entity, kind shared.Kind) (ecs.Entity, bool) {
	for _, child := range game.Children(v, hero) {
		if stack, ok := game.Get[shared.Stack](v, child); ok && stack.Kind == kind {
			return child, true
		}
	}
	return 0, false
}

func stow(r *game.Reaction, e gained) error {
	id, found := stackOf(r, r.Addressee(), e.Kind)
	if !found {
		id = r.Spawn()
		game.SetEdge(r, id, r.Addressee(), ecs.ChildOf{})
	}
	stack, _ := game.Get[shared.Stack](r, id)
	game.Set(r, id, shared.Stack{Kind: e.Kind, Count: stack.Count + 1})
	return nil
}

// planUse returns what comes of using an item. It finds a bomb's victims here, as a reactor cannot search.
func planUse(c *game.Check, use shared.Use) ([]game.Event, error) {
	hero, err := actor(c)
	if err != nil {
		return nil, err
	}
	stack, found := stackOf(c, hero, use.Kind)
	if !found {
		return nil, errors.New("you have none")
	}
	events := []game.Event{shared.Used{Hero: hero, Stack: stack, Kind: use.Kind}}
	switch use.Kind {
	case shared.Potion:
		if health, _ := game.Get[shared.Health](c, hero); health.Left == health.Full {
			return nil, errors.New("you are not hurt")
		}
	case shared.Bomb:
		for _, monster := range around[shared.Monster](c, hero, bombRadius) {
			events = append(events, shared.Struck{By: c.Player().ID, Target: monster.Entity, At: monster.Point, Damage: bombDamage})
		}
	}
	return events, nil
}

func emitAll(d *game.Decision, _ shared.Use, events []game.Event) error {
	for _, event := range events {
		d.Emit(event)
	}
	return nil
}

func spend(r *game.Reaction, e shared.Used) error {
	stack, _ := game.Get[shared.Stack](r, e.Stack)
	stack.Count--
	game.Set(r, e.Stack, stack)
	if stack.Count == 0 {
		r.Destroy(e.Stack)
	}
	if e.Kind == shared.Potion {
		health, _ := game.Get[shared.Health](r, e.Hero)
		health.Left = min(health.Full, health.Left+potionHealth)
		game.Set(r, e.Hero, health)
	}
	return nil
}
