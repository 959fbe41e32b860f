package inputs

import (
	"cmp"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
)

// Position is an input's place among a player's: its stream, and its number in that. The zero Position precedes all.
type Position struct{ Stream, Number uint64 }

// Compare orders positions by stream, and then by number.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Stream, other.Stream), cmp.Compare(p.Number, other.Number))
}

// Input is what a client has sampled for one tick.
type Input struct {
	Position
	// Type is a position in the manifest.
	Type int
	// ViewTime is as in [protocol.Input].
	ViewTime uint64
	Value    []byte
}

// Limits are those of all the buffers of a sector.
type Limits struct {
	// Window is how many numbers the buffered inputs may span.
	Window int
	// Patience is for how many ticks an entity waits before it is stopped, and ArrivalPatience that after a handoff.
	Patience, ArrivalPatience int
}

// LimitsFor returns the limits for a length of tick.
func LimitsFor(tick time.Duration) *Limits {
	ticks := func(d time.Duration) int { return int((d + tick - 1) / tick) }
	return &Limits{Window: protocol.InputWindow(tick), Patience: ticks(250 * time.Millisecond), ArrivalPatience: ticks(time.Second)}
}

const (
	// resumeWith is how many of the newest inputs a stopped entity goes on with.
	resumeWith = 2
	// maxFirstStream bounds the stream of an entity that has had none, so that there is room for higher ones.
	maxFirstStream = protocol.MaxNumber / 2
)

// Buffer has a player's inputs that have yet to be consumed. It is attached while it has an entity to give them to.
// While it is not, it keeps the newest, in case one comes.
type Buffer struct {
	limits *Limits
	// consumed is the last input that was given out or skipped. Its Number is 0 at the start of a stream.
	consumed Position
	// waiting has inputs of that stream with higher numbers, in order, which span no more than the window.
	// The elements past its length keep their values' memory for later inputs.
	waiting []Input

	attached, stopped bool
	// waited counts the ticks in a row without an input, up to patience.
	waited, patience int
	// newStream means that the stream has changed since the last tick.
	newStream bool
	// justArrived means that the entity has come from another sector since the last tick.
	justArrived bool
}

// New returns an empty buffer that is not attached.
func New(limits *Limits) Buffer { return Buffer{limits: limits, stopped: true} }

// Consumed returns the position of the last input that is used up.
func (b *Buffer) Consumed() Position { return b.consumed }

// Waiting returns the inputs that it has, in order. They are valid until it next changes.
func (b *Buffer) Waiting() []Input { return b.waiting }

// Stopped reports whether the entity has given up waiting, and gets the zero input.
func (b *Buffer) Stopped() bool { return b.stopped }

// Idle reports whether a tick would leave the buffer as it is.
func (b *Buffer) Idle() bool {
	return b.stopped && len(b.waiting) == 0 && !b.newStream && !b.justArrived
}

// Slack returns how many inputs are waiting, or -n if the entity has waited for n ticks in a row.
func (b *Buffer) Slack() int {
	if b.waited > 0 {
		return -b.waited
	}
	return len(b.waiting)
}

func mayReplace(old, stream uint64) bool {
	if old == 0 {
		return stream <= maxFirstStream
	}
	return stream-old <= protocol.MaxStreamRise
}

// Put adds a copy of an input, and reports whether it has. It does not if that is a repeat, is of an older stream or of
// one that may not replace this one yet, or lies beyond the window of an entity that is not stopped.
func (b *Buffer) Put(in Input) bool {
	if in.Compare(b.consumed) <= 0 {
		return false
	}
	if in.Stream != b.consumed.Stream {
		if b.attached && (b.newStream || !mayReplace(b.consumed.Stream, in.Stream)) {
			return false
		}
		b.consumed, b.waiting, b.newStream = Position{Stream: in.Stream}, b.waiting[:0], true
	}
	window := uint64(b.limits.Window)
	if b.attached && !b.stopped && in.Number > b.consumed.Number+window {
		return false
	}
	at := len(b.waiting)
	if at > 0 && in.Number <= b.waiting[at-1].Number {
		var repeat bool
		at, repeat = b.search(in.Number)
		if repeat || in.Number+window <= b.newest() {
			return false
		}
	}
	b.insert(at, in)
	if newest := b.newest(); b.waiting[0].Number+window <= newest {
		b.dropThrough(newest - window)
	}
	return true
}

