package client

import (
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/view"
	"github.com/orrery/orrery/internal/world/core"
)

// View is all that the player sees as one world, whichever sectors have it. It belongs to the goroutine that calls [Client.Update].
type View struct {
	client *Client
	inner  *view.View
	// conn is the connection that has brought the last update.
	conn *connection
	// timer wakes Ready while the view waits for time to pass.
	timer *time.Timer
}

// viewBeat is how often Ready wakes while a view waits for time to pass.
const viewBeat = 50 * time.Millisecond

// View returns the client's view. From the first call on the player is present, so that their avatar is made or comes
// back, and the client watches the sectors that they need: those of their avatar, their sights and the entity that they
// control, and the cells which those reach. In a game with no avatars, watch one sector where they have something.
//
// It costs a second copy of what is mirrored. Hooks that are added before the next Update miss nothing.
func (c *Client) View() *View {
	if c.view != nil {
		return c.view
	}
	report := func(err error) { c.config.Logger.Error("orrery: a change to the view has failed", "error", err) }
	v := &View{client: c, inner: view.New(c.game, core.Config{EntityLimit: c.config.EntityLimit, OnError: report})}
	v.timer = time.AfterFunc(0, func() { signal(c.ready) })
	c.mu.Lock()
	defer c.mu.Unlock()
	c.view = v
	c.joinMotion()
	c.send(protocol.Call{Kind: protocol.Follow, On: true})
	for _, m := range c.sortedMirrors() {
		if m.streaming { // the view starts from snapshots
			c.sendWatch(m)
		}
	}
	return v
}

// World returns the view's world. An entity keeps its id and its local components there as it crosses between sectors, and
// so do the members of its tree. Entity fields and edges have the view's ids. So add and remove hooks hear of what comes into
// sight and leaves it, and not of crossings. Between two sectors an entity stays as it was, for up to two seconds.
//
// With an avatar, it has the avatar's sector and, if that is a cell, the other watched cells. Otherwise it has all watched
// sectors. Resources, and what shared reactors write, are only in the mirrors. The rest is as with [Mirror.World].
func (v *View) World() *ecs.World { return (*ecs.World)(v.inner.Merged.Engine.World) }

// Avatar returns the player's avatar, or zero while the view lacks it.
func (v *View) Avatar() ecs.Entity { return v.inner.Avatar() }

// Place returns the mirror that has an entity of the view, or last had it, and its id there, as [Motion.Pose] takes them.
// They are nil and zero for any other entity.
func (v *View) Place(e ecs.Entity) (*Mirror, ecs.Entity) {
	m, there := v.inner.Place(e)
	if m == nil {
		return nil, 0
	}
	return v.client.mirrors[m.Sector()], there
}

// Find returns the view's id for an entity of a sector, such as one that an event names, or zero if the view lacks it.
func (v *View) Find(sector string, e ecs.Entity) ecs.Entity {
	if m := v.client.mirrors[sector]; m != nil {
		return v.inner.Find(m.state, e)
	}
	return 0
}

// useConnection tells the view of a break, if there has been one.
func (v *View) useConnection(conn *connection) {
	if conn != v.conn {
		v.conn = conn
		v.inner.Break()
	}
}

// advance comes after the frames of an Update. conn is the connection that there was when that began.
func (v *View) advance(conn *connection) {
	c := v.client
	v.useConnection(conn)
	var refused []string
	c.mu.Lock()
	v.inner.SetAvatarSector(c.avatarSector)
	for _, m := range c.sortedMirrors() {
		if m.refusal != nil {
			refused = append(refused, m.sector)
		} else if !m.streaming {
			v.inner.Interrupt(m.sector)
		}
	}
	c.mu.Unlock()
	for _, sector := range refused {
		v.inner.Drop(c.now, sector)
	}
	v.inner.Advance(c.now)
	v.readdress()
	needed := v.inner.Needed(c.now)
	for _, sector := range needed {
		c.watch(sector).inView = true
	}
	for _, m := range c.sortedMirrors() {
		if m.inView && !slices.Contains(needed, m.sector) {
			m.inView = false
			c.unwatchUnlessNeeded(m)
		}
	}
	if v.inner.IsWaiting() {
		v.timer.Reset(viewBeat)
	}
}

// setAvatar takes an Avatar message. The caller holds the lock.
func (c *Client) setAvatar(sector, key string) {
	c.avatarSector, c.avatarKey = sector, key
	c.retryRefused(sector)
	for _, call := range c.allCalls() {
		if call.held != nil && call.Key == "" {
			c.addressToAvatar(call)
		}
	}
	c.sendCommands()
	signal(c.ready)
}
