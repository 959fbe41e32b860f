package server

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// Town is the middle cell, which has the heroes' start and the gate, and no nests.
const Town = "arena-1-1"

const size = shared.CellSize

// A dungeon has the town's coordinates.
var (
	townCorner = geom.XY(size, size)
	heroStart  = geom.XY(36, 36)
	gateAt     = geom.XY(36, 42)
)

// block is a wall, measured from the corner of its cell.
type block struct{ left, top, right, bottom float64 }

var (
	westEdge, eastEdge   = block{0, 0, 1, size}, block{size - 1, 0, size, size}
	northEdge, southEdge = block{0, 0, size, 1}, block{0, size - 1, size, size}
	// These lie across a border. One cell has each, and the other finds its ghost.
	overEast, overSouth = block{size - 3, 4, size + 3, 5}, block{4, size - 3, 5, size + 3}

	pillars = []block{{6, 6, 7, 7}, {17, 6, 18, 7}, {6, 17, 7, 18}, {17, 17, 18, 18}}
	ruins   = []block{{8, 8, 13, 9}, {8, 9, 9, 12}, {15, 15, 17, 17}}
	vault   = []block{westEdge, eastEdge, northEdge, southEdge, {6, 9, 18, 10}, {6, 10, 7, 15}, {17, 10, 18, 15}}
)

// SeedCell gives a new cell its walls, and its monsters or the gate.
func SeedCell(w *ecs.World, cell game.Cell) error {
	if cell.Sector != Town {
		spawnMonster(w, nest{At: cell.Min.Add(geom.XY(12, 12)), Drops: shared.Bomb}, true)
		for _, at := range []geom.Vec3{{X: 19, Y: 9}, {X: 11, Y: 20}, {X: 4, Y: 12}, {X: 12, Y: 4}} {
			spawnMonster(w, nest{At: cell.Min.Add(at), Drops: shared.Potion}, false)
		}
	}
	return SeedScenery(w, cell)
}

// SeedScenery is [SeedCell] without the monsters.
func SeedScenery(w *ecs.World, cell game.Cell) error {
	if cell.Sector == Town {
		w.Spawn(shared.Gate{}, transform.Local{Position: gateAt})
		build(w, cell.Min, pillars...)
	} else {
		build(w, cell.Min, ruins...)
	}
	if cell.Column == 0 {
		build(w, cell.Min, westEdge)
	}
	if cell.Row == 0 {
		build(w, cell.Min, northEdge)
	}
	east, south := overEast, overSouth
	if cell.Column == shared.Cells-1 {
		east = eastEdge
	}
	if cell.Row == shared.Cells-1 {
		south = southEdge
	}
	build(w, cell.Min, east, south)
	return nil
}

func seedDungeon(w *ecs.World, _ dungeon) error {
	w.Spawn(shared.Gate{Out: true}, transform.Local{Position: gateAt})
	build(w, townCorner, vault...)
	for x := 4.0; x <= 20; x += 4 {
		spawnMonster(w, nest{At: townCorner.Add(geom.XY(x, 3)), Drops: shared.Bomb}, true)
		spawnMonster(w, nest{At: townCorner.Add(geom.XY(x, 6)), Drops: shared.Potion}, false)
	}
	return nil
}

func build(w *ecs.World, corner geom.Vec3, blocks ...block) {
	for _, b := range blocks {
		center := corner.Add(geom.XY(b.left+b.right, b.top+b.bottom).Scale(0.5))
		half := geom.Vec3{X: (b.right - b.left) / 2, Y: (b.bottom - b.top) / 2, Z: 1}
		w.Spawn(shared.Wall{}, transform.Bounds{Box: geom.Box{Min: half.Scale(-1), Max: half}}, transform.Local{Position: center})
	}
}
