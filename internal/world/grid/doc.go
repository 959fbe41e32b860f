// Package grid is a spatial index of points and spheres, which is kept up as they move.
//
// An [Index] has a layer for its points, and one for each class of radius, so that a few large spheres do not widen
// the search among many small ones. A layer is a uniform grid that stores only the cells that hold something, each as
// one run of entries. It chooses the side of its cells from how closely its entries lie, and chooses again when that changes.
//
// Above the cells are tiers of blocks. A block has a bit for each of the 4×4×4 nodes below it that exists. A search
// starts at the tier that suits its size and descends, so empty space costs next to nothing, and any shape that can be
// tested against a box can be searched for in the same way, with [Index.Walk].
package grid
