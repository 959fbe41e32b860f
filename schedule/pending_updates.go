package schedule

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/mem"
)

// pendingUpdates knows, for one component, which update messages of an inbox count. At most one does for each entity.
// The others are outdated, as when the entity has left since, and come before it.
//
// It usually reads only two bits for an entity, which stay in the processor's cache where a number for each would not.
type pendingUpdates struct {
	words []pendingWord // by slot / 64
	// latest has, by slot, the serial of the message that counts. It is kept only where both bits are set.
	latest []uint32
}

// pendingWord has a bit for each of 64 slots.
type pendingWord struct {
	waiting  uint64 // a message counts
	outdated uint64 // there may be some that do not
}

// has reports whether a message counts for e.
func (p *pendingUpdates) has(e ecs.Entity) bool {
	i := e.Index()
	return int(i>>6) < len(p.words) && p.words[i>>6].waiting&(1<<(i&63)) != 0
}

// counts reports whether the message for e with a serial counts.
func (p *pendingUpdates) counts(e ecs.Entity, serial uint32) bool {
	i := e.Index()
	word, bit := &p.words[i>>6], uint64(1)<<(i&63)
	return word.waiting&bit != 0 && (word.outdated&bit == 0 || p.latest[i] == serial)
}

// reserve makes room for the given number of slots.
func (p *pendingUpdates) reserve(slots int) {
	if slots > len(p.latest) {
		p.latest = mem.Extend(p.latest, slots)
		p.words = mem.Extend(p.words, (slots+63)/64)
	}
}

// add notes a new message for e, for which none counts. There must be room for its slot.
func (p *pendingUpdates) add(e ecs.Entity, serial uint32) {
	i := e.Index()
	word, bit := &p.words[i>>6], uint64(1)<<(i&63)
	word.waiting |= bit
	if word.outdated&bit != 0 {
		p.latest[i] = serial
	}
}

// delivered is called when the turn of the message that counts for e has come.
func (p *pendingUpdates) delivered(e ecs.Entity) {
	i := e.Index()
	word, bit := &p.words[i>>6], uint64(1)<<(i&63)
	word.waiting &^= bit
	word.outdated &^= bit
}

// outdate stops the message for e from counting, if there is one.
func (p *pendingUpdates) outdate(e ecs.Entity) {
	if i := e.Index(); int(i>>6) < len(p.words) {
		word := &p.words[i>>6]
		bit := word.waiting & (1 << (i & 63))
		word.waiting ^= bit
		word.outdated |= bit
	}
}
