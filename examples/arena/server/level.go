package server

import "github.com/orrery/orrery/geom"

// The arena is centred on the origin, with Y pointing south. Each quarter is a sector, and a mirror image of the others.
const (
	HalfWidth  = 22
	HalfHeight = 14
)

// Sectors has the sectors' names.
var Sectors = []string{"north-west", "north-east", "south-west", "south-east"}

// The south-east quarter.
var (
	heroStart = geom.XY(3, 2)
	nests     = []geom.Vec3{{X: 19, Y: 11}, {X: 19, Y: 4}, {X: 12, Y: 12}, {X: 13, Y: 4}, {X: 4, Y: 12}}
	walls     = [][2]geom.Vec3{
		{{X: HalfWidth}, {X: HalfWidth + 1, Y: HalfHeight + 1}},
		{{Y: HalfHeight}, {X: HalfWidth, Y: HalfHeight + 1}},
		{{X: 0, Y: 7}, {X: 0.5, Y: 11}},
		{{X: 12, Y: 0}, {X: 18, Y: 0.5}},
		{{X: 6, Y: 6}, {X: 10, Y: 7}},
		{{X: 9, Y: 4}, {X: 10, Y: 6}},
		{{X: 15, Y: 7}, {X: 17, Y: 9}},
	}
)

// sectorAt returns the sector that a point lies in.
func sectorAt(point geom.Vec3) string {
	index := 0
	if point.X >= 0 {
		index++
	}
	if point.Y >= 0 {
		index += 2
	}
	return Sectors[index]
}

// mirrored returns a sector's image of a point in the south-east.
func mirrored(point geom.Vec3, sector string) geom.Vec3 {
	if sector == "north-west" || sector == "south-west" {
		point.X = -point.X
	}
	if sector == "north-west" || sector == "north-east" {
		point.Y = -point.Y
	}
	return point
}
