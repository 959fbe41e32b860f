package client

import (
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/replication/pilot"
	"github.com/orrery/orrery/internal/world/core"
)

// Watch starts to mirror a sector, unless that is being done, and does not wait. Hooks and systems that
// are added before the next Update miss nothing.
func (c *Client) Watch(sector string) *Mirror {
	m := c.watch(sector)
	m.wanted = true
	return m
}

func (c *Client) watch(sector string) *Mirror {
	m := c.mirrors[sector] // only this goroutine writes the map
	if m != nil {
		return m
	}
	report := func(err error) {
		c.config.Logger.Error("orrery: a change to a mirror has failed", "sector", sector, "error", err)
	}
	m = &Mirror{client: c, sector: sector, state: mirror.New(c.game, sector, core.Config{EntityLimit: c.config.EntityLimit, OnError: report})}
	c.mu.Lock()
	defer c.mu.Unlock()
	m.playhead = pilot.NewPlayhead(c.welcome.Interval)
	if c.motion != nil {
		c.motion.scene.Add(m.state, m.playhead)
	}
	c.mirrors[sector] = m
	c.sendWatch(m)
	return m
}

// Unwatch stops mirroring a sector. Its world stays as it is, and a later Watch makes a new one. If the sector
// has the entity that the client controls, this takes effect once that has left, and if the view needs
// it, once that does no more.
func (c *Client) Unwatch(sector string) {
	m := c.mirrors[sector] // only this goroutine writes the map
	if m == nil {
		return
	}
	m.wanted = false
	c.unwatchUnlessNeeded(m)
}

func (c *Client) unwatchUnlessNeeded(m *Mirror) {
	if !m.wanted && !m.inView && (c.controller == nil || !c.controller.inner.Pilot.Needs(m.sector)) {
		c.unwatch(m)
	}
}

func (c *Client) unwatch(m *Mirror) {
	if c.controller != nil {
		c.controller.inner.Forget(c.now, m.state)
	}
	if c.motion != nil {
		c.motion.scene.Remove(m.state)
	}
	if c.view != nil {
		c.view.inner.Drop(c.now, m.sector)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	m.stopStreaming()
	delete(c.mirrors, m.sector)
	c.send(protocol.Call{Kind: protocol.Unwatch, Sector: m.sector})
}

// The functions from here on are called with the lock held.

// stopStreaming has the mirror's frames dropped until the next snapshot.
func (m *Mirror) stopStreaming() {
	m.streaming = false
	m.retry.cancel()
}

// sendWatch asks the server for a snapshot, and the frames after it.
func (c *Client) sendWatch(m *Mirror) {
	m.stopStreaming()
	if c.controller != nil { // first, so that no snapshot shows the player's entity without saying so
		c.send(protocol.Call{Kind: protocol.Control, Sector: m.sector, On: true})
	}
	c.send(protocol.Call{Kind: protocol.Watch, Sector: m.sector, Resume: m.resume, Edits: true})
}

// retryRefused asks again for a sector that a tree has arrived in, since an instance admits a player only then.
func (c *Client) retryRefused(sector string) {
	if m := c.mirrors[sector]; m != nil && m.refusal != nil {
		c.sendWatch(m)
	}
}

// queueFrame keeps a sector's message for Update, unless it belongs to an earlier watch.
func (c *Client) queueFrame(u protocol.Update, size int) {
	frame, state := u.Frame, u.State
	m, snapshot := c.mirrors[u.Sector], frame != nil && frame.Snapshot
	if m == nil || m.overrun || !m.streaming && !snapshot {
		return
	}
	if snapshot {
		m.retry.cancel()
		m.streaming, m.refusal, m.retry.failures = true, nil, 0
		m.loading++
	}
	if frame != nil {
		m.dropRepeatedEvents(frame, state)
		for _, move := range frame.Moves {
			if move.Kind == protocol.Completed {
				c.retryRefused(move.Sector)
			}
		}
	}
	c.frames = append(c.frames, queuedFrame{mirror: m, frame: frame, state: state, outlook: u.Outlook, conn: c.conn, arrival: time.Since(c.epoch)})
	// One snapshot does not count, or one that is larger than the limit would be asked for without end.
	if !snapshot || m.loading > 1 {
		m.backlog += size
	}
	// No Unwatch is sent, since the game would then hear that the player has left.
	if m.backlog > c.config.Backlog {
		m.overrun, m.streaming = true, false
	}
	signal(c.ready)
}

// dropRepeatedEvents takes out of a frame the events that have come before, as two watches in a row may resume at one
// event. A state, if there is one, goes on naming the same events.
func (m *Mirror) dropRepeatedEvents(frame *protocol.FrameMessage, state *protocol.ControlState) {
	resume := m.resume
	m.resume = min(frame.LastEvent+1, protocol.MaxNumber)
	isRepeat := func(e protocol.Event) bool { return e.Number != 0 && e.Number < resume }
	// Numbers go back only if the server has lost its store.
	if frame.LastEvent+1 < resume || !slices.ContainsFunc(frame.Events, isRepeat) {
		return
	}
	if state != nil {
		state.Emitted = slices.DeleteFunc(state.Emitted, func(e protocol.Emitted) bool { return isRepeat(frame.Events[e.Position]) })
		positions, kept := make([]int, len(frame.Events)), 0
		for i, e := range frame.Events {
			positions[i] = kept
			if !isRepeat(e) {
				kept++
			}
		}
		for i, e := range state.Emitted {
			state.Emitted[i].Position = positions[e.Position]
		}
	}
	frame.Events = slices.DeleteFunc(frame.Events, isRepeat)
}

// handleUnwatched takes the news that the server has ended a watch, for a while if again is set.
func (c *Client) handleUnwatched(sector string, again bool, reason string) {
	m := c.mirrors[sector]
	if m == nil {
		return
	}
	m.stopStreaming()
	signal(c.ready)
	if again {
		c.retryLater(&m.retry, func() { c.sendWatch(m) })
	} else {
		m.refusal = fmt.Errorf("watching %s: %w: %s", sector, ErrRefused, reason)
	}
}

// setRoles takes the player's new roles, with which a watch that was refused may be allowed.
func (c *Client) setRoles(roles []string) {
	c.welcome.Roles = roles
	for _, m := range c.mirrors {
		if m.refusal != nil {
			c.sendWatch(m)
		}
	}
	signal(c.ready)
}
