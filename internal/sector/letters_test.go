package sector_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

func TestAMessageToAGhostReachesItsOriginalAlsoAsThatCrosses(t *testing.T) {
	for seed := range uint64(4) {
		var outcomes [40]int
		l := newLand(t, seed, func(p *game.Plugin) {
			game.DefineEvent[Tip](p, "Tip")
			game.React(p, "tip", func(r *game.Reaction, e Tip) error {
				if badge, _ := game.Get[Badge](r, r.Addressee()); badge.Number == 1 {
					outcomes[e.Coin]++
				}
				return nil
			}, game.Reads[Badge]())
		})
		l.lag = 2
		owner := l.cells[0]
		rover := owner.spawn(Rover{}, Badge{Number: 1}, transform.Local{Position: geom.XY(95, 95)})
		l.run(30, nil)
		for coin := range outcomes {
			if coin == 10 {
				owner.move(rover, 105, 95)
			}
			// Each cell takes its turn: the old owner, the new one, and two that only ever have a ghost.
			sender := l.cells[coin%len(l.cells)]
			seen := sender.found()[1][0].Entity
			sender.edit(func(w *ecs.World) { game.SectorOf(w).SendToEntity(seen, Tip{Coin: coin}) })
			l.run(1, nil)
		}
		l.run(60, nil)
		for coin, arrivals := range outcomes {
			if arrivals != 1 {
				t.Errorf("seed %d: message %d has arrived %d times", seed, coin, arrivals)
			}
		}
	}
}
