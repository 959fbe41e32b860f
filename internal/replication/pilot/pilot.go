package pilot

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
)

const (
	// streamSpread is how far at most a new stream lies above the last. The distance is random, so that two clients
	// which claim an entity at once do not share a stream.
	streamSpread = 1 << 20
	// transitPatience is how long an entity that has left is waited for, once its old sector has forgotten it.
	transitPatience = 2 * time.Second
	// stuckPatience is how long the window stays full, while the entity is stopped, before its inputs count as lost.
	stuckPatience = time.Second
)

// Status is whether a pilot steers anything.
type Status uint8

// The statuses.
const (
	// Searching means that no watched sector is known to have an entity of the player's.
	Searching Status = iota
	// Active means that inputs are sampled and sent.
	Active
	// Yielded means that another of the player's clients steers the entity, until that is stopped.
	Yielded
)

// Pilot is one client's stream of inputs.
type Pilot struct {
	random *rand.Rand
	window int
	pacer  pacer

	status Status
	// latest has the last state of each sector that has sent any.
	latest map[string]*protocol.ControlState
	// home is the sector that the pilot goes by, and state the last in which that had the entity. They are
	// empty while it is searching.
	home  string
	state *protocol.ControlState
	// bound is the sector that the entity has left home for, or "". It left at leftAt.
	bound  string
	leftAt time.Duration

	// stream is the last that this pilot has started, or 0. Its inputs up to consumed are used up, pending has
	// those after them, and the first sent of these have gone to home.
	stream, consumed uint64
	pending          []input
	sent             int
	message          protocol.InputsMessage
}

type input struct {
	value []byte
	shown time.Duration
}

// New returns a pilot for a server with that length of tick. It claims the player's entity as soon as it finds it.
func New(tick time.Duration, random *rand.Rand) *Pilot {
	return &Pilot{random: random, window: protocol.InputWindow(tick), pacer: pacer{tick: tick}, latest: map[string]*protocol.ControlState{}}
}

// SetTick is told the length of a tick after a break, as the server may have been restarted with another.
func (p *Pilot) SetTick(tick time.Duration) {
	p.window, p.pacer.tick = protocol.InputWindow(tick), tick
}

// Status returns whether the pilot steers anything.
func (p *Pilot) Status() Status { return p.status }

// Home returns the sector that the pilot goes by, and the last state in which that had the entity. While the entity
// is between two sectors it is the one that it has left. While the pilot is searching they are "" and nil.
func (p *Pilot) Home() (string, *protocol.ControlState) { return p.home, p.state }

// Bound returns the sector that the entity is on its way to, or "".
func (p *Pilot) Bound() string { return p.bound }

// Needs reports whether a sector must be watched, as it has the entity or is about to.
func (p *Pilot) Needs(sector string) bool { return sector == p.home || sector == p.bound }

// Stream returns the stream that inputs are added to, or 0 unless the pilot is active.
func (p *Pilot) Stream() uint64 {
	if p.status != Active {
		return 0
	}
	return p.stream
}

// Unconsumed returns how many inputs the server is not known to have used.
func (p *Pilot) Unconsumed() int { return len(p.pending) }

// Observe takes a sector's state, which it keeps. Afterwards [Pilot.Home] may give that one or, when the news of a
// handoff has come in the wrong order, an earlier one of another sector.
func (p *Pilot) Observe(now time.Duration, sector string, s *protocol.ControlState) {
	p.latest[sector] = s
	switch {
	case s.Status == protocol.ControlHere:
		if sector == p.home || p.prefers(s) {
			p.adopt(now, sector, s)
		}
	case s.Status == protocol.ControlLeft && (sector == p.home || sector == p.bound && p.isPassingOn(s) || p.home == ""):
		p.bound, p.leftAt = p.destination(s), now
		p.lookElsewhere(now)
	case sector == p.home && p.bound == "":
		p.abandonHome(now)
	}
}

// Departed is told by another sector that the entity has arrived there from home, which may not have said so yet.
func (p *Pilot) Departed(now time.Duration, to string) {
	if p.home != "" {
		p.bound, p.leftAt = to, now
	}
}

// isPassingOn reports whether the news that the entity has left the sector which it was bound for is of this journey,
// and not of an earlier visit.
func (p *Pilot) isPassingOn(s *protocol.ControlState) bool {
	return p.state == nil || compare(s, p.state) >= 0
}

// destination returns where an entity that has left is bound for, past the sectors that have said that it has left them too.
func (p *Pilot) destination(left *protocol.ControlState) string {
	for range len(p.latest) { // the way may lead round in a circle
		next := p.latest[left.To]
		if next == nil || next.Status != protocol.ControlLeft || compare(next, left) < 0 {
			break
		}
		left = next
	}
	return left.To
}

// compare orders two states by how far they have got.
func compare(a, b *protocol.ControlState) int {
	return cmp.Or(cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Consumed, b.Consumed))
}

// prefers reports whether a state in which another sector has the entity is later than what home has said.
func (p *Pilot) prefers(s *protocol.ControlState) bool {
	switch {
	case p.home == "":
		return true
	case p.bound != "" || p.latest[p.home] != p.state:
		return s.Stream != p.state.Stream || s.Consumed >= p.state.Consumed
	default:
		return compare(s, p.state) > 0
	}
}

// lookElsewhere goes by another sector that has said that it has the entity, and reports whether there is one.
func (p *Pilot) lookElsewhere(now time.Duration) bool {
	var best string
	for _, sector := range slices.Sorted(maps.Keys(p.latest)) {
		s := p.latest[sector]
		if sector != p.home && s.Status == protocol.ControlHere && p.prefers(s) && (best == "" || compare(s, p.latest[best]) > 0) {
			best = sector
		}
	}
	if best != "" {
		p.adopt(now, best, p.latest[best])
	}
	return best != ""
}

