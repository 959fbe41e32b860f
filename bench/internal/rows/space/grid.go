package space

import (
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/geom"
)

// A grid is the baseline: a flat array of cells as wide as the radius, over a square that is known in advance. It is
// built by a counting sort, so the points of neighbouring cells in a row lie together. It reuses its memory.
type grid struct {
	columns int
	starts  []uint32 // where the points of each cell begin
	cells   []uint32 // the cell of each point
	points  []point
}

type point struct {
	at geom.Vec3
	id uint32
}

func newGrid(c *crowd) *grid {
	g := &grid{columns: cellOf(c.side) + 1, cells: make([]uint32, len(c.positions)), points: make([]point, len(c.positions))}
	g.starts = make([]uint32, g.columns*g.columns+2)
	g.build(c.positions)
	return g
}

func cellOf(x float64) int { return int(x * (1 / radius)) }

func (g *grid) build(positions []geom.Vec3) {
	starts, cells, points, columns := g.starts, g.cells[:len(positions)], g.points, g.columns
	clear(starts)
	for i := range positions {
		cell := cellOf(positions[i].Y)*columns + cellOf(positions[i].X)
		cells[i] = uint32(cell)
		starts[cell+2]++
	}
	for cell := 2; cell < len(starts); cell++ {
		starts[cell] += starts[cell-1]
	}
	for i, cell := range cells {
		points[starts[cell+1]] = point{positions[i], uint32(i)}
		starts[cell+1]++
	}
}

// within appends the ids of the points within the radius.
func (g *grid) within(dst []uint32, center geom.Vec3) []uint32 {
	left, right := max(cellOf(center.X-radius), 0), min(cellOf(center.X+radius), g.columns-1)
	bottom, top := max(cellOf(center.Y-radius), 0), min(cellOf(center.Y+radius), g.columns-1)
	for row := bottom; row <= top; row++ {
		points := g.points[g.starts[row*g.columns+left]:g.starts[row*g.columns+right+1]]
		for i := range points {
			if d := points[i].at.Sub(center); d.Dot(d) <= radius*radius {
				dst = append(dst, points[i].id)
			}
		}
	}
	return dst
}

// search returns the sum of the ids, counted from 1, that are found round some places.
func (g *grid) search(centers []geom.Vec3) (sum uint64) {
	var buffer [128]uint32
	for _, center := range centers {
		for _, id := range g.within(buffer[:0], center) {
			sum += uint64(id) + 1
		}
	}
	return sum
}

// RadiusInGrid is the baseline of spatial-radius.
func RadiusInGrid(size int) trial.Round {
	c := newCrowd(size)
	g := newGrid(c)
	return func(s *trial.Sample) {
		centers := c.places(Searches(size))
		s.Time(func() { s.Sum.Add(g.search(centers)) })
	}
}

// RebuildGrid is the baseline of spatial-update.
func RebuildGrid(size int) trial.Round {
	c := newCrowd(size)
	g := newGrid(c)
	return func(s *trial.Sample) {
		c.move()
		s.Time(func() { g.build(c.positions) })
		s.Sum.Add(g.search(c.places(checks)))
	}
}
