package client

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/mirror"
	"github.com/orrery/orrery/internal/protocol"
)

// Mirror is what the player sees of a sector that is watched. It belongs to the goroutine that calls [Client.Update].
type Mirror struct {
	client *Client
	sector string
	state  *mirror.Mirror
	tick   uint64
	time   time.Duration

	// The client's lock guards the rest. streaming means that this watch's snapshot has come, so that
	// frames can follow it, and loading that Update has yet to apply the latest one.
	streaming bool
	loading   int
	resume    uint64 // as in a Watch
	backlog   int
	// overrun means that it is not watched until the next Update.
	overrun  bool
	refusal  error
	failures int
	retry    *time.Timer
}

// delivery is a frame that waits for Update.
type delivery struct {
	mirror *Mirror
	frame  *protocol.Delta
}

// World returns the mirrored world, which has the game's plugins installed and is empty until the first frame.
//
// Local code may add components and step its schedule. What it does to replicated state is undone by
// the next frame. An entity that it spawns is destroyed if the server needs the slot.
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
// when it reconnects, or the player's roles change.
func (m *Mirror) Err() error {
	m.client.mu.Lock()
	defer m.client.mu.Unlock()
	return m.refusal
}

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
	c.ask(m)
	return m
}

// Unwatch stops mirroring a sector. Its world stays as it is, and a later Watch makes a new one.
func (c *Client) Unwatch(sector string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.mirrors[sector]; m != nil {
		m.halt()
		delete(c.mirrors, sector)
		c.send(protocol.Call{Kind: protocol.Unwatch, Sector: sector})
	}
}

// Update applies the frames that have come, and does not wait for more. It must not be called from a
// hook, a system, a query loop or a function of the [Config]. Once the client has stopped for good, it
// returns why. A frame that is malformed stops it, and changes nothing.
func (c *Client) Update() error {
	stopped := context.Cause(c.ctx) // first, so that no frame from before it is left behind
	c.mu.Lock()
	inbox := c.inbox
	c.inbox = nil
	for _, m := range c.mirrors {
		if m.backlog = 0; m.overrun {
			m.overrun = false
			c.ask(m)
		}
	}
	c.mu.Unlock()
	for _, d := range inbox {
		if err := c.apply(d.mirror, d.frame); err != nil {
			c.stop(err)
			<-c.done
			c.inbox = nil // what follows a frame that was not applied makes no sense
			return err
		}
	}
	return stopped
}

func (c *Client) apply(m *Mirror, frame *protocol.Delta) error {
	c.mu.Lock()
	watched := c.mirrors[m.sector] == m
	if frame.Snapshot {
		m.loading--
	}
	c.mu.Unlock()
	if !watched {
		return nil
	}
	if m.World().Deferred() {
		panic("client: Update is called from a hook, a system or a query loop of a mirror; call it between them")
	}
	step, err := m.state.Prepare(frame)
	if err != nil {
		return fmt.Errorf("%w: a frame of %s: %w", ErrProtocol, m.sector, err)
	}
	if frame.Gap && c.config.OnGap != nil {
		c.config.OnGap(m.sector)
	}
	for n := 0; n < len(step.Events) && c.config.OnEvent != nil; n++ {
		c.config.OnEvent(Event{m.sector, step.Events[n].Number, step.Events[n].Value.(game.Event)})
	}
	// A departure is told early, unless it must stay behind another step of the same tree.
	var late []protocol.Move
	behind := map[ecs.Entity]bool{}
	for _, move := range frame.Moves {
		if move.Kind == protocol.Departed && !behind[move.Root] {
			c.tell(m, move)
		} else {
			late, behind[move.Root] = append(late, move), true
		}
	}
	m.tick, m.time, m.state.Engine.Now = frame.Tick, frame.Time, time.Now().UTC()
	step.Apply()
	for _, move := range late {
		c.tell(m, move)
	}
	return nil
}

func (c *Client) tell(m *Mirror, move protocol.Move) {
	if c.config.OnHandoff != nil {
		c.config.OnHandoff(Handoff{HandoffStep(move.Kind), m.sector, move.Root, move.Sector, move.There})
	}
}

// The functions from here on are called with the lock held.

func (m *Mirror) halt() {
	if m.streaming = false; m.retry != nil {
		m.retry.Stop()
		m.retry = nil
	}
}

func (c *Client) ask(m *Mirror) {
	if m.halt(); !m.overrun {
		c.send(protocol.Call{Kind: protocol.Watch, Sector: m.sector, Resume: m.resume})
	}
}

// queue keeps a frame for Update, unless it is a straggler from an earlier watch.
func (c *Client) queue(frame *protocol.Delta, size int) {
	m := c.mirrors[frame.Sector]
	if m == nil || m.overrun || !m.streaming && !frame.Snapshot {
		return
	}
	if frame.Snapshot {
		m.halt()
		m.streaming, m.refusal, m.failures = true, nil, 0
		m.loading++
	}
	// Two watches in a row may resume at one event. Numbers go back only if the server has lost its store.
	if frame.LastEvent+1 >= m.resume {
		frame.Events = slices.DeleteFunc(frame.Events, func(e protocol.Event) bool { return e.Number != 0 && e.Number < m.resume })
	}
	m.resume, c.inbox = min(frame.LastEvent+1, protocol.MaxNumber), append(c.inbox, delivery{m, frame})
	// A snapshot does not count, or one that is larger than the limit would be asked for without end.
	if !frame.Snapshot {
		m.backlog += size
	}
	if m.backlog > c.config.Backlog {
		m.overrun, m.streaming = true, false
		c.send(protocol.Call{Kind: protocol.Unwatch, Sector: m.sector})
	}
	signal(c.ready)
}

func (c *Client) unwatched(sector string, again bool, reason string) {
	m := c.mirrors[sector]
	if m == nil {
		return
	}
	m.halt()
	if signal(c.ready); !again {
		m.refusal = fmt.Errorf("watching %s: %w: %s", sector, ErrRefused, reason)
		return
	}
	var retry *time.Timer
	retry = time.AfterFunc(c.config.backOff(m.failures), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if m.retry == retry {
			c.ask(m)
		}
	})
	m.retry = retry
	m.failures++
}

func (c *Client) setRoles(roles []string) {
	c.greeting.Roles = roles
	for _, m := range c.mirrors {
		if m.refusal != nil {
			c.ask(m)
		}
	}
	signal(c.ready)
}
