package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/orrery/orrery/internal/value/wire"
)

// Listing is what an open instance tells the other sectors of itself.
type Listing struct {
	Name    string
	Players int
	Full    bool
	// Published is an event as record.Value.Append writes it.
	Published string
}

// Encode returns all of the listing but its name.
func (l Listing) Encode() []byte {
	return wire.AppendString(wire.AppendBool(wire.AppendUvarint(nil, uint64(l.Players)), l.Full), l.Published)
}

// DecodeListing reads what Encode has returned.
func DecodeListing(name string, encoded []byte) (Listing, error) {
	r := wire.NewReader(encoded)
	l := Listing{Name: name, Players: int(r.UpTo(1 << 30)), Full: r.Bool(), Published: r.Text()}
	return l, r.End()
}

// Listings is the open instances of a game, as a host last heard of them. Any goroutine may use it. Its zero value
// is empty, and nil reads as that.
type Listings struct {
	mu sync.RWMutex
	// byKind has them all, and withRoom those that are not full, by what they have published.
	byKind, withRoom listingIndex
}

// listingIndex has groups of listings by their names.
type listingIndex map[string]map[string]Listing

func (x *listingIndex) add(group string, l Listing) {
	if *x == nil {
		*x = listingIndex{}
	}
	if (*x)[group] == nil {
		(*x)[group] = map[string]Listing{}
	}
	(*x)[group][l.Name] = l
}

func (x *listingIndex) remove(group, name string) {
	delete((*x)[group], name)
	if len((*x)[group]) == 0 {
		delete(*x, group)
	}
}

func kindName(instance string) string {
	kind, _, _ := strings.Cut(instance, instanceMark)
	return kind
}

// Set replaces an instance's listing with an encoded one, or removes it if that is empty or damaged.
func (all *Listings) Set(name string, encoded []byte) {
	all.mu.Lock()
	defer all.mu.Unlock()
	kind := kindName(name)
	all.withRoom.remove(all.byKind[kind][name].Published, name)
	all.byKind.remove(kind, name)
	l, err := DecodeListing(name, encoded)
	if err != nil {
		return
	}
	all.byKind.add(kind, l)
	if !l.Full {
		all.withRoom.add(l.Published, l)
	}
}

// Get returns an instance's encoded listing, or nil.
func (all *Listings) Get(name string) []byte {
	all.mu.RLock()
	defer all.mu.RUnlock()
	if l, listed := all.byKind[kindName(name)][name]; listed {
		return l.Encode()
	}
	return nil
}

// Of returns the listings of a kind, by name.
func (all *Listings) Of(kind string) []Listing {
	if all == nil {
		return nil
	}
	all.mu.RLock()
	defer all.mu.RUnlock()
	return slices.SortedFunc(maps.Values(all.byKind[kind]), func(a, b Listing) int { return cmp.Compare(a.Name, b.Name) })
}

// Fullest returns the fullest of the instances that have room, have published a value, and suit the caller. Of
// equals it returns the first by name.
func (all *Listings) Fullest(published string, suits func(Listing) bool) (best Listing, found bool) {
	if all == nil {
		return best, false
	}
	all.mu.RLock()
	defer all.mu.RUnlock()
	for _, l := range all.withRoom[published] {
		better := !found || l.Players > best.Players || l.Players == best.Players && l.Name < best.Name
		if better && suits(l) {
			best, found = l, true
		}
	}
	return best, found
}
