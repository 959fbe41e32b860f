package game

import "github.com/orrery/orrery/internal/record"

// Event is an immutable fact. It is stored as it is emitted, and each reactor gets a copy.
type Event interface {
	// Audience says who may hear of it.
	Audience() Audience
}

// Audience is who may hear of an event: everyone if Everyone is set, and otherwise those
// in Players and those with one of Roles. The zero Audience is the server only.
type Audience = record.Audience

// Everyone is the audience of a public event.
func Everyone() Audience { return Audience{Everyone: true} }

// Players is an audience of some players, by id.
func Players(ids ...string) Audience { return Audience{Players: ids} }

// Role is an audience of the players that have a role.
func Role(role string) Audience { return Audience{Roles: []string{role}} }

// ServerOnly is the audience of an event that no player hears of.
func ServerOnly() Audience { return Audience{} }

// Timer identifies a scheduled event within its sector. Zero is none. A trait may hold one.
type Timer uint64
