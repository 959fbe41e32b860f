// Package clustertest has only tests, which run on Linux. They play a game on three host processes and
// three NATS servers, break one thing after another, and audit the store after each.
//
// Plain go test kills a host, pauses one, and restarts all three onto a changed type. With -whole it
// also kills a stream's leader, cuts a host off from NATS, and has a host disregard its leases. With -v
// it logs how long each takeover took, and -lease sets the lease time:
//
//	go test ./internal/testkit/clustertest -v -whole -lease 20s
//
// A second game, in quest*.go, has avatars and instances. It loses a host, and then counts its trees and coins.
package clustertest
