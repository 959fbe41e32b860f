package core

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/kernel"
)

// This file is the change feed, by which engine code learns what has happened to a world. Whatever
// changes the world calls publish or publishRows, and whoever wants to know gives a Watcher to a
// Watch method. There is a feed for each component, relation and tracker, one for keys and one for
// entities, so a change costs one test unless somebody watches that very thing.

// Event is a set of the kinds of change.
type Event uint16

// The events. Each Watch method says which of them its feed has.
const (
	Spawned    Event = 1 << iota // an entity has come to life, and its values are in place
	Destroyed                    // an entity is about to lose its row. Its edges and key have gone
	Added                        // a living entity has gained a component, an edge, a key or a membership
	Removed                      // it has lost one
	Replaced                     // Set has overwritten the whole of a value
	Written                      // a value has been written in place, or is about to be
	HookRan                      // an add or set hook has had a pointer to a value, and may have written it
	IDChanged                    // a slot has been reserved, filled or freed. Only the Index of Entity counts
	KeyTransit                   // a key has started or stopped being in transit. Entity is zero
)

// Change is one item of a feed. In this order its fields take four words, the most that the compiler keeps in registers.
type Change struct {
	Event  Event
	Target uint32 // the slot of an edge's target, or 0 if the change may be to any edge of Entity
	Entity Entity // for an edge, its source
	Key    string
}

// Watcher receives the changes of any number of feeds of one world. The zero value collects them
// all in Touched. Once it watches, it must not be copied, and only Touched may be changed.
type Watcher struct {
	// Touched has the slots of the entities that have changed, until the watcher's owner empties it.
	// Destroying an entity does not remove its slot, so a reader checks what the slot holds.
	Touched bitset.Set
	// Notify, if not nil, is given each change in order, and Touched stays empty. It is called half way
	// through an operation, so it must not run user code or apply a change.
	Notify func(Change)
	// Only, if not zero, has the events that are wanted. The others then cost the watcher nothing.
	Only Event
	// Fields, if not empty, has the offsets of the entity fields that are all it cares about. It may
	// then miss a loop's write that changes none of them.
	Fields []uintptr

	events Event // Only, or all of them
	world  *World
	feeds  []*feed
}

// Watch subscribes to a component's values or a relation's edges.
//
// A component has Spawned, Added, Removed, Replaced, Written and HookRan. To watch an alias is to watch all
// that implements it. An entity that dies is not reported; see WatchEntities.
//
// A relation has Added, Removed, Replaced and Written. An edge that goes because its source dies may not be reported.
func (k *Kind) Watch(watcher *Watcher) {
	k.world.MustNotBeFrozen()
	if k.component != nil {
		for _, by := range k.component.implementations {
			by.feed.add(watcher)
		}
	}
	k.world.watch(&k.feed, watcher)
}

// Watch subscribes to t's members. Added comes just after the change that makes an entity match.
// Removed comes just before the one that ends that, while the entity's values can still be read.
func (t *Tracker) Watch(watcher *Watcher) { t.world.watch(&t.feed, watcher) }

// WatchKeys subscribes to the world's keys: Added, Removed and KeyTransit.
func (w *World) WatchKeys(watcher *Watcher) { w.watch(&w.keyFeed, watcher) }

// WatchEntities subscribes to Spawned, Destroyed and IDChanged for every entity. The members of an
// Arrival that is aborted are Destroyed without having been Spawned.
func (w *World) WatchEntities(watcher *Watcher) { w.watch(&w.entityFeed, watcher) }

func (w *World) watch(f *feed, watcher *Watcher) {
	w.MustNotBeFrozen()
	f.add(watcher)
	watcher.world = w
	w.refresh()
	w.auditOpenRuns()
}

// Close ends all of the watcher's subscriptions.
func (watcher *Watcher) Close() {
	if watcher.world == nil {
		return
	}
	watcher.world.MustNotBeFrozen()
	for _, f := range watcher.feeds {
		f.setWatchers(without(f.watchers, watcher))
	}
	watcher.feeds = nil
	watcher.world.refresh()
}

// Drain appends the touched entities that have c, lowest first, and empties Touched.
func (watcher *Watcher) Drain(dst []Entity, c *Component) []Entity {
	c.world.MustNotBeFrozen()
	c.world.PublishLoopWrites(watcher)
	set, index := &watcher.Touched, &c.world.index
	for word, ok := set.NextWord(0); ok; word, ok = set.NextWord(word + 1) {
		members := set.Words()[word]
		set.RemoveWord(word, members)
		for ; members != 0; members &= members - 1 {
			i := word<<6 + uint32(bits.TrailingZeros64(members))
			if table := index.Slots()[i].Table; c.columns[table] != nil || c.resolveAt(table, i) != nil {
				dst = append(dst, index.At(i))
			}
		}
	}
	return dst
}

