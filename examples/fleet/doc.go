// Package fleet is a small game built on Orrery's public API alone: ships, each a tree of
// entities, fly across a wrapping grid of sectors, each its own world on a host. A ship that
// crosses a border is handed to the next sector whole, and a crash neither loses nor doubles it.
//
// How do I
//
//   - make a fleet, or resume one from a store, or share one among processes: [Start]
//   - fly a scene file or a glTF model in place of the built-in ship: [Config]
//   - launch and steer a player's ship: [Fleet.Submit]
//   - show it in a browser: [Page]
//   - step it by hand, or look at a sector: [Fleet.Host]
//   - count what is in it, and compare two runs: [Fleet.Halt], [Fleet.Census]
//
// To read it as an example, start with package shared, which has the definitions. Here ship.json
// describes a tree and ship.go spawns it, rules.go has the systems that fly it, border.go has the
// grid, and command.go lets a player launch and steer one.
//
// # The same bits everywhere
//
// Go may fuse a multiplication with an addition on some processors. Each product
// here is therefore made by package geom or rounded with a float64 conversion.
package fleet
