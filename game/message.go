package game

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/rules"
)

// SendTo has an event emitted for the entity that has a key, exactly once, wherever that is or goes: here, in another
// sector, in transit or parked. Otherwise this sector emits [Bounced], whose To is the key. It is a transaction of its
// own, whose reactors ask [Reaction.Addressee].
//
// As with [Reaction.Send], its entity fields arrive as zero, even in this sector. Two messages may overtake each other.
func (r *Reaction) SendTo(key string, event Event) {
	r.s.AddEffect("SendTo", rules.Effect{Kind: rules.SendTo, To: key}, event)
}

// SendToEntity is [Reaction.SendTo] for an entity of this sector, one in transit from it, or a ghost. It needs no key.
func (r *Reaction) SendToEntity(e ecs.Entity, event Event) {
	r.s.AddEffect("SendToEntity", rules.Effect{Kind: rules.SendTo, Root: e}, event)
}

// Addressee returns the entity to which the message that set off the transaction was sent, or zero. It was alive in this
// sector when the transaction began.
func (r *Reaction) Addressee() ecs.Entity { return r.s.Tx().Addressee }

// SendTo is [Reaction.SendTo].
func (s Sector) SendTo(key string, event Event) {
	s.engine.AddEffect("SendTo", rules.Effect{Kind: rules.SendTo, To: key}, event)
}

// SendToEntity is [Reaction.SendToEntity].
func (s Sector) SendToEntity(e ecs.Entity, event Event) {
	s.engine.AddEffect("SendToEntity", rules.Effect{Kind: rules.SendTo, Root: e}, event)
}
