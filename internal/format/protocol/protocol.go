package protocol

import "time"

// Subprotocol names this version to a WebSocket.
const Subprotocol = "orrery.1"

// HeartbeatInterval is how often a server that has nothing else to send shows that it is there.
const HeartbeatInterval = time.Second

// Window is how many of a connection's calls a server takes before it has answered any.
const Window = 256

// The codes with which a server closes a connection for good.
const (
	CloseVersion      = 4000
	CloseUnauthorized = 4001
	CloseRemoved      = 4002
	CloseMalformed    = 4003
)

// CloseExpired closes a connection whose token holds no longer. The client connects again, with a fresh one.
const CloseExpired = 4004

// The first bytes of the client's messages.
const (
	Hello byte = iota + 1
	Watch
	Unwatch
	Command
	Request
	Locate
	// sessionCommand is how a Command with a Session is written.
	sessionCommand
	// Renew answers Expiring with a fresh token.
	Renew
	// clientHello is how a Hello with a Client is written.
	clientHello
	// editsWatch is how a Watch with Edits is written.
	editsWatch
	// Control asks for Controlled messages, or for no more of them, for the present watch of a sector.
	Control
	// Inputs is an [InputsMessage], which ReadCall does not read.
	Inputs
	// Follow has the player present, and asks for Avatar and Followed messages, or ends both.
	Follow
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
	// Login, Part and Expiring are sent only after a Hello with a Client.
	Login
	Part
	Expiring
	// Controlled is sent only after a Control.
	Controlled
	// Avatar and Followed are sent only after a Follow.
	Avatar
	Followed
)

// The statuses of an outcome.
const (
	Applied byte = iota + 1
	Rejected
	Failed
	Unknown
	Moved
	Unavailable
	// Stale is Unknown for a command with a Session. Its reason is the id, in decimal, past which to go on.
	Stale
)

// TooOld is the reason for an outcome that is unknown because a result may have been forgotten.
const TooOld = "the command's id is too old to tell whether it has run"

// SectorClosed is the reason for an outcome that is unknown because the results have gone with their instance.
const SectorClosed = "the sector has closed"
