// Package search is the machinery of package spatial: an index of where a world's entities are and lately were.
//
// An [Index] keeps each entity's shape, and a sphere round it in a grid. A search asks the grid for candidates, and
// then tests their shapes, so its result does not depend on how the grid has come to be arranged. Only the order does,
// unless the [View] is sorted.
//
// The history is one queue of the moves that entities have made, and a second grid with a sphere round the recent
// path of each that has moved. A search of the past takes those from the second grid, and the rest from the first.
//
// The public types convert to these and back:
//
//	index := (*search.Index)(spatial.Of(w))
//	view := spatial.View(index.At(t).Where(visible).Sorted().During(&lease))
//
// Each product is rounded by a float64 conversion, as in package geom, so all platforms get the same bits.
package search