// feed is the watchers of one source of changes.
type feed struct {
	wanted Event // the union of the watchers' events
	// exact means that some watcher could tell an entity's Removed and Added from its Added alone.
	exact    bool
	watchers []*Watcher
	// fields is the Fields of the watcher that wants Written, if there is just one.
	fields []uintptr
	// key is the Key of the change that is being published. As an argument it would slow down every other feed.
	key string
}

func (f *feed) wants(events Event) bool { return f.wanted&events != 0 }

func (f *feed) has(watcher *Watcher) bool { return slices.Contains(f.watchers, watcher) }

func (f *feed) add(watcher *Watcher) {
	watcher.events = cmp.Or(watcher.Only, ^Event(0))
	f.setWatchers(append(f.watchers, watcher))
	watcher.feeds = append(watcher.feeds, f)
}

func (f *feed) setWatchers(watchers []*Watcher) {
	*f = feed{watchers: watchers}
	for _, watcher := range watchers {
		if watcher.events&Written != 0 {
			f.fields = watcher.Fields
			if f.wants(Written) {
				f.fields = nil
			}
		}
		f.wanted |= watcher.events
		f.exact = f.exact || watcher.Notify != nil || watcher.events&Added == 0
	}
}

// publish reports a change to e, with no call unless it is wanted.
func (f *feed) publish(event Event, e Entity) {
	if f.wanted&event != 0 {
		f.publishEdge(event, e, 0)
	}
}

// publishEdge is publish with the slot of an edge's target, or 0.
func (f *feed) publishEdge(event Event, source Entity, target uint32) {
	for _, watcher := range f.watchers {
		switch {
		case watcher.events&event == 0:
		case watcher.Notify != nil:
			watcher.Notify(Change{Event: event, Entity: source, Target: target, Key: f.key})
		default:
			watcher.Touched.Add(source.Index())
		}
	}
}

func (w *World) publishKey(event Event, e Entity, key string) {
	w.keyFeed.key = key
	w.keyFeed.publish(event, e)
}

// publishRows is publish for each of up to 64 entities whose bit is set in rows.
func (f *feed) publishRows(event Event, entities []Entity, rows uint64) {
	for _, watcher := range f.watchers {
		switch {
		case watcher.events&event == 0:
		case watcher.Notify != nil:
			for rest := rows; rest != 0; rest &= rest - 1 {
				watcher.Notify(Change{Event: event, Entity: entities[bits.TrailingZeros64(rest)]})
			}
		default:
			markRows(&watcher.Touched, entities, rows)
		}
	}
}

// publishAll is publish for each of some entities.
func (f *feed) publishAll(event Event, entities []Entity) {
	if len(entities) == 1 {
		f.publish(event, entities[0])
		return
	}
	for first := 0; first < len(entities) && f.wants(event); first += 64 {
		n := min(len(entities)-first, 64)
		f.publishRows(event, entities[first:first+n], firstBits(n))
	}
}

// firstBits returns a word with its lowest n bits set.
func firstBits(n int) uint64 { return ^uint64(0) >> (64 - n) }

// markRows adds the slot of each entity whose bit is set in rows. It gathers a word of the set in a
// register, since neighbouring rows often have neighbouring ids and each store would wait for the last.
func markRows(set *bitset.Set, entities []Entity, rows uint64) {
	if len(entities) == 64 && bits.OnesCount64(rows) > 8 && kernel.Consecutive((*[64]Entity)(entities)) {
		first := entities[0].Index()
		if low := rows << (first & 63); low != 0 {
			set.AddWord(first>>6, low)
		}
		if high := rows >> (64 - first&63); high != 0 {
			set.AddWord(first>>6+1, high)
		}
		return
	}
	for rows != 0 {
		word, mask := entities[bits.TrailingZeros64(rows)].Index()>>6, uint64(0)
		for ; rows != 0; rows &= rows - 1 {
			i := entities[bits.TrailingZeros64(rows)].Index()
			if i>>6 != word {
				break
			}
			mask |= 1 << (i & 63)
		}
		set.AddWord(word, mask)
	}
}

func markAll(set *bitset.Set, entities []Entity) {
	for first := 0; first < len(entities); first += 64 {
		n := min(len(entities)-first, 64)
		markRows(set, entities[first:first+n], firstBits(n))
	}
}

// without returns a copy of list that lacks item, so that a loop over the
// original is not disturbed.
func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(other T) bool { return other == item })
}
