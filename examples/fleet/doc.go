// Package fleet is a small game built on Orrery's public API alone: ships, each a
// tree of entities, fly across a wrapping grid of sectors, each its own world. A
// ship that crosses a border moves to the next world whole, in one call.
//
// How do I
//
//   - make a fleet: [New]
//   - fly a scene file or a glTF model in place of the built-in ship: [Config]
//   - advance it: [Fleet.Step]
//   - count what is in it: [Fleet.Census]
//   - compare two runs: [Fleet.Hash]
//
// To read it as an example, start with ship.json, which describes a tree, ship.go,
// which spawns it, and rules.go, which holds the systems of [Module].
//
// # The same bits everywhere
//
// Go may fuse a multiplication with an addition on some processors. Each product
// here is therefore made by package geom or rounded with a float64 conversion.
package fleet
