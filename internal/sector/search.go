package sector

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/rules"
)

// This file gives the rules' spatial searches what they need of a sector.

// updateSpace brings the spatial index, if the game has one, up to date for a validate or an answer.
func (m *Machine) updateSpace() {
	if m.engine.SpaceIsStale() {
		m.changeWorld(m.engine.UpdateSpace)
		m.reclaimWorld()
	}
}

// hasSeen is [rules.Engine.Sees].
func (ws *watchers) hasSeen(player string, since time.Duration, e ecs.Entity) bool {
	if ws.sawArrive != nil && ws.sawArrive(player, since, e) {
		since = rules.Present
	}
	return ws.present[player] > 0 && ws.planner.HasSeen(player, since, e)
}
