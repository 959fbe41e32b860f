package search

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
)

// Hit has the fields of spatial.Hit, which says what they mean.
type Hit = struct {
	Entity   core.Entity
	Point    geom.Vec3
	Distance float64
}

// Result lets a search append to a slice of spatial.Hit, which this package cannot name.
type Result interface{ ~Hit }

// compare orders hits by distance, and then by id.
func compare[H Result](a, b H) int {
	return cmp.Or(cmp.Compare(Hit(a).Distance, Hit(b).Distance), cmp.Compare(Hit(a).Entity, Hit(b).Entity))
}

func sortHits[H Result](hits []H) { slices.SortFunc(hits, compare[H]) }
