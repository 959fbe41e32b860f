package main

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"github.com/orrery/orrery/bench/internal/harness"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
)

// visit is a new guest who launches a ship, watches its home sector, steers it twice a second and leaves.
func visit(ctx context.Context, g *game.Game, url string, stay time.Duration) {
	token := rand.Text()
	c := must.Get(client.Dial(ctx, client.Config{URL: url, Game: g, Token: func(context.Context) (string, error) { return token, nil }}))
	defer c.Close()
	chart := must.Get(client.Request[shared.Chart](ctx, c, "0-0", shared.Survey{}))
	c.Watch(chart.Home)
	var command any = shared.Launch{}
	key := "" // there is no ship yet
	for leave := time.Now().Add(stay); time.Now().Before(leave); harness.Sleep(ctx, time.Second/2) {
		result := must.Get(c.CommandFor(ctx, chart.Home, key, command))
		if result.Status != game.Applied {
			must.Do(fmt.Errorf("%T is %v: %s", command, result.Status, result.Reason))
		}
		must.Do(c.Update())
		key = chart.ShipKey
		command = shared.Steer{Heading: 6 * mathrand.Float64(), Speed: shared.MaxSpeed * mathrand.Float64()}
	}
}
