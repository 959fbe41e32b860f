package rules

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/spell"
)

// Grid describes a map that is cut into square sectors. Positions are the map's in every cell. The map starts at zero.
type Grid struct {
	// Name starts the name of each cell. It may be empty.
	Name          string
	Columns, Rows int
	// Size is the side of a cell. Margin is how far ghosts reach, and Hysteresis how far a root strays before it is handed over.
	Size, Margin, Hysteresis float64
	Wraps                    bool
	// OnXZ means that the rows run along Z, and not along Y.
	OnXZ bool
	// Roaming has the components whose roots roam.
	Roaming []reflect.Type
	// PauseAfter is that of the cells' [SectorFamily].
	PauseAfter time.Duration
	// Seed fills a new cell. It may be nil.
	Seed func(w *core.World, of *Grid, cell Cell) error
	// Amends means that this has no shape, and gives its Seed and PauseAfter to an earlier grid of its name.
	Amends bool
}

// Cell is a place in a grid.
type Cell struct{ Column, Row int }

// Direction leads from a cell to one of the nine around it, itself included. They count row by row.
type Direction uint8

const (
	// Centre leads to the cell itself.
	Centre Direction = 4
	// Directions is how many there are.
	Directions Direction = 9
	// maxCells bounds the columns, and the rows.
	maxCells = 1 << 20
)

// Offset returns the columns and rows that the direction leads over.
func (d Direction) Offset() (columns, rows int) { return int(d)%3 - 1, int(d)/3 - 1 }

// Opposite returns the way back.
func (d Direction) Opposite() Direction { return Directions - 1 - d }

// SectorName returns the name of a cell's sector, such as "land-2-0".
func (g *Grid) SectorName(c Cell) string {
	name := strconv.Itoa(c.Column) + "-" + strconv.Itoa(c.Row)
	if g.Name == "" {
		return name
	}
	return g.Name + "-" + name
}

// CellNamed undoes SectorName. A nil grid has no cells.
func (g *Grid) CellNamed(sector string) (Cell, bool) {
	if g == nil {
		return Cell{}, false
	}
	column, row, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(sector, g.Name), "-"), "-")
	var c Cell
	c.Column, _ = strconv.Atoi(column) // a failure gives another name
	c.Row, _ = strconv.Atoi(row)
	return c, g.Has(c) && g.SectorName(c) == sector
}

// Has reports whether a cell is on the map.
func (g *Grid) Has(c Cell) bool {
	return c.Column >= 0 && c.Column < g.Columns && c.Row >= 0 && c.Row < g.Rows
}

// Flat returns the coordinates of a position along the columns and the rows.
func (g *Grid) Flat(p geom.Vec3) (x, y float64) {
	if g.OnXZ {
		return p.X, p.Z
	}
	return p.X, p.Y
}

// WithFlat returns a position with other coordinates along the columns and the rows.
func (g *Grid) WithFlat(p geom.Vec3, x, y float64) geom.Vec3 {
	if g.OnXZ {
		return geom.Vec3{X: x, Y: p.Y, Z: y}
	}
	return geom.Vec3{X: x, Y: y, Z: p.Z}
}

func (g *Grid) length(cells int) float64 { return float64(float64(cells) * g.Size) }

// Period returns the size of a map that wraps, and otherwise zero. It is zero along the third axis.
func (g *Grid) Period() geom.Vec3 {
	if !g.Wraps {
		return geom.Vec3{}
	}
	return g.WithFlat(geom.Vec3{}, g.length(g.Columns), g.length(g.Rows))
}

// Box returns a cell with some room around it. It has no end along the third axis.
func (g *Grid) Box(c Cell, room float64) geom.Box {
	up := geom.Vec3{Y: math.Inf(1), Z: math.Inf(1)}
	return geom.Box{
		Min: g.WithFlat(up.Scale(-1), g.length(c.Column)-room, g.length(c.Row)-room),
		Max: g.WithFlat(up, g.length(c.Column+1)+room, g.length(c.Row+1)+room),
	}
}

// Middle returns the centre of a cell.
func (g *Grid) Middle(c Cell) geom.Vec3 {
	return g.WithFlat(geom.Vec3{}, g.length(c.Column)+float64(g.Size/2), g.length(c.Row)+float64(g.Size/2))
}

// Reach is how far beyond its borders a cell has ghosts: the margin around any root that it may own.
func (g *Grid) Reach() float64 { return g.Margin + g.Hysteresis }

// CellAt returns the cell that holds a position. Off a map that does not wrap that is the nearest. NaN counts as zero.
func (g *Grid) CellAt(p geom.Vec3) Cell {
	x, y := g.Flat(p)
	return Cell{g.cellAlong(x, g.Columns), g.cellAlong(y, g.Rows)}
}

func (g *Grid) cellAlong(x float64, cells int) int {
	if g.Wraps {
		x = math.Mod(x, g.length(cells))
		if x < 0 {
			x += g.length(cells)
		}
	}
	if !(x > 0) {
		return 0
	}
	return int(min(x/g.Size, float64(cells-1)))
}

// Confine returns a position as a cell keeps it. On a map that wraps, that is its image which is nearest to the cell,
// unless it is within the hysteresis. On another it is the nearest point of the map.
func (g *Grid) Confine(p geom.Vec3, c Cell) geom.Vec3 {
	x, y := g.Flat(p)
	return g.WithFlat(p, g.confineAlong(x, c.Column, g.Columns), g.confineAlong(y, c.Row, g.Rows))
}

