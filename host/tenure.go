package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/placement"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/store"
)

// tenure is one spell of this host's holding a sector: from taking its lease to dropping that.
type tenure struct {
	cluster *cluster
	name    string
	holder  *holder
	// ending is closed by giveUp.
	ending chan struct{}
	giveUp func()
	// ready is closed once the sector runs, or err says why it does not.
	ready chan struct{}
	err   error
	// unfinished is why the sector could not make its last checkpoint.
	unfinished error
}

// take begins a tenure, unless there is one. With a seed, the sector need not exist.
func (c *cluster) take(name string, seed func(*ecs.World) error) (t *tenure, begun bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.tenures[name]; t != nil {
		return t, false
	}
	t = &tenure{cluster: c, name: name, ending: make(chan struct{}), ready: make(chan struct{})}
	t.giveUp = sync.OnceFunc(func() { close(t.ending) })
	if c.left {
		t.err = ErrClosed
		close(t.ready)
		return t, true
	}
	c.tenures[name] = t
	c.holding.Go(func() { t.hold(seed) })
	return t, true
}

func (t *tenure) await(ctx context.Context) error {
	select {
	case <-t.ready:
		return t.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *tenure) hold(seed func(*ecs.World) error) {
	c, h := t.cluster, t.cluster.host
	var lease *placement.Lease
	t.err = errExited // unless it is overwritten
	defer func() {
		if lease != nil {
			lease.Drop()
		}
		if t.err != nil && seed == nil {
			c.blame(t.name, t.err)
		}
		if c.vacate(t); t.err != nil {
			close(t.ready)
		}
	}()
	lease, err := placement.Take(h.ctx, c.store, placement.SectorPrefix+t.name, []byte(c.id))
	if err != nil {
		t.err = fmt.Errorf("sector %q: %w: %w", t.name, ErrUnavailable, err)
		return
	}
	s := h.newSector(t.name)
	s.lifetime, s.tenure, s.seed = &lifetime{ctx: lease.Context(), closing: t.ending}, t, seed
	t.holder = &holder{epoch: lease.Epoch, id: c.id, keys: map[string]place{}}
	if t.err = t.load(s); t.err != nil {
		return
	}
	c.occupy(t, s)
	s.resume()
	close(t.ready)

	select {
	case <-t.ending:
	case <-s.ctx.Done():
		if h.ctx.Err() == nil {
			h.config.Logger.Error("orrery: a sector is dropped", "sector", t.name, "error", context.Cause(s.ctx))
		}
	}
	t.giveUp()
	h.mu.Lock()
	delete(h.sectors, t.name)
	h.mu.Unlock()
	s.close()
	s.running.Wait()
	t.unfinished = s.status().Err
}

// load recovers the sector, or seeds it and waits for its first record.
func (t *tenure) load(s *sector) (err error) {
	select {
	case t.cluster.loading <- struct{}{}:
		defer func() { <-t.cluster.loading }()
	case <-t.ending:
		return s.unavailable(errMoving)
	}
	if s.recovered, err = s.start(); err != nil {
		return &loadError{err}
	} else if s.recovered == nil {
		return nil
	}
	s.recovered.commits.writer.wait()
	return s.recovered.commits.writer.failure()
}

var errMoving = errors.New("it is on its way to another host")

// unfit reports whether an error means that this program will never load a sector.
func unfit(err error) bool {
	failed := (*loadError)(nil)
	return errors.As(err, &failed) && slices.ContainsFunc([]error{save.ErrNewer, save.ErrMismatch, ecs.ErrUnknown, game.ErrUndeclared},
		func(cause error) bool { return errors.Is(failed, cause) })
}

// forfeits ends the tenure if a failure of its sector calls for another host, and reports whether it has.
func (t *tenure) forfeits(cause error) bool {
	if !unfit(cause) && !errors.Is(cause, store.ErrConflict) {
		return false
	}
	t.cluster.blame(t.name, cause)
	t.giveUp()
	return true
}

// setback is why the host could not run a sector, and when it may try again.
type setback struct {
	err   error
	pause time.Duration
	until time.Time
}

// blame notes a failure to run a sector.
func (c *cluster) blame(name string, cause error) {
	if errors.Is(cause, store.ErrLeased) || errors.Is(cause, errMoving) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &c.holders[name].setback
	s.err, s.pause = cause, min(max(2*s.pause, shortestPause), longestPause)
	s.until = time.Now().Add(s.pause)
	if at, listed := slices.BinarySearch(c.member.Unfit, name); unfit(cause) && !listed {
		c.member.Unfit = slices.Insert(slices.Clone(c.member.Unfit), at, name)
		c.host.config.Logger.Error("orrery: a sector is left to hosts with other types", "sector", name, "error", cause)
	} else if c.host.ctx.Err() == nil {
		c.host.config.Logger.Warn("orrery: a sector cannot be run here for now", "sector", name, "error", cause)
	}
}

func (c *cluster) mayTry(name string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return time.Now().After(c.holders[name].setback.until)
}

// add is Host.Add on a cluster. Of the hosts that add a sector at once, the one with its lease seeds it.
func (c *cluster) add(ctx context.Context, name string, seed func(*ecs.World) error) error {
	if seed == nil {
		seed = func(*ecs.World) error { return nil }
	}
	for {
		if exists, err := c.exists(ctx, name); err != nil || exists && !c.host.config.Manual {
			return err
		}
		t, begun := c.take(name, seed)
		switch err := t.await(ctx); {
		case err == nil, begun && !errors.Is(err, store.ErrLeased) && !errors.Is(err, store.ErrConflict):
			return err
		case !sleep(ctx, hurriedPause):
			return ctx.Err()
		}
	}
}
