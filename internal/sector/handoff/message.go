package handoff

import (
	"encoding/binary"
	"time"

	"github.com/orrery/orrery/internal/value/wire"
)

// Message is an offer or, if Verdict is set, the answer to one. With the Number zero it is neither, and
// has only a Floor, an Ask or a Signal.
type Message struct {
	From, To string
	Number   uint64

	// Channel and Epoch are those of the [Outbox] that it is about.
	Channel, Epoch uint64
	Signal         Signal
	// Opens is set in an offer for which the destination is to be made, if there is none.
	Opens bool
	// Repeated is set in an offer whose parcel has been waiting for a while.
	Repeated bool

	Floor uint64
	// Ask asks the receiver to send its floor, and again until that has passed this number.
	Ask    uint64
	Parcel []byte
	// Lineage is the source's note of the ids that a tree has lately had in other sectors. It is never stored.
	Lineage []byte
	// Lead is how far the source's time is ahead of its host's, as the offer is sent.
	Lead time.Duration
	// Refuse asks for a refusal, unless the parcel has been accepted already. Reason, which the
	// destination's host may set and is never sent, says why if that is not a time-out.
	Refuse bool
	Reason string

	Verdict *Verdict

	// Observers is the host's note of who sees the tree at the sender's end. It is never stored.
	Observers []byte
}

// Verdict is what a destination has decided.
type Verdict struct {
	Accepted bool
	// Became is the id that an accepted tree's root has. Reason is why it was refused.
	Became uint64
	Reason string
	// Others has the ids that the rest of its members have, in order. A verdict of format 1 has none.
	Others []uint64
}

// TimedOut is the reason for a refusal that the source has asked for.
const TimedOut = "the handoff timed out"

// Append appends the verdict's encoding, which must be the last thing in dst or be followed by a zero.
func (v Verdict) Append(dst []byte) []byte {
	dst = wire.AppendString(wire.AppendUvarint(wire.AppendBool(dst, v.Accepted), v.Became), v.Reason)
	for _, id := range v.Others {
		dst = wire.AppendUvarint(dst, id)
	}
	return dst
}

func readVerdict(r *wire.Reader) Verdict {
	v := Verdict{Accepted: r.Bool(), Became: r.Uvarint(), Reason: r.Text()}
	for r.Len() > 0 && r.Err() == nil {
		id := r.Uvarint()
		if id == 0 {
			break // the rest is the message's
		}
		v.Others = append(v.Others, id)
	}
	return v
}

// Append appends the message, but for its destination.
func (m Message) Append(dst []byte) []byte {
	dst = wire.AppendUvarint(wire.AppendUvarint(wire.AppendString(dst, m.From), m.Channel), m.Epoch)
	dst = wire.AppendBool(wire.AppendBool(append(dst, byte(m.Signal)), m.Opens), m.Repeated)
	dst = wire.AppendBool(wire.AppendUvarint(dst, m.Number), m.Verdict != nil)
	if m.Verdict != nil {
		dst = append(m.Verdict.Append(dst), 0)
	} else {
		dst = wire.AppendString(wire.AppendBool(wire.AppendUvarint(dst, m.Floor), m.Refuse), m.Parcel)
		dst = binary.AppendVarint(dst, int64(m.Lead))
		dst = wire.AppendString(wire.AppendUvarint(dst, m.Ask), m.Lineage)
	}
	return append(dst, m.Observers...)
}

// ReadMessage reads what Message.Append wrote. The caller checks r.Err.
func ReadMessage(r *wire.Reader, to string) Message {
	m := Message{From: r.Text(), To: to, Channel: r.Uvarint(), Epoch: r.Uvarint()}
	m.Signal, m.Opens, m.Repeated = Signal(r.UpTo(uint64(Gone))), r.Bool(), r.Bool()
	m.Number = r.Uvarint()
	if r.Bool() {
		m.Verdict = new(readVerdict(r))
	} else {
		m.Floor, m.Refuse, m.Parcel = r.Uvarint(), r.Bool(), r.Bytes()
		m.Lead = time.Duration(r.Varint())
		m.Ask = r.Uvarint()
		if lineage := r.Bytes(); len(lineage) > 0 {
			m.Lineage = lineage
		}
	}
	if r.Len() > 0 {
		m.Observers = r.Take(r.Len())
	}
	return m
}
