package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/server/link"
	"github.com/orrery/orrery/internal/server/runner"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/spell"
	"github.com/orrery/orrery/store"
)

// Cluster is all the sectors of a game, as one host reaches them. Any goroutine may call its methods.
type Cluster struct {
	members
	*base
	making making
}

// base is what a host has whether or not there are others.
type base struct {
	group     *runner.Group
	directory directory
	players   Players
}

// members is the hosts of a game: this one alone, or those that share a store.
type members interface {
	// start recovers this host's share of the sectors.
	start(ctx context.Context) error
	add(ctx context.Context, name string, seed func(*ecs.World) error) error
	// leave hands the sectors to the others, and disconnect ends what that has left. Both wait until limit ends.
	leave(limit context.Context) error
	disconnect(limit context.Context) error

	// Names returns the name of every sector, sorted, and Statuses how each is.
	Names() []string
	Statuses() []runner.Status
	// absence returns why a sector is not among this host's.
	absence(name string) error
	// discover looks in the store for a sector that the host has yet to hear of.
	discover(ctx context.Context, name string) (exists bool, err error)
	// holdsAll returns an error unless every sector is this host's.
	holdsAll() error
	// missesKeys reports whether a key that the directory lacks may be in a sector whose host has
	// fallen silent, or has yet to be heard. Ask it before the directory.
	missesKeys() bool
	// Poll returns a channel that gives a value when another host may have written to a log.
	Poll() <-chan time.Time
	// CutOff reports whether this host cannot reach the others. It then refuses players, so that they reconnect
	// through another.
	CutOff() bool

	// mail sends a message to the host of its sector, or loses it.
	mail(handoff.Message)
	// setListing passes on the listing of an instance of this host, which is nil once that has closed.
	setListing(name string, listing []byte)
	// motion does the same for motion mail.
	motion(sector.Motion)
	// Broadcast passes on a change to a player, who may have connections to any host.
	Broadcast(kind byte, player string, details []byte)
}

// Players is a host's gateway.
type Players interface {
	// Remove closes a player's connections to this host.
	Remove(player, reason string)
	// HandleNews takes what another host has given to Broadcast.
	HandleNews(kind byte, player string, details *wire.Reader)
	// ServeRelay serves a connection that another host relays, until its link breaks. hello is what Elsewhere.Relay was given.
	ServeRelay(l *link.Link, hello []byte)
	// Reconnect has every client ask again for all that it waits for.
	Reconnect(reason string)
	// Wait returns when every connection has ended, which they do once the group is closing.
	Wait()
}

// New returns a cluster that has yet to be started, and makes it the group's router. name is what other hosts call this one.
func New(group *runner.Group, name string) *Cluster {
	c := &Cluster{base: &base{group: group}}
	c.directory.byKey = map[string][]Location{}
	c.making.mail = map[string][]handoff.Message{}
	c.members = alone{c.base}
	if s, isShared := group.Store.(store.Cluster); isShared {
		c.members = newShared(c, s, name)
	}
	group.Router = c
	return c
}

// Start recovers this host's sectors, and runs them. If it fails the cluster is closed.
func (c *Cluster) Start(ctx context.Context, players Players) error {
	c.players = players
	err := history.CheckWhole(ctx, c.group.Store)
	if err == nil {
		err = c.start(ctx)
	}
	if err != nil {
		c.group.Cancel()
		return err
	}
	c.group.KeepUptimes()
	return nil
}

// Add makes a sector, unless it exists.
func (c *Cluster) Add(ctx context.Context, name string, seed func(*ecs.World) error) error {
	if err := cmp.Or(server.CheckSectorName(name), ctx.Err()); err != nil {
		return err
	}
	if c.group.Game.KindOf(name) != nil {
		return fmt.Errorf("%w: %q is the name of an instance, which only game.OpenSector makes", server.ErrInvalid, name)
	}
	if family := c.group.Game.Family(name); family != nil {
		seed = family.SeedOf(name, seed)
	}
	return c.add(ctx, name, seed)
}

// Close is host.Host.Close.
func (c *Cluster) Close(ctx context.Context) error {
	g := c.group
	defer g.Cancel()
	defer context.AfterFunc(ctx, g.Cancel)()
	limit, release := server.Outlast(ctx, server.WindDown)
	defer release()
	handover := c.leave(limit)
	first, sectors := g.Close(limit)
	players := server.Within(limit, g.HangTimeout, "closing the players' connections", func() error {
		c.players.Wait()
		c.making.wait()
		return nil
	})
	if err := errors.Join(handover, players, c.disconnect(limit), sectors); err != nil && first {
		return errors.Join(err, ctx.Err())
	}
	return nil
}

