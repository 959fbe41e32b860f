package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/runner"
)

// This file opens instances, removes sectors, and answers the mail of those that are gone.

// Open implements runner.Router.
func (c *Cluster) Open(ctx context.Context, offer handoff.Message) error {
	if c.group.Game.KindOf(offer.To) == nil {
		return server.NoSector(offer.To)
	}
	defer c.group.Invite(offer)()
	return c.add(ctx, offer.To, nil)
}

// makeFor makes a sector for the mail that has come for it, if any.
func (c *Cluster) makeFor(name string, mail []handoff.Message) error {
	if len(mail) > 0 && mail[0].Opens {
		return c.Open(c.group.Context, mail[0])
	}
	return c.Add(c.group.Context, name, nil)
}

// sendToAbsent serves mail for a sector that this host has not heard of, and reports whether it has.
func (c *Cluster) sendToAbsent(m handoff.Message) bool {
	answer, answerable := m.IfAbsent()
	switch {
	case m.To == sector.Lobbies:
		c.setListing(m.From, m.Parcel)
	case !m.Opens && !answerable, c.group.Find(m.To) != nil, !errors.Is(c.absence(m.To), server.ErrNoSector):
		return false
	case m.Opens:
		c.makeSoon(m.To, m)
	case m.IsOffer() && c.isUnmade(m.To, false):
		return false
	default:
		c.making.ask(c.group, func() {
			if c.IsAbsent(c.group.Context, m) {
				c.route(answer)
			}
		})
	}
	return true
}

// maxAsking is for how many messages at a time the store is asked whether their sectors exist. The rest are repeated.
const maxAsking = 1024

// ask runs f in the background, unless too many are running.
func (m *making) ask(g *runner.Group, f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if server.IsClosed(g.Closing) || m.asking >= maxAsking {
		return
	}
	m.asking++
	m.running.Go(func() {
		f()
		m.mu.Lock()
		defer m.mu.Unlock()
		m.asking--
	})
}

// IsAbsent implements runner.Router.
func (c *Cluster) IsAbsent(ctx context.Context, m handoff.Message) bool {
	c.making.mu.Lock()
	_, isMaking := c.making.mail[m.To]
	c.making.mu.Unlock()
	if isMaking || m.IsOffer() && c.isUnmade(m.To, false) {
		return false
	}
	// News of an instance can travel faster than another host makes it, so the first offers wait.
	if _, isAlone := c.members.(alone); !isAlone && m.IsOffer() && !m.Repeated {
		_, _ = c.discover(ctx, m.To) // for the next offer
		return false
	}
	_, last, err := c.group.Store.Bounds(ctx, m.To)
	return err == nil && last == 0
}

// removalPoll is how often Remove looks whether the sector is gone.
const removalPoll = 5 * time.Millisecond

// Remove is host.Host.Remove.
func (c *Cluster) Remove(ctx context.Context, name, to string) error {
	if family := c.group.Game.Family(name); family != nil && family.Hidden {
		return fmt.Errorf("%w: sector %q is the engine's own", server.ErrInvalid, name)
	}
	s, err := c.Reach(ctx, name)
	if err == nil && to != "" {
		err = c.checkRefuge(ctx, name, to)
	}
	if err == nil {
		err = s.BeginRemoval(ctx, to)
	}
	if err != nil {
		return err
	}
	isGone := func() bool {
		r, err := c.find(name)
		old, wasHere := s.(*runner.Runner)
		return errors.Is(err, server.ErrNoSector) || wasHere && r != nil && r.Incarnation() != old.Incarnation()
	}
	if c.group.Manual {
		return c.settleRemoval(ctx, name, isGone)
	}
	for pause := removalPoll; !isGone(); pause = min(2*pause, 20*removalPoll) {
		if server.IsClosed(c.group.Closing) {
			return server.ErrClosed
		}
		if !server.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
	return nil
}

// checkRefuge returns an error unless a sector's trees can be sent to another.
func (c *Cluster) checkRefuge(ctx context.Context, name, to string) error {
	if family := c.group.Game.Family(to); to == name || family != nil && family.Hidden {
		return fmt.Errorf("%w: the trees of sector %q cannot go to %q", server.ErrInvalid, name, to)
	}
	if c.isUnmade(to, false) {
		return nil
	}
	_, err := c.Reach(ctx, to)
	return err
}

var errNotTakenBack = errors.New("it is closing, and no sector takes its trees, or a cursor has yet to have its events")

func (c *Cluster) settleRemoval(ctx context.Context, name string, isGone func() bool) error {
	stepper, err := c.Stepper()
	if err == nil {
		err = stepper.Settle(ctx)
	}
	if err == nil && !isGone() {
		return server.Unavailable(name, errNotTakenBack)
	}
	return err
}

// BeginRemoval implements [Sector].
func (e *Elsewhere) BeginRemoval(ctx context.Context, to string) error {
	r, err := e.call(ctx, remoteRemoval, []byte(to))
	if err == nil && r.Len() > 0 {
		return fmt.Errorf("%w: sector %q: %w", server.ErrInvalid, e.sector, sector.ErrNoWayBack)
	}
	return err
}

func serveRemoval(ctx context.Context, s *runner.Runner, to string) (noWayBack []byte, err error) {
	err = s.BeginRemoval(ctx, to)
	if errors.Is(err, sector.ErrNoWayBack) {
		return []byte{1}, nil
	}
	return nil, err
}

func (a alone) setListing(name string, listing []byte) { a.group.Listings.Set(name, listing) }

// Removed implements runner.Tenure.
func (t *soleTenure) Removed(r *runner.Runner) { t.group.Remove(r) }

// setListing tells every host of the listing of an instance, if that is still this host's.
func (c *shared) setListing(name string, listing []byte) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.tenures[name] != nil {
		c.group.Listings.Set(name, listing)
		c.broadcastLocked(append(newsAbout(newsListing, name), listing...))
	}
}

// holdingNews returns all that a peer must know of a sector that this host runs.
func (c *shared) holdingNews(name string, h *holder) [][]byte {
	news := [][]byte{appendHolding(name, h)}
	if c.group.Game.KindOf(name) != nil {
		news = append(news, slices.Concat(newsAbout(newsListing, name), c.group.Listings.Get(name)))
	}
	return news
}

// Removed implements runner.Tenure.
func (t *tenure) Removed(*runner.Runner) {
	t.removed.Store(true)
	t.giveUp()
}

// forgetSector forgets a sector whose log is gone, unless there is news that a host runs a later one of its name. The
// caller holds the lock.
func (c *shared) forgetSector(name string) {
	h := c.holders[name]
	if h != nil && h.id != "" {
		return
	}
	if h != nil {
		gone := map[string]sector.Place{}
		for key := range h.keys {
			gone[key] = sector.Gone
		}
		c.directory.update(name, gone)
	}
	delete(c.holders, name)
	c.noteHolder(name)
	delete(c.failures, name)
	c.group.Listed.Remove(name)
	c.group.Listings.Set(name, nil)
}

// hearRemoved takes a peer's news that a sector is gone. A host that misses it finds that out as it tries to run it.
func (p *peer) hearRemoved(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if h := p.holders[name]; h != nil && h.via == p.link {
		h.id, h.via = "", nil
	}
	p.forgetSector(name)
}