func (g *Grid) confineAlong(x float64, cell, cells int) float64 {
	period, middle := g.length(cells), g.length(cell)+float64(g.Size/2)
	if !g.Wraps {
		return min(max(x, 0), period)
	}
	if math.Abs(x-middle) <= max(float64(g.Size/2)+g.Hysteresis, period/2) {
		return x
	}
	x = math.Mod(x, period)
	return x - float64(math.Round((x-middle)/period)*period)
}

// Neighbour returns the cell in a direction, and what must be added to its positions to have them beside c. That is
// zero but over the seam of a map that wraps. On a map that is two cells across, several directions lead to one cell.
func (g *Grid) Neighbour(c Cell, d Direction) (neighbour Cell, shift geom.Vec3, ok bool) {
	columns, rows := d.Offset()
	beside := Cell{c.Column + columns, c.Row + rows}
	if !g.Wraps {
		return beside, shift, g.Has(beside)
	}
	neighbour = Cell{(beside.Column + g.Columns) % g.Columns, (beside.Row + g.Rows) % g.Rows}
	return neighbour, g.WithFlat(shift, g.length(beside.Column-neighbour.Column), g.length(beside.Row-neighbour.Row)), true
}

// Toward returns the first direction that leads from one cell to another.
func (g *Grid) Toward(from, to Cell) (Direction, bool) {
	if from == to {
		return Centre, true
	}
	for d := range Directions {
		if neighbour, _, ok := g.Neighbour(from, d); ok && neighbour == to {
			return d, true
		}
	}
	return 0, false
}

func (g *Grid) check() error {
	outsideName := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_'
	}
	switch {
	case len(g.Name) > 32 || strings.ContainsFunc(g.Name, outsideName):
		return errors.New("its name must be up to 32 ASCII letters, digits or _")
	case min(g.Columns, g.Rows) < 1 || max(g.Columns, g.Rows) > maxCells:
		return fmt.Errorf("it has %d by %d cells; give game.Cells from 1 to %d of each", g.Columns, g.Rows, maxCells)
	case !(g.Size > 0) || math.IsInf(g.length(maxCells), 0):
		return fmt.Errorf("the size of a cell is %v, and must be finite and above zero", g.Size)
	case !(g.Margin >= 0) || !(g.Hysteresis >= 0):
		return fmt.Errorf("its margin is %v and its hysteresis %v, and both must be zero or more", g.Margin, g.Hysteresis)
	case g.Reach()+g.Hysteresis > g.Size:
		return fmt.Errorf("its margin of %v and twice its hysteresis of %v are more than a cell of %v; use larger cells", g.Margin, g.Hysteresis, g.Size)
	case g.PauseAfter < 0:
		return fmt.Errorf("its cells pause after %v, which is negative", g.PauseAfter)
	case g.Wraps && g.Margin > 0 && min(g.Columns, g.Rows) == 1:
		return errors.New("it wraps and is one cell across, so a cell would have ghosts of itself; give it two, or game.Margin(0)")
	}
	return nil
}

func (g *Grid) family() *SectorFamily {
	has := func(name string) bool {
		_, ok := g.CellNamed(name)
		return ok
	}
	seed := func(w *ecs.World, name string) error {
		if g.Seed == nil {
			return nil
		}
		cell, _ := g.CellNamed(name)
		return g.Seed((*core.World)(w), g, cell)
	}
	return &SectorFamily{Has: has, Seed: seed, PauseAfter: g.PauseAfter}
}

// linkGrids gives the game the grid of a plugin.
func (l *linker) linkGrids(p *Plugin) {
	for _, g := range p.Grids {
		if g.Amends && l.Grid != nil && l.Grid.Name == g.Name {
			l.amendGrid(p, g)
		} else if err := g.check(); err != nil {
			l.problem(p, "the grid %q: %w", g.Name, err)
		} else if l.Grid != nil {
			l.problem(p, "the game has the grid %q already, and can have only one", l.Grid.Name)
		} else {
			l.Grid = &g
			l.Families = append(l.Families, g.family())
		}
	}
}

func (l *linker) amendGrid(p *Plugin, more Grid) {
	g := l.Grid
	if g.Seed != nil && more.Seed != nil || g.PauseAfter != 0 && more.PauseAfter != 0 {
		l.problem(p, "the grid %q is given a seed or a pause twice", g.Name)
		return
	}
	if more.Seed != nil {
		g.Seed = more.Seed
	}
	g.PauseAfter += more.PauseAfter
	if err := g.check(); err != nil {
		l.problem(p, "the grid %q: %w", g.Name, err)
		return
	}
	l.Family(g.SectorName(Cell{})).PauseAfter = g.PauseAfter
}

// checkRoaming gathers the roaming components, and checks them against a world that has been set up.
func (l *linker) checkRoaming(e *Engine) {
	for _, p := range l.Plugins {
		for _, t := range p.Roaming {
			switch _, err := e.componentFor(p, t); {
			case err != nil:
				l.problem(p, "game.Roam[%s]: %w", spell.Type(t), err)
			case l.Grid == nil:
				l.problem(p, "game.Roam[%s]: the game has no grid; call game.Grid", spell.Type(t))
			default:
				l.Grid.Roaming = append(l.Grid.Roaming, t)
			}
		}
	}
}
