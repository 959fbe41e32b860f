package ghost

import (
	"fmt"
	"time"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/search"
)

// maxBytes bounds the values of the ghosts from one neighbour.
const maxBytes = 64 << 20

// applier carries out the operations of one piece of mail.
type applier struct {
	*store
	// at is when they have happened, by the world's clock.
	at time.Duration
	// handoffs has the news of each opWas. It waits for the end of the mail, whose updates may be for several sides.
	handoffs []replacement
	// reborn has who saw the ghosts that the update has told of anew.
	reborn map[core.Entity][]sighting
	body   search.Body
}

// apply carries out the operations of an update. After an error the side's ghosts cannot be trusted.
func (a *applier) apply(s *side, ops []byte) error {
	defer clear(a.reborn)
	r, complete := wire.NewReader(ops), false
	for r.Len() > 0 && r.Err() == nil {
		op := r.Byte()
		if op == opComplete {
			complete = true
			continue
		}
		id := readID(r)
		if id == 0 {
			r.Damaged("it has no id")
			break
		}
		a.applyTo(s, op, id, r)
		// A side may have two listings' ghosts, until the second is complete.
		if s.bytes > maxBytes || len(s.ghosts) > 4*maxGhosts {
			return fmt.Errorf("they are past the limit of %d, or of %d bytes; use a smaller margin", maxGhosts, maxBytes)
		}
	}
	if complete { // only here, as the update may go on to say that some have left
		s.removeIf(func(g *ghost) bool { return g.listed != s.listing && g.beatsLeft == 0 })
	}
	return r.End()
}

// applyTo reads the rest of an operation, and carries it out unless it is about an entity that has no ghost.
func (a *applier) applyTo(s *side, op byte, id core.Entity, r *wire.Reader) {
	place := s.places[id]
	switch op {
	case opBirth:
		// What the first update of a stream has is not new, but has only not been heard of.
		a.readBodies(s, a.bear(s, id, place), r, place != 0 || s.next > 1)
	case opMove:
		a.readBodies(s, place, r, true)
	case opSet:
		if k, value := readKind(s, r), r.Bytes(); k != nil && place != 0 {
			s.set(k, place, value)
		}
	case opRemove:
		if k := readKind(s, r); k != nil && place != 0 {
			s.unset(k.number, place)
		}
	case opGone:
		if place != 0 && s.ghosts[place].beatsLeft == 0 {
			s.remove(place)
		}
	case opLeft:
		if to := readCell(r); place != 0 {
			s.setLeaving(place, to)
		}
	case opWas:
		a.handoffs = append(a.handoffs, replacement{now: origin{s.cell, id}, old: readOrigin(r), pending: r.Bool()})
	case opShown:
		if player := r.Text(); place != 0 {
			seen := [1]sighting{{player, a.at}}
			inherit(seen[:], a.reborn[id])
			s.show(place, seen[0])
		}
	case opHidden:
		if player := r.Text(); place != 0 {
			s.hide(place, player)
		}
	default:
		r.Damaged("it has the operation %d", op)
	}
}

// bear returns the place of a ghost with no values, or zero for an entity that is known to have moved on.
func (a *applier) bear(s *side, id core.Entity, place uint32) uint32 {
	switch {
	case place != 0:
		a.reborn[id] = s.strip(place)
	case a.replaced[origin{s.cell, id}] > 0:
		return 0
	default:
		place = s.add(id)
	}
	s.ghosts[place].listed, s.ghosts[place].beatsLeft = s.listing, 0
	return place
}

// readBodies gives each index its body. If the owner's build rounds nothing, the first does for both.
func (a *applier) readBodies(s *side, place uint32, r *wire.Reader, moved bool) {
	more := true
	for n := 0; n < len(s.indexes) || more; n++ {
		if more {
			more = readBody(r, &a.body)
		}
		if n < len(s.indexes) && place != 0 {
			s.poses[n][place] = a.body.Pose
			s.indexes[n].Put(indexed(place), &a.body, moved)
		}
	}
}

// readKind returns nil for a kind that this build lacks, or encodes in another way.
func readKind(s *side, r *wire.Reader) *kind {
	number := r.Uvarint()
	if number >= uint64(len(s.kinds)) {
		r.Damaged("it has the kind %d of %d", number, len(s.kinds))
		return nil
	}
	return s.kinds[number]
}

// finish ends a piece of mail.
func (a *applier) finish() {
	for _, news := range a.handoffs {
		if news.now != news.old {
			a.replace(news)
		}
	}
	a.handoffs = a.handoffs[:0]
}
