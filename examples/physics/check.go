package physics

import (
	"fmt"
	"math"

	"github.com/ByteArena/box2d"

	"github.com/orrery/orrery/ecs"
)

// Box2D answers a bad number with a bare panic, often some steps later. These bounds
// are far outside the sizes that it is tuned for, and inside those that it survives.
const (
	slop      = box2d.B2_linearSlop
	maxExtent = 1e4 // of a shape or an anchor, from its body's origin
	maxNumber = 1e9
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ecs.ErrValue, fmt.Sprintf(format, args...))
}

// checker keeps the first fault of a series of checks.
type checker struct{ err error }

func (c *checker) require(ok bool, format string, args ...any) {
	if !ok && c.err == nil {
		c.err = invalid(format, args...)
	}
}

func (c *checker) between(name string, x, low, high float64) {
	if inside := x >= low && x <= high; !inside {
		c.require(false, "%s is %v, and must be from %v to %v", name, x, low, high)
	}
}

func (c *checker) signed(name string, x float64)   { c.between(name, x, -maxNumber, maxNumber) }
func (c *checker) unsigned(name string, x float64) { c.between(name, x, 0, maxNumber) }

func (c *checker) vector(name string, v Vec2, limit float64) {
	if inside := math.Abs(v.X) <= limit && math.Abs(v.Y) <= limit; !inside {
		c.require(false, "%s is %v, and must be within %v of zero", name, v, limit)
	}
}
