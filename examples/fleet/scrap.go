package fleet

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// scrapAfter is how long a player's ship flies unsteered before it is scrapped, so that the ships of
// guests who have gone do not pile up. It is counted in ticks, so time while the game is stopped is free.
const scrapAfter = 3 * time.Minute

type (
	// adrift is how long a player's ship has flown since it was last steered.
	adrift struct{ Seconds float64 }
	// scrapped is emitted where the ship is, and vacated in its player's home sector.
	scrapped struct{ Ship ecs.Entity }
	vacated  struct{ Player string }
)

func (scrapped) Audience() game.Audience { return game.ServerOnly() }
func (vacated) Audience() game.Audience  { return game.ServerOnly() }

// addScrapyard adds the rules that remove an abandoned ship, and let its player launch another.
func addScrapyard(p *game.Plugin, rate int) {
	game.DefineComponent[adrift](p, "Adrift", game.Checkpointed())
	game.DefineEvent[scrapped](p, "Scrapped")
	game.DefineEvent[vacated](p, "Vacated")
	game.Load(p, schedule.Module{Name: "fleet.scrapyard", Setup: func(s *schedule.Schedule) {
		ships := ecs.NewQuery2[adrift, transform.Local](s.World(), ecs.ReadOnly[transform.Local]())
		sector, place := game.SectorOf(s.World()), ecs.ResourceOf[shared.Place](s.World())
		s.Add("fleet.Scrap", schedule.In(schedule.Validate)).Run(func(schedule.Tick) {
			here, _ := place.Get()
			for ship, row := range ships.All() {
				a, pose := row.Get()
				a.Seconds += 1 / float64(rate)
				// One that is outside is about to be handed off.
				if a.Seconds > scrapAfter.Seconds() && here.Contains(pose.Position) {
					sector.Emit(scrapped{ship})
				}
			}
		})
	}})
	game.React(p, "Attend", func(r *game.Reaction, e shared.Launched) error { return resetAdrift(r, e.Ship) }, game.Writes[adrift]())
	game.React(p, "Reattend", func(r *game.Reaction, e shared.Steered) error { return resetAdrift(r, e.Ship) }, game.Writes[adrift]())
	game.React(p, "ScrapShip", scrap, game.Destroys(), game.Reads[shared.Owner](), game.Reads[shared.Place]())
	game.React(p, "Vacate", func(r *game.Reaction, e vacated) error {
		if berth, ok := r.Lookup(shared.BerthKey(e.Player)); ok {
			r.Destroy(berth)
		}
		return nil
	}, game.Destroys())
	// The home sector may be down for longer than a message waits.
	game.React(p, "Remind", func(r *game.Reaction, b game.Bounced) error {
		event, _ := b.Event(r.Game())
		if news, ours := event.(vacated); ours {
			r.Send(b.To, news)
		}
		return nil
	})
}

func resetAdrift(r *game.Reaction, ship ecs.Entity) error {
	game.Set(r, ship, adrift{})
	return nil
}

// scrap destroys a ship, and has its player's home sector free their shared.Berth.
func scrap(r *game.Reaction, e scrapped) error {
	owner, _ := game.Get[shared.Owner](r, e.Ship)
	here, _ := game.GetResource[shared.Place](r)
	r.Destroy(e.Ship)
	if home := here.Grid.Home(owner.Player); home != here {
		r.Send(home.Name(), vacated{owner.Player})
	} else {
		r.Emit(vacated{owner.Player})
	}
	return nil
}
