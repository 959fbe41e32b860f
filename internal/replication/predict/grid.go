package predict

import (
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/search"
	"github.com/orrery/orrery/internal/world/spatial"
	"github.com/orrery/orrery/transform"
)

// This file has predicted steps meet the borders of a grid as the server's do.

// neighbourhood is the mirrors that steps may read as ghosts.
type neighbourhood struct {
	// leads has, for each mirror, its sector's time less the client's, as of its last message.
	leads map[*mirror.Mirror]time.Duration
	// current has the mirrors whose engines have been given those as they are.
	current map[*mirror.Mirror]bool
}

// noteNeighbour takes the sector's time in a message.
func (p *Predictor) noteNeighbour(now time.Duration, m *mirror.Mirror, sectorTime time.Duration) {
	n := &p.neighbours
	if p.game.Grid == nil {
		return
	}
	if n.leads == nil {
		n.leads, n.current = map[*mirror.Mirror]time.Duration{}, map[*mirror.Mirror]bool{}
	}
	// Its frames may all have come before there was a predictor.
	if _, known := n.leads[m]; !known {
		if index := search.Find(m.Engine.World); index != nil {
			index.Record(0, sectorTime)
		}
	}
	n.leads[m] = sectorTime - now
	clear(n.current)
}

func (n *neighbourhood) forget(m *mirror.Mirror) {
	delete(n.leads, m)
	clear(n.current)
}

// lend has the steps that run on a mirror read the others.
func (n *neighbourhood) lend(to *mirror.Mirror) {
	if n.leads == nil || n.current[to] {
		return
	}
	n.current[to] = true
	var others []rules.Mirror
	for m, lead := range n.leads {
		others = append(others, rules.Mirror{Sector: m.Sector(), World: m.Engine.World, Ahead: lead - n.leads[to]})
	}
	to.Engine.ReadAsGhosts(to.Sector(), others)
}

// confine keeps a roaming root on a map that does not wrap, as a cell does at the end of each tick.
func (p *Predictor) confine(b *Body) {
	g := p.game.Grid
	cell, isCell := g.CellNamed(b.Mirror.Sector())
	pose, posed := b.local()
	if !isCell || g.Wraps || !posed || g.Confine(pose.Position, cell) == pose.Position {
		return
	}
	roams := slices.ContainsFunc(g.Roaming, func(t reflect.Type) bool { return !b.Value(t).IsNil() })
	if w := b.Mirror.Engine.World; b.Mirror.Has(b.Entity) {
		i := b.Entity.Index()
		// The marker need not be replicated, and a player's own entity is all but sure to have one.
		roams = (roams || b == p.hero && len(g.Roaming) > 0) && w.ChildOf().Target(i) == 0 && spatial.Of(w).Attached.Target(i) == 0
	}
	if roams {
		pose.Position = g.Confine(pose.Position, cell)
		b.values.Set(reflect.TypeFor[transform.Local](), mem.PtrOf(&pose))
	}
}

// hasWrapped reports whether two positions are one point of a map that wraps, on either side of its seam. Sums round
// otherwise there, so they need not be exactly a period apart.
func (p *Predictor) hasWrapped(a, b geom.Vec3) bool {
	g := p.game.Grid
	if g == nil || !g.Wraps {
		return false
	}
	period, gap := g.Period(), b.Sub(a)
	columns, rows := g.Flat(period)
	x, y := g.Flat(gap)
	rest := g.WithFlat(gap, math.Remainder(x, columns), math.Remainder(y, rows))
	return rest != gap && rest.Length() < 1e-12*period.Length()
}
