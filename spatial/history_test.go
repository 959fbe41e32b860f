package spatial_test

import (
	"math"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

func TestATeleportIsNeverFoundOnItsWay(t *testing.T) {
	for name, c := range map[string]struct {
		options []spatial.Option
		// path has the X of each tick, and want that half way through the last.
		path []float64
		want float64
	}{
		"a walk":                   {nil, []float64{0, 0, 0, 1}, 0.5},
		"a respawn":                {nil, []float64{0, 1, 2, 40}, 2},
		"there and back":           {nil, []float64{0, 0, 40, 0}, 40},
		"a bullet":                 {nil, []float64{0, 40, 80, 120}, 100},
		"a small world":            {[]spatial.Option{spatial.JumpSpeed(10)}, []float64{0, 0, 0, 1}, 0},
		"a world with no teleport": {[]spatial.Option{spatial.JumpSpeed(inf)}, []float64{0, 0, 0, 40}, 20},
	} {
		w, step := scheduled(t, append(c.options, spatial.History(time.Second))...)
		e := w.Spawn(transform.At(0, 0, 0))
		for _, x := range c.path {
			check(t, ecs.Of[transform.Local](w).Set(e, transform.At(x, 0, 0)))
			step(1)
		}
		hits := everything(spatial.Of(w).At(schedule.Of(w).Now().Time - tick/2))
		if len(hits) != 1 || hits[0].Point.X != c.want {
			t.Errorf("%s: found %v, want it at %v", name, hits, c.want)
		}
	}
}

func TestAHistoryCountsThoughThePlainModuleCameFirst(t *testing.T) {
	w, step := scheduled(t)
	schedule.Of(w).Load(spatial.Module(spatial.History(time.Second)), spatial.Module(spatial.History(tick), spatial.Option{}))
	step(5)
	e := w.Spawn(transform.At(0, 0, 0))
	step(10)
	expectHits(t, everything(spatial.Of(w).At(6*tick-1)))
	expectHits(t, everything(spatial.Of(w).At(math.MinInt64)))
	expectHits(t, everything(spatial.Of(w).At(6*tick)), e)
	expectHits(t, everything(spatial.Of(w).At(math.MaxInt64)), e)
}

func TestBadOptionsPanic(t *testing.T) {
	for name, option := range map[string]func(){
		"a long history":     func() { spatial.History(5*time.Second + 1) },
		"a negative history": func() { spatial.History(-1) },
		"a speed of NaN":     func() { spatial.JumpSpeed(math.NaN()) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			option()
		})
	}
}
