package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/claim"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/server/link"
	"github.com/orrery/orrery/internal/server/placement"
	"github.com/orrery/orrery/internal/server/release"
	"github.com/orrery/orrery/internal/server/runner"
	"github.com/orrery/orrery/store"
)

// shared is a host's part in a game that several processes run. A sector is in the group only
// during a tenure of this host, and each tenure has a new runner.
type shared struct {
	*base
	// close is Cluster.Close.
	close func(context.Context) error
	store store.Cluster
	// id is this host's address and the value of its leases. No host has had it before.
	id      string
	release release.Release
	// claimant is the host as it claims logs. It is set at the start, once the release has its number.
	claimant claim.Host
	links    *link.Mux
	placer   *placer
	// loading has a place for each sector that is being taken, and holding counts the tenures.
	loading chan struct{}
	holding sync.WaitGroup

	leaving, disconnecting sync.Once
	cutOff                 atomic.Bool

	// mu also orders what the peers are told. It is taken before the group's lock.
	mu sync.RWMutex
	// holders has every sector that is known to exist, and tenures those that this host has or is taking.
	holders  map[string]*holder
	tenures  map[string]*tenure
	failures map[string]failure
	// unheard has the sectors whose keys may be missing from the directory. See noteHolder.
	unheard map[string]struct{}
	// outgoing has the link on which each peer is told things, and incoming that on which it tells.
	outgoing, incoming map[string]*link.Link
	// relays has the links on which other hosts relay players.
	relays map[*link.Link]bool
	member placement.Member
	left   bool
}

func newShared(cluster *Cluster, s store.Cluster, name string) *shared {
	g := cluster.group
	plugins := map[string]string{}
	for _, p := range g.Game.Plugins {
		plugins[p.Name] = p.Version
	}
	c := &shared{
		base: cluster.base, close: cluster.Close, store: s, id: rand.Text(), release: release.New(g.Game.Stored, plugins),
		loading: make(chan struct{}, runner.StartingAtOnce), holders: map[string]*holder{}, tenures: map[string]*tenure{}, failures: map[string]failure{},
		unheard: map[string]struct{}{}, outgoing: map[string]*link.Link{}, incoming: map[string]*link.Link{}, relays: map[*link.Link]bool{},
	}
	if name == "" {
		machine, _ := os.Hostname() // without it the number must do
		name = fmt.Sprintf("%s:%d", machine, os.Getpid())
	}
	c.member = placement.Member{ID: c.id, Name: name, Excluded: g.Manual}
	c.directory.justLeft = map[string]departure{}
	c.placer = &placer{shared: c, wake: make(chan struct{}, 1), cancel: func() {}}
	return c
}

// start has the host take its share of the sectors, or if it is manual all of them.
func (c *shared) start(ctx context.Context) (err error) {
	if err := c.release.Register(ctx, c.store); err != nil {
		return fmt.Errorf("registering the program's types: %w", err)
	}
	c.mu.Lock() // a link may come before Listen has returned
	c.member.Release, c.claimant = c.release, claim.Host{ID: c.id, Release: c.release}
	c.links, err = link.Listen(ctx, c.store, c.id, c.store.LeaseTime()/2, c.accept)
	c.mu.Unlock()
	if err != nil {
		return err
	}
	err = c.placer.start(ctx)
	if err != nil {
		// Its leases are worth dropping even if ctx has ended. The first error is the one that counts.
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.store.LeaseTime()/4)
		defer cancel()
		_ = c.close(grace)
	}
	return err
}

func (c *shared) CutOff() bool { return c.cutOff.Load() }

func (c *shared) Poll() <-chan time.Time { return time.After(250 * time.Millisecond) }

// The first byte of a link says what it is for.
const (
	forPeer byte = iota + 1
	forRemoteCall
	forPlayer
)

func (c *shared) accept(l *link.Link) {
	first, err := l.Receive(c.group.Context)
	if err != nil || len(first) == 0 {
		return
	}
	switch first[0] {
	case forPeer:
		c.followPeer(l, string(first[1:]))
	case forRemoteCall:
		c.serveRemoteCall(l, first[1:])
	case forPlayer:
		c.serveRelay(l, first[1:])
	}
}

func (c *shared) serveRelay(l *link.Link, hello []byte) {
	c.mu.Lock()
	c.relays[l] = true
	c.mu.Unlock()
	c.players.ServeRelay(l, hello)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.relays, l)
}

// reconnectPlayers has every client of this host ask again for all that it waits for. It follows the handover
// of a sector that hangs, since only that sector's goroutine knows its watches and the answers that it owes.
func (c *shared) reconnectPlayers() {
	c.players.Reconnect("a sector has moved")
	c.mu.RLock()
	defer c.mu.RUnlock()
	for l := range c.relays {
		l.Close()
	}
}

// self returns what the host has to tell of itself, with the sectors that the plan is not to give it. The caller
// holds the lock.
func (c *shared) self() placement.Member {
	var avoided []string
	member, now := c.member, time.Now()
	for name, f := range c.failures {
		if now.Before(f.avoidUntil) {
			avoided = append(avoided, name)
		}
	}
	slices.Sort(avoided)
	member.Avoid(avoided)
	return member
}

// describe returns the value of the host's own lease.
func (c *shared) describe() []byte {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, _ := json.Marshal(c.self()) // numbers and text cannot fail
	return value
}

// list learns of the sectors in the store.
func (c *shared) list(ctx context.Context) error {
	names, err := history.Sectors(ctx, c.store)
	c.learn(names...)
	return err
}

func (c *shared) learn(sectors ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, name := range sectors {
		if c.holders[name] == nil {
			c.holders[name] = &holder{}
			c.group.List(name)
			c.noteHolder(name)
		}
	}
}

func (c *shared) discover(ctx context.Context, name string) (bool, error) {
	if !errors.Is(c.absence(name), server.ErrNoSector) {
		return true, nil
	}
	if server.CheckSectorName(name) != nil {
		return false, nil
	}
	_, last, err := c.store.Bounds(ctx, name)
	if err != nil {
		return false, server.Unavailable(name, err)
	} else if last > 0 {
		c.learn(name)
	}
	return last > 0, nil
}

func (c *shared) Names() []string {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Sorted(maps.Keys(c.holders))
}

// leave gives up every sector, while players and calls still reach the other hosts.
func (c *shared) leave(limit context.Context) error {
	return server.Within(limit, c.group.HangTimeout+2*c.store.LeaseTime(), "handing the sectors over", func() (err error) {
		c.leaving.Do(func() {
			c.mu.Lock()
			c.left, c.member.Excluded = true, true
			tenures := slices.Collect(maps.Values(c.tenures))
			c.mu.Unlock()
			c.placer.stop()
			for _, t := range tenures {
				t.giveUp()
			}
			c.holding.Wait()
			for _, t := range tenures {
				err = errors.Join(err, t.unfinished)
			}
		})
		return err
	})
}

func (c *shared) disconnect(limit context.Context) error {
	return server.Within(limit, c.group.HangTimeout, "leaving the cluster", func() error {
		c.disconnecting.Do(func() {
			c.placer.deregister()
			c.links.Close()
		})
		return nil
	})
}
