package fleet

import (
	"embed"
	"math"
	"math/rand/v2"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/schedule"
)

// minSpeed is in units a second. It has a new ship cross a border every few seconds.
const minSpeed = 150

//go:embed ship.json
var files embed.FS

// design is what goes under the root of each ship.
type design struct {
	parts   *scene.Scene
	builtIn bool
}

func newDesign(model *scene.Scene) (design, error) {
	if model != nil {
		return design{parts: model}, nil
	}
	parts, err := scene.ReadFile(files, "ship.json")
	return design{parts: parts, builtIn: true}, err
}

func randomStart(random *rand.Rand, in shared.Place) (position geom.Vec3, course shared.Steer) {
	position = in.Origin().Add(geom.XY(between(random, 0, shared.SectorSize), between(random, 0, shared.SectorSize)))
	return position, shared.Steer{Heading: between(random, -math.Pi, math.Pi), Speed: between(random, minSpeed, shared.MaxSpeed)}
}

// spawn makes a whole ship at a random place in a sector, on a random course.
func (d design) spawn(w *ecs.World, in shared.Place, number int, random *rand.Rand) error {
	position, course := randomStart(random, in)
	pose, velocity := course.From(position)
	root := w.Spawn(shared.Ship{Number: number}, pose, velocity)
	parts, err := d.parts.Spawn(w, root)
	if err == nil {
		d.randomizeParts(w, root, parts, random)
	}
	return err
}

// randomizeParts makes a built-in ship differ from the others. Its first part is the captain.
func (d design) randomizeParts(w *ecs.World, root ecs.Entity, parts []ecs.Entity, random *rand.Rand) {
	if !d.builtIn {
		return
	}
	turrets, crew := ecs.Of[shared.Turret](w), ecs.Of[shared.Crew](w)
	ecs.Of[shared.Ship](w).Mut(root).Captain = parts[0]
	for _, part := range parts {
		if t := turrets.Mut(part); t != nil {
			crew.Mut(t.Gunner).Skill = between(random, 0.5, 1)
			t.Rate = between(random, -3, 3)
		}
	}
}

// shipyard gives launched ships their parts, which a reactor cannot spawn from a scene. The parts
// come and the Unfitted tag goes in one tick, and a tick is committed whole, so a crash leaves a
// ship with one or the other.
func shipyard(d design) schedule.Module {
	return schedule.Module{Name: "fleet.shipyard", Setup: func(s *schedule.Schedule) {
		type fitting struct {
			root  ecs.Entity
			parts []ecs.Entity
		}
		var fittings []fitting
		w := s.World()
		waiting, unfitted := ecs.NewQuery(w, ecs.With[shared.Unfitted]()), ecs.Of[shared.Unfitted](w)
		s.Add("fleet.FitOut", schedule.In(schedule.PreUpdate)).Run(func(schedule.Tick) {
			fittings = fittings[:0]
			for root := range waiting.All() {
				// In a sector that is full, the ship waits for room.
				if parts, err := d.parts.Spawn(w, root); err == nil {
					fittings = append(fittings, fitting{root, parts})
				}
			}
		})
		// The parts exist only once the system that has spawned them has ended.
		s.Add("fleet.Commission", schedule.In(schedule.PreUpdate)).Run(func(schedule.Tick) {
			for _, f := range fittings {
				if len(f.parts) == 0 || w.Alive(f.parts[0]) {
					d.randomizeParts(w, f.root, f.parts, game.SectorOf(w).Rand())
					_ = unfitted.Remove(f.root) // a full queue tells the error handler
				}
			}
		})
	}}
}

func between(random *rand.Rand, low, high float64) float64 {
	return low + float64(random.Float64()*(high-low))
}
