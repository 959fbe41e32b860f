package replicator

import (
	"slices"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/value/wire"
)

// Viewer is one player's view of one planner's world. It must not be copied once the planner has been given it.
type Viewer struct {
	// Resume is 0, or one more than the last event that the player knew of before.
	Resume uint64
	// Edits means that the client has asked for rows that change single elements and edges.
	Edits bool
	// Paused holds back frames. The next one has all that has changed meanwhile, and the events too,
	// unless they come to more than Backlog bytes: it is then a snapshot that reports a gap. It does not hold back
	// a catch-up that has begun.
	Paused  bool
	Backlog int
	// Wrap may be nil.
	Wrap Wrapper

	player game.Player
	entry  *rosterEntry // nil until it is registered
	view
	// These are the numbers of the frames in which its view last began to settle, and was last prepared.
	settlingSince, preparedAt uint32

	// hasSnapshot means that it has been given a snapshot, or that one is under way. missed has what it has not been given since.
	hasSnapshot bool
	missed      missed
	// catchUp is the one that it waits for, or nil. The first of held lacks only the body of that, and the others
	// are the frames since.
	catchUp *catchUp
	held    []message

	events, moves list
	gap           bool
	// own has those of events that its player's steps have emitted, and ownInHead those of the head that was just made.
	own, ownInHead []OwnEvent
	// precededBy is how many events of its first frame happened before it came.
	precededBy int
	// departed has the roots that it saw leave, until they have arrived or returned.
	departed map[Entity]bool
}

type message struct{ head, body []byte }

// SetPlayer says who is viewing. The id must stay the same. A change of roles takes effect with the next frame.
func (v *Viewer) SetPlayer(player game.Player) {
	if player.ID != v.player.ID || !slices.Equal(player.Roles, v.player.Roles) {
		v.player, v.hasRoles = player, false
	}
}

// IsCurrent reports whether the messages that a viewer has been given bring it up to the last frame.
func (v *Viewer) IsCurrent() bool { return !v.Paused && v.settled && !v.isOwed() && v.catchUp == nil }

// IsSettled reports whether all that a viewer's player may see has been worked out.
func (v *Viewer) IsSettled() bool { return v.settled }

// HasSnapshot reports whether a viewer has been given a snapshot, or one is being written for it.
func (v *Viewer) HasSnapshot() bool { return v.hasSnapshot }

// Expected returns about how many bytes the large snapshot or merged frame that is being written for a viewer will
// have, or 0 if none is.
func (v *Viewer) Expected() int {
	if v.catchUp == nil {
		return 0
	}
	return v.catchUp.size
}

// HasWork reports whether further frames should be planned for a viewer even if the world does not change.
func (v *Viewer) HasWork() bool { return !v.settled || v.catchUp != nil || !v.Paused && v.isOwed() }

func (v *Viewer) isOwed() bool { return !v.hasSnapshot || len(v.missed) > 0 }

// Sees reports whether a viewer sees an entity in this frame, or saw it in the last.
func (p *Planner) Sees(v *Viewer, e Entity) bool {
	if !v.settled {
		p.visibility.begin()
		return p.visibility.accessList(e, slices.Values([]game.Player{v.player})).admits(v.player)
	}
	now, before := liveMoment{planner: p, view: &v.view}, liveMoment{planner: p, view: &v.view, isLast: true}
	return now.sees(e) || v.wasSettled && before.sees(e)
}

// prepare brings a viewer's view up to this frame, as far as it may come.
func (p *Planner) prepare(v *Viewer) {
	if v.preparedAt == p.frame {
		return
	}
	v.preparedAt = p.frame
	if v.entry == nil || !v.hasRoles {
		p.Register(v)
	}
	if !p.IsReady() {
		return
	}
	if v.account == nil {
		p.attach(v)
	} else if p.nearby.crowded {
		p.nearby.search(v)
	}
	if !v.hasRoles {
		p.takeRoles(v)
	}
	for _, r := range p.tree.rules {
		r.askPredicates(p, v)
	}
	p.settle(v)
	p.noteGains(v)
}

// Frame returns a viewer's message for this frame in two parts, or nils if there is none. Other viewers may be given
// the same bytes, so nobody may write them. If it ends a catch-up that has taken several frames, [Viewer.Next] has
// the messages of those.
func (p *Planner) Frame(v *Viewer) (head, body []byte) {
	p.prepare(v)
	v.entry.attend(v, p.frame, p.engine.Events)
	p.queue(v)
	var next message
	switch {
	case v.settled && !v.isOwed() && (!v.Paused || v.catchUp != nil):
		next = v.wrap(p.message(v, p.body(v)))
	case !v.settled || v.Paused || v.catchUp != nil:
		p.holdBack(v)
	default:
		p.holdBack(v)
		next = p.catchUpWith(v)
	}
	if v.catchUp == nil {
		return next.head, next.body
	}

	if next.head != nil {
		v.held = append(v.held, next)
	}
	v.catchUp.step(p, len(next.head)+len(next.body))
	if !v.catchUp.done {
		return nil, nil
	}
	v.held[0].body = v.catchUp.body
	p.leaveCatchUp(v)
	return v.Next()
}

