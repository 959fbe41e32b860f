package cluster

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/server"
)

// This file makes the sectors that a game declares, when they are first needed.

// So many sectors may be in the making for mail, and so many messages may wait for each. The rest are repeated.
const maxMaking, maxHeldMail = 1024, 64

// making is the sectors that are being made in the background.
type making struct {
	mu sync.Mutex
	// mail has an entry for each, with what waits for it.
	mail    map[string][]handoff.Message
	asking  int // counts the calls of ask that are running
	running sync.WaitGroup
}

// wait returns once none is being made. The group must be closing.
func (m *making) wait() {
	m.mu.Lock()
	m.mu.Unlock() //nolint:staticcheck // whoever has found the group open is counted by now
	m.running.Wait()
}

// isUnmade reports whether the game declares a sector that this host has not heard of. Without woken, it counts only
// one that an offer or a call makes.
func (c *Cluster) isUnmade(name string, woken bool) bool {
	family := c.group.Game.Family(name)
	if family == nil || family.Kind != nil || family.Explicit && !woken || c.group.Find(name) != nil {
		return false
	}
	return errors.Is(c.absence(name), server.ErrNoSector) && server.CheckSectorName(name) == nil
}

// IsDeclared reports whether a sector that players may watch is made when it is needed, so that its absence may pass.
func (c *Cluster) IsDeclared(name string) bool {
	family := c.group.Game.Family(name)
	return family != nil && !family.Explicit && !family.Hidden
}

// Make implements runner.Router.
func (c *Cluster) Make(ctx context.Context, name string, woken bool) error {
	if !c.isUnmade(name, woken) {
		return nil
	}
	return c.Add(ctx, name, nil)
}

// makeSoon makes a sector in the background, and then gives it some mail or, if there is none, wakes it.
func (c *Cluster) makeSoon(name string, mail ...handoff.Message) {
	m := &c.making
	m.mu.Lock()
	defer m.mu.Unlock()
	held, begun := m.mail[name]
	if server.IsClosed(c.group.Closing) || !begun && len(m.mail) >= maxMaking || len(held) >= maxHeldMail {
		return
	}
	m.mail[name] = append(held, mail...)
	if begun {
		return
	}
	m.running.Go(func() {
		err := c.makeFor(name, mail)
		m.mu.Lock()
		held := m.mail[name]
		delete(m.mail, name)
		m.mu.Unlock()
		if err != nil && !errors.Is(err, server.ErrClosed) && !server.IsClosed(c.group.Closing) {
			c.group.LogRateLimited(slog.LevelError, "orrery: a sector cannot be made", "sector", name, "error", err)
		}
		if r := c.group.Find(name); r != nil && len(mail) == 0 {
			r.Want()
		}
		for _, message := range held {
			c.route(message)
		}
	})
}
