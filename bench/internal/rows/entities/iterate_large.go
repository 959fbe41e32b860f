package entities

import (
	"math"

	"github.com/orrery/orrery/bench/internal/input"
)

// The two loops here repeat one body, since the row asks whether a body too large to be
// inlined as a function slows the iterator. Products are rounded with float64, so that
// no compiler fuses them in one loop and not in the other. The branches are seldom
// taken: mispredictions would hide the cost of the loop.
const (
	step     = 1.0 / 64
	pull     = 0.5
	swirl    = 0.1
	drag     = 0.9999
	topSpeed = 1.4
	wall     = 1.6
)

//go:noinline
func steerRows(q *motionQuery) {
	for _, row := range q.All() {
		p, v := row.Get()
		ax, ay := float64(-pull*p.X), float64(-pull*p.Y)
		ax -= float64(swirl * v.Y)
		ay += float64(swirl * v.X)
		vx := float64(drag*v.X) + float64(ax*step)
		vy := float64(drag*v.Y) + float64(ay*step)
		if squared := float64(vx*vx) + float64(vy*vy); squared > topSpeed*topSpeed {
			brake := topSpeed / math.Sqrt(squared)
			vx *= brake
			vy *= brake
		}
		x := p.X + float64(vx*step)
		y := p.Y + float64(vy*step)
		if x > wall {
			x = 2*wall - x
			vx = -vx
		} else if x < -wall {
			x = -2*wall - x
			vx = -vx
		}
		if y > wall {
			y = 2*wall - y
			vy = -vy
		} else if y < -wall {
			y = -2*wall - y
			vy = -vy
		}
		p.X, p.Y = x, y
		v.X, v.Y = vx, vy
	}
}

//go:noinline
func steerSlices(positions []input.Position, velocities []input.Velocity) {
	velocities = velocities[:len(positions)]
	for i := range positions {
		p, v := &positions[i], &velocities[i]
		ax, ay := float64(-pull*p.X), float64(-pull*p.Y)
		ax -= float64(swirl * v.Y)
		ay += float64(swirl * v.X)
		vx := float64(drag*v.X) + float64(ax*step)
		vy := float64(drag*v.Y) + float64(ay*step)
		if squared := float64(vx*vx) + float64(vy*vy); squared > topSpeed*topSpeed {
			brake := topSpeed / math.Sqrt(squared)
			vx *= brake
			vy *= brake
		}
		x := p.X + float64(vx*step)
		y := p.Y + float64(vy*step)
		if x > wall {
			x = 2*wall - x
			vx = -vx
		} else if x < -wall {
			x = -2*wall - x
			vx = -vx
		}
		if y > wall {
			y = 2*wall - y
			vy = -vy
		} else if y < -wall {
			y = -2*wall - y
			vy = -vy
		}
		p.X, p.Y = x, y
		v.X, v.Y = vx, vy
	}
}
