package replicator

import (
	"slices"
	"time"
)

// lossMemory is how long it is remembered, at least, that an entity has left a player's sight.
const lossMemory = 2 * time.Second

// losses has the players who have lately stopped seeing each guarded entity. Their clients may still have it, as that
// frame is on its way. It is empty, and recent is nil, unless [Planner.RememberLosses] has been called.
type losses struct {
	// recent has those since start, and older those of the span before.
	recent, older map[Entity][]string
	start         time.Time
}

// RememberLosses has [Planner.RecentAccess] know those who saw an entity in the last two to four seconds.
func (p *Planner) RememberLosses() {
	if p.losses.recent == nil {
		p.losses.recent = map[Entity][]string{}
	}
}

func (l *losses) note(e Entity, player string) {
	if l.recent != nil && e != 0 && !slices.Contains(l.recent[e], player) {
		l.recent[e] = append(l.recent[e], player)
	}
}

func (l *losses) forgetOld(now time.Time) {
	age := now.Sub(l.start)
	if l.recent == nil || age < lossMemory {
		return
	}
	l.older, l.recent, l.start = l.recent, map[Entity][]string{}, now
	if age >= 2*lossMemory {
		l.older = nil
	}
}

// RecentAccess adds to an entity's access those who have lately lost sight of it, and returns that.
func (p *Planner) RecentAccess(a *Access, e Entity) *Access {
	p.losses.forgetOld(p.engine.Now)
	for _, player := range slices.Concat(p.losses.recent[e], p.losses.older[e]) {
		a.add(player)
	}
	return a
}
