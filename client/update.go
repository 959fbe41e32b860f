package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/replication/view"
)

// A queuedFrame is a frame, a state, an outlook or several of them, which wait for Update.
type queuedFrame struct {
	mirror  *Mirror
	frame   *protocol.FrameMessage
	state   *protocol.ControlState
	outlook *protocol.Outlook
	// conn is the connection that has brought it, at the time of arrival.
	conn    *connection
	arrival time.Duration
}

// Update applies the frames that have come, and does not wait for more. Then, if the client controls an entity,
// it samples, predicts and sends the inputs that are due. It must not be called from a hook, a system, a query
// loop or a function that it calls. Once the client has stopped for good, it
// returns why. A frame that is malformed stops it, and changes nothing.
func (c *Client) Update() error {
	stopped := context.Cause(c.ctx) // first, so that no frame from before it is left behind
	c.mu.Lock()
	frames, conn := c.frames, c.conn
	c.now = time.Since(c.epoch)
	c.frames = nil
	for _, m := range c.mirrors {
		m.backlog = 0
		if m.overrun {
			m.overrun = false
			c.sendWatch(m)
		}
	}
	c.mu.Unlock()
	for _, queued := range frames {
		if err := c.apply(queued); err != nil {
			c.stop(err)
			<-c.done
			c.frames = nil // what follows a frame that was not applied makes no sense
			return err
		}
	}
	if c.view != nil {
		c.view.advance(conn)
	}
	if c.controller != nil {
		c.controller.advance(conn)
	}
	return stopped
}

func (c *Client) apply(queued queuedFrame) error {
	m, frame := queued.mirror, queued.frame
	c.mu.Lock()
	watched := c.mirrors[m.sector] == m
	if frame != nil && frame.Snapshot {
		m.loading--
	}
	c.mu.Unlock()
	if !watched {
		return nil
	}
	if m.World().Deferred() || c.view != nil && c.view.World().Deferred() {
		panic("client: Update is called from a hook, a system or a query loop of a mirror; call it between them")
	}
	var events []mirror.Event
	if frame != nil {
		var err error
		events, err = c.applyFrame(queued)
		if err != nil {
			return err
		}
	} else {
		c.applyToView(queued, func() {})
		if queued.state == nil {
			return nil
		}
		m.tick, m.time = queued.state.Tick, queued.state.Time
		m.playhead.Observe(queued.arrival, m.time)
	}
	if c.controller == nil || c.mirrors[m.sector] != m { // a callback may have ended either
		return nil
	}
	return c.controller.receive(queued, events)
}

// applyToView calls a function that applies a message to its mirror, and has the view follow, if there is one.
func (c *Client) applyToView(queued queuedFrame, apply func()) []view.Crossing {
	m, v := queued.mirror, c.view
	if v != nil {
		v.useConnection(queued.conn)
		v.inner.Prepare(m.state, protocol.Update{Sector: m.sector, Outlook: queued.outlook, Frame: queued.frame})
	}
	apply()
	if v == nil || c.mirrors[m.sector] != m { // a callback may have ended the watch
		return nil
	}
	return v.inner.Apply(c.now)
}

// applyFrame brings a mirror to a frame's state, and returns the frame's events.
func (c *Client) applyFrame(queued queuedFrame) ([]mirror.Event, error) {
	m, frame := queued.mirror, queued.frame
	step, err := m.state.Prepare(frame)
	if errors.Is(err, mirror.ErrChanged) {
		return nil, fmt.Errorf("%w: %w", ErrOutdated, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: a frame of %s: %w", ErrProtocol, m.sector, err)
	}
	if frame.Gap && c.config.OnGap != nil {
		c.config.OnGap(m.sector)
	}
	for n := 0; n < len(step.Events) && c.config.OnEvent != nil; n++ {
		c.config.OnEvent(Event{Sector: m.sector, Number: step.Events[n].Number, Payload: step.Events[n].Value.(game.Event)})
	}
	// A departure is reported while the mirror still has the tree, unless the frame has an earlier step of that tree.
	var late []protocol.Move
	behind := map[ecs.Entity]bool{}
	for _, move := range frame.Moves {
		if move.Kind == protocol.Departed && !behind[move.Root] {
			c.reportHandoff(m, move)
		} else {
			late = append(late, move)
			behind[move.Root] = true
		}
	}
	m.tick, m.time = frame.Tick, frame.Time
	m.state.Engine.Now = time.Now().UTC()
	if c.motion != nil {
		c.motion.scene.Prepare(c.now, m.state, frame)
	}
	crossings := c.applyToView(queued, step.Apply)
	m.playhead.Observe(queued.arrival, frame.Time)
	if c.motion != nil {
		c.motion.scene.Record(c.now, m.state, frame, crossings...)
	}
	for _, move := range late {
		c.reportHandoff(m, move)
	}
	return step.Events, nil
}

func (c *Client) reportHandoff(m *Mirror, move protocol.Move) {
	if c.config.OnHandoff != nil {
		root, there := m.state.ID(move.Root), c.idIn(move.Sector, move.There)
		c.config.OnHandoff(Handoff{Step: HandoffStep(move.Kind), Sector: m.sector, Root: root, Other: move.Sector, There: there})
	}
}
