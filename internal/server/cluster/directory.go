package cluster

import (
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/sector"
)

// Location is host.Location, which documents it.
type Location struct {
	Sector    string
	InTransit bool
}

// directory finds the sectors that durably have a key.
type directory struct {
	mu    sync.RWMutex
	byKey map[string][]Location
	// justLeft, which is nil unless the host is on a cluster, has the keys that have just left their last
	// sector. The news that one has arrived is from another host, and may come after that.
	justLeft map[string]departure
	watchers map[string][]*keyWatcher
}

type departure struct {
	Location
	made time.Time
}

// sweep forgets the keys that have left more than some time ago.
func (d *directory) sweep(age time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	for key, t := range d.justLeft {
		if now.Sub(t.made) > age {
			delete(d.justLeft, key)
			d.tellWatchers(key)
		}
	}
}

func (d *directory) update(name string, places map[string]sector.Place) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.byKey) == 0 && len(places) > 1 { // growing it key by key would hold up a start
		d.byKey = make(map[string][]Location, len(places))
	}
	for key, at := range places {
		if left := (Location{name, true}); d.justLeft != nil && at == sector.Gone && slices.Equal(d.byKey[key], []Location{left}) {
			d.justLeft[key] = departure{left, time.Now()}
		} else if at != sector.Gone {
			delete(d.justLeft, key)
		}
		holders := slices.DeleteFunc(d.byKey[key], func(l Location) bool { return l.Sector == name })
		if at == sector.Here || at == sector.InTransit {
			holders = append(holders, Location{name, at == sector.InTransit})
		}
		d.byKey[key] = holders
		if len(holders) == 0 {
			delete(d.byKey, key)
		}
		d.tellWatchers(key)
	}
}

func (d *directory) locate(key, except string) (found Location, ok bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.locateLocked(key, except)
}

func (d *directory) locateLocked(key, except string) (found Location, ok bool) {
	for _, l := range d.byKey[key] {
		if l.Sector == except {
			continue
		}
		if !ok || found.InTransit && !l.InTransit || found.InTransit == l.InTransit && l.Sector < found.Sector {
			found, ok = l, true
		}
	}
	if t, left := d.justLeft[key]; !ok && left && t.Sector != except {
		return t.Location, true
	}
	return found, ok
}
