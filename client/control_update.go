package client

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/replication/mirror"
)

// This file is a controller's part in Update.

// lingerTime is how long a watch that only the controller has asked for outlasts the need for it. So the entity's last
// events and spawns there are seen, and one that walks along a border does not cost a snapshot at each crossing.
const lingerTime = 2 * time.Second

// maxPictureAge is how long a program may go without drawing, and still count as showing what it last drew.
const maxPictureAge = 500 * time.Millisecond

// sortedMirrors returns the mirrors by name. It is for the goroutine that owns them.
func (c *Client) sortedMirrors() []*Mirror {
	return slices.SortedFunc(maps.Values(c.mirrors), func(a, b *Mirror) int { return strings.Compare(a.sector, b.sector) })
}

// seen returns the time of a watched sector that the program was being shown at a time of the client's.
func (c *Client) seen(sector string, at time.Duration) time.Duration {
	m := c.mirrors[sector]
	if c.motion == nil {
		return m.time - (c.now - at)
	}
	return m.playhead.At(at)
}

// shown returns when the picture that the player has was drawn. For a program that draws nothing, that is now.
func (c *Client) shown() time.Duration {
	if c.motion == nil || c.now-c.motion.drawnAt > maxPictureAge {
		return c.now
	}
	return c.motion.drawnAt
}

// crossed has the client's motion draw the player's entity as one through a handoff.
func (c *Client) crossed(from *mirror.Mirror, old mirror.Entity, to *mirror.Mirror, e mirror.Entity) {
	if c.motion != nil {
		c.motion.scene.Carry(c.now, from, old, to, e)
	}
}

// useConnection tells the controller of a break or a new connection, if there has been one.
func (me *Controller) useConnection(conn *connection) {
	if conn == me.conn {
		return
	}
	me.conn = conn
	if conn == nil {
		me.inner.Break()
	} else {
		me.inner.Connect(conn.manifest, conn.tick)
	}
}

// receive takes a message that has been applied, with its events.
func (me *Controller) receive(queued queuedFrame, events []mirror.Event) error {
	c := me.client
	me.useConnection(queued.conn)
	repeats, err := me.inner.Receive(c.now, queued.mirror.state, queued.frame, queued.state)
	if err != nil {
		return fmt.Errorf("%w: a state of %s: %w", ErrProtocol, queued.mirror.sector, err)
	}
	for _, event := range events {
		if !slices.Contains(repeats, event.Position) {
			me.give(Effect[any]{Payload: event.Value, Sector: queued.mirror.sector})
		}
	}
	return nil
}

// give calls the handlers of an effect.
func (me *Controller) give(effect Effect[any]) {
	for _, handle := range me.handlers[reflect.TypeOf(effect.Payload)] {
		if me.client.controller == me {
			handle(effect)
		}
	}
}

// advance comes last in Update. conn is the connection that there was when that began.
func (me *Controller) advance(conn *connection) {
	c := me.client
	me.useConnection(conn)
	me.keepWatches()
	if message := me.inner.Advance(c.now); message != nil {
		data := message.Append(nil)
		c.mu.Lock()
		conn.queue(data) // if it has broken since, they go nowhere
		c.mu.Unlock()
	}
	if due, ok := me.inner.Pilot.NextDue(); ok {
		me.timer.Reset(due - time.Since(c.epoch))
	}
	if me.inner.Predictor.Mismatched() && !me.warned {
		me.warned = true
		c.config.Logger.Warn("orrery: nothing is predicted, as the server's steps differ from this client's; build both from the same shared plugins")
	}
	for _, effect := range me.inner.Predictor.TakeEffects() {
		if definition := c.game.Defined(effect.Type.Name); me.handlers[definition.Go] != nil {
			if pointer, err := definition.Decode(effect.Value); err == nil { // it has just been encoded
				me.give(Effect[any]{Payload: reflect.ValueOf(pointer).Elem().Interface(), Sector: effect.Mirror.Sector(), Predicted: true})
			}
		}
	}
}

// keepWatches watches the sector that the entity is bound for, and ends the watches that nobody needs.
func (me *Controller) keepWatches() {
	c, pilot := me.client, me.inner.Pilot
	if bound := pilot.Bound(); bound != "" {
		c.watch(bound)
	}
	if home, _ := pilot.Home(); home != "" && c.mirrors[home].Err() != nil {
		me.inner.Forget(c.now, c.mirrors[home].state)
	}
	for sector, m := range c.mirrors {
		// While it searches, the entity is likeliest to show where it has lately been.
		if pilot.Needs(sector) || me.Status() == Searching {
			m.neededAt = c.now
		} else if !m.wanted && !m.inView && c.now-m.neededAt > lingerTime {
			c.unwatch(m)
		}
	}
}
