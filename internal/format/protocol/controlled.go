package protocol

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// ControlStatus is what a sector knows of the entity that a player controls.
type ControlStatus byte

// The statuses.
const (
	// ControlNone means that the player controls nothing in the sector.
	ControlNone ControlStatus = iota
	// ControlHere means that the entity is in the sector, and that the player sees it.
	ControlHere
	// ControlLeft means that the entity has left for another sector.
	ControlLeft
)

// ControlState is how far a sector has got with a player's inputs, and what they have led to.
type ControlState struct {
	Status ControlStatus
	// StepHash is the same for two builds of a game that predict the player's input alike. It is 0 while that is not known.
	StepHash uint32
	Tick     uint64
	Time     time.Duration
	// Stream is the entity's, or 0 if it has none. Consumed is the number of that stream's last input that is used up.
	Stream, Consumed uint64
	// To is the sector that the entity has left for, with ControlLeft.
	To string
	// Entity is set with ControlHere.
	Entity entity.Entity
	// Slack is the fewest inputs that were still waiting after any tick since the last state, or -n if the
	// entity has waited for an input for n ticks in a row.
	Slack int64
	// Stopped means that the entity has waited too long, and gets the zero input each tick.
	Stopped bool
	// Values has the exact value of each predicted type that the entity has.
	Values []ExactValue
	// Emitted has the events of the message's frame that the stream's steps have emitted.
	Emitted []Emitted
	// Spawned has what the stream's steps have spawned since the last state, in order.
	Spawned []Spawned
}

// ExactValue is a whole value that is not quantised. Its Type is a position in the manifest.
type ExactValue struct {
	Type  int
	Value []byte
}

// Emitted names the input whose step has emitted the event at a position in a frame's list.
type Emitted struct {
	Input    uint64
	Position int
}

// Spawned names the input whose step has spawned an entity. Entity is 0 if it is gone, or hidden from the player.
type Spawned struct {
	Input  uint64
	Entity entity.Entity
}

// Append appends the state, without a length.
func (s *ControlState) Append(dst []byte) []byte {
	dst = wire.AppendUvarint(append(dst, byte(s.Status)), uint64(s.StepHash))
	dst = wire.AppendUvarint(wire.AppendUvarint(dst, s.Tick), uint64(s.Time.Microseconds()))
	dst = wire.AppendUvarint(wire.AppendUvarint(dst, s.Stream), s.Consumed)
	dst = wire.AppendUvarint(wire.AppendString(dst, s.To), uint64(s.Entity))
	dst = wire.AppendBool(binary.AppendVarint(dst, s.Slack), s.Stopped)
	dst = wire.AppendCount(dst, len(s.Values))
	for _, v := range s.Values {
		dst = wire.AppendString(wire.AppendCount(dst, v.Type), v.Value)
	}
	dst = wire.AppendCount(dst, len(s.Emitted))
	for _, e := range s.Emitted {
		dst = wire.AppendCount(wire.AppendUvarint(dst, e.Input), e.Position)
	}
	dst = wire.AppendCount(dst, len(s.Spawned))
	for _, e := range s.Spawned {
		dst = wire.AppendUvarint(wire.AppendUvarint(dst, e.Input), uint64(e.Entity))
	}
	return dst
}

// AppendControlled appends the start of a Controlled message, given what [ControlState.Append] has written.
// A whole Frame message may follow it.
func AppendControlled(dst []byte, sector string, state []byte) []byte {
	return wire.AppendString(wire.AppendString(append(dst, Controlled), sector), state)
}

// ControlledMessage is a state and, if anything else has changed, the frame of the same moment.
// Its byte slices share the memory of the message.
type ControlledMessage struct {
	Sector string
	State  ControlState
	// Frame may be nil.
	Frame *FrameMessage
}

// ReadControlled reads what follows the first byte, to the end. It checks that each value is one of its
// type, and that each emitted event is in the frame. The caller checks r.End.
func ReadControlled(r *wire.Reader, manifest []*Type) *ControlledMessage {
	m := &ControlledMessage{Sector: r.Text()}
	inside := wire.NewReader(r.Bytes())
	m.State = readControlState(inside, manifest)
	if err := inside.End(); err != nil {
		r.Fail(err)
	}
	events := 0
	if r.Len() > 0 {
		if kind := r.Byte(); kind != Frame {
			r.Damaged("a state is followed by message %d, which is no frame", kind)
		}
		m.Frame = ReadFrame(r, manifest)
		events = len(m.Frame.Events)
		if m.Frame.Sector != m.Sector {
			r.Damaged("a state of %q has a frame of %q", m.Sector, m.Frame.Sector)
		}
	}
	for _, e := range m.State.Emitted {
		if e.Position >= events {
			r.Damaged("a state names event %d of a frame that has %d", e.Position, events)
		}
	}
	return m
}

func readControlState(r *wire.Reader, manifest []*Type) ControlState {
	s := ControlState{Status: ControlStatus(r.Byte()), StepHash: uint32(r.UpTo(math.MaxUint32))}
	s.Tick, s.Time = r.UpTo(MaxNumber), time.Duration(r.UpTo(MaxNumber))*time.Microsecond
	s.Stream, s.Consumed = r.UpTo(MaxNumber), r.UpTo(MaxNumber)
	s.To, s.Entity = r.Text(), readID(r)
	s.Slack, s.Stopped = r.Varint(), r.Bool()
	if s.Status > ControlLeft || (s.Status == ControlLeft) != (s.To != "") || (s.Status == ControlHere) != (s.Entity != 0) {
		r.Damaged("a state has the status %d, the sector %q and the entity %d", s.Status, s.To, uint64(s.Entity))
	}
	for n := r.Count(2); n > 0 && r.Err() == nil; n-- {
		s.Values = append(s.Values, readExactValue(r, manifest))
	}
	for range r.Count(2) {
		s.Emitted = append(s.Emitted, Emitted{r.UpTo(MaxNumber), r.Int()})
	}
	for range r.Count(2) {
		s.Spawned = append(s.Spawned, Spawned{r.UpTo(MaxNumber), readID(r)})
	}
	return s
}

func readExactValue(r *wire.Reader, manifest []*Type) ExactValue {
	v := ExactValue{Type: r.Int(), Value: r.Bytes()}
	if v.Type >= len(manifest) || manifest[v.Type].Kind != KindComponent {
		r.Damaged("type %d is out of place", v.Type)
		return v
	}
	inside := wire.NewReader(v.Value)
	manifest[v.Type].Schema.Skip(inside, 1)
	if err := inside.End(); err != nil {
		r.Fail(err)
	}
	return v
}
