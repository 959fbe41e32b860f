package entities

import (
	"math"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
)

// orbitSteps makes a row cost far more than the call that visits it.
const orbitSteps = 16

// orbit integrates a body's fall round a softened mass at the origin.
func orbit(p *input.Position, v *input.Velocity) {
	const dt, softening = 1.0 / 64, 0.25
	x, y, vx, vy := p.X, p.Y, v.X, v.Y
	for range orbitSteps {
		squared := x*x + y*y + softening
		pull := dt / (squared * math.Sqrt(squared))
		vx, vy = vx-x*pull, vy-y*pull
		x, y = x+vx*dt, y+vy*dt
	}
	*p, *v = input.Position{X: x, Y: y}, input.Velocity{X: vx, Y: vy}
}

//go:noinline
func orbitRows(q *motionQuery, workers int) {
	ecs.Parallel(q, workers, func(_ *ecs.Worker, _ ecs.Entity, row ecs.Row2[input.Position, input.Velocity]) { orbit(row.Get()) })
}

func orbiting(workers int) trial.Setup {
	return iteratingQuery(SpawnEach, writeVelocity, func(q *motionQuery) { orbitRows(q, workers) })
}
