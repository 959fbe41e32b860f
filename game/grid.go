package game

import (
	"reflect"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// GridOption is a setting for [Grid]. The zero GridOption sets nothing.
type GridOption struct{ apply func(*gridSettings) }

type gridSettings struct {
	rules.Grid
	hasMargin, hasHysteresis bool
}

// Grid cuts the game's map into square sectors, its cells, which act as one place. Positions are the map's in every
// cell, from zero up. The sector of column 2 and row 0 of the grid "land" is "land-2-0", or with an empty name "2-0".
// A cell is made when it is first needed.
//
// It needs [Cells]. It loads transform.Module and, unless the [Margin] is zero, spatial.Module. A game has at most one grid.
//
// A client that predicts needs the grid too. So that it need not hold the seed, a later call with the same name may give
// just [SeedCells] and [PauseCells].
func Grid(p *Plugin, name string, options ...GridOption) {
	g := gridSettings{Grid: rules.Grid{Name: name}}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&g)
		}
	}
	g.Amends = g.Columns == 0 && g.Rows == 0 && g.Size == 0 && !g.hasMargin && !g.hasHysteresis && !g.Wraps && !g.OnXZ
	if !g.hasMargin {
		g.Margin = g.Size / 8
	}
	if !g.hasHysteresis {
		g.Hysteresis = g.Size / 128
	}
	Load(p, transform.Module())
	if g.Margin > 0 {
		Load(p, spatial.Module())
	}
	p.rules.Grids = append(p.rules.Grids, g.Grid)
}

// Cells gives a grid its columns along X, its rows along Y, and the side of each cell.
func Cells(columns, rows int, size float64) GridOption {
	return GridOption{func(g *gridSettings) { g.Columns, g.Rows, g.Size = columns, rows, size }}
}

// Margin sets how far beyond its borders a cell has ghosts of its neighbours' entities. Make it the longest search
// that must cross a border. The default is an eighth of a cell, and zero means no ghosts.
func Margin(distance float64) GridOption {
	return GridOption{func(g *gridSettings) { g.Margin, g.hasMargin = distance, true }}
}

// Hysteresis sets how far a root goes past a border before it is handed over, so that one which walks along the border
// stays in its cell. The default is a 128th of a cell.
func Hysteresis(distance float64) GridOption {
	return GridOption{func(g *gridSettings) { g.Hysteresis, g.hasHysteresis = distance, true }}
}

// Wrapping joins the opposite edges of the map. Without it, roaming roots stop at the edges.
func Wrapping() GridOption { return GridOption{func(g *gridSettings) { g.Wraps = true }} }

// OnXZ has the rows run along Z, for a world in which Y is up.
func OnXZ() GridOption { return GridOption{func(g *gridSettings) { g.OnXZ = true }} }

// PauseCells has a cell stop ticking, and later unload, once no player or call of the host has needed it for a time. Without
// it a cell whose systems always have work runs from its first use on.
func PauseCells(after time.Duration) GridOption {
	return GridOption{func(g *gridSettings) { g.PauseAfter = after }}
}

// SeedCells has a function fill each cell as it is made. It may run for several cells at once, and again after a crash
// that has left nothing of the cell.
func SeedCells(seed func(w *ecs.World, cell Cell) error) GridOption {
	return GridOption{func(g *gridSettings) {
		g.Seed = nil
		if seed != nil {
			g.Seed = func(w *core.World, of *rules.Grid, c rules.Cell) error { return seed((*ecs.World)(w), cellOf(of, c)) }
		}
	}}
}

// Roam has the grid hand over each root with the component T, along with its tree, once its transform.Local is past
// a border. A root has neither an owner nor a spatial parent.
//
// If the next cell refuses it, [Returned] or [Stayed] is emitted, and for a second its cell's borders stop it.
// A coordinate that is NaN or infinite is set to that of the cell's middle, with a warning.
func Roam[T any](p *Plugin) { p.rules.Roaming = append(p.rules.Roaming, reflect.TypeFor[T]()) }

// Cell is a sector of the game's [Grid].
type Cell struct {
	Sector      string
	Column, Row int
	// Min and Max are its corners on the map.
	Min, Max geom.Vec3
}

func cellOf(g *rules.Grid, c rules.Cell) Cell {
	corner := func(column, row int) geom.Vec3 {
		return g.WithFlat(geom.Vec3{}, float64(column)*g.Size, float64(row)*g.Size)
	}
	return Cell{g.SectorName(c), c.Column, c.Row, corner(c.Column, c.Row), corner(c.Column+1, c.Row+1)}
}

// CellAt returns the cell that holds a position, or the nearest. It is the zero Cell in a game with no grid.
func (g *Game) CellAt(position geom.Vec3) Cell {
	grid := rules.Open(g).Grid
	if grid == nil {
		return Cell{}
	}
	return cellOf(grid, grid.CellAt(position))
}

// CellNamed returns the cell that a sector is, if it is one.
func (g *Game) CellNamed(sector string) (Cell, bool) {
	grid := rules.Open(g).Grid
	c, ok := grid.CellNamed(sector)
	if !ok {
		return Cell{}, false
	}
	return cellOf(grid, c), true
}
