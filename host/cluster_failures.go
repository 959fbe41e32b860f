package host

import (
	"errors"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/store"
)

// setback is why this host could not run a sector. It may try again at retry, if no other host has,
// and until forgiven the plan gives the sector to others. Each failure doubles both waits.
type setback struct {
	err             error
	failures        int
	retry, forgiven time.Time
}

// maxDoublings brings the first wait to longestPause, and is also how many there are at once for a
// sector that the program's types cannot take.
const maxDoublings = 9

// unfit reports whether an error means that this program will not load a sector as it is.
func unfit(err error) bool {
	failed := (*loadError)(nil)
	return errors.As(err, &failed) && slices.ContainsFunc([]error{save.ErrNewer, save.ErrMismatch, ecs.ErrUnknown, game.ErrUndeclared},
		func(cause error) bool { return errors.Is(failed, cause) })
}

// forfeits ends the tenure if a failure of its sector calls for another host, and reports whether it has.
func (t *tenure) forfeits(cause error) bool {
	if failed := (*loadError)(nil); !errors.As(cause, &failed) && !errors.Is(cause, store.ErrConflict) {
		return false
	}
	t.cluster.blame(t.name, cause)
	t.giveUp()
	return true
}

// blame notes a failure to run a sector.
func (c *cluster) blame(name string, cause error) {
	if errors.Is(cause, store.ErrLeased) || errors.Is(cause, errMoving) || c.host.ctx.Err() != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	doublings, now := min(c.setbacks[name].failures, maxDoublings), time.Now()
	if unfit(cause) {
		doublings = maxDoublings
	}
	s := setback{err: cause, failures: c.setbacks[name].failures + 1, retry: now.Add(min(shortestPause<<doublings, longestPause))}
	if failed := (*loadError)(nil); errors.As(cause, &failed) {
		s.forgiven = now.Add(c.store.LeaseTime() << doublings)
	}
	c.setbacks[name] = s
	c.host.config.Logger.Error("orrery: a sector cannot be run here", "sector", name, "error", cause)
}

// unfitFor returns the sectors that the plan is not to give this host, sorted. The caller holds the lock.
func (c *cluster) unfitFor() (sectors []string) {
	now := time.Now()
	for name, s := range c.setbacks {
		if now.Before(s.forgiven) {
			sectors = append(sectors, name)
		}
	}
	slices.Sort(sectors)
	return sectors
}

func (c *cluster) mayTry(name string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return time.Now().After(c.setbacks[name].retry)
}