// Find returns a sector of this host, or else why it has none: an [*Elsewhere] if another host has it. Its cost does
// not depend on how many there are. It is for players, and so finds no hidden sector.
func (c *Cluster) Find(name string) (*runner.Runner, error) {
	if family := c.group.Game.Family(name); family != nil && family.Hidden {
		return nil, server.NoSector(name)
	}
	return c.find(name)
}

func (c *Cluster) find(name string) (*runner.Runner, error) {
	if r := c.group.Find(name); r != nil {
		return r, nil
	}
	return nil, c.absence(name)
}

// mostListed is how many sectors' names a player is given, and among how many a wrong name gets a suggestion.
const mostListed = 256

// Listed returns the names that a player is given, sorted.
func (c *Cluster) Listed() []string { return c.group.Listed.First(mostListed) }

// FindHinting is Find for the host's own callers, who are told of a name that is near a wrong one.
func (c *Cluster) FindHinting(name string) (*runner.Runner, error) {
	r, err := c.find(name)
	if !errors.Is(err, server.ErrNoSector) {
		return r, err
	}
	return nil, fmt.Errorf("%w%s", err, spell.Hint(name, slices.Values(c.Listed())))
}

// Sector is what any host can ask of a sector, whichever has it. runner.Runner documents the methods.
type Sector interface {
	Submit(context.Context, runner.Submission) (game.Result, error)
	Unload(context.Context) error
	ErasePlayer(ctx context.Context, player string) error
	BeginRemoval(ctx context.Context, to string) error
	StepCursor(ctx context.Context, step runner.CursorStep, name string, to []byte) ([]byte, error)
}

// Reach returns a sector of this host or another.
func (c *Cluster) Reach(ctx context.Context, name string) (Sector, error) {
	if r := c.group.Find(name); r != nil {
		return r, nil
	}
	if server.IsClosed(c.group.Closing) {
		return nil, server.ErrClosed
	}
	if _, err := c.discover(ctx, name); err != nil {
		return nil, err
	}
	r, err := c.FindHinting(name)
	if there, isElsewhere := errors.AsType[*Elsewhere](err); isElsewhere {
		return there, nil
	} else if err != nil {
		return nil, err
	}
	return r, nil
}

// Progress is runner.Runner.Progress for any sector. There is no channel unless this host has it.
func (c *Cluster) Progress(ctx context.Context, name string) (last uint64, more <-chan struct{}, err error) {
	r, err := c.FindHinting(name)
	if err == nil {
		last, more = r.Progress()
		return last, more, nil
	}
	if exists, failure := c.discover(ctx, name); !exists {
		return 0, nil, cmp.Or(failure, err)
	}
	_, last, err = c.group.Store.Bounds(ctx, name)
	if err != nil {
		return 0, nil, server.Unavailable(name, err)
	}
	return last, nil, nil
}

// Stepper returns what steps a manual host, unless another host has one of the sectors.
func (c *Cluster) Stepper() (*runner.Stepper, error) {
	stepper, err := c.group.Stepper()
	if err != nil {
		return nil, err
	}
	return stepper, c.holdsAll()
}

// LocateKey finds the sector that durably has a key.
func (c *Cluster) LocateKey(key string) (Location, bool) { return c.directory.locate(key, "") }

// Locate implements runner.Router.
func (c *Cluster) Locate(key, except string) (sector string, unsure bool) {
	unsure = c.missesKeys()
	at, found := c.directory.locate(key, except)
	return at.Sector, unsure && !found
}

// CheckExists implements runner.Router.
func (c *Cluster) CheckExists(name string) error {
	// An instance may be on its way, so only its mail can find out.
	if c.isUnmade(name, false) || c.group.Game.KindOf(name) != nil {
		return nil
	}
	if _, err := c.FindHinting(name); errors.Is(err, server.ErrNoSector) {
		return err
	}
	return nil
}

// Send implements runner.Router.
func (c *Cluster) Send(m handoff.Message) {
	if c.sendToAbsent(m) {
		return
	}
	if m.Verdict == nil && m.Ask == 0 && m.Signal == 0 && c.isUnmade(m.To, false) {
		c.makeSoon(m.To, m)
	} else {
		c.route(m)
	}
}

func (c *Cluster) route(m handoff.Message) {
	if r := c.group.Find(m.To); r != nil {
		r.Deliver(m)
	} else {
		c.mail(m)
	}
}

// SendMotion implements runner.Router.
func (c *Cluster) SendMotion(m sector.Motion) {
	if r := c.group.Find(m.To); r != nil {
		r.DeliverMotion(m)
	} else if m.Kind == sector.WakeSector && c.isUnmade(m.To, true) {
		c.makeSoon(m.To)
	} else {
		c.motion(m)
	}
}

// RemovePlayer implements runner.Router.
func (c *Cluster) RemovePlayer(player, reason string) {
	c.players.Remove(player, reason)
	c.Broadcast(NewsRemoved, player, wire.AppendString(nil, reason))
}
