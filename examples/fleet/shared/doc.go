// Package shared is what the fleet's server and its clients both know: its components,
// commands and events, and the grid that its sectors form. It holds none of the server's rules.
//
// How do I
//
//   - put the definitions in a game: [Plugin]
//   - launch a ship and steer it: [Launch], [Steer]
//   - find a player's ship: [ShipKey]
//   - draw all sectors on one map: [Place.Origin], [Survey]
package shared
