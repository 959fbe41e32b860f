package protocol

import "time"

// Subprotocol names this version to a WebSocket.
const Subprotocol = "orrery.1"

// Heartbeats is how often a server shows that it is there.
const Heartbeats = 15 * time.Second

// The codes with which a server closes a connection for good.
const (
	CloseVersion      = 4000
	CloseUnauthorized = 4001
	CloseRemoved      = 4002
	CloseMalformed    = 4003
)

// The first bytes of the client's messages.
const (
	Hello byte = iota + 1
	Watch
	Unwatch
	Command
	Request
	Locate
)

// The first bytes of the server's messages.
const (
	Welcome byte = iota + 1
	Frame
	Result
	Answer
	Unwatched
	Heartbeat
	Roles
)

// The statuses of an outcome.
const (
	Applied byte = iota + 1
	Rejected
	Failed
	Unknown
	Moved
	Unavailable
)