// Next returns a further message that follows the result of [Planner.Frame], or nils if there is none.
func (v *Viewer) Next() (head, body []byte) {
	if v.catchUp != nil || len(v.held) == 0 {
		return nil, nil
	}
	next := v.held[0]
	v.held = v.held[1:]
	if len(v.held) == 0 {
		v.held = nil
	}
	return next.head, next.body
}

// holdBack notes what this frame has for a viewer who is not sent it.
func (p *Planner) holdBack(v *Viewer) {
	waits := v.Paused || !v.settled || v.catchUp != nil || p.catchUp != nil
	if waits && len(v.events.data)+len(v.moves.data) > v.Backlog {
		v.events, v.moves, v.gap, v.own = list{}, list{}, true, nil
		v.hasSnapshot, v.missed = false, nil
	}
	if !v.hasSnapshot {
		return
	}
	if v.missed == nil {
		v.missed = missed{}
	}
	p.encoder.note(&v.view, v.missed)
}

// catchUpWith returns the message that brings a viewer up to date. If that takes several frames, it has no body yet.
func (p *Planner) catchUpWith(v *Viewer) message {
	u := p.beginCatchUp(v)
	if u == nil {
		return message{}
	}
	isSnapshot := !v.hasSnapshot
	v.hasSnapshot, v.missed = true, nil
	switch {
	case !u.done:
		v.catchUp = u
		u.viewers++
		return v.wrap(message{head: p.newHead(v, isSnapshot)})
	case !isSnapshot && string(u.body) == emptyBody:
		return v.wrap(p.message(v, nil))
	}
	return v.wrap(message{p.newHead(v, isSnapshot), u.body})
}

// message returns the message of an ordinary frame with some state, or with nil for none.
func (p *Planner) message(v *Viewer, body []byte) message {
	hasNews := v.gap || v.events.count+v.moves.count > 0
	switch {
	case hasNews && body == nil:
		return message{p.newHead(v, false), p.unchanged}
	case hasNews:
		return message{p.newHead(v, false), body}
	case body == nil:
		return message{}
	case p.head == nil:
		p.head = p.newHead(v, false)
	}
	return message{p.head, body}
}

// HasSnapshotFor reports whether a viewer needs a snapshot that another has been given in this frame, and
// which therefore costs nothing more. It may come before [Planner.Frame], once the viewer has its player.
func (p *Planner) HasSnapshotFor(v *Viewer) bool {
	p.prepare(v)
	return v.settled && p.sharedSnapshot(v) != nil
}

// Owed returns about how many bytes a viewer's snapshot or merged frame would have, without any rounding of floats.
// It stops counting once there are enough. It may come where HasSnapshotFor may.
func (p *Planner) Owed(v *Viewer, enough func(bytes int) bool) int {
	p.prepare(v)
	if !v.settled {
		return 0
	}
	return sizeOf(p.measureDebts(v, func(rows, bytes int) bool { return enough(sizeOf(rows, bytes)) }))
}

// body returns the state of a viewer's frame, or nil if that changes nothing.
func (p *Planner) body(v *Viewer) []byte {
	concerns := func(at uint32) bool { return v.rightsIn(v.findPane(at))&p.pages[at].changed != 0 }
	if len(v.flipped) > 0 || slices.ContainsFunc(v.concerned, concerns) {
		return p.encoder.encode(&v.view, v.Edits, nil)
	}
	if len(p.publicPages) == 0 {
		return nil
	}
	// Nothing has changed among the viewer's own rights, so the frame of a player who has none may do.
	public := &p.public[0]
	if v.Edits {
		public = &p.public[1]
	}
	if !public.encoded {
		public.body, public.encoded = p.encoder.encode(&view{}, v.Edits, &public.asked), true
	}
	if len(v.panes) > 0 {
		for at, slots := range wordsOf(&public.asked) {
			if v.rightsIn(v.findPane(at))&slots != 0 {
				return p.encoder.encode(&v.view, v.Edits, nil)
			}
		}
	}
	return public.body
}

func (p *Planner) newHead(v *Viewer, isSnapshot bool) []byte {
	var flags byte
	if isSnapshot {
		flags |= protocol.FlagSnapshot
	}
	if v.gap {
		flags |= protocol.FlagGap
	}
	clock := p.world.Clock()
	head := append(wire.AppendString(append(make([]byte, 0, 48), protocol.Frame), p.engine.Sector), flags)
	head = wire.AppendUvarint(wire.AppendUvarint(wire.AppendUvarint(head, clock.Tick), uint64(clock.Time.Microseconds())), p.engine.Events)
	head = v.moves.flush(v.events.flush(head))
	v.events, v.moves, v.gap = list{}, list{}, false // which frees a backlog
	v.own, v.ownInHead = nil, v.own
	return head
}
