package physics

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ByteArena/box2d"
)

// ErrNotLive means that a [Body] is not on an entity: it has not been set yet, or
// has been removed, replaced or moved to another world since it was read.
var ErrNotLive = errors.New("the body is not in a world")

// BodyKind says what moves a body.
type BodyKind uint8

// The values are Box2D's own.
const (
	// Static bodies do not move by themselves.
	Static BodyKind = iota
	// Kinematic bodies keep their velocity whatever they hit.
	Kinematic
	// Dynamic bodies answer to gravity, collisions and joints.
	Dynamic
)

// BodyDef describes a body. The zero value is a static one with no shape.
type BodyDef struct {
	Kind   BodyKind
	Shapes []Shape
	// Velocity is that of the centre of mass, and Spin is anticlockwise.
	Velocity Vec2
	Spin     float64
	// Drag and SpinDrag are the rates at which those decay, per second.
	Drag, SpinDrag float64
}

// BodyState is a body as plain data. It is what snapshots hold in place of a [Body].
type BodyState struct {
	// Def has the velocity and spin of the moment.
	Def BodyDef
	// Position and Angle are in world space. Unlike a pose, Angle counts whole
	// turns, which the limits of a hinge depend on.
	Position Vec2
	Angle    float64
}

func (s BodyState) check() error {
	var c checker
	d := s.Def
	c.require(d.Kind <= Dynamic, "%d is no BodyKind", d.Kind)
	c.vector("Position", s.Position, maxNumber)
	c.signed("Angle", s.Angle)
	c.vector("Velocity", d.Velocity, maxNumber)
	c.signed("Spin", d.Spin)
	c.unsigned("Drag", d.Drag)
	c.unsigned("SpinDrag", d.SpinDrag)
	c.require(d.Kind != Static || d.Velocity == Vec2{} && d.Spin == 0, "a static body has no Velocity or Spin")
	for i, shape := range d.Shapes {
		if err := shape.check(); err != nil {
			return fmt.Errorf("shape %d: %w", i, err)
		}
	}
	return c.err
}

// Body is the component that gives an entity a Box2D body. One value may be set on
// any number of entities, and each gets a body of its own. Read it back from an
// entity to reach that body. Setting another replaces it, and keeps its joints.
type Body struct {
	state BodyState // as made; its shapes are never written, so copies share them
	live  *handle
}

// NewBody returns a component for a description, or ecs.ErrValue with the field that
// is wrong. It acquires nothing, so a value that is never set needs no release.
func NewBody(def BodyDef) (Body, error) { return bodyOf(BodyState{Def: def}) }

func bodyOf(state BodyState) (Body, error) {
	if err := state.check(); err != nil {
		return Body{}, fmt.Errorf("physics: body: %w", err)
	}
	state.Def.Shapes = cloneShapes(state.Def.Shapes)
	return Body{state: state}, nil
}

func cloneShapes(shapes []Shape) []Shape {
	shapes = slices.Clone(shapes)
	for i := range shapes {
		shapes[i].Points = slices.Clone(shapes[i].Points)
	}
	return shapes
}

// Live reports whether the value stands for a body that is in a world.
func (b Body) Live() bool { return b.live != nil && b.live.b2 != nil }

// State returns a copy of the body's state as Box2D has it, or as the body was made
// if it is not [Body.Live]. A change of pose shows after the next step.
func (b Body) State() BodyState {
	state := b.current()
	state.Def.Shapes = cloneShapes(state.Def.Shapes)
	return state
}

func (b Body) current() BodyState {
	state := b.state
	if b.Live() {
		b2 := b.live.b2
		state.Position, state.Angle = Vec2(b2.GetPosition()), b2.GetAngle()
		state.Def.Velocity, state.Def.Spin = Vec2(b2.GetLinearVelocity()), b2.GetAngularVelocity()
	}
	return state
}

// Push gives a dynamic body an impulse at its centre of mass, and does nothing to the
// other kinds. It fails with [ErrNotLive] or ecs.ErrValue.
func (b Body) Push(impulse Vec2) error {
	return b.change("Push", impulse, 0, func(b2 *box2d.B2Body) {
		b2.ApplyLinearImpulseToCenter(impulse.b2(), true)
	})
}

// SetVelocity sets the velocity and spin of a body that is not static. It fails with
// [ErrNotLive] or ecs.ErrValue.
func (b Body) SetVelocity(velocity Vec2, spin float64) error {
	return b.change("SetVelocity", velocity, spin, func(b2 *box2d.B2Body) {
		b2.SetLinearVelocity(velocity.b2())
		b2.SetAngularVelocity(spin)
	})
}

func (b Body) change(op string, linear Vec2, angular float64, apply func(*box2d.B2Body)) error {
	var c checker
	if !b.Live() {
		c.err = ErrNotLive
	}
	c.vector("the vector", linear, maxNumber)
	c.signed("the spin", angular)
	if c.err != nil {
		return fmt.Errorf("physics: %s: %w", op, c.err)
	}
	apply(b.live.b2)
	return nil
}

func (s BodyState) build(world *box2d.B2World) *box2d.B2Body {
	def := box2d.MakeB2BodyDef()
	def.Type = uint8(s.Def.Kind)
	def.Position, def.Angle = s.Position.b2(), s.Angle
	def.LinearDamping, def.AngularDamping = s.Def.Drag, s.Def.SpinDrag
	b2 := world.CreateBody(&def)
	for _, shape := range s.Def.Shapes {
		shape.addTo(b2)
	}
	// Last, because each shape shifts the centre of mass, and Box2D then adjusts the
	// velocity of a spinning body.
	b2.SetLinearVelocity(s.Def.Velocity.b2())
	b2.SetAngularVelocity(s.Def.Spin)
	return b2
}
