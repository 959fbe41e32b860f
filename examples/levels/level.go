package main

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// Player is the hero. Light travels too, so it survives a transfer. Foe stays behind,
// so it is cleared, and cannot come to mean a stranger in the next level.
type Player struct {
	Health     int
	Light, Foe ecs.Entity
}

// Lantern burns one unit of oil a tick.
type Lantern struct{ Oil int }

// Rat bites a player who steps on it.
type Rat struct{ Bite int }

// Soaked is known only to damp levels, so a transfer to a dry one leaves it behind.
type Soaked struct{ Litres int }

// AtExit is a tag, and a transfer leaves tags behind.
type AtExit struct{}

// level is a corridor along X, with a rat at each metre from the first.
type level struct {
	name         string
	length, rats int
	damp         bool
}

// build makes a level's world, keeping the given ids free. It calls exit, from inside
// a tick, when the player reaches the far end.
func (l level) build(reserved []ecs.Entity, exit func()) (*ecs.World, error) {
	w := ecs.NewWorld()
	// First, or the rats would take these ids.
	if err := w.ReserveIDs(reserved...); err != nil {
		return nil, err
	}
	l.addRules(w, exit)
	rats := ecs.NewSpawner2[Rat, transform.Local](w)
	for i := range l.rats {
		if _, err := rats.Spawn(Rat{Bite: 5}, transform.At(float64(i+1), 0, 0)); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// addRules also registers the types that the rules use, and so decides which
// components a transfer brings.
func (l level) addRules(w *ecs.World, exit func()) {
	s := schedule.Of(w)
	s.Load(transform.Module())

	rats := ecs.NewQuery2[Rat, transform.Local](w, ecs.ReadOnly[Rat](), ecs.ReadOnly[transform.Local]())
	walkers := ecs.NewQuery2[Player, transform.Local](w, ecs.Without[AtExit]())
	atExit := ecs.Of[AtExit](w)
	s.Add("walk").Run(func(schedule.Tick) {
		for e, row := range walkers.All() {
			player, pose := row.Get()
			pose.Position.X++
			for foe, row := range rats.All() {
				if rat, lair := row.Get(); lair.Position == pose.Position {
					player.Health -= rat.Bite
					player.Foe = foe
				}
			}
			if pose.Position.X >= float64(l.length) {
				_ = atExit.Set(e, AtExit{}) // it fails only for a dead entity
				exit()
			}
		}
	})

	lanterns := ecs.NewQuery1[Lantern](w)
	s.Add("burn").Run(func(schedule.Tick) {
		for _, row := range lanterns.All() {
			row.Get().Oil = max(row.Get().Oil-1, 0)
		}
	})

	if l.damp {
		soaked := ecs.Of[Soaked](w)
		s.Add("drip").Run(func(schedule.Tick) {
			for e := range walkers.All() {
				wet, _ := soaked.Get(e)
				_ = soaked.Set(e, Soaked{wet.Litres + 1}) // likewise
			}
		})
	}
}
