package server

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// SeedWalls gives a sector a copy of every wall, its neighbours' too. A search finds only its own sector's entities, and
// a hero near a border must bump into the same walls on either side of it, or its player's prediction would be wrong.
func SeedWalls(w *ecs.World) {
	for _, sector := range Sectors {
		for _, corners := range walls {
			center, half := corners[0].Lerp(corners[1], 0.5), corners[1].Sub(corners[0]).Scale(0.5)
			half.Z = 1
			shape := transform.Bounds{Box: geom.Box{Min: half.Scale(-1), Max: half}}
			w.Spawn(shared.Wall{}, shape, transform.Local{Position: mirrored(center, sector)})
		}
	}
}
