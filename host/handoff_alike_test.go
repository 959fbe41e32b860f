package host_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/transform"
)

type handoffHold struct{ Crates []int }

func TestHandoffTreesThatAreBuiltAlikeKeepTheirOwnValues(t *testing.T) {
	s := handoffStart(t, host.Config{Game: handoffGame(t, func(p *game.Plugin) { game.DefineComponent[handoffHold](p, "Hold") })})
	crates := func(n int) []int { return [][]int{{n, n}, nil, {n}}[n%3] }
	const ships = 12
	for n := range ships {
		s.do("home", func(w *ecs.World) {
			ship, gun := s.ship(w, fmt.Sprint("ship", n))
			from, to := ship, gun
			if n%4 == 3 { // the same columns, with another edge
				from, to = gun, ship
			}
			s.ok(ecs.Of[handoffHold](w).Set(gun, handoffHold{crates(n)}), ecs.Of[transform.Local](w).Set(ship, transform.At(float64(n), 0, 0)),
				ecs.RelationOf[handoffSees](w).Set(from, to, handoffSees{n}))
			game.SectorOf(w).Handoff(ship, "far")
		})
	}
	s.settle()
	s.do("far", func(w *ecs.World) {
		for n := range ships {
			key := fmt.Sprint("ship", n)
			ship, gun := handoffFind(w, key), handoffFind(w, key+"/gun")
			hull, _ := ecs.Of[handoffHull](w).Get(ship)
			hold, _ := ecs.Of[handoffHold](w).Get(gun)
			pose, _ := ecs.Of[transform.Local](w).Get(ship)
			sees, found := ecs.RelationOf[handoffSees](w).Get(ship, gun)
			if n%4 == 3 {
				sees, found = ecs.RelationOf[handoffSees](w).Get(gun, ship)
			}
			handoffEqual(t, key, []any{hull, hold, pose.Position.X, sees, found},
				[]any{handoffHull{Name: key, Gun: gun}, handoffHold{crates(n)}, float64(n), handoffSees{n}, true})
		}
	})
}
