package client

import (
	"context"
	"fmt"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
)

// This file addresses a view's commands to the avatar.

// followFor is how long a command whose avatar has crossed waits for the view to show that.
const followFor = 5 * time.Second

// A follower is what it takes to address a command anew.
type follower struct {
	// value has the view's ids.
	value record.Value
	// from is where the avatar was when the command was last addressed.
	from protocol.Place
}

// A hold keeps a command from being sent. timer is nil if only the command's context limits it.
type hold struct{ timer *time.Timer }

// Command is [View.StartCommand] with the wait. No Update can come meanwhile, so if the payload holds an entity and the
// avatar has crossed, the result is game.Moved at once.
func (v *View) Command(ctx context.Context, payload any) (game.Result, error) {
	return v.start(ctx, payload, false).Wait()
}

// StartCommand is [Client.StartCommand] for the player's avatar, wherever that is. It waits for the avatar to be made or to
// come back, and fails with ecs.ErrDead in a game that has none.
//
// Entities in the payload have the view's ids. The avatar's sector gets its own as they are, and those of a neighbouring
// cell as ghosts. Any other fails with ecs.ErrValue. If the avatar crosses first, a later Update sends the command after
// it with the ids that hold there. The result is game.Moved if an entity has none, or if that takes over five seconds.
func (v *View) StartCommand(ctx context.Context, payload any) *Pending {
	return v.start(ctx, payload, true)
}

func (v *View) start(ctx context.Context, payload any, follows bool) *Pending {
	c := v.client
	value, err := c.game.NewCommand(payload)
	if err != nil {
		return failed(err)
	}
	call := &pendingCall{Call: protocol.Call{Kind: protocol.Command, Value: value.Data}, name: value.Type.Name, pinned: holdsEntity(value)}
	at := v.avatarPlace()
	if c.game.Avatars == nil || at.Sector == "" && call.pinned {
		return failed(fmt.Errorf("%s: the view has no avatar: %w", call.name, ecs.ErrDead))
	}
	if at.Sector == "" {
		call.held = &hold{}
		return c.start(ctx, call)
	}
	call.Value, err = v.encodeFor(at.Sector, value)
	if err != nil {
		return failed(err)
	}
	if follows && call.pinned {
		call.follower = &follower{value, at}
	}
	c.mu.Lock()
	call.Sector, call.Key = at.Sector, c.game.Avatars.Key(c.welcome.Player)
	c.mu.Unlock()
	return c.start(ctx, call)
}

// avatarPlace is zero while the view lacks the avatar.
func (v *View) avatarPlace() protocol.Place {
	home, there := v.inner.Place(v.Avatar())
	if home == nil {
		return protocol.Place{}
	}
	return protocol.Place{Sector: home.Sector(), Entity: home.ServerID(there)}
}

// encodeFor returns a value with the ids by which a sector knows its entities.
func (v *View) encodeFor(sector string, value record.Value) (data []byte, err error) {
	data = value.Type.Schema.Renamed(value.Data, func(e ecs.Entity) ecs.Entity {
		there := v.inner.IDIn(sector, e)
		if there == 0 && e != 0 {
			err = fmt.Errorf("%s: %w: entity %v is neither in the avatar's sector nor in a cell beside it", value.Type.Name, ecs.ErrValue, e)
		}
		return there
	})
	return data, err
}

// readdress sends on the commands that have waited for the view to show where the avatar has gone.
func (v *View) readdress() {
	c, at := v.client, v.avatarPlace()
	c.mu.Lock()
	defer c.mu.Unlock()
	released := false
	for _, call := range c.allCalls() {
		if call.held == nil || call.follower == nil || at.Sector == "" || at == call.follower.from {
			continue
		}
		released = true
		call.release()
		call.routeTo(at.Sector)
		call.follower.from = at
		var err error
		call.Value, err = v.encodeFor(at.Sector, call.follower.value)
		if err != nil {
			c.complete(call, game.Result{Status: game.Moved, Reason: at.Sector}, nil)
		}
	}
	if released {
		c.sendCommands()
	}
}

// The functions from here on are called with the lock held.

// addressToAvatar releases a command that holds no entity, if the server has said where the avatar is.
func (c *Client) addressToAvatar(call *pendingCall) {
	if c.avatarSector != "" {
		call.release()
		call.Sector, call.Key = c.avatarSector, c.avatarKey
	}
}

// holdForView has a command that has not been applied wait for readdress, as the avatar is in another sector.
func (c *Client) holdForView(call *pendingCall, sector string) {
	h := &hold{}
	h.timer = time.AfterFunc(followFor, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if call.held == h {
			c.complete(call, game.Result{Status: game.Moved, Reason: sector}, nil)
			c.sendCommands()
		}
	})
	call.routeTo(sector)
	call.held = h
	signal(c.ready)
}

func (call *pendingCall) release() {
	if call.held != nil && call.held.timer != nil {
		call.held.timer.Stop()
	}
	call.held = nil
}
