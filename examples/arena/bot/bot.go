// Package bot plays the arena as any player does: through a socket, with inputs and prediction.
package bot

import (
	"context"
	"math/rand/v2"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/spatial"
)

// A bot fires at monsters within sight, and backs away from those within comfort.
const sight, comfort = 8, 4

type bot struct {
	view   *client.View
	me     *client.Controller
	motion *client.Motion
	// ticks counts down to the next change of mind, which gives a new way and a new trigger.
	ticks   int
	way     geom.Vec3
	trigger shared.Keys
}

// Play hunts monsters and gathers their loot until ctx ends. The token says which guest it is.
func Play(ctx context.Context, url, token string) error {
	g, err := game.New(shared.Plugin())
	if err != nil {
		return err
	}
	c, err := client.Dial(ctx, client.Config{URL: url, Game: g, Token: func(context.Context) (string, error) { return token, nil }})
	if err != nil {
		return err
	}
	defer c.Close()
	b := &bot{view: c.View(), motion: client.NewMotion(c, client.MotionConfig{Teleport: 4})}
	b.me, err = client.Control(c, func() shared.Keys { return b.decide(ctx) })
	for err == nil {
		select {
		case <-c.Ready():
			err = c.Update()
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

// decide is called once a tick.
func (b *bot) decide(ctx context.Context) shared.Keys {
	mirror, hero := b.me.Entity()
	pose, ok := b.motion.Pose(mirror, hero)
	if !ok {
		return shared.Keys{}
	}
	b.ticks--
	if b.ticks < 0 {
		b.ticks = 60 + rand.IntN(120)
		const middle = shared.Cells * shared.CellSize / 2
		somewhere := geom.XY(middle+20*rand.NormFloat64(), middle+20*rand.NormFloat64())
		b.way = somewhere.Sub(pose.Translation()).Normalize().Scale(0.6)
		b.trigger = []shared.Keys{{}, {Bolt: true}, {Bolt: true}, {Beam: true}}[rand.IntN(4)]
		if health, _ := ecs.Of[shared.Health](b.view.World()).Get(b.view.Avatar()); health.Left < health.Full/2 {
			b.view.StartCommand(ctx, shared.Use{Kind: shared.Potion}) // it is rejected if there is none
		}
	}
	for loot := range client.Bodies[shared.Loot](b.motion) {
		if way := loot.Pose.Translation().Sub(pose.Translation()); way.Length() < sight {
			b.way = way.Normalize().Scale(0.6)
		}
	}
	aim, found := b.target(pose.Translation())
	if !found {
		return shared.Keys{Way: b.way, Aim: b.way}
	}
	keys := b.trigger
	keys.Way = b.way
	keys.Aim = aim.Add(geom.XY(rand.NormFloat64(), rand.NormFloat64()).Scale(0.25)) // leave some for the players
	if aim.Length() < comfort {
		keys.Way = keys.Way.Sub(aim.Normalize().Scale(0.5))
	}
	return keys
}

// target returns the way to the nearest monster with no wall or hero in front of it.
func (b *bot) target(from geom.Vec3) (aim geom.Vec3, found bool) {
	world := b.view.World()
	space, hero := spatial.Of(world).Now(), b.view.Avatar()
	nearest := float64(sight)
	for monster := range client.Bodies[shared.Monster](b.motion) {
		way := monster.Pose.Translation().Sub(from)
		if way.Length() > nearest || ecs.Of[shared.Down](world).Has(monster.ID) {
			continue
		}
		if _, hidden := space.Ray(from, way, way.Length(), spatial.Without[shared.Monster](), spatial.Except(hero)); !hidden {
			aim, nearest, found = way, way.Length(), true
		}
	}
	return aim, found
}
