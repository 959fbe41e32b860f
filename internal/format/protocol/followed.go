package protocol

import (
	"encoding/binary"
	"math"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// Place is an entity in a sector, by the server's id.
type Place struct {
	Sector string
	Entity entity.Entity
}

// Arrival says that an entity of a sector is the one that was at some former places, latest first.
type Arrival struct {
	Entity entity.Entity
	Former []Place
}

// Outlook is what a sector tells a client that follows its player. Only Arrivals is news: the rest holds until the next.
type Outlook struct {
	// Grid is the name of the grid that the sector is a cell of, or empty. Period is the size of that along each axis
	// on which it wraps, and otherwise 0.
	Grid   string
	Period [3]float64
	// Avatar is the player's, or 0 unless it is in the sector and they see it.
	Avatar entity.Entity
	// Needs has the sectors that the player needs for what they have in this one, sorted.
	Needs    []string
	Arrivals []Arrival
}

// Append appends the outlook, without a length.
func (o *Outlook) Append(dst []byte) []byte {
	dst = wire.AppendString(dst, o.Grid)
	for _, size := range o.Period {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(size))
	}
	dst = wire.AppendStrings(wire.AppendUvarint(dst, uint64(o.Avatar)), o.Needs)
	dst = wire.AppendCount(dst, len(o.Arrivals))
	for _, a := range o.Arrivals {
		dst = wire.AppendCount(wire.AppendUvarint(dst, uint64(a.Entity)), len(a.Former))
		for _, p := range a.Former {
			dst = wire.AppendUvarint(wire.AppendString(dst, p.Sector), uint64(p.Entity))
		}
	}
	return dst
}

func readOutlook(r *wire.Reader) *Outlook {
	o := &Outlook{Grid: r.Text()}
	for axis := range o.Period {
		size := math.Float64frombits(r.Fixed(8))
		if size < 0 || math.IsNaN(size) || math.IsInf(size, 0) {
			r.Damaged("a map has the size %v", size)
		}
		o.Period[axis] = size
	}
	o.Avatar, o.Needs = readID(r), r.Strings()
	for range r.Count(2) {
		a := Arrival{Entity: readID(r)}
		for range r.Count(2) {
			a.Former = append(a.Former, Place{r.Text(), readID(r)})
		}
		o.Arrivals = append(o.Arrivals, a)
	}
	return o
}

// AppendFollowed appends the start of a Followed message, given what [Outlook.Append] has written. A whole Frame or
// Controlled message may follow it.
func AppendFollowed(dst []byte, sector string, outlook []byte) []byte {
	return wire.AppendString(wire.AppendString(append(dst, Followed), sector), outlook)
}

// Update is a Frame, a Controlled or a Followed message. It has at least one of its three parts, all of one moment.
type Update struct {
	Sector  string
	Outlook *Outlook
	State   *ControlState
	Frame   *FrameMessage
}

// ReadUpdate reads what follows the first byte of such a message, to the end. The caller checks r.End.
func ReadUpdate(kind byte, r *wire.Reader, manifest []*Type) Update {
	switch kind {
	case Frame:
		frame := ReadFrame(r, manifest)
		return Update{Sector: frame.Sector, Frame: frame}
	case Controlled:
		m := ReadControlled(r, manifest)
		return Update{Sector: m.Sector, State: &m.State, Frame: m.Frame}
	case Followed:
		return readFollowed(r, manifest)
	}
	r.Damaged("message %d is no update of a sector", kind)
	return Update{}
}

func readFollowed(r *wire.Reader, manifest []*Type) Update {
	sector, inside := r.Text(), wire.NewReader(r.Bytes())
	outlook := readOutlook(inside)
	if err := inside.End(); err != nil {
		r.Fail(err)
	}
	u := Update{Sector: sector}
	if r.Len() > 0 {
		if kind := r.Byte(); kind == Followed {
			r.Damaged("an outlook is followed by another")
		} else {
			u = ReadUpdate(kind, r, manifest)
		}
	}
	if u.Sector != sector {
		r.Damaged("an outlook of %q has a message of %q", sector, u.Sector)
	}
	u.Outlook = outlook
	return u
}

// AppendAvatar appends an Avatar message.
func AppendAvatar(dst []byte, sector, key string) []byte {
	return wire.AppendString(wire.AppendString(append(dst, Avatar), sector), key)
}
