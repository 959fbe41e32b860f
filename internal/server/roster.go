package server

import (
	"slices"
	"sync"
)

// Roster is a sorted set of names. Any goroutine may use it, and its zero value is empty.
type Roster struct {
	mu    sync.RWMutex
	names []string
}

// Add adds a name, unless it is there.
func (r *Roster) Add(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at, found := slices.BinarySearch(r.names, name); !found {
		r.names = slices.Insert(r.names, at, name)
	}
}

// Remove removes a name, if it is there.
func (r *Roster) Remove(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at, found := slices.BinarySearch(r.names, name); found {
		r.names = slices.Delete(r.names, at, at+1)
	}
}

// First returns up to limit names. Its cost does not depend on how many follow them.
func (r *Roster) First(limit int) []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.names[:min(limit, len(r.names))])
}