func (b *Buffer) newest() uint64 { return b.waiting[len(b.waiting)-1].Number }

func (b *Buffer) search(number uint64) (at int, found bool) {
	return slices.BinarySearchFunc(b.waiting, number, func(in Input, n uint64) int { return cmp.Compare(in.Number, n) })
}

func (b *Buffer) insert(at int, in Input) {
	last := len(b.waiting)
	b.waiting = slices.Grow(b.waiting, 1)[:last+1]
	in.Value = append(b.waiting[last].Value[:0], in.Value...)
	copy(b.waiting[at+1:], b.waiting[at:])
	b.waiting[at] = in
}

// shift takes out the first input, whose value is valid until the next insert.
func (b *Buffer) shift() Input {
	first, last := b.waiting[0], len(b.waiting)-1
	copy(b.waiting, b.waiting[1:])
	b.waiting[last] = first
	b.waiting = b.waiting[:last]
	return first
}

// dropThrough takes out the inputs up to a number.
func (b *Buffer) dropThrough(number uint64) {
	count, _ := b.search(number + 1)
	// Three reversals move them to the end, where their memory is kept.
	slices.Reverse(b.waiting[:count])
	slices.Reverse(b.waiting[count:])
	slices.Reverse(b.waiting)
	b.waiting = b.waiting[:len(b.waiting)-count]
}

// Action is what an entity does in one tick.
type Action uint8

// The actions.
const (
	// Wait is no step at all.
	Wait Action = iota
	// Apply is a step with an input.
	Apply
	// Coast is a step with the zero input, which consumes nothing.
	Coast
)

// Tick decides what the entity of an attached buffer does in this tick. With Apply it returns the input, whose value is
// valid until the next Put.
func (b *Buffer) Tick() (Action, Input) {
	b.newStream = false
	if b.justArrived {
		// Its last step may have been a moment ago, as two sectors tick out of phase. To cross a border must gain no time.
		b.justArrived = false
		return Wait, Input{}
	}
	if !b.hasNext() && !b.stopped {
		if b.waited < b.patience {
			b.waited++
			return Wait, Input{}
		}
		b.stopped = true
	}
	if len(b.waiting) == 0 {
		return Coast, Input{}
	}
	// What has piled up during a stop is stale. The start of a stream is not.
	if startsStream := b.consumed.Number == 0 && b.hasNext(); b.stopped && !startsStream {
		b.dropThrough(max(b.newest(), resumeWith) - resumeWith)
	}
	in := b.shift()
	b.consumed, b.stopped, b.waited, b.patience = in.Position, false, 0, b.limits.Patience
	return Apply, in
}

func (b *Buffer) hasNext() bool {
	return len(b.waiting) > 0 && b.waiting[0].Number == b.consumed.Number+1
}

// Attach gives the buffer an entity that has been spawned or loaded, or has been given to the player, and that has
// consumed up to some position. If the buffer has had no entity until now, this one starts stopped, and gets none of
// the inputs that were kept, as another may have had them.
func (b *Buffer) Attach(consumed Position) {
	if !b.attached {
		b.skipAll()
		b.stopped, b.waited = true, 0
	}
	b.adopt(consumed)
}

// Arrive is Attach for an entity that a handoff has brought, or brought back. It goes on where it has left off.
func (b *Buffer) Arrive(consumed Position) {
	if consumed.Stream == b.consumed.Stream && consumed.Number < b.consumed.Number && !b.attached {
		b.skipAll() // this is not the entity that they were kept for
	}
	b.adopt(consumed)
	b.stopped, b.waited, b.patience = b.consumed.Stream == 0, 0, b.limits.ArrivalPatience
	b.justArrived = true
}

// Detach takes the entity away.
func (b *Buffer) Detach() { b.attached = false }

func (b *Buffer) skipAll() {
	if len(b.waiting) > 0 {
		b.consumed.Number, b.waiting = b.newest(), b.waiting[:0]
	}
}

// adopt goes on from an entity's position or from the buffer's own, whichever is further.
func (b *Buffer) adopt(consumed Position) {
	b.attached = true
	switch {
	case consumed.Stream > b.consumed.Stream || !mayReplace(consumed.Stream, b.consumed.Stream):
		b.consumed, b.waiting = consumed, b.waiting[:0]
	case consumed.Compare(b.consumed) > 0:
		b.consumed = consumed
		b.dropThrough(consumed.Number)
	}
}
