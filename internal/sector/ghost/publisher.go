package ghost

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/search"
)

const (
	// maxGhosts is how many a cell has from one neighbour.
	maxGhosts = 1 << 16
	// Once an update has birthBudget bytes of births, the others wait for the next.
	birthBudget = 256 << 10
)

// publisher works out what a cell's subscribers must be told.
type publisher struct {
	*codebook
	births      births
	subscribers []*subscriber
	// notes tells of the cell's recent handoffs, oldest first.
	notes []note
	// departed has the beats for which each entity that has left is remembered.
	departed map[core.Entity]int
	// firstUnsent is a position before which all of those have been sent.
	firstUnsent int

	// border follows the entities that any subscriber has. It is filled, and the watchers listen, only while there is a subscriber.
	border search.Border
	// watchers has one for each kind.
	watchers []core.Watcher
	// lives hears of births and deaths all the time.
	lives   core.Watcher
	scratch []byte
}

// subscriber is a neighbour that has asked for ghosts.
type subscriber struct {
	// header is that of the next update.
	header
	sector string
	// reach is where entities are its ghosts.
	reach geom.Box
	// silence counts the beats since it has renewed. owed means that it must be answered, even with no news.
	silence int
	owed    bool

	// members has the slots of the entities that it has been sent, and count their number. waiting has those that are to be sent.
	members, waiting bitset.Set
	count            int
	// complete means that it has been sent all that was waiting at first. overBudget means that the last update had no room for some.
	complete, overBudget bool
	// shown has the members that each player is said to see.
	shown map[string]*bitset.Set
	// ops is the update that is being filled.
	ops []byte
}

// note is an opLeft or an opWas.
type note struct {
	entity core.Entity
	op     []byte
	// An opWas waits until its cohort is durable.
	isArrival bool
	cohort    uint64
	// sent means that those who were subscribed have had it. age is in beats since then.
	sent bool
	age  int
}

func newPublisher(b *codebook, inner geom.Box) *publisher {
	p := &publisher{codebook: b, border: search.Border{Inner: inner}, departed: map[core.Entity]int{}}
	p.lives.Only = core.Spawned | core.Destroyed
	p.lives.Notify = func(change core.Change) {
		if change.Event == core.Spawned {
			p.births.note(change.Entity)
		} else if p.border.Followed.Has(change.Entity.Index()) {
			p.dropEverywhere(change.Entity)
		}
	}
	b.world.WatchEntities(&p.lives)
	b.world.FindComponent(worldPose).Watch(&core.Watcher{Only: core.Removed, Notify: func(change core.Change) { p.dropEverywhere(change.Entity) }})
	return p
}

// add starts a subscription.
func (p *publisher) add(s *subscriber) {
	if len(p.subscribers) == 0 {
		p.startWatching()
	}
	p.subscribers = append(p.subscribers, s)
	for e := range p.world.FindComponent(worldPose).Holders {
		if box, ok := p.indexes[0].BoxAt(e.Index()); ok && search.Touches(&box, &s.reach) {
			s.waiting.Add(e.Index())
		}
	}
}

func (p *publisher) startWatching() {
	p.indexes[0].WatchBorder(&p.border)
	p.watchers = make([]core.Watcher, len(p.kinds))
	for n, k := range p.kinds {
		switch {
		case k.component != nil:
			k.component.Watch(&p.watchers[n])
		case k.relation != nil:
			k.relation.Watch(&p.watchers[n])
		default:
			p.world.WatchKeys(&p.watchers[n])
		}
	}
}

// remove ends a subscription.
func (p *publisher) remove(s *subscriber) {
	p.subscribers = slices.DeleteFunc(p.subscribers, func(other *subscriber) bool { return other == s })
	p.border.Followed.Clear()
	for _, other := range p.subscribers {
		p.border.Followed.AddAll(&other.members)
	}
	if len(p.subscribers) == 0 {
		p.indexes[0].WatchBorder(nil)
		for n := range p.watchers {
			p.watchers[n].Close()
		}
		p.watchers = nil
	}
}

func (p *publisher) dropEverywhere(e core.Entity) {
	for _, s := range p.subscribers {
		s.drop(e)
	}
	p.border.Followed.Remove(e.Index())
}

// drop tells the subscriber that an entity has gone, if it is a member.
func (s *subscriber) drop(e core.Entity) {
	if !s.members.Has(e.Index()) {
		return
	}
	s.members.Remove(e.Index())
	s.count--
	s.ops = appendOp(s.ops, opGone, e)
	for _, shown := range s.shown {
		shown.Remove(e.Index())
	}
}

// gather adds all that has changed to the subscribers' updates. The index must be up to date.
func (p *publisher) gather() {
	p.gatherMoves()
	for n := range p.watchers {
		p.gatherValues(p.kinds[n], &p.watchers[n].Touched)
	}
	for _, s := range p.subscribers {
		p.gatherBirths(s)
	}
	for _, s := range p.subscribers {
		if s.number == 0 {
			p.repeatNotes(s)
		}
	}
	p.sendNotes()
}

func (p *publisher) gatherMoves() {
	for slot := range p.border.Changed.All() {
		e := p.world.EntityAt(slot)
		box, indexed := p.indexes[0].BoxAt(slot)
		var move []byte
		for _, s := range p.subscribers {
			switch within, member := indexed && search.Touches(&box, &s.reach), s.members.Has(slot); {
			case within && member && move != nil:
				s.ops = append(s.ops, move...)
			case within && member:
				start := len(s.ops)
				s.ops = p.appendBodies(s.ops, opMove, e)
				move = s.ops[start:]
			case within:
				s.waiting.Add(slot)
			case member:
				s.drop(e)
			}
		}
		if move == nil {
			p.border.Followed.Remove(slot)
		}
	}
	p.border.Changed.Clear()
}

