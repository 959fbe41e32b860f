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
	me     *client.Controller
	motion *client.Motion
	// ticks counts down to the next change of mind, which gives a new way and a new trigger.
	ticks   int
	way     geom.Vec3
	trigger shared.Keys
}

// Play hunts monsters until ctx ends. The token says which guest it is.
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
	for _, sector := range c.Sectors() {
		c.Watch(sector)
	}
	b := &bot{motion: client.NewMotion(c, client.MotionConfig{Teleport: 4})}
	b.me, err = client.Control(c, b.decide)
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
func (b *bot) decide() shared.Keys {
	mirror, hero := b.me.Entity()
	pose, ok := b.motion.Pose(mirror, hero)
	if !ok {
		return shared.Keys{}
	}
	b.ticks--
	if b.ticks < 0 {
		b.ticks = 60 + rand.IntN(120)
		somewhere := geom.XY(20*rand.NormFloat64(), 10*rand.NormFloat64())
		b.way = somewhere.Sub(pose.Translation()).Normalize().Scale(0.6)
		b.trigger = []shared.Keys{{}, {Bolt: true}, {Bolt: true}, {Beam: true}}[rand.IntN(4)]
	}
	aim, found := b.target(spatial.Of(mirror.World()).Now(), hero, pose.Translation())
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
func (b *bot) target(space spatial.View, hero ecs.Entity, from geom.Vec3) (aim geom.Vec3, found bool) {
	nearest := float64(sight)
	for monster := range client.Bodies[shared.Monster](b.motion) {
		way := monster.Pose.Translation().Sub(from)
		if way.Length() > nearest || ecs.Of[shared.Down](monster.Mirror.World()).Has(monster.Entity) {
			continue
		}
		if _, hidden := space.Ray(from, way, way.Length(), spatial.Without[shared.Monster](), spatial.Except(hero)); !hidden {
			aim, nearest, found = way, way.Length(), true
		}
	}
	return aim, found
}
