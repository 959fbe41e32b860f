package physics

import (
	"math"

	"github.com/ByteArena/box2d"
)

// Vec2 is a point or a direction in the plane.
type Vec2 struct{ X, Y float64 }

func (v Vec2) b2() box2d.B2Vec2 { return box2d.B2Vec2(v) }

// Shape is one solid piece of a body, in the body's own space: a polygon if it has
// Points, and otherwise a circle. It must be 5 mm thick or more, and lie within 10 km
// of the body's origin.
type Shape struct {
	// Points are the 3 to 8 corners of a convex polygon, anticlockwise.
	Points []Vec2
	// Center and Radius describe a circle.
	Center Vec2
	Radius float64
	// Density is in kilograms per square metre. A dynamic body whose shapes have
	// none weighs a kilogram and cannot be turned.
	Density float64
	// Friction and Restitution are usually from 0 to 1.
	Friction, Restitution float64
}

// Rectangle returns the [Shape.Points] of a rectangle centred on the origin.
func Rectangle(width, height float64) []Vec2 {
	x, y := width/2, height/2
	return []Vec2{{-x, -y}, {x, -y}, {x, y}, {-x, y}}
}

func (s Shape) check() error {
	var c checker
	if s.Density != 0 {
		c.between("Density", s.Density, 1/maxNumber, maxNumber)
	}
	c.unsigned("Friction", s.Friction)
	c.unsigned("Restitution", s.Restitution)
	n := len(s.Points)
	if n == 0 {
		c.vector("Center", s.Center, maxExtent)
		c.between("Radius", s.Radius, slop/2, maxExtent)
		return c.err
	}
	c.require(s.Radius == 0 && s.Center == Vec2{}, "it has Points and also a Radius or Center")
	c.between("the number of Points", float64(n), 3, box2d.B2_maxPolygonVertices)
	if c.err != nil {
		return c.err
	}
	for _, p := range s.Points {
		c.vector("a point", p, maxExtent)
	}
	// Box2D would quietly use the convex hull of anything else.
	for i, a := range s.Points {
		b := s.Points[(i+1)%n]
		length := math.Hypot(b.X-a.X, b.Y-a.Y)
		for j := 2; j < n; j++ {
			p := s.Points[(i+j)%n]
			left := ((b.X-a.X)*(p.Y-a.Y) - (b.Y-a.Y)*(p.X-a.X)) / length
			c.require(left >= slop, "Points must be convex and anticlockwise, but %v is not 5 mm left of the side from %v to %v", p, a, b)
		}
	}
	return c.err
}

func (s Shape) addTo(b *box2d.B2Body) {
	def := box2d.MakeB2FixtureDef()
	def.Density, def.Friction, def.Restitution = s.Density, s.Friction, s.Restitution
	def.Filter = box2d.MakeB2Filter()
	if len(s.Points) == 0 {
		circle := box2d.MakeB2CircleShape()
		circle.M_p, circle.M_radius = s.Center.b2(), s.Radius
		def.Shape = &circle
	} else {
		points := make([]box2d.B2Vec2, len(s.Points))
		for i, p := range s.Points {
			points[i] = p.b2()
		}
		polygon := box2d.MakeB2PolygonShape()
		polygon.Set(points, len(points))
		def.Shape = &polygon
	}
	b.CreateFixtureFromDef(&def)
}
