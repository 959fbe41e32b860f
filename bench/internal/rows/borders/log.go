package borders

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/orrery/orrery/bench/internal/meter"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// Logged counts the bytes that four cells log in a minute, as a player stands where they meet and watches pacers in each.
func Logged(size int) trial.Round {
	g := must.Get(game.New(landPlugin(margin, 10)))
	corner, ticks := geom.XY(cellSize, cellSize), min(max(size/10, 60), 3600)
	return func(s *trial.Sample) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		data := meter.New()
		h := startLand(g, data)
		defer must.Close(func() error { return h.Close(context.Background()) })
		for n, name := range cells {
			must.Do(h.Do(ctx, name, func(w *ecs.World) error {
				at := corner.Add(geom.XY(float64(n%2*20-10), float64(n/2*20-10)))
				w.Spawn(transform.At(at.X, at.Y, 0), pacer{geom.XY(0.1, 0)})
				if n == 0 {
					w.Spawn(transform.At(corner.X-1, corner.Y-1, 0), game.Owner{Player: "ada"}, game.Sight{Range: margin})
				}
				return nil
			}))
		}
		ada := func(*http.Request, string) (game.Player, error) { return game.Player{ID: "ada"}, nil }
		server := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: ada}))
		defer server.Close()
		c := must.Get(client.Dial(ctx, client.Config{URL: "ws://" + server.Listener.Addr().String(), Game: g}))
		defer c.Close()
		for _, name := range cells {
			for mirror := c.Watch(name); mirror.World().Len() == 0; must.Do(c.Update()) {
				select {
				case <-c.Ready():
				case <-ctx.Done():
					must.Do(ctx.Err())
				}
			}
		}
		step(h, warmUp)
		before := data.Logged()
		for range ticks {
			step(h, 1)
			must.Do(c.Update())
		}
		for _, name := range cells {
			must.Do(h.Do(ctx, name, func(w *ecs.World) error {
				if near := spatial.Of(w).Now().Within(nil, corner, 20); len(near) < len(cells)+1 {
					return fmt.Errorf("%s finds only %v at the corner", name, near)
				}
				return nil
			}))
		}
		s.Cost = float64(data.Logged()-before) * 3600 / float64(ticks)
	}
}
