// Package space has the rows that search for entities by place.
package space

import (
	"math"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/geom"
)

const (
	// radius takes in about 30 entities.
	radius = 3.1
	// stride is the furthest that an entity moves along each axis in a round.
	stride = 0.25
)

// Searches returns how many searches a round of spatial-radius makes.
func Searches(size int) int { return max(size/10, 1) }

// A crowd is points on a square, one to each unit of area. Both sides of a row draw the same.
type crowd struct {
	random    input.Random
	side      float64
	positions []geom.Vec3
}

func newCrowd(size int) *crowd {
	c := &crowd{random: input.SeedPoses, side: math.Sqrt(float64(size))}
	c.positions = c.places(size)
	return c
}

// places returns some random places on the square.
func (c *crowd) places(count int) []geom.Vec3 {
	places := make([]geom.Vec3, count)
	for i := range places {
		places[i] = geom.XY(c.random.Signed()+1, c.random.Signed()+1).Scale(c.side / 2)
	}
	return places
}

// move moves a random tenth of the points, and returns which.
func (c *crowd) move() []int {
	moved := c.random.Pick(len(c.positions)/10, len(c.positions))
	for _, i := range moved {
		to := c.positions[i].Add(geom.XY(c.random.Signed(), c.random.Signed()).Scale(stride))
		c.positions[i] = geom.XY(min(max(to.X, 0), c.side), min(max(to.Y, 0), c.side))
	}
	return moved
}
