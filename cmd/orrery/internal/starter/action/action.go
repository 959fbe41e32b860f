// Package action makes an action game of the walkers: they are steered by keys, throw darts and zap each other.
package action

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"

	"github.com/orrery/orrery/cmd/orrery/internal/starter/mygame/walkers"
)

// Keys is an input. Its zero value means that nothing is pressed.
type Keys struct {
	X, Y       float64
	Throw, Zap bool
}

// Plugins returns what the server and its clients share.
func Plugins() []*game.Plugin {
	p := game.NewPlugin("action", "1.0.0", game.Needs("walkers", "1.0.0"))
	game.Load(p, spatial.Module(spatial.History(400*time.Millisecond)))
	game.DefineInput[Keys](p, "Keys")
	game.Control(p, step,
		game.Predicts[transform.Local](),
		game.Predicts[Reload](),
	)
	game.React(p, "equip", equip, game.Writes[game.Controller](), game.Writes[spatial.Sphere]())

	game.DefineComponent[Wall](p, "Wall", game.Replicated())

	game.DefineComponent[Reload](p, "Reload", game.Replicated(), game.Checkpointed())
	game.DefineEvent[Fired](p, "Fired", game.Transient())

	game.DefineEvent[Struck](p, "Struck")
	game.DefineEvent[Beaten](p, "Beaten")
	game.React(p, "tell", tell)
	game.React(p, "respawn", respawn, game.Writes[transform.Local]())

	game.DefineComponent[Dart](p, "Dart", game.Replicated(), game.Checkpointed())
	game.Simulate[Dart](p, fly, game.Predicts[transform.Local](), game.Predicts[Dart]())
	game.Roam[Dart](p)

	return []*game.Plugin{walkers.Plugin(), p}
}

// equip has a player's inputs go to their walker, and gives that a size.
func equip(r *game.Reaction, e game.Joined) error {
	if walker, ok := game.AvatarOf(r, e.Player); ok {
		game.Set(r, walker, game.Controller{Player: e.Player})
		game.Set(r, walker, spatial.Sphere{Radius: 0.4})
	}
	return nil
}

func step(s *game.Step, walker ecs.Entity, in Keys) {
	pose, _ := game.Get[transform.Local](s, walker)
	if way := geom.XY(in.X, in.Y); way.Length() > 0 {
		stride := way.Normalize().Scale(6 * s.Delta().Seconds()) // a player can send any length
		if blocked(s, pose.Position.Add(stride)) {
			stride = geom.Vec3{}
		}
		pose.Position = pose.Position.Add(stride)
		pose.Rotation = geom.Heading(way.Heading())
		game.Set(s, walker, pose)
	}
	shoot(s, walker, pose, in)
}
