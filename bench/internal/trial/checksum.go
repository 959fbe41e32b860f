package trial

import (
	"math"

	"github.com/orrery/orrery/bench/internal/input"
)

// A Checksum depends on every bit added to it, and on their order.
// entt/baseline.cpp has the same one.
type Checksum uint64

// Add adds a word.
func (c *Checksum) Add(word uint64) { *c = Checksum(input.Scramble(uint64(*c) + input.Golden + word)) }

// AddCount adds a whole number.
func (c *Checksum) AddCount(n int) { c.Add(uint64(n)) }

// AddFloats adds the bits of each value.
func (c *Checksum) AddFloats(values ...float64) {
	for _, v := range values {
		c.Add(math.Float64bits(v))
	}
}

// AddMotion adds plain slices as the ECS sides add a world: the number of entities, and then the values of each.
func (c *Checksum) AddMotion(m input.Motion) {
	c.AddCount(len(m.Positions))
	for i, p := range m.Positions {
		c.AddFloats(p.X, p.Y, m.Velocities[i].X, m.Velocities[i].Y)
	}
}
