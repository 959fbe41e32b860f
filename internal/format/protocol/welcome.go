package protocol

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
)

// Surface is a place in a user interface.
type Surface struct{ Name, Layout string }

// WelcomeMessage is the server's first message, which answers a Hello.
type WelcomeMessage struct {
	Player   string
	Roles    []string
	Interval time.Duration
	// Clock is the server's, in microseconds since 1970. Clients take their ids from it.
	Clock    uint64
	Sectors  []string
	Surfaces []Surface
	Manifest []*Type
}

// Append appends the message.
func (w *WelcomeMessage) Append(dst []byte) []byte {
	dst = wire.AppendStrings(wire.AppendString(append(dst, Welcome), w.Player), w.Roles)
	dst = wire.AppendUvarint(wire.AppendUvarint(dst, uint64(w.Interval)), w.Clock)
	dst = wire.AppendCount(wire.AppendStrings(dst, w.Sectors), len(w.Surfaces))
	for _, s := range w.Surfaces {
		dst = wire.AppendString(wire.AppendString(dst, s.Name), s.Layout)
	}
	dst = wire.AppendCount(dst, len(w.Manifest))
	for _, t := range w.Manifest {
		var steps []byte
		count := 0
		for n, l := range t.Leaves {
			if l.Step != 0 {
				steps = binary.LittleEndian.AppendUint64(wire.AppendCount(steps, n), math.Float64bits(l.Step))
				count++
			}
		}
		dst = wire.AppendString(wire.AppendString(append(dst, byte(t.Kind)), t.Name), t.Schema.Append(nil))
		dst = append(wire.AppendCount(dst, count), steps...)
	}
	return dst
}

// ReadWelcome reads what follows the first byte. The caller checks r.End.
func ReadWelcome(r *wire.Reader) *WelcomeMessage {
	w := &WelcomeMessage{Player: r.Text(), Roles: r.Strings(), Interval: time.Duration(r.UpTo(MaxNumber))}
	w.Clock, w.Sectors = r.UpTo(MaxNumber), r.Strings()
	for range r.Count(2) {
		w.Surfaces = append(w.Surfaces, Surface{r.Text(), r.Text()})
	}
	for n := r.Count(4); n > 0 && r.Err() == nil; n-- {
		kind, name := Kind(r.UpTo(uint64(KindInput))), r.Text()
		schema, err := codec.ParseSchema(r.Bytes())
		var t *Type
		if err == nil {
			t, err = NewType(kind, name, schema)
		}
		if err != nil {
			r.Fail(err)
			break
		}
		for range r.Count(9) {
			leaf, step := r.Int(), math.Float64frombits(r.Fixed(8))
			if leaf < len(t.Leaves) && t.Leaves[leaf].isFloat() {
				t.Leaves[leaf].Step = step
			} else {
				r.Damaged("%s has a step for what is no float", name)
			}
		}
		w.Manifest = append(w.Manifest, t)
	}
	return w
}
