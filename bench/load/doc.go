// Load runs a durable host with many WebSocket players for a while, and prints how it coped.
//
//	go run ./bench/load [--players N] [--entities N] [--sectors N] [--for DURATION] [--abusers N]
//
// The world is ships of ten entities that circle at 20 ticks a second. Each player owns one, sees
// those within its sight, and steers it once a second. In every tick one ship in a thousand of each sector,
// and at least one, is destroyed, and as many are launched. The players run in a second process, and
// read their frames without decoding them.
//
// With --abusers it runs twice, the second time beside so many players who misbehave, in a third
// process, and compares the two. The host has its default settings.
package main
