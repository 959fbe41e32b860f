package client

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/world/core"
)

// Watch starts to mirror a sector, unless that is being done, and does not wait. Hooks and systems that
// are added before the next Update miss nothing.
func (c *Client) Watch(sector string) *Mirror {
	c.mu.Lock()
	m := c.mirrors[sector]
	c.mu.Unlock()
	if m != nil {
		return m
	}
	report := func(err error) {
		c.config.Logger.Error("orrery: a change to a mirror has failed", "sector", sector, "error", err)
	}
	m = &Mirror{client: c, sector: sector, state: mirror.New(c.game, sector, core.Config{EntityLimit: c.config.EntityLimit, OnError: report})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mirrors[sector] = m
	c.sendWatch(m)
	return m
}

// Unwatch stops mirroring a sector. Its world stays as it is, and a later Watch makes a new one.
func (c *Client) Unwatch(sector string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.mirrors[sector]; m != nil {
		m.stopStreaming()
		delete(c.mirrors, sector)
		c.send(protocol.Call{Kind: protocol.Unwatch, Sector: sector})
	}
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
	c.send(protocol.Call{Kind: protocol.Watch, Sector: m.sector, Resume: m.resume, Edits: true})
}

// queueFrame keeps a frame for Update, unless it belongs to an earlier watch.
func (c *Client) queueFrame(frame *protocol.FrameMessage, size int) {
	m := c.mirrors[frame.Sector]
	if m == nil || m.overrun || !m.streaming && !frame.Snapshot {
		return
	}
	if frame.Snapshot {
		m.retry.cancel()
		m.streaming, m.refusal, m.retry.failures = true, nil, 0
		m.loading++
	}
	// Two watches in a row may resume at one event. Numbers go back only if the server has lost its store.
	if frame.LastEvent+1 >= m.resume {
		frame.Events = slices.DeleteFunc(frame.Events, func(e protocol.Event) bool { return e.Number != 0 && e.Number < m.resume })
	}
	m.resume = min(frame.LastEvent+1, protocol.MaxNumber)
	c.frames = append(c.frames, queuedFrame{m, frame})
	// One snapshot does not count, or one that is larger than the limit would be asked for without end.
	if !frame.Snapshot || m.loading > 1 {
		m.backlog += size
	}
	// No Unwatch is sent, since the game would then hear that the player has left.
	if m.backlog > c.config.Backlog {
		m.overrun, m.streaming = true, false
	}
	signal(c.ready)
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
