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

// Sector is a sector that is watched. It belongs to the goroutine that calls [Client.Update].
type Sector struct {
	client *Client
	name   string
	mirror *mirror.Mirror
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
	sector *Sector
	frame  *protocol.Delta
}

// World returns the mirror, which has the game's plugins installed and is empty until the first frame.
//
// Local code may add components and step its schedule. What it does to replicated state is undone by
// the next frame. An entity that it spawns is destroyed if the server needs the slot.
func (s *Sector) World() *ecs.World { return (*ecs.World)(s.mirror.Engine.World) }

// Clock returns the server's tick and time as of the last frame. The world's own clock is left to its schedule.
func (s *Sector) Clock() (tick uint64, elapsed time.Duration) { return s.tick, s.time }

// Live reports whether the mirror has had its snapshot, and frames are coming.
func (s *Sector) Live() bool {
	s.client.mu.Lock()
	defer s.client.mu.Unlock()
	return s.streaming && s.loading == 0
}

// Err returns an [ErrRefused] while the server does not let the player watch. The client asks again
// when it reconnects, or the player's roles change.
func (s *Sector) Err() error {
	s.client.mu.Lock()
	defer s.client.mu.Unlock()
	return s.refusal
}

// Watch starts to mirror a sector, unless that is being done, and does not wait. Hooks and systems that
// are added before the next Update miss nothing.
func (c *Client) Watch(sector string) *Sector {
	c.mu.Lock()
	s := c.sectors[sector]
	c.mu.Unlock()
	if s != nil {
		return s
	}
	report := func(err error) {
		c.config.Logger.Error("orrery: a change to a mirror has failed", "sector", sector, "error", err)
	}
	s = &Sector{client: c, name: sector, mirror: mirror.New(c.game, sector, core.Config{EntityLimit: c.config.EntityLimit, OnError: report})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sectors[sector] = s
	c.ask(s)
	return s
}

// Unwatch stops mirroring a sector. Its world stays as it is, and a later Watch makes a new one.
func (c *Client) Unwatch(sector string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.sectors[sector]; s != nil {
		s.halt()
		delete(c.sectors, sector)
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
	for _, s := range c.sectors {
		if s.backlog = 0; s.overrun {
			s.overrun = false
			c.ask(s)
		}
	}
	c.mu.Unlock()
	for _, d := range inbox {
		if err := c.apply(d.sector, d.frame); err != nil {
			c.stop(err)
			<-c.done
			c.inbox = nil // what follows a frame that was not applied makes no sense
			return err
		}
	}
	return stopped
}

func (c *Client) apply(s *Sector, frame *protocol.Delta) error {
	c.mu.Lock()
	watched := c.sectors[s.name] == s
	if frame.Snapshot {
		s.loading--
	}
	c.mu.Unlock()
	if !watched {
		return nil
	}
	if s.World().Deferred() {
		panic("client: Update is called from a hook, a system or a query loop of a mirror; call it between them")
	}
	step, err := s.mirror.Prepare(frame)
	if err != nil {
		return fmt.Errorf("%w: a frame of %s: %w", ErrProtocol, s.name, err)
	}
	if frame.Gap && c.config.OnGap != nil {
		c.config.OnGap(s.name)
	}
	for n := 0; n < len(step.Events) && c.config.OnEvent != nil; n++ {
		c.config.OnEvent(Event{s.name, step.Events[n].Number, step.Events[n].Value.(game.Event)})
	}
	// A departure is told early, unless it must stay behind another step of the same tree.
	var late []protocol.Move
	behind := map[ecs.Entity]bool{}
	for _, m := range frame.Moves {
		if m.Kind == protocol.Departed && !behind[m.Root] {
			c.tell(s, m)
		} else {
			late, behind[m.Root] = append(late, m), true
		}
	}
	s.tick, s.time, s.mirror.Engine.Now = frame.Tick, frame.Time, time.Now().UTC()
	step.Apply()
	for _, m := range late {
		c.tell(s, m)
	}
	return nil
}

func (c *Client) tell(s *Sector, m protocol.Move) {
	if c.config.OnHandoff != nil {
		c.config.OnHandoff(Handoff{HandoffStep(m.Kind), s.name, m.Root, m.Sector, m.There})
	}
}

// The functions from here on are called with the lock held.

func (s *Sector) halt() {
	if s.streaming = false; s.retry != nil {
		s.retry.Stop()
		s.retry = nil
	}
}

func (c *Client) ask(s *Sector) {
	if s.halt(); !s.overrun {
		c.send(protocol.Call{Kind: protocol.Watch, Sector: s.name, Resume: s.resume})
	}
}

// queue keeps a frame for Update, unless it is a straggler from an earlier watch.
func (c *Client) queue(frame *protocol.Delta, size int) {
	s := c.sectors[frame.Sector]
	if s == nil || s.overrun || !s.streaming && !frame.Snapshot {
		return
	}
	if frame.Snapshot {
		s.halt()
		s.streaming, s.refusal, s.failures = true, nil, 0
		s.loading++
	}
	// Two watches in a row may resume at one event. Numbers go back only if the server has lost its store.
	if frame.LastEvent+1 >= s.resume {
		frame.Events = slices.DeleteFunc(frame.Events, func(e protocol.Event) bool { return e.Number != 0 && e.Number < s.resume })
	}
	s.resume, c.inbox = min(frame.LastEvent+1, protocol.MaxNumber), append(c.inbox, delivery{s, frame})
	// A snapshot does not count, or one that is larger than the limit would be asked for without end.
	if !frame.Snapshot {
		s.backlog += size
	}
	if s.backlog > c.config.Backlog {
		s.overrun, s.streaming = true, false
		c.send(protocol.Call{Kind: protocol.Unwatch, Sector: s.name})
	}
	signal(c.ready)
}

func (c *Client) unwatched(sector string, again bool, reason string) {
	s := c.sectors[sector]
	if s == nil {
		return
	}
	s.halt()
	if signal(c.ready); !again {
		s.refusal = fmt.Errorf("watching %s: %w: %s", sector, ErrRefused, reason)
		return
	}
	var retry *time.Timer
	retry = time.AfterFunc(c.config.backOff(s.failures), func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if s.retry == retry {
			c.ask(s)
		}
	})
	s.retry = retry
	s.failures++
}

func (c *Client) setRoles(roles []string) {
	c.greeting.Roles = roles
	for _, s := range c.sectors {
		if s.refusal != nil {
			c.ask(s)
		}
	}
	signal(c.ready)
}