func (p *publisher) gatherValues(k *kind, touched *bitset.Set) {
	for slot := range common(touched, &p.border.Followed) {
		var change []byte
		for _, s := range p.subscribers {
			switch {
			case !s.members.Has(slot):
			case change != nil:
				s.ops = append(s.ops, change...)
			default:
				start := len(s.ops)
				s.ops = p.appendChange(s.ops, k, p.world.EntityAt(slot))
				change = s.ops[start:]
			}
		}
	}
	touched.Clear()
}

// common yields the slots that two sets have. It costs in proportion to the first.
func common(a, b *bitset.Set) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for word, ok := a.NextWord(0); ok && int(word) < len(b.Words()); word, ok = a.NextWord(word + 1) {
			for rest := a.Words()[word] & b.Words()[word]; rest != 0; rest &= rest - 1 {
				if !yield(word<<6 + uint32(bits.TrailingZeros64(rest))) {
					return
				}
			}
		}
	}
}

func (p *publisher) gatherBirths(s *subscriber) {
	limit := len(s.ops) + birthBudget
	s.overBudget = false
	for slot, ok := s.waiting.Next(0); ok && !s.overBudget; slot, ok = s.waiting.Next(slot + 1) {
		box, indexed := p.indexes[0].BoxAt(slot)
		switch {
		case !indexed || !search.Touches(&box, &s.reach) || s.members.Has(slot):
			s.waiting.Remove(slot)
		case !p.births.isSafe(slot):
		case s.count == maxGhosts:
			p.warn(fmt.Errorf("sector %q lacks some, as it has %d from this one, which is the limit; use a smaller margin", s.sector, maxGhosts))
			s.finishListing()
			return
		default:
			s.ops = p.appendBirth(s.ops, p.world.EntityAt(slot))
			s.waiting.Remove(slot)
			s.members.Add(slot)
			s.count++
			p.border.Followed.Add(slot)
			s.overBudget = len(s.ops) > limit
		}
	}
	// Until the first cohort is durable, an entity that waits may be one that the subscriber has from before a reload.
	if !s.overBudget && p.births.safe > 0 {
		s.finishListing()
	}
}

func (s *subscriber) finishListing() {
	if !s.complete {
		s.complete = true
		s.ops = append(s.ops, opComplete)
	}
}

// noteDeparture tells the subscribers at once that an entity is about to leave for a cell.
func (p *publisher) noteDeparture(e core.Entity, to rules.Cell) {
	left := note{entity: e, op: appendCell(appendOp(nil, opLeft, e), to), sent: true}
	p.notes = append(p.notes, left)
	p.departed[e] = rememberBeats
	for _, s := range p.subscribers {
		if s.members.Has(e.Index()) {
			s.ops = append(s.ops, left.op...)
		}
	}
}

func (p *publisher) noteArrival(e core.Entity, was origin) {
	op := appendOrigin(appendOp(nil, opWas, e), was)
	p.notes = append(p.notes, note{entity: e, op: op, isArrival: true, cohort: p.births.open})
	p.firstUnsent = min(p.firstUnsent, len(p.notes)-1)
}

// sendNotes tells of the arrivals that have become durable. They follow the births that they are about.
func (p *publisher) sendNotes() {
	for ; p.firstUnsent < len(p.notes); p.firstUnsent++ {
		n := &p.notes[p.firstUnsent]
		if n.sent {
			continue
		}
		if n.cohort >= p.births.safe {
			return
		}
		n.sent = true
		for _, s := range p.subscribers {
			p.tell(s, n)
		}
	}
}

// repeatNotes tells a new stream of the handoffs whose news its subscriber may have missed.
func (p *publisher) repeatNotes(s *subscriber) {
	for _, n := range p.notes {
		if n.sent && (n.isArrival || !p.world.Alive(n.entity)) {
			p.tell(s, &n)
		}
	}
}

func (p *publisher) tell(s *subscriber, n *note) {
	s.ops = append(s.ops, n.op...)
	if !n.isArrival {
		return
	}
	// If the subscriber gets no ghost of it in this update, it may from the next cell, a later update or another side.
	pending := p.departed[n.entity] > 0
	if slot := n.entity.Index(); p.world.Alive(n.entity) {
		pending = slices.ContainsFunc(p.subscribers, func(side *subscriber) bool {
			return side.sector == s.sector && (side.members.Has(slot) || side.waiting.Has(slot))
		})
	}
	s.ops = wire.AppendBool(s.ops, pending)
}

func (p *publisher) beat() {
	countDown(p.departed)
	for n := range p.notes {
		if p.notes[n].sent {
			p.notes[n].age++
		}
	}
	p.notes = slices.DeleteFunc(p.notes, func(n note) bool { return n.age > rememberBeats })
	p.firstUnsent = 0
	for _, s := range slices.Clone(p.subscribers) {
		s.silence++
		if s.silence > silentBeats {
			p.remove(s)
		}
	}
}

// takeUpdate returns the subscriber's next message, in two parts that are good until the next call, or nothing if it needs none.
func (p *publisher) takeUpdate(s *subscriber) (head, ops []byte) {
	if len(s.ops) == 0 && !s.owed {
		return nil, nil
	}
	head = s.append(p.scratch[:0])
	if s.number == 0 {
		head = wire.AppendCount(head, len(p.kinds))
		for _, k := range p.kinds {
			head = wire.AppendString(head, k.signature)
		}
	}
	p.scratch, ops = wire.AppendCount(head, len(s.ops)), s.ops
	s.ops, s.owed = s.ops[:0], false
	s.number++
	return p.scratch, ops
}
