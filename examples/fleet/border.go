package fleet

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// addGrid lays the sectors out, and has the engine hand ships over. A ship leaves in the tick that takes it over
// a border. Ships never meet, so the cells need no ghosts.
func addGrid(p *game.Plugin, grid shared.Grid, seed func(*ecs.World, shared.Place) error) {
	game.Grid(p, "", game.Cells(grid.Columns, grid.Rows, shared.SectorSize), game.Wrapping(), game.Margin(0), game.Hysteresis(0),
		game.SeedCells(func(w *ecs.World, cell game.Cell) error {
			return seed(w, shared.Place{Grid: grid, Column: cell.Column, Row: cell.Row})
		}))
	game.Roam[shared.Ship](p)

	access := []game.Access{game.Reads[shared.Place](), game.Writes[transform.Local](), game.Writes[shared.Velocity]()}
	game.React(p, "Arrive", countCrossing, game.Writes[shared.Ship]())
	game.React(p, "Return", func(r *game.Reaction, e game.Returned) error { return rebound(r, e.Root) }, access...)
	game.React(p, "Stay", func(r *game.Reaction, e game.Stayed) error { return rebound(r, e.Root) }, access...)
}

func countCrossing(r *game.Reaction, e game.Arrived) error {
	if ship, ok := game.Get[shared.Ship](r, e.Root); ok { // or it is another plugin's tree
		ship.Crossings++
		game.Set(r, e.Root, ship)
	}
	return nil
}

// rebound turns a ship back from a border that it could not cross, as from a mirror.
func rebound(r *game.Reaction, root ecs.Entity) error {
	v, ok := game.Get[shared.Velocity](r, root)
	if !ok {
		return nil
	}
	pose, _ := game.Get[transform.Local](r, root)
	here, _ := game.GetResource[shared.Place](r)
	pose.Position.X, v.X = bounce(pose.Position.X, v.X, here.Origin().X)
	pose.Position.Y, v.Y = bounce(pose.Position.Y, v.Y, here.Origin().Y)
	pose.Rotation = geom.Heading(v.Heading())
	game.Set(r, root, pose)
	game.Set(r, root, v)
	return nil
}

// bounce returns a coordinate and a speed along one axis after a bounce off the border that has been passed, if any.
// The sector starts at low.
func bounce(coordinate, speed, low float64) (float64, float64) {
	switch high := low + shared.SectorSize; {
	case coordinate < low:
		return low + (low - coordinate), -speed
	case coordinate > high:
		return high - (coordinate - high), -speed
	}
	return coordinate, speed
}
