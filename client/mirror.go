package client

import (
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/replication/pilot"
)

// Mirror is what the player sees of a sector that is watched. It belongs to the goroutine that calls [Client.Update].
type Mirror struct {
	client *Client
	sector string
	state  *mirror.Mirror
	tick   uint64
	time   time.Duration
	// playhead is the moment that a Motion draws.
	playhead *pilot.Playhead
	// wanted is set if the program has asked for the watch. Otherwise the view has, or the controller, which last needed it at neededAt.
	wanted   bool
	neededAt time.Duration
	// inView is set while the view needs it.
	inView bool

	// The client's lock guards the rest.
	streaming bool   // this watch's snapshot has come, so that frames can follow it
	loading   int    // how many snapshots wait for Update
	resume    uint64 // one more than the number of the last event that has come, or 0
	backlog   int    // the bytes of its frames that wait for Update
	overrun   bool   // the backlog is over Config.Backlog, so its frames are dropped until the next Update
	refusal   error
	retry     retryTimer
}

// Sector returns the name of the sector.
func (m *Mirror) Sector() string { return m.sector }

// World returns the mirrored world, which has the game's plugins installed and is empty until the first frame.
//
// Local code may spawn entities, add components and step its schedule. Its entities keep their ids, which
// never name one of the server's. What it does to the replicated state of the server's entities is undone
// by the next frame.
func (m *Mirror) World() *ecs.World { return (*ecs.World)(m.state.Engine.World) }

// Clock returns the server's tick and time as of the last frame. The world's own clock is left to its schedule.
func (m *Mirror) Clock() (tick uint64, elapsed time.Duration) { return m.tick, m.time }

// Live reports whether the mirror has had its snapshot, and frames are coming.
func (m *Mirror) Live() bool {
	m.client.mu.Lock()
	defer m.client.mu.Unlock()
	return m.streaming && m.loading == 0
}

// Err returns an [ErrRefused] while the server does not let the player watch. The client asks again
// when it reconnects, the player's roles change, or it sees a tree arrive in the sector.
func (m *Mirror) Err() error {
	m.client.mu.Lock()
	defer m.client.mu.Unlock()
	return m.refusal
}
