// Package sim plays whole games on virtual time, injects faults, and checks the promises of docs/guarantees.md.
//
// One goroutine runs several hosts, a store, the mail between sectors and some clients. A seed decides everything,
// so a failure replays from it:
//
//	go test ./internal/testkit/sim -run Schedules -seed 17 -v
//
// docs/guarantees.md has the other flags.
//
// # What is real
//
// The sectors are sector.Machines. Their logs are claimed, read, pruned and verified by the packages claim and
// history, in a store.Memory. Mail, frames and answers travel as bytes, and the clients have real mirrors and controllers.
//
// What waits on goroutines, sockets and timers in the product is played by stand-ins, which keep to the contract of
// package sector and to docs/protocol.md: the runner, the placing of sectors, the gateway and a client's calls.
// The tests of host and client cover the real ones.
//
// # Files
//
//   - scenario.go chooses one of two games. The sea has fixed sectors, and clients. The quest, which every fourth seed
//     plays, has avatars, instances, a grid, and sectors that are removed.
//   - game_*.go is the sea, and quest_game.go the quest. They know nothing of the simulator.
//   - host.go, runner.go, life.go, driver*.go, store.go, mail.go, inputs.go, connection.go and client*.go are what they run on.
//   - faults.go has all that can go wrong. Each seed enables only some of it, so that no fault hides another.
//   - check_*.go is the sea's checks. Most follow the records as the store commits them, and compare what those say with
//     a dump of the live world from when each was sealed. promises.go names what they can find broken.
//   - The other quest*.go are its players and its checks, which take a census of the store after every commit.
//
// A run has faults for some seconds. Then they stop, and all that is under way must come to an end.
package sim
