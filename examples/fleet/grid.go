package fleet

import "github.com/orrery/orrery/geom"

// sectorSize is the side of a sector. Positions are relative to the sector, with
// X and Y from 0 to sectorSize.
const sectorSize = 1000.0

// grid lays the sectors out row by row. It wraps at every edge.
type grid struct{ columns, rows int }

// newGrid returns the squarest grid of exactly that many sectors.
func newGrid(sectors int) grid {
	rows := 1
	for n := 2; n*n <= sectors; n++ {
		if sectors%n == 0 {
			rows = n
		}
	}
	return grid{columns: sectors / rows, rows: rows}
}

// neighbour returns the sector that lies dx columns and dy rows from another.
// Each is -1, 0 or 1.
func (g grid) neighbour(sector, dx, dy int) int {
	column, row := sector%g.columns+dx, sector/g.columns+dy
	return (row+g.rows)%g.rows*g.columns + (column+g.columns)%g.columns
}

// beyond tells which borders a position has passed, as a step across the grid.
func beyond(p geom.Vec3) (dx, dy int) { return side(p.X), side(p.Y) }

func side(coordinate float64) int {
	switch {
	case coordinate < 0:
		return -1
	case coordinate > sectorSize:
		return 1
	}
	return 0
}

// wrap returns a position as the sector that holds it sees it.
func wrap(p geom.Vec3) geom.Vec3 {
	dx, dy := beyond(p)
	return p.Sub(geom.XY(float64(dx), float64(dy)).Scale(sectorSize))
}
