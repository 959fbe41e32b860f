package shared

import (
	"fmt"
	"hash/fnv"
	"math"

	"github.com/orrery/orrery/geom"
)

// SectorSize is the side of a sector. Positions are those of the whole map, from zero up.
const SectorSize = 1000.0

// Grid lays the sectors out row by row. It wraps at every edge.
type Grid struct{ Columns, Rows int }

// NewGrid returns the squarest grid of exactly that many sectors.
func NewGrid(sectors int) Grid {
	rows := 1
	for n := 2; n*n <= sectors; n++ {
		if sectors%n == 0 {
			rows = n
		}
	}
	return Grid{Columns: sectors / rows, Rows: rows}
}

// Len returns the number of sectors.
func (g Grid) Len() int { return g.Columns * g.Rows }

// Place returns the place of the sector with an index, from 0.
func (g Grid) Place(index int) Place { return Place{g, index % g.Columns, index / g.Columns} }

// Home returns the sector in which a player launches.
func (g Grid) Home(player string) Place {
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(player)) // a hash takes all that it is given
	return g.Place(int(sum.Sum32() % uint32(g.Len())))
}

// Place is the resource that says where a sector lies in the grid.
type Place struct {
	Grid        Grid
	Column, Row int
}

// Name returns the sector's name on the host, which is its column and row, as in "2-0".
func (p Place) Name() string { return fmt.Sprintf("%d-%d", p.Column, p.Row) }

// Index is the inverse of [Grid.Place].
func (p Place) Index() int { return p.Row*p.Grid.Columns + p.Column }

// Origin returns the sector's lowest corner.
func (p Place) Origin() geom.Vec3 {
	return geom.XY(float64(p.Column), float64(p.Row)).Scale(SectorSize)
}

// Contains reports whether a position is within the sector's borders.
func (p Place) Contains(position geom.Vec3) bool {
	at := position.Sub(p.Origin())
	return at.X >= 0 && at.X <= SectorSize && at.Y >= 0 && at.Y <= SectorSize
}

// Wrap returns the point of the sector that is a whole number of sectors from a position.
func (p Place) Wrap(position geom.Vec3) geom.Vec3 {
	corner := geom.XY(math.Floor(position.X/SectorSize), math.Floor(position.Y/SectorSize)).Scale(SectorSize)
	return position.Add(p.Origin().Sub(corner))
}
