package spatial_test

import (
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/transform"
)

func TestASectorsSystemsFindItsEntitiesFromTheFirstTickAfterARestart(t *testing.T) {
	var distances []float64
	p := game.NewPlugin("range", "1.0.0")
	game.Load(p, spatial.Module(spatial.History(time.Second)), schedule.Module{Name: "radar", Setup: func(s *schedule.Schedule) {
		index := spatial.Of(s.World())
		s.Add("radar.Ping").Run(func(schedule.Tick) {
			hit, _ := index.Now().Ray(geom.XY(0, 0), geom.XY(1, 0), 50)
			distances = append(distances, hit.Distance)
		})
	}})
	g, err := game.New(p)
	check(t, err)
	data := store.NewMemory()
	for range 2 {
		h, err := host.Start(t.Context(), host.Config{Game: g, Store: data, Manual: true})
		check(t, err)
		check(t, h.Add(t.Context(), "field", func(w *ecs.World) error {
			w.Spawn(transform.At(10, 0, 0), spatial.Sphere{Radius: 2})
			return nil
		}))
		check(t, h.Step(t.Context()))
		check(t, h.Close(t.Context()))
	}
	if len(distances) != 2 || distances[0] != 8 || distances[1] != 8 {
		t.Errorf("the rays have gone %v, want 8 twice", distances)
	}
}
