package protocol

import (
	"time"

	"github.com/orrery/orrery/internal/value/wire"
)

const (
	// MaxInputs is how many inputs one message may have.
	MaxInputs = 256
	// MaxInputSize is how many bytes the value of an input may have.
	MaxInputSize = 256
	// MaxStreamRise is how far a new stream may be above the one that it replaces.
	MaxStreamRise = 1 << 32
)

// InputWindow is how many inputs a sector buffers past the last that it has consumed, given the length of its tick.
func InputWindow(tick time.Duration) int {
	return int(min(max(1500*time.Millisecond/max(tick, 1), 16), MaxInputs))
}

// InputsMessage is some inputs in a row, for the entity that the player controls.
type InputsMessage struct {
	Sector string
	// Stream is 1 or more. A client numbers its inputs from 1 within a stream.
	Stream uint64
	// Type is the position in the manifest of the inputs' type.
	Type int
	// First is the number of the first of Inputs.
	First  uint64
	Inputs []Input
}

// Input is what a client has sampled for one tick.
type Input struct {
	// ViewTime is 0 for the present, or else what [ViewTime] makes of the time at which the client was drawing others.
	ViewTime uint64
	Value    []byte
}

// ViewTime returns how a time of a sector's clock is sent with an input.
func ViewTime(drawn time.Duration) uint64 { return 1 + uint64(max(drawn, 0).Microseconds()) }

// Append appends the message.
func (m *InputsMessage) Append(dst []byte) []byte {
	dst = wire.AppendUvarint(wire.AppendString(append(dst, Inputs), m.Sector), m.Stream)
	dst = wire.AppendUvarint(wire.AppendCount(dst, m.Type), m.First)
	dst = wire.AppendCount(dst, len(m.Inputs))
	for _, in := range m.Inputs {
		dst = wire.AppendString(wire.AppendUvarint(dst, in.ViewTime), in.Value)
	}
	return dst
}

// Read reads a whole message into m. The values share the memory of data. It allocates nothing if m last had
// the same sector and as many inputs.
func (m *InputsMessage) Read(data []byte) error {
	r := wire.NewReader(data)
	if kind := r.Byte(); kind != Inputs {
		r.Damaged("%d is not the first byte of inputs", kind)
	}
	if sector := r.Bytes(); string(sector) != m.Sector {
		m.Sector = string(sector)
	}
	m.Stream, m.Type, m.First = r.UpTo(MaxNumber), r.Int(), r.UpTo(MaxNumber-MaxInputs)
	if m.Stream == 0 || m.First == 0 {
		r.Damaged("streams and inputs are numbered from 1")
	}
	m.Inputs = m.Inputs[:0]
	for range r.Fit(r.UpTo(MaxInputs), 2) {
		in := Input{ViewTime: r.UpTo(MaxNumber), Value: r.Bytes()}
		if len(in.Value) > MaxInputSize {
			r.Damaged("an input has %d bytes, and the limit is %d", len(in.Value), MaxInputSize)
		}
		m.Inputs = append(m.Inputs, in)
	}
	return r.End()
}
