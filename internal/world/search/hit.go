package search

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
)

// Hit has the same fields as spatial.Hit, which says what they mean.
type Hit struct {
	Entity   core.Entity
	Point    geom.Vec3
	Distance float64
	Ghost    bool
}

// compare orders hits by distance, and then by id.
func compare(a, b Hit) int {
	return cmp.Or(cmp.Compare(a.Distance, b.Distance), cmp.Compare(a.Entity, b.Entity))
}

func sortHits(hits []Hit) { slices.SortFunc(hits, compare) }
