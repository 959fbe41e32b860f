package server

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// strayed is a message: a beam has struck nobody in its own sector, and ends in this one.
type strayed struct {
	By       string
	From, To geom.Vec3
}

func (strayed) Audience() game.Audience { return game.ServerOnly() }

// addBorders carries heroes, bolts and beams from sector to sector. All sectors have the same coordinates.
func addBorders(p *game.Plugin) {
	game.Load(p, schedule.Module{Name: "arena.borders", Setup: func(s *schedule.Schedule) {
		s.Add("arena.HandOffHeroes").Run(handOff[shared.Hero](s.World()))
		s.Add("arena.HandOffBolts").Run(handOff[shared.Bolt](s.World()))
	}})

	game.DefineEvent[strayed](p, "Strayed")
	game.React(p, "send-beam", func(r *game.Reaction, e shared.Beamed) error {
		if there := sectorAt(e.To); e.Target == 0 && there != r.Sector() {
			r.Send(there, strayed{By: e.By, From: e.From, To: e.To})
		}
		return nil
	})
	// A reactor cannot search, so the beam goes on as a bolt that flies all the way in one tick. That is not rewound.
	game.React(p, "receive-beam", func(r *game.Reaction, e strayed) error {
		shooter, _ := r.Lookup(heroKey(e.By))
		velocity := e.To.Sub(e.From).Scale(1 / shared.Tick.Seconds())
		r.Spawn(transform.Local{Position: e.From},
			shared.Bolt{Shooter: shooter, By: e.By, Velocity: velocity, Damage: shared.BeamDamage, Ticks: 1})
		return nil
	}, game.Spawns(), game.Writes[shared.Bolt](), game.Writes[transform.Local]())
}

// handOff hands each entity with a T that is over a border to the sector there.
func handOff[T any](w *ecs.World) func(schedule.Tick) {
	travellers := ecs.NewQuery1[transform.Local](w, ecs.ReadOnly[transform.Local](), ecs.With[T]())
	sector := game.SectorOf(w)
	return func(schedule.Tick) {
		for e, row := range travellers.All() {
			if there := sectorAt(row.Get().Position); there != sector.Name() {
				sector.Handoff(e, there)
			}
		}
	}
}
