// Package ships is the game that the watch rows measure: a sector of ships, of which players see all or those nearby.
package ships

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// Sight is the range of a player's ship. It has about a hundred others in it.
const Sight = 56

// spacing is the side of the square that there is for each ship.
const spacing = 10

type (
	// hull is on the root of a ship, and part on each other node.
	hull struct{ Class int32 }
	part struct {
		Ship ecs.Entity
		Slot int
	}
	// health is on the first ship.
	health struct{ Points int32 }
	// cruising is on the ships that move.
	cruising struct{}

	// Repair is a command that adds one to the health of the first ship.
	Repair   struct{}
	repaired struct{}
)

func (repaired) Audience() game.Audience { return game.ServerOnly() }

// Fleet says what a sector has and does.
type Fleet struct {
	Entities int
	// The first ships each belong to a player, whose id is its number, and have a sight.
	Players int
	// Nearby hides each ship from those who are far from it.
	Nearby bool
	// So many of the first ships move in every tick.
	Moving int
	// Churn has every tick destroy a ship that has no parts, and spawn another beside a player's.
	Churn bool
}

// Ships returns how many there are.
func (f Fleet) Ships() int { return max(1, f.Entities/input.TreeSize) }

// Game returns its rules.
func (f Fleet) Game() *game.Game {
	p := game.NewPlugin("ships", "1.0.0")
	game.Load(p, transform.Module(), schedule.Module{Name: "ships", Setup: f.setUp})
	game.Configure[transform.Local](p, game.Replicated())
	game.DefineTrait[health](p, "Health", game.Replicated())
	game.DefineComponent[hull](p, "Hull", game.Replicated())
	game.DefineComponent[part](p, "Part", game.Replicated())
	game.DefineComponent[cruising](p, "Cruising")
	game.ReplicateKeys(p)
	if f.Nearby {
		game.Restrict[hull](p, game.Nearby())
	}
	game.DefineCommand[Repair](p, "Repair")
	game.DefineEvent[repaired](p, "Repaired")
	game.Handle(p, func(*game.Check, Repair) (none struct{}, err error) { return none, nil },
		func(d *game.Decision, _ Repair, _ struct{}) error {
			d.Emit(repaired{})
			return nil
		})
	game.React(p, "Mend", func(r *game.Reaction, _ repaired) error {
		ship, _ := r.Lookup(key(0))
		h, _ := game.Get[health](r, ship)
		game.Set(r, ship, health{h.Points + 1})
		return nil
	}, game.Writes[health]())
	return must.Get(game.New(p))
}

func key(ship int) string { return fmt.Sprint("ship ", ship) }

func (f Fleet) setUp(s *schedule.Schedule) {
	w := s.World()
	if f.Moving > 0 {
		moving := ecs.NewQuery1[transform.Local](w, ecs.With[cruising]())
		s.Add("ships.Cruise").Run(func(schedule.Tick) {
			for _, row := range moving.All() {
				pose := row.Get()
				pose.Position = pose.Position.Add(pose.Rotation.Rotate(geom.XY(0.25, 0)))
			}
		})
	}
	if !f.Churn {
		return
	}
	poses, drones := ecs.Of[transform.Local](w), ecs.NewSpawner2[transform.Local, hull](w)
	var drone ecs.Entity
	var launched int
	s.Add("ships.Launch").Run(func(schedule.Tick) {
		if drone != 0 {
			must.Do(w.Destroy(drone))
		}
		ship, _ := w.Lookup(key(launched % f.Players))
		pose, _ := poses.Get(ship)
		drone, launched = must.Get(drones.Spawn(pose, hull{})), launched+1
	})
}

// Seed builds the ships, as those of the row move-ship are, at random places and with random headings.
func (f Fleet) Seed(w *ecs.World) error {
	random, side := rand.New(rand.NewPCG(1, 2)), spacing*math.Sqrt(float64(f.Ships()))
	roots, parts := ecs.NewSpawner2[transform.Local, hull](w), ecs.NewSpawner2[transform.Local, part](w)
	attached := ecs.RelationOf[transform.AttachedTo](w)
	var ids [input.TreeSize]ecs.Entity
	for n := range f.Ships() {
		pose := transform.At(side*random.Float64(), side*random.Float64(), 0)
		pose.Rotation = geom.Heading(2 * math.Pi * random.Float64())
		ids[0] = must.Get(roots.Spawn(pose, hull{}))
		err := w.SetKey(ids[0], key(n))
		for slot := 1; slot < input.TreeSize; slot++ {
			ids[slot] = must.Get(parts.Spawn(transform.At(float64(slot), 1, 0), part{ids[0], slot}))
			parent := ids[input.ParentInTree[slot]]
			err = errors.Join(err, w.SetParent(ids[slot], parent), attached.Add(ids[slot], parent))
		}
		if n == 0 {
			err = errors.Join(err, ecs.Of[health](w).Set(ids[0], health{}))
		}
		if n < f.Players {
			owner := game.Owner{Player: fmt.Sprint(n)}
			err = errors.Join(err, ecs.Of[game.Owner](w).Set(ids[0], owner), ecs.Of[game.Sight](w).Set(ids[0], game.Sight{Range: Sight}))
		}
		if n < f.Moving {
			err = errors.Join(err, ecs.Of[cruising](w).Set(ids[0], cruising{}))
		}
		if err != nil {
			return err
		}
	}
	transform.Of(w).Propagate()
	return nil
}

// Bare returns a world with the fleet and its systems but no host, after some ticks.
func (f Fleet) Bare(ticks int) *ecs.World {
	w := ecs.NewWorld()
	schedule.Of(w).Load(transform.Module(), schedule.Module{Name: "ships", Setup: f.setUp})
	must.Do(f.Seed(w))
	for range ticks {
		must.Do(schedule.Of(w).Step(time.Second / 20))
	}
	return w
}

// Health returns that of the first ship.
func Health(w *ecs.World) int {
	ship, _ := w.Lookup(key(0))
	h, _ := ecs.Of[health](w).Get(ship)
	return int(h.Points)
}

// Within returns how many entities there are in the ships within some distance of a player's.
func Within(w *ecs.World, player int, distance float64) (entities int) {
	ship, _ := w.Lookup(key(player))
	own, _ := ecs.Of[transform.Local](w).Get(ship)
	for e, row := range ecs.NewQuery1[transform.Local](w, ecs.ReadOnly[transform.Local](), ecs.With[hull]()).All() {
		switch {
		case row.Get().Position.Sub(own.Position).Length() > distance:
		case ecs.RelationOf[ecs.ChildOf](w).SourceCount(e) == 0:
			entities++
		default:
			entities += input.TreeSize
		}
	}
	return entities
}
