package physics

import (
	"fmt"
	"math"

	"github.com/ByteArena/box2d"
)

// JointKind says what motion a joint allows.
type JointKind uint8

const (
	// Hinge pins the anchors together and lets the bodies turn.
	Hinge JointKind = iota
	// Wheel lets the source turn, and slide on a spring along the target's Axis.
	Wheel
	// Rod keeps the anchors a Length apart.
	Rod
	// Weld pins the anchors together at a fixed Angle.
	Weld
)

// Motor turns a joint's source against its target. With no Torque it is off.
type Motor struct{ Speed, Torque float64 }

// JointDef describes a joint. It is what snapshots hold in place of a [Joint]. A field
// that does not apply to its Kind must be zero.
type JointDef struct {
	Kind JointKind
	// SourceAnchor and TargetAnchor are each in their own body's space.
	SourceAnchor, TargetAnchor Vec2
	// Collide lets the two bodies hit each other.
	Collide bool
	// Motor drives a Hinge or a Wheel.
	Motor Motor
	// Angle is the source's angle less the target's, for a Weld or for the zero
	// of a Hinge's limits.
	Angle float64
	// MinAngle and MaxAngle limit a Hinge, unless both are zero.
	MinAngle, MaxAngle float64
	// Axis is a Wheel's line of travel, in the target's space.
	Axis Vec2
	// Length is that of a Rod.
	Length float64
	// Frequency, in hertz, makes a spring of a Wheel, Rod or Weld. With none a Wheel
	// slides freely and the others are rigid. A Damping of 1 just stops it bouncing.
	Frequency, Damping float64
}

func (d JointDef) check() error {
	var c checker
	c.require(d.Kind <= Weld, "%d is no JointKind", d.Kind)
	c.vector("SourceAnchor", d.SourceAnchor, maxExtent)
	c.vector("TargetAnchor", d.TargetAnchor, maxExtent)
	c.signed("Motor.Speed", d.Motor.Speed)
	c.unsigned("Motor.Torque", d.Motor.Torque)
	c.signed("Angle", d.Angle)
	c.signed("MinAngle", d.MinAngle)
	c.between("MaxAngle", d.MaxAngle, d.MinAngle, maxNumber)
	c.unsigned("Frequency", d.Frequency)
	c.unsigned("Damping", d.Damping)
	c.require(d.Kind == Hinge || d.Kind == Wheel || d.Motor == Motor{}, "only a Hinge or Wheel has a Motor")
	c.require(d.Kind == Hinge || d.Kind == Weld || d.Angle == 0, "only a Hinge or Weld has an Angle")
	c.require(d.Kind == Hinge || !d.limited(), "only a Hinge has a MinAngle or MaxAngle")
	c.require(d.Kind != Hinge || d.Frequency == 0 && d.Damping == 0, "a Hinge has no Frequency or Damping")
	c.require(d.Kind == Wheel || d.Axis == Vec2{}, "only a Wheel has an Axis")
	c.require(d.Kind == Rod || d.Length == 0, "only a Rod has a Length")
	if d.Kind == Wheel {
		c.between("the length of Axis", math.Hypot(d.Axis.X, d.Axis.Y), slop, maxExtent)
	}
	if d.Kind == Rod {
		c.between("Length", d.Length, slop, maxExtent)
	}
	if c.err != nil {
		return fmt.Errorf("physics: joint: %w", c.err)
	}
	return nil
}

func (d JointDef) limited() bool { return d.MinAngle != 0 || d.MaxAngle != 0 }

// Joint is the relation that joins the bodies of two entities, such as a wheel (the
// source) and a chassis (the target). The zero value is a hinge at their origins.
//
// A joint acts while both ends have a [Body]. Like any edge it goes when either end
// dies, and is left out and counted when only one end is moved or copied. A change to
// an edge's data takes effect at the next step. An edge from an entity to itself does
// nothing, and is reported to the world's error handler.
type Joint struct{ def JointDef }

// NewJoint returns edge data for a description, or ecs.ErrValue with the field that
// is wrong.
func NewJoint(def JointDef) (Joint, error) {
	if err := def.check(); err != nil {
		return Joint{}, err
	}
	return Joint{def}, nil
}

// Def returns the joint's description.
func (j Joint) Def() JointDef { return j.def }

// SetMotor changes the motor of a joint from ecs.Relation.Mut. It fails as [NewJoint]
// does.
func (j *Joint) SetMotor(motor Motor) error {
	def := j.def
	def.Motor = motor
	if err := def.check(); err != nil {
		return err
	}
	j.def = def
	return nil
}

// build makes the target Box2D's body A, which holds the axis and the zero of angles.
func (d JointDef) build(world *box2d.B2World, source, target *box2d.B2Body) box2d.B2JointInterface {
	var def box2d.B2JointDefInterface
	a, b := d.TargetAnchor.b2(), d.SourceAnchor.b2()
	switch d.Kind {
	case Hinge:
		hinge := box2d.MakeB2RevoluteJointDef()
		hinge.LocalAnchorA, hinge.LocalAnchorB, hinge.ReferenceAngle = a, b, d.Angle
		hinge.EnableLimit, hinge.LowerAngle, hinge.UpperAngle = d.limited(), d.MinAngle, d.MaxAngle
		def = &hinge
	case Wheel:
		wheel := box2d.MakeB2WheelJointDef()
		wheel.LocalAnchorA, wheel.LocalAnchorB, wheel.LocalAxisA = a, b, d.Axis.b2()
		wheel.LocalAxisA.Normalize()
		wheel.FrequencyHz, wheel.DampingRatio = d.Frequency, d.Damping
		def = &wheel
	case Rod:
		rod := box2d.MakeB2DistanceJointDef()
		rod.LocalAnchorA, rod.LocalAnchorB, rod.Length = a, b, d.Length
		rod.FrequencyHz, rod.DampingRatio = d.Frequency, d.Damping
		def = &rod
	case Weld:
		weld := box2d.MakeB2WeldJointDef()
		weld.LocalAnchorA, weld.LocalAnchorB, weld.ReferenceAngle = a, b, d.Angle
		weld.FrequencyHz, weld.DampingRatio = d.Frequency, d.Damping
		def = &weld
	}
	def.SetBodyA(target)
	def.SetBodyB(source)
	def.SetCollideConnected(d.Collide)
	joint := world.CreateJoint(def)
	d.Motor.drive(joint)
	return joint
}

type motorized interface {
	EnableMotor(bool)
	SetMotorSpeed(float64)
	SetMaxMotorTorque(float64)
}

func (m Motor) drive(joint box2d.B2JointInterface) {
	if j, ok := joint.(motorized); ok {
		j.EnableMotor(m.Torque > 0)
		j.SetMotorSpeed(m.Speed)
		j.SetMaxMotorTorque(m.Torque)
	}
	joint.GetBodyA().SetAwake(true)
	joint.GetBodyB().SetAwake(true)
}
