package game_test

import (
	"fmt"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

func ExampleGrid() {
	type Wolf struct{}
	p := game.NewPlugin("wild", "1.0.0")
	game.DefineComponent[Wolf](p, "Wolf")

	game.Grid(p, "land", game.Cells(4, 4, 256), game.Margin(40), game.SeedCells(func(w *ecs.World, cell game.Cell) error {
		w.Spawn(Wolf{}, transform.At(cell.Min.X+10, cell.Min.Y+10, 0))
		return nil
	}))
	game.Roam[Wolf](p)

	g, err := game.New(p)
	fmt.Println(g.CellAt(geom.XY(600, 10)).Sector, err)
	// Output: land-2-0 <nil>
}
