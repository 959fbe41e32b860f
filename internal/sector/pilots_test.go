package sector_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/sector"
)

// A shot takes Ada from one walker to the other and back, as if she boarded a cart and left it.
func TestAChangeOfEntityRepeatsNoFactAfterACrash(t *testing.T) {
	for _, frameInterval := range []time.Duration{0, time.Hour} {
		for crashAfter := range 5 {
			var walkers [2]ecs.Entity
			g := walk(t, func(p *game.Plugin) {
				game.React(p, "board", func(r *game.Reaction, e Fired) error {
					game.Remove[game.Controller](r, walkers[1-e.N%2])
					game.Set(r, walkers[e.N%2], game.Controller{Player: "ada"})
					return nil
				}, game.Writes[game.Controller]())
			})
			f := newField(t, g, "west", func(w *ecs.World) {
				walkers = [2]ecs.Entity{w.Spawn(game.Controller{Player: "ada"}, Walker{}), w.Spawn(Walker{})}
			})
			f.config.FrameInterval = frameInterval
			all := []Stride{{N: 1, Fire: true}, {N: 2, Fire: true}, {N: 3, Fire: true}, {N: 4, Fire: true}}
			f.give("ada", 1, all...)
			for range crashAfter {
				f.step(&sector.Tick{Delta: tickLength})
				f.flush()
			}
			f.reload()
			for _, s := range all {
				f.give("ada", 1, s)
				f.run(1)
			}
			f.expectShots("[1 2 3 4]")
		}
	}
}
