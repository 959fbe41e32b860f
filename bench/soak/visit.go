package main

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
)

// visit is a new guest who launches a ship, watches its home sector, steers it twice a second and leaves.
func visit(ctx context.Context, g *game.Game, url string, stay time.Duration) error {
	token := rand.Text()
	c, err := client.Dial(ctx, client.Config{URL: url, Game: g, Token: func(context.Context) (string, error) { return token, nil }})
	if err != nil {
		return err
	}
	defer c.Close()
	chart, err := client.Request[shared.Chart](ctx, c, c.Sectors()[0], shared.Survey{})
	if err != nil {
		return err
	}
	c.Watch(chart.Home)
	var command any = shared.Launch{}
	subject := "" // there is no ship yet
	for leave := time.Now().Add(stay); time.Now().Before(leave); pause(ctx, time.Second/2) {
		result, err := c.CommandFor(ctx, chart.Home, subject, command)
		if err != nil {
			return err
		} else if result.Status != game.Applied {
			return fmt.Errorf("%T is %v: %s", command, result.Status, result.Reason)
		} else if err := c.Update(); err != nil {
			return err
		}
		subject, command = chart.ShipKey, shared.Steer{Heading: 6 * mathrand.Float64(), Speed: shared.MaxSpeed * mathrand.Float64()}
	}
	return nil
}