func (p *Pilot) abandonHome(now time.Duration) {
	if !p.lookElsewhere(now) {
		p.status, p.home, p.state = Searching, "", nil
		p.dropPending()
	}
}

// adopt goes by a state in which a sector has the entity.
func (p *Pilot) adopt(now time.Duration, sector string, s *protocol.ControlState) {
	moved := p.state == nil || sector != p.home || s.Entity != p.state.Entity || p.bound != ""
	p.home, p.state, p.bound = sector, s, ""
	own := s.Stream == p.stream
	switch {
	case p.stream != 0 && s.Stream > p.stream && !s.Stopped:
		p.status = Yielded
		p.dropPending()
	case p.status != Active || s.Stream > p.stream:
		p.claim(now)
	case !own && (moved || p.consumed > 0):
		p.claim(now) // it is another entity, or its sector has lost the stream in a crash
	case !own:
		// The first input has yet to arrive.
	case s.Consumed < p.consumed || s.Consumed-p.consumed > uint64(len(p.pending)):
		p.claim(now) // a crash has rewound the stream, or another client has chosen the same
	default:
		used := int(s.Consumed - p.consumed)
		p.consumed, p.pending, p.sent = s.Consumed, slices.Delete(p.pending, 0, used), max(p.sent-used, 0)
		if moved {
			p.Resend()
		} else if !s.Stopped {
			p.pacer.observe(now, s.Slack)
		}
	}
}

// claim starts a stream that replaces the entity's.
func (p *Pilot) claim(now time.Duration) {
	last := max(p.stream, p.state.Stream)
	if last-p.state.Stream > protocol.MaxStreamRise-streamSpread {
		last = p.state.Stream // the server would refuse such a rise
	}
	p.status, p.stream, p.consumed = Active, last+1+p.random.Uint64N(streamSpread), 0
	p.dropPending()
	p.pacer.restart(now)
}

func (p *Pilot) dropPending() {
	clear(p.pending)
	p.pending, p.sent = p.pending[:0], 0
}

// Forget is told that a sector is watched no more.
func (p *Pilot) Forget(now time.Duration, sector string) {
	delete(p.latest, sector)
	if sector == p.home {
		p.abandonHome(now)
	}
}

// Break is told that the connection has gone. The unconsumed inputs are dropped, and the pilot searches again. It
// still needs the sector where it last expected the entity.
func (p *Pilot) Break() {
	clear(p.latest)
	p.status, p.bound, p.home, p.state = Searching, cmp.Or(p.bound, p.home), "", nil
	p.dropPending()
}

// Resend has all the unconsumed inputs sent again. The driver calls it when its watch of home has begun anew.
func (p *Pilot) Resend() { p.sent = 0 }

// Due reports whether an input should be sampled. It may give up a stream or an entity that it has waited for too long.
func (p *Pilot) Due(now time.Duration) bool {
	if deadline, ok := p.transitDeadline(); ok && now >= deadline {
		p.abandonHome(now)
	}
	if deadline, ok := p.stuckDeadline(); ok && now >= deadline {
		p.claim(now)
	}
	return p.hasRoom() && now >= p.pacer.dueAt()
}

// NextDue returns when to ask [Pilot.Due] again, or false if only a state can change its answer.
func (p *Pilot) NextDue() (time.Duration, bool) {
	if p.hasRoom() {
		return p.pacer.dueAt(), true
	}
	if deadline, ok := p.transitDeadline(); ok {
		return deadline, true
	}
	return p.stuckDeadline()
}

func (p *Pilot) hasRoom() bool { return p.status == Active && len(p.pending) < p.window }

func (p *Pilot) transitDeadline() (time.Duration, bool) {
	forgotten := p.home != "" && p.bound != "" && p.latest[p.home].Status == protocol.ControlNone
	return p.leftAt + transitPatience, forgotten
}

func (p *Pilot) stuckDeadline() (time.Duration, bool) {
	return p.pacer.next + stuckPatience, p.status == Active && !p.hasRoom() && p.bound == "" && p.state.Stopped
}

// Hurry has the next input due at once, unless the last has been taken early and its time has yet to come. The later ones
// are due when they would have been.
func (p *Pilot) Hurry(now time.Duration) { p.pacer.hurry(now) }

// Add takes the input that was due, and keeps its bytes. shown is when the picture that the player had was drawn. It returns
// the input's number, and the span of time that it stands for: from when it was due until the next is.
func (p *Pilot) Add(now, shown time.Duration, value []byte) (number uint64, at, until time.Duration) {
	p.pending = append(p.pending, input{value, shown})
	at = p.pacer.advance(now)
	return p.consumed + uint64(len(p.pending)), at, p.pacer.next
}

// Take returns the inputs that have not been sent to home, or nil. The caller sets the message's Type, and is done with
// it by the next call. viewTime gives what an input is sent with, by home's clock, from the time shown that it was added with.
func (p *Pilot) Take(viewTime func(shown time.Duration) uint64) *protocol.InputsMessage {
	if p.sent == len(p.pending) {
		return nil
	}
	m := &p.message
	m.Sector, m.Stream, m.First, m.Inputs = p.home, p.stream, p.consumed+uint64(p.sent)+1, m.Inputs[:0]
	for _, in := range p.pending[p.sent:] {
		m.Inputs = append(m.Inputs, protocol.Input{ViewTime: viewTime(in.shown), Value: in.value})
	}
	p.sent = len(p.pending)
	return m
}
