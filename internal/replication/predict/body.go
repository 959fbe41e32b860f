package predict

import (
	"math"
	"reflect"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/transform"
)

// easeTime is how long an error in a drawn pose takes to fall to about a third.
const easeTime = 80 * time.Millisecond

// Body is an entity that is predicted: the player's own, or one that its steps have spawned.
type Body struct {
	// Mirror is the one that its steps read. Entity is its id there, or zero for a spawn that the server has yet to make.
	Mirror *mirror.Mirror
	Entity ecs.Entity
	// Serial sets it apart from the predictor's other bodies, and stays the same when it gets an id.
	Serial uint64
	// Gone means that a predicted step has destroyed it, so neither it nor its Entity is to be drawn.
	Gone bool

	values rules.Body
	// The drawn pose goes from previous to current between the times at and until. posed is unset while it has none.
	posed             bool
	previous, current transform.Local
	at, until         time.Duration
	// offset and turn are added to that pose, to hide the corrections. They are as of easedAt, and fade from then on.
	offset  geom.Vec3
	turn    geom.Quat
	easedAt time.Duration
}

// Value returns the address of a component, which the caller must not write, or nil if the entity has none.
func (b *Body) Value(t reflect.Type) mem.Ptr {
	if value, known := b.values.Get(t); known {
		return value
	}
	if c := b.Mirror.Engine.World.FindComponent(t); c != nil {
		return c.Get(b.Entity)
	}
	return mem.Ptr{}
}

// Lacks reports whether the entity is known or predicted not to have a component.
func (b *Body) Lacks(t reflect.Type) bool {
	value, known := b.values.Get(t)
	return known && value.IsNil()
}

// Encoded returns a component's whole value as the wire has it, with the mirror's ids, or false if the entity has none.
func (b *Body) Encoded(r *rules.ReplicatedType) ([]byte, bool) {
	data := b.appendEncoded(nil, r)
	if data == nil {
		return nil, false
	}
	return data, true
}

// appendEncoded returns nil if there is no value, or it has no encoding. An empty value gives a slice that is not nil.
func (b *Body) appendEncoded(dst []byte, r *rules.ReplicatedType) []byte {
	value := b.Value(r.Go)
	if value.IsNil() {
		return nil
	}
	if dst == nil {
		dst = []byte{}
	}
	err := persist.Protect(func() (err error) {
		dst, err = r.Encoder.Append(dst, value)
		return err
	})
	if err != nil {
		return nil
	}
	return dst
}

// load takes all the replicated components that the mirror has for the entity. With its own copies, a body's steps
// go on reading them after the entity has left the mirror.
func (b *Body) load() {
	engine := b.Mirror.Engine
	b.Gone = false
	b.values.Reset()
	for _, r := range engine.Game.Replicated {
		if r.Kind == protocol.KindComponent {
			b.values.Set(r.Go, engine.World.FindComponent(r.Go).Get(b.Entity))
		}
	}
}

// local returns the latest pose.
func (b *Body) local() (transform.Local, bool) {
	value := b.Value(reflect.TypeFor[transform.Local]())
	if value.IsNil() {
		return transform.Local{}, false
	}
	return *mem.As[transform.Local](value), true
}

// Pose returns the local pose to draw, or false if the entity has none.
func (b *Body) Pose(now time.Duration) (transform.Local, bool) {
	if !b.posed {
		return transform.Local{}, false
	}
	pose := b.between(now)
	offset, turn := b.errorAt(now)
	pose.Position = pose.Position.Add(offset)
	if turn != (geom.Quat{}) {
		pose.Rotation = turn.Mul(pose.Rotation)
	}
	return pose, true
}

// between returns the pose on the way from the last step but one to the last.
func (b *Body) between(now time.Duration) transform.Local {
	if now >= b.until {
		return b.current
	}
	share := float64(max(now-b.at, 0)) / float64(max(b.until-b.at, 1))
	return transform.Local{
		Position: b.previous.Position.Lerp(b.current.Position, share),
		Rotation: b.previous.Rotation.Slerp(b.current.Rotation, share),
		Scale:    b.previous.Scale.Lerp(b.current.Scale, share),
	}
}

// errorAt returns what is left of the corrections. The turn is zero if there is none.
func (b *Body) errorAt(now time.Duration) (offset geom.Vec3, turn geom.Quat) {
	elapsed := max(now-b.easedAt, 0)
	if elapsed > 20*easeTime {
		return geom.Vec3{}, geom.Quat{}
	}
	left := math.Exp(-float64(elapsed) / float64(easeTime))
	if b.turn != (geom.Quat{}) {
		turn = geom.IdentityQuat().Slerp(b.turn, left)
	}
	return b.offset.Scale(left), turn
}

// glides reports whether a change of position is drawn gradually. One that is not finite never is.
func glides(change geom.Vec3, teleport float64) bool {
	distance := change.Length()
	return distance <= math.MaxFloat64 && (teleport == 0 || distance <= teleport)
}

// jump has the latest pose drawn from here on.
func (b *Body) jump() {
	b.current, b.posed = b.local()
	b.previous, b.offset, b.turn = b.current, geom.Vec3{}, geom.Quat{}
}

// stepped has the drawn pose move on to the latest, after a new step.
func (b *Body) stepped(in *Input, teleport float64) {
	pose, ok := b.local()
	if !ok || !b.posed || !glides(pose.Position.Sub(b.current.Position), teleport) {
		b.jump()
		return
	}
	b.previous, b.current, b.at, b.until = b.between(in.At), pose, in.At, in.Until
}

// revised takes the latest pose in place of the one that was predicted for the same step. What is drawn at this
// moment stays as it is, and the difference fades.
func (b *Body) revised(now time.Duration, teleport float64) {
	pose, ok := b.local()
	if ok && b.posed && pose == b.current {
		return
	}
	shift := pose.Position.Sub(b.current.Position)
	if !ok || !b.posed || !glides(shift, teleport) {
		b.jump()
		return
	}
	b.offset, b.turn = b.errorAt(now)
	b.easedAt = now
	b.offset, b.previous.Position = b.offset.Sub(shift), b.previous.Position.Add(shift)
	if pose.Rotation != b.current.Rotation {
		twist := pose.Rotation.Mul(b.current.Rotation.Conjugate()).Normalize()
		b.turn, b.previous.Rotation = b.turn.Mul(twist.Conjugate()).Normalize(), twist.Mul(b.previous.Rotation)
	}
	b.current = pose
}

// shift moves the drawn pose at once, into the coordinates of another sector.
func (b *Body) shift(by geom.Vec3) {
	b.previous.Position, b.current.Position = b.previous.Position.Add(by), b.current.Position.Add(by)
}
