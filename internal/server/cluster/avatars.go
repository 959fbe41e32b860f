package cluster

import "slices"

// Attend has a player count as present until stop is called, so that their avatar is made or comes back, and is not
// parked. It calls moved with the sector that durably has the avatar, or "", at once and whenever that changes. moved
// runs on any goroutine, and must neither wait nor call the cluster. In a game without avatars Attend does nothing.
func (c *Cluster) Attend(player string, moved func(sector string)) (stop func()) {
	avatars := c.group.Game.Avatars
	if avatars == nil {
		return func() {}
	}
	unwatch := c.directory.watch(avatars.Key(player), moved)
	leave := c.group.Attend(player)
	return func() {
		leave()
		unwatch()
	}
}

// keyWatcher is told where a key is. sector is what it was last told.
type keyWatcher struct {
	moved  func(sector string)
	sector string
}

func (d *directory) watch(key string, moved func(sector string)) (unwatch func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	at, _ := d.locateLocked(key, "")
	w := &keyWatcher{moved, at.Sector}
	if d.watchers == nil {
		d.watchers = map[string][]*keyWatcher{}
	}
	d.watchers[key] = append(d.watchers[key], w)
	moved(at.Sector)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.watchers[key] = slices.DeleteFunc(d.watchers[key], func(other *keyWatcher) bool { return other == w })
		if len(d.watchers[key]) == 0 {
			delete(d.watchers, key)
		}
	}
}

// tellWatchers follows a change to a key's entries. The caller holds the lock.
func (d *directory) tellWatchers(key string) {
	for _, w := range d.watchers[key] {
		if at, _ := d.locateLocked(key, ""); at.Sector != w.sector {
			w.sector = at.Sector
			w.moved(at.Sector)
		}
	}
}
