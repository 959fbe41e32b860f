package rules

import "slices"

// GoesByDistance reports whether any rule of visibility has game.Nearby.
func (g *Game) GoesByDistance() bool {
	for n := range g.Restrictions {
		if g.Restrictions[n].Viewers.Near {
			return true
		}
	}
	return slices.ContainsFunc(g.Replicated, func(r *ReplicatedType) bool { return r.Viewers != nil && r.Viewers.Near })
}

// AdmitsPlayers reports whether the game is asked who may watch a sector.
func (g *Game) AdmitsPlayers() bool {
	return slices.ContainsFunc(g.Plugins, func(p *Plugin) bool { return len(p.PlayerAdmitters) > 0 })
}
