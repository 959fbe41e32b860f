package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/link"
	"github.com/orrery/orrery/internal/server/runner"
	"github.com/orrery/orrery/internal/value/wire"
)

// holder is the latest news of where a sector runs. It comes from the host that has loaded the sector,
// and not from the leases, which may be stale and are taken before that. The cluster's lock guards it.
type holder struct {
	// epoch is the number of the record with which that host has claimed the log, above those of earlier incarnations.
	epoch uint64
	// id and name are the host's, and id is empty once that has let go or fallen silent.
	id, name string
	// via is the link that the news came on, or nil for this host.
	via *link.Link
	// keys is the sector's part of the directory. It is all there while a host is heard to run the sector,
	// and after that if whole is set.
	keys  map[string]sector.Place
	whole bool
}

func (c *shared) absence(name string) error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.absenceLocked(name)
}

func (c *shared) absenceLocked(name string) error {
	switch h := c.holders[name]; {
	case h == nil:
		return server.NoSector(name)
	case h.id != "" && h.id != c.id:
		return &Elsewhere{Host: h.id, sector: name, name: h.name, shared: c}
	case c.failures[name].err != nil:
		return fmt.Errorf("sector %q: %w: no host runs it: %w", name, server.ErrUnavailable, c.failures[name].err)
	}
	return fmt.Errorf("sector %q: %w: no host runs it", name, server.ErrUnavailable)
}

func (c *shared) Statuses() (all []runner.Status) {
	held := map[string]runner.Status{}
	for _, r := range c.group.All() {
		held[r.Name] = r.Status()
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, name := range slices.Sorted(maps.Keys(c.holders)) {
		status, here := held[name]
		switch h := c.holders[name]; {
		case here:
			status.Host = c.member.Name
		case h.id != "" && h.id != c.id:
			status = runner.Status{Name: name, State: runner.Elsewhere, Host: h.name}
		default:
			status = runner.Status{Name: name, State: runner.Unplaced, Err: c.absenceLocked(name)}
		}
		all = append(all, status)
	}
	return all
}

func (c *shared) holdsAll() error {
	c.mu.RLock()
	all := len(c.holders) == c.group.Len()
	c.mu.RUnlock()
	if all {
		return nil
	}
	for _, name := range c.Names() {
		if c.group.Find(name) == nil {
			return c.absence(name)
		}
	}
	return nil
}

func (c *shared) missesKeys() bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return len(c.unheard) > 0
}

// noteHolder must follow any change of who holds a sector, or its removal. The caller holds the lock.
func (c *shared) noteHolder(name string) {
	if h := c.holders[name]; h != nil && h.id == "" && !h.whole {
		c.unheard[name] = struct{}{}
	} else {
		delete(c.unheard, name)
	}
}

// setHolder makes next the news of a sector, unless there has been later news. The caller holds the lock.
func (c *shared) setHolder(name string, next *holder) bool {
	last := cmp.Or(c.holders[name], &holder{})
	if last.epoch > next.epoch {
		return false
	}
	c.holders[name] = next
	c.group.List(name)
	c.noteHolder(name)
	changes := maps.Clone(next.keys)
	for key := range last.keys {
		if _, kept := next.keys[key]; !kept {
			changes[key] = sector.Gone
		}
	}
	c.directory.update(name, changes)
	return true
}

// moveKeys has a holder's keys follow some changes, and reports whether its news still counts. The
// caller holds the lock.
func (c *shared) moveKeys(name string, h *holder, changes map[string]sector.Place) bool {
	for key, at := range changes {
		h.keys[key] = at
		if at == sector.Gone || at == sector.Parked {
			delete(h.keys, key)
		}
	}
	if c.holders[name] != h {
		return false
	}
	c.directory.update(name, changes)
	return true
}

// announceRunning puts a loaded sector among the host's, and tells the peers.
func (c *shared) announceRunning(t *tenure, r *runner.Runner) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.setHolder(t.name, t.holder) {
		t.giveUp()
		return
	}
	delete(c.failures, t.name)
	c.group.Insert(r)
	for _, news := range c.holdingNews(t.name, t.holder) {
		c.broadcastLocked(news)
	}
}

// announceEnded forgets a tenure that has ended, and tells the peers.
func (c *shared) announceEnded(t *tenure) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.tenures, t.name)
	if t.removed.Load() {
		t.holder.id = ""
		c.forgetSector(t.name)
		c.broadcastLocked(newsAbout(newsGone, t.name))
	} else if t.holder != nil {
		t.holder.id, t.holder.whole = "", t.whole
		c.noteHolder(t.name)
		c.broadcastLocked(wire.AppendBool(newsAbout(newsReleased, t.name), t.whole))
		c.placer.hurry()
	}
}
