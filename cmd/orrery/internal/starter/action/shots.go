package action

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"

	"github.com/orrery/orrery/cmd/orrery/internal/starter/mygame/walkers"
)

// Reload is the time until a walker can shoot again.
type Reload struct{ Left time.Duration }

// Fired is for a flash or a sound.
type Fired struct{ Walker ecs.Entity }

// Audience is whoever sees the walker.
func (e Fired) Audience() game.Audience { return game.WhoSees(e.Walker) }

func shoot(s *game.Step, walker ecs.Entity, pose transform.Local, in Keys) {
	reload, _ := game.Get[Reload](s, walker)
	reload.Left = max(reload.Left-s.Delta(), 0)
	if reload.Left == 0 && (in.Throw || in.Zap) {
		reload.Left = time.Second / 2
		s.Emit(Fired{Walker: walker})
		if in.Zap {
			zap(s, pose)
		}
		if in.Throw {
			pose.Position = pose.Position.Add(ahead(pose).Scale(0.5)) // clear of the thrower
			s.Spawn(Dart{Left: time.Second}, pose)
		}
	}
	game.Set(s, walker, reload)
}

// Struck says that a walker has been hit. It may be a ghost, of a walker in the next cell.
type Struck struct{ Walker ecs.Entity }

// Audience is nobody.
func (Struck) Audience() game.Audience { return game.ServerOnly() }

// Beaten is a message to a walker that has been hit.
type Beaten struct{}

// Audience is nobody.
func (Beaten) Audience() game.Audience { return game.ServerOnly() }

func ahead(pose transform.Local) geom.Vec3 { return pose.Rotation.Rotate(geom.XY(1, 0)) }

func zap(s *game.Step, from transform.Local) {
	hit, ok := s.SpaceAsSeen().Ray(from.Position, ahead(from), 8)
	if ok && game.Has[walkers.Walker](s, hit.Entity) {
		s.Emit(Struck{Walker: hit.Entity})
	}
}

func tell(r *game.Reaction, e Struck) error {
	r.SendToEntity(e.Walker, Beaten{})
	return nil
}

func respawn(r *game.Reaction, _ Beaten) error {
	game.Set(r, r.Addressee(), transform.At(2, 1, 0))
	return nil
}

// Dart flies straight on until its time is up.
type Dart struct{ Left time.Duration }

func fly(s *game.Step, e ecs.Entity) {
	dart, _ := game.Get[Dart](s, e)
	pose, _ := game.Get[transform.Local](s, e)
	stride := 12 * s.Delta().Seconds()
	hit, ok := s.Space().Ray(pose.Position, ahead(pose), stride)
	if ok && game.Has[walkers.Walker](s, hit.Entity) {
		s.Emit(Struck{Walker: hit.Entity})
	}
	if ok || dart.Left <= 0 {
		s.Destroy(e)
		return
	}
	pose.Position = pose.Position.Add(ahead(pose).Scale(stride))
	game.Set(s, e, pose)
	game.Set(s, e, Dart{Left: dart.Left - s.Delta()})
}
