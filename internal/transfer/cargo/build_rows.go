package cargo

import (
	"slices"

	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file is the part of Build that gives the members their rows.

// groupRun is the rows of some members of one group.
type groupRun struct {
	core.Run
	group uint32
}

// memberOrder is the members of a batch, sorted by group.
type memberOrder struct {
	ids    []Entity
	places []Place
	next   []uint32 // by group, where its next member goes
}

// addRows creates the entities and copies their components bit for bit, a column of a group at a time.
func (b *builder) addRows() {
	places, groups := b.Batch.Places, b.Batch.Groups
	ids := b.IDs[:len(places)]
	for n, d := range b.destinations {
		b.arrival.Expect(d.archetype, groups[n].Size)
	}
	// A Verbatim batch keeps the order of its members, which is that of its streams.
	if !b.Batch.Verbatim && len(groups) > 1 && !isGrouped(places) {
		b.arrival.IssueAll()
		ids, places = b.order.sort(ids, places, len(groups))
	}
	b.arrival.InOrder(ids)
	for len(places) > 0 {
		n := leadingAlike(places)
		b.addRun(places[0].Group, ids[:n], places[:n])
		ids, places = ids[n:], places[n:]
	}
}

// leadingAlike returns how many of the first places are in one group.
func leadingAlike(places []Place) int {
	for n := range places {
		if places[n].Group != places[0].Group {
			return n
		}
	}
	return len(places)
}

// isGrouped reports whether places are sorted by group.
func isGrouped(places []Place) bool {
	var last uint32
	for _, place := range places {
		if place.Group < last {
			return false
		}
		last = place.Group
	}
	return true
}

// sort returns the ids and places of some members by group, and otherwise in their order, until the next call.
func (o *memberOrder) sort(ids []Entity, places []Place, groups int) ([]Entity, []Place) {
	o.next = append(o.next[:0], make([]uint32, groups)...)
	o.ids = slices.Grow(o.ids[:0], len(places))[:len(places)]
	o.places = slices.Grow(o.places[:0], len(places))[:len(places)]
	next, sortedIDs, sortedPlaces := o.next, o.ids, o.places
	for _, place := range places {
		next[place.Group]++
	}
	var first uint32
	for g, size := range next {
		next[g], first = first, first+size
	}
	for n, place := range places {
		at := next[place.Group]
		next[place.Group]++
		sortedIDs[at], sortedPlaces[at] = ids[n], place
	}
	return sortedIDs, sortedPlaces
}

// addRun is addRows for some members of one group.
func (b *builder) addRun(g uint32, ids []Entity, places []Place) {
	group, d := &b.Batch.Groups[g], b.destinations[g]
	run := b.arrival.Add(d.archetype, ids)
	for k, to := range d.stored {
		switch {
		case to == nil:
		case group.Columns[k] != nil:
			mem.Gather(run.Values(to), group.Columns[k], places)
		default:
			mem.LoadBytes(run.Values(to), group.Streams[k].Take(len(ids)*int(to.Type().Size)))
		}
	}
	if len(d.remapped) > 0 && !b.Batch.Verbatim {
		b.unfinished = append(b.unfinished, groupRun{run, g})
	}
	for _, c := range d.materialized {
		for _, e := range run.Entities {
			c.Type().Clear(c.Get(e))
		}
	}
}

// remapRows finishes the components that addRows has copied. It comes later because it needs every new id.
func (b *builder) remapRows() error {
	for n := range b.unfinished {
		run := &b.unfinished[n]
		d, kinds := b.destinations[run.group], b.Batch.Groups[run.group].Shape.Stored
		for _, k := range d.remapped {
			row, err := b.remapper.remapAll(kinds[k], run.Values(d.stored[k]), len(run.Entities))
			if err != nil {
				member := slices.Index(b.IDs, run.Entities[row])
				return kinds[k].failure(b.Op, b.Batch.IDs[member], err)
			}
		}
	}
	return nil
}
