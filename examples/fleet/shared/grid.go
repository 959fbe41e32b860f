package shared

import (
	"fmt"
	"hash/fnv"

	"github.com/orrery/orrery/geom"
)

// SectorSize is the side of a sector. A ship's position is relative to its sector, with X and Y
// from 0 to SectorSize.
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

// Origin returns where the sector's position zero lies on a map of the whole grid.
func (p Place) Origin() geom.Vec3 {
	return geom.XY(float64(p.Column), float64(p.Row)).Scale(SectorSize)
}

// Toward returns the sector that holds a position, which may be up to one sector outside this one.
func (p Place) Toward(position geom.Vec3) Place {
	p.Column = (p.Column + side(position.X) + p.Grid.Columns) % p.Grid.Columns
	p.Row = (p.Row + side(position.Y) + p.Grid.Rows) % p.Grid.Rows
	return p
}

// Inside reports whether a position is within the borders of its sector.
func Inside(position geom.Vec3) bool { return side(position.X) == 0 && side(position.Y) == 0 }

// Wrap returns a position as the sector that holds it sees it.
func Wrap(position geom.Vec3) geom.Vec3 {
	return position.Sub(geom.XY(float64(side(position.X)), float64(side(position.Y))).Scale(SectorSize))
}

func side(coordinate float64) int {
	switch {
	case coordinate < 0:
		return -1
	case coordinate > SectorSize:
		return 1
	}
	return 0
}
