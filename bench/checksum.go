package main

import "math"

// A checksum depends on every bit added to it, and on their order.
// entt/baseline.cpp has the same one.
type checksum uint64

func (c *checksum) add(word uint64) { *c = checksum(scramble(uint64(*c) + golden + word)) }

func (c *checksum) addCount(n int) { c.add(uint64(n)) }

func (c *checksum) addFloats(values ...float64) {
	for _, v := range values {
		c.add(math.Float64bits(v))
	}
}
