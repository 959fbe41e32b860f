package replica

import (
	"math"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/bitset"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/rules"
)

// eye is a place that a player sees from.
type eye struct {
	at    geom.Vec3
	reach float64
}

func (p *Planner) eyesOf(player string) []eye {
	g := &p.gates
	if g.eyes != nil {
		return g.eyes[player]
	}
	g.eyes = map[string][]eye{}
	for _, t := range p.world.Tables() {
		for n := 0; g.sight.Column(uint32(t.ID())) != nil && n < len(t.Entities()); n++ {
			e := t.Entities()[n]
			reach, owner := core.Find[rules.Sight](g.sight, e).Range, g.ownerOf(e.Index())
			if at, posed := p.poses.position(e); posed && reach >= 0 && owner != "" {
				g.eyes[owner] = append(g.eyes[owner], eye{at, reach})
			}
		}
	}
	return g.eyes[player]
}

// grid is a spatial index: points in buckets, by the hash of their cell.
type grid struct {
	built bool
	cell  float64
	// first has one more than the position of each bucket's first point, or 0.
	first  []uint32
	points []point
}

type point struct {
	at          geom.Vec3
	index, next uint32
}

// cellOf keeps far and undefined places within an int.
func (g *grid) cellOf(x float64) int {
	if c := math.Floor(x / g.cell); math.Abs(c) < 1<<29 {
		return int(c)
	} else if c < 0 {
		return -1 << 29
	}
	return 1 << 29
}

func (g *grid) bucket(x, y, z int) *uint32 {
	hash := (uint64(x)*0x9e3779b97f4a7c15 + uint64(y)*0xc2b2ae3d27d4eb4f + uint64(z)*0x165667b19e3779f9) >> 32
	return &g.first[hash&uint64(len(g.first)-1)]
}

// build sizes the cells by the median reach, so that most eyes look into 27 of them.
func (g *grid) build(p *Planner, entities []Entity) {
	var reaches []float64
	for _, eyes := range p.gates.eyes {
		for _, e := range eyes {
			reaches = append(reaches, e.reach)
		}
	}
	slices.Sort(reaches)
	g.built, g.cell, g.points = true, min(max(reaches[len(reaches)/2], 1e-9), 1e300), g.points[:0]
	g.first = lengthen(g.first[:0], 2<<bits.Len(uint(len(entities))))
	for _, e := range entities {
		if at, posed := p.poses.position(e); posed {
			bucket := g.bucket(g.cellOf(at.X), g.cellOf(at.Y), g.cellOf(at.Z))
			g.points = append(g.points, point{at, e.Index(), *bucket})
			*bucket = uint32(len(g.points))
		}
	}
}

// near adds the points within an eye's reach to found.
func (g *grid) near(e eye, found *bitset.Set) {
	consider := func(p *point) {
		if d := p.at.Sub(e.at); d.Dot(d) <= e.reach*e.reach {
			found.Add(p.index)
		}
	}
	if cells := 2*e.reach/g.cell + 2; cells*cells*cells > float64(len(g.points)) {
		for n := range g.points {
			consider(&g.points[n])
		}
		return
	}
	for x := g.cellOf(e.at.X - e.reach); x <= g.cellOf(e.at.X+e.reach); x++ {
		for y := g.cellOf(e.at.Y - e.reach); y <= g.cellOf(e.at.Y+e.reach); y++ {
			for z := g.cellOf(e.at.Z - e.reach); z <= g.cellOf(e.at.Z+e.reach); z++ {
				for n := *g.bucket(x, y, z); n != 0; n = g.points[n-1].next {
					consider(&g.points[n-1])
				}
			}
		}
	}
}
