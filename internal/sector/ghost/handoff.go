package ghost

import (
	"math"
	"slices"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
)

// This file keeps a tree in sight, once, while it is handed from one cell to another.

// Departing comes just before the members of a tree leave the world for a sector. If that is a neighbour, they stay as ghosts.
func (x *Exchange) Departing(members []core.Entity, sector string) {
	st := x.store
	to, isCell := st.grid.CellNamed(sector)
	if _, isNear := st.grid.Toward(st.cell, to); !isCell || !isNear {
		return
	}
	own, now := st.sides[rules.Centre], x.engine.World.Clock().Time
	own.advance(now, 0)
	for _, e := range members {
		if _, posed := st.indexes[0].BoxAt(e.Index()); !posed {
			continue
		}
		x.publisher.noteDeparture(e, to)
		x.publisher.scratch = st.appendBirth(x.publisher.scratch[:0], e)
		if err := x.applier.apply(own, x.publisher.scratch); err != nil {
			x.config.Warn(err)
			own.removeIf(func(*ghost) bool { return true })
		}
		place := own.places[e]
		if place == 0 {
			continue
		}
		own.setLeaving(place, to)
		for n, index := range st.indexes {
			own.indexes[n].Adopt(indexed(place), index.TrackOf(e, geom.Vec3{}))
		}
		for _, player := range x.players {
			if since, sees := x.seenSince(player, e); sees {
				own.show(place, sighting{player, since})
			}
		}
	}
}

// seenSince returns a time since which a player has seen one of the cell's own entities.
func (x *Exchange) seenSince(player string, e core.Entity) (since time.Duration, sees bool) {
	index := x.store.indexes[0]
	if x.engine.Sees(player, index.Clamp(0), e) {
		return math.MinInt64, true
	}
	since = index.Clamp(rules.Present)
	return since, x.engine.Sees(player, since, e)
}

// Lineage returns the earlier ids of some members that have left, for their offer to carry. A tree may be handed on
// faster than the news of its ids spreads.
func (x *Exchange) Lineage(members []core.Entity) (data []byte) {
	for _, e := range members {
		var ids []origin
		if line := x.store.arrivals[e]; line != nil {
			ids = line.ids
		} else if x.forgetfulBeats > 0 {
			ids = []origin{{cell: x.store.cell}}
		}
		data = wire.AppendCount(data, len(ids))
		for _, id := range ids {
			data = appendOrigin(data, id)
		}
	}
	return data
}

// readLineage returns the ids that the next member has had, latest first, given the last of them.
func readLineage(r *wire.Reader, last origin) []origin {
	ids := []origin{last}
	for range r.UpTo(maxLineage) {
		ids = append(ids, readOrigin(r))
	}
	if r.Err() != nil { // the source has been loaded since the tree left
		return []origin{last, {cell: last.cell}}
	}
	return ids[:min(len(ids), maxLineage)]
}

// Arrived says that the members of a tree, which had some ids in a sector, are in the world and in its index. They take the
// place of their ghosts. lineage is that of the offer. For a tree that has returned, the sector is this one.
func (x *Exchange) Arrived(members []core.Entity, sector string, ids []core.Entity, lineage []byte) {
	st, r := x.store, wire.NewReader(lineage)
	from, isCell := st.grid.CellNamed(sector)
	if !isCell {
		return
	}
	for n, e := range members {
		line, old := &arrival{beatsLeft: rememberBeats}, []origin{{from, ids[n]}}
		if from != st.cell {
			old = readLineage(r, old[0])
			line.ids = old
		} else if before := st.arrivals[e]; before != nil {
			line.ids = before.ids
		}
		_, posed := st.indexes[0].BoxAt(e.Index())
		for _, id := range slices.Backward(old) {
			if id.entity == 0 {
				st.dropBoundFor(id.cell)
			} else if taken := st.take(id, geom.Vec3{}); taken.tracks != nil && posed {
				line.seen = taken.seen
				for i, index := range st.indexes {
					index.Adopt(e, taken.tracks[i])
				}
			}
		}
		if posed {
			x.announce(e, line)
		}
	}
}

func (x *Exchange) announce(e core.Entity, line *arrival) {
	x.store.arrivals[e] = line
	for _, id := range line.ids {
		if id.entity != 0 {
			x.store.replaced[id] = rememberBeats
			x.publisher.noteArrival(e, id)
		}
	}
}

// SawArrive reports whether a player has seen the ghost of an entity that has lately arrived, ever since a time.
func (x *Exchange) SawArrive(player string, since time.Duration, e core.Entity) bool {
	line := x.store.arrivals[e]
	return line != nil && sawSince(line.seen, player, since)
}
