// Package scene loads a tree of nodes from a file once, and spawns it as entities
// any number of times. It reads the node tree of glTF 2.0, as .gltf or .glb.
//
// How do I
//
//   - read a file: [Load]
//   - take a scene other than the file's default: [Index], [Named]
//   - accept a larger file: [SizeLimit]
//   - put it in a world: [Scene.Spawn]
//   - find the entity of a node: [Scene.Spawn], [Scene.Node]
//   - read what the author attached to a node: [Extras]
//   - prepare a world that spawned trees will move to: [Register]
//   - learn where a file is broken: [Error]
//
// Only the named file is opened, never a buffer, image or URI that it names.
// Materials, skins, animations and extensions are skipped.
package scene
