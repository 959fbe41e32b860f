package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

const (
	shipSize = 10
	// Ships lie this far apart on average, so a player sees about 30 of them.
	spacing, sight = 100, 310
	// In each tick one in so many of a sector's ships is wrecked, and replaced.
	wreckOneIn = 1000
)

type (
	course struct{ Heading float64 }
	// unmanned marks a ship that is no player's, and so may be wrecked.
	unmanned struct{}
	steer    struct{ Heading float64 }
	steered  struct {
		Ship    ecs.Entity
		Player  string
		Heading float64
	}
)

func (s steered) Audience() game.Audience { return game.Players(s.Player) }

// newGame returns the game. instrument adds to the systems of each sector.
func newGame(instrument func(*schedule.Schedule)) *game.Game {
	p := game.NewPlugin("load", "1.0.0")
	game.DefineComponent[course](p, "Course", game.Checkpointed())
	game.DefineComponent[unmanned](p, "Unmanned")
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated(), game.Quantized("", 0.01))
	game.Restrict[course](p, game.Nearby())
	game.DefineCommand[steer](p, "Steer")
	game.DefineEvent[steered](p, "Steered")
	game.Handle(p, func(c *game.Check, _ steer) (ecs.Entity, error) {
		if ship, ok := c.Lookup(c.Player().ID); ok {
			return ship, nil
		}
		return 0, errors.New("you have no ship")
	}, func(d *game.Decision, s steer, ship ecs.Entity) error {
		d.Emit(steered{ship, d.Player().ID, s.Heading})
		return nil
	})
	game.React(p, "Turn", func(r *game.Reaction, s steered) error {
		game.Set(r, s.Ship, course{s.Heading})
		return nil
	}, game.Writes[course]())
	defineTargets(p)
	game.Load(p, transform.Module(), schedule.Module{Name: "load", Setup: func(s *schedule.Schedule) {
		ships := ecs.NewQuery2[transform.Local, course](s.World())
		s.Add("load.Fly").Run(func(t schedule.Tick) {
			for _, row := range ships.All() {
				pose, c := row.Get()
				c.Heading += 0.2 * t.Delta.Seconds()
				pose.Rotation = geom.Heading(c.Heading)
				pose.Position = pose.Position.Add(pose.Rotation.Rotate(geom.XY(40*t.Delta.Seconds(), 0)))
			}
		})
		replaceWrecks(s)
		instrument(s)
	}})
	return must.Get(game.New(p))
}

// replaceWrecks adds the system that destroys some ships in each tick, and launches as many elsewhere.
func replaceWrecks(s *schedule.Schedule) {
	w, random := s.World(), rand.New(rand.NewPCG(2, 0))
	wreckable := ecs.NewQuery1[course](w, ecs.ReadOnly[course](), ecs.With[unmanned]())
	var ships []ecs.Entity
	s.Add("load.Wreck").Run(func(schedule.Tick) {
		if ships == nil {
			for ship := range wreckable.All() {
				ships = append(ships, ship)
			}
		}
		all := w.Len() / shipSize
		count := min((all+wreckOneIn-1)/wreckOneIn, len(ships))
		for n := range count {
			// The ships that this tick has launched are kept at the front.
			chosen := n + random.IntN(len(ships)-n)
			ships[n], ships[chosen] = ships[chosen], ships[n]
			must.Do(w.Destroy(ships[n]))
			ships[n] = must.Get(launch(w, random, all, unmanned{}))
		}
	})
}

// sideOf returns the width of the square in which so many ships are launched.
func sideOf(ships int) float64 { return spacing * math.Sqrt(float64(ships)) }

// launch spawns a ship at a random place in a sector of so many. Its root gets some further components.
func launch(w *ecs.World, random *rand.Rand, ships int, further ...any) (ship ecs.Entity, err error) {
	side := sideOf(ships)
	ship = w.Spawn(append(further, transform.At(side*random.Float64(), side*random.Float64(), 0), course{2 * math.Pi * random.Float64()})...)
	for part := 1; part < shipSize; part++ {
		err = errors.Join(err, transform.Of(w).Reparent(w.Spawn(transform.At(float64(part), 0, 0)), ship, transform.KeepLocal))
	}
	return ship, err
}

// seed spawns a sector's ships. Player n owns one in sector n modulo their number, and abuser n sees all of that.
func (o options) seed(w *ecs.World, sector int) (err error) {
	random, ships := rand.New(rand.NewPCG(1, uint64(sector))), o.Entities/shipSize/o.Sectors
	for n := 0; n < ships && err == nil; n++ {
		player := n*o.Sectors + sector
		if player >= o.Players {
			_, err = launch(w, random, ships, unmanned{})
			continue
		}
		id := fmt.Sprint(player)
		ship, failure := launch(w, random, ships, game.Owner{Player: id}, game.Sight{Range: sight})
		err = errors.Join(failure, w.SetKey(ship, id))
	}
	side := sideOf(ships)
	for n := sector; n < o.Abusers; n += o.Sectors {
		w.Spawn(transform.At(side/2, side/2, 0), game.Owner{Player: abuserName(n)}, game.Sight{Range: side})
	}
	return err
}
