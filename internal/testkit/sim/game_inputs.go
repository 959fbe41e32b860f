package sim

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
)

var (
	// steeredShips start in one sector, and steeredBy has the player whose inputs each gets.
	steeredShips = [...]string{"argo", "beagle"}
	steeredBy    = map[string]string{"argo": ada, "beagle": bob}
)

type (
	// stroke is the input. A player's serials rise by one from 1, over all their streams. One that fires may also sail To a sector.
	stroke struct {
		Serial int
		Fire   bool
		To     string
	}
	// course is what a ship's steps have made of its inputs. It is checkpointed and predicted.
	course struct {
		// Last is the serial of the last input. Count counts the inputs, and Shots those that have fired.
		Last, Count, Shots int
		// Skips counts the inputs that have left a serial out, Disorders those that were not above the last, and Stops
		// the times that the zero input has followed another.
		Skips, Disorders, Stops int
		Moving                  bool
	}
	fired struct {
		Key    string
		Stroke stroke
	}
)

func (fired) Audience() game.Audience { return game.Everyone() }

func (c course) after(in stroke) course {
	switch {
	case in.Serial == 0 && c.Moving:
		c.Stops++
		c.Moving = false
		return c
	case in.Serial == 0:
		return c
	case in.Serial <= c.Last:
		c.Disorders++
	case in.Serial > c.Last+1:
		c.Skips++
	}
	if in.Fire {
		c.Shots++
	}
	c.Count++
	c.Last, c.Moving = in.Serial, true
	return c
}

// defineInputs defines what servers and clients share.
func defineInputs(p *game.Plugin) {
	game.DefineInput[stroke](p, "Stroke")
	game.DefineComponent[course](p, "Course", game.Checkpointed(), game.Replicated())
	game.DefineEvent[fired](p, "Fired")
	game.Control(p, func(s *game.Step, ship ecs.Entity, in stroke) {
		before, _ := game.Get[course](s, ship)
		game.Set(s, ship, before.after(in))
		if in.Fire {
			name, _ := game.Get[label](s, ship)
			s.Emit(fired{name.Key, in})
		}
	}, game.Predicts[course]())
}

func addSteering(p *game.Plugin) {
	game.React(p, "steer", func(r *game.Reaction, e fired) error {
		if ship, _ := r.Lookup(e.Key); e.Stroke.To != "" {
			r.Handoff(ship, e.Stroke.To)
		}
		return nil
	})
}
