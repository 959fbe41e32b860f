package spatial_test

import (
	"math"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// This file is a slow model of the index. It has a copy of the world for each tick, and geometry of its own, in which
// each test takes an amount by which the body is grown or shrunk, so that rounding cannot decide it.

type body struct {
	transform.Local
	radius float64
	box    *geom.Box
}

type moment struct {
	time   time.Duration
	bodies map[ecs.Entity]body
}

type model []moment

// forget removes an entity from all of the past.
func (m model) forget(e ecs.Entity) {
	for _, moment := range m {
		delete(moment.bodies, e)
	}
}

// at returns the bodies at a time that is within the model.
func (m model) at(t time.Duration) map[ecs.Entity]body {
	n := 0
	for m[n].time < t {
		n++
	}
	if m[n].time == t {
		return m[n].bodies
	}
	bodies := map[ecs.Entity]body{}
	fraction := float64(t-m[n-1].time) / float64(m[n].time-m[n-1].time)
	for e, b := range m[n-1].bodies {
		velocity, to := m.velocity(e, n), m[n].bodies[e]
		if speed := velocity.Length(); speed <= 100 || !math.IsInf(speed, 0) && velocity.Sub(m.velocity(e, n-1)).Length() <= speed/2 {
			b.Position = b.Position.Lerp(to.Position, fraction)
			if to.radius == 0 && to.box != nil {
				b.Rotation = b.Rotation.Slerp(to.Rotation, fraction)
			}
		}
		bodies[e] = b
	}
	return bodies
}

// velocity returns that of an entity in the tick that led to the nth moment.
func (m model) velocity(e ecs.Entity, n int) geom.Vec3 {
	if n == 0 {
		return geom.Vec3{}
	}
	from, existed := m[n-1].bodies[e]
	if !existed {
		return geom.Vec3{}
	}
	return m[n].bodies[e].Position.Sub(from.Position).Scale(1 / (m[n].time - m[n-1].time).Seconds())
}

func (b body) isBox() bool { return b.radius == 0 && b.box != nil }

func (b body) worldRadius() float64 { return b.radius * max(b.Scale.X, b.Scale.Y, b.Scale.Z) }

// sides returns the range of a box along each of its axes.
func (b body) sides(grown float64) (low, high [3]float64) {
	scale := array(b.Scale)
	for n := range 3 {
		low[n], high[n] = array(b.box.Min)[n]*scale[n]-grown, array(b.box.Max)[n]*scale[n]+grown
	}
	return low, high
}

func (b body) axes() [3]geom.Vec3 {
	return [3]geom.Vec3{b.Rotation.Rotate(geom.Vec3{X: 1}), b.Rotation.Rotate(geom.Vec3{Y: 1}), b.Rotation.Rotate(geom.Vec3{Z: 1})}
}

func array(v geom.Vec3) [3]float64 { return [3]float64{v.X, v.Y, v.Z} }

func (b body) distance(p geom.Vec3) float64 {
	p = p.Sub(b.Position)
	if !b.isBox() {
		return max(0, p.Length()-b.worldRadius())
	}
	low, high := b.sides(0)
	distance := 0.0
	for n, axis := range b.axes() {
		distance = math.Hypot(distance, max(0, low[n]-p.Dot(axis), p.Dot(axis)-high[n]))
	}
	return distance
}

// overlaps takes a finite box.
func (b body) overlaps(box geom.Box, grown float64) bool {
	from, to := array(box.Min.Sub(b.Position)), array(box.Max.Sub(b.Position))
	if !b.isBox() {
		distance := 0.0
		for n := range 3 {
			distance = math.Hypot(distance, max(0, from[n], -to[n]))
		}
		return distance <= max(0, b.worldRadius()+grown)
	}
	standard, axes := [3]geom.Vec3{{X: 1}, {Y: 1}, {Z: 1}}, b.axes()
	normals := append(standard[:3:3], axes[:]...)
	for _, s := range standard {
		for _, axis := range axes {
			if normal := s.Cross(axis); normal.Length() > 1e-6 {
				normals = append(normals, normal)
			}
		}
	}
	low, high := b.sides(grown)
	shadow := func(normal geom.Vec3, axes [3]geom.Vec3, low, high [3]float64) (first, last float64) {
		for n, axis := range axes {
			p, q := low[n]*axis.Dot(normal), high[n]*axis.Dot(normal)
			first, last = first+min(p, q), last+max(p, q)
		}
		return first, last
	}
	for _, normal := range normals {
		first, last := shadow(normal, standard, from, to)
		ownFirst, ownLast := shadow(normal, axes, low, high)
		if !(first <= ownLast && ownFirst <= last) {
			return false
		}
	}
	return true
}

// cast returns how far a ray with a unit direction goes before it is in the body, or infinity.
func (b body) cast(from, direction geom.Vec3, grown float64) float64 {
	from = from.Sub(b.Position)
	enters, leaves := 0.0, math.Inf(1)
	switch {
	case b.isBox():
		low, high := b.sides(grown)
		for n, axis := range b.axes() {
			p, q := (low[n]-from.Dot(axis))/direction.Dot(axis), (high[n]-from.Dot(axis))/direction.Dot(axis)
			enters, leaves = max(enters, min(p, q)), min(leaves, max(p, q))
		}
	case b.radius > 0:
		radius, miss := b.worldRadius()+grown, from.Cross(direction).Length()
		depth := math.Sqrt(radius*radius - miss*miss)
		enters, leaves = max(0, -from.Dot(direction)-depth), -from.Dot(direction)+depth
	default:
		return math.Inf(1)
	}
	if enters <= leaves {
		return enters
	}
	return math.Inf(1)
}
