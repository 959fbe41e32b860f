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
	// IsCell means that the sector is a cell of the grid. Period is the size of that along each axis on which it
	// wraps, and otherwise 0.
	IsCell bool
	Period [3]float64
	// Avatar is the player's, or 0 unless it is in the sector and they see it.
	Avatar entity.Entity
	// Needs has the sectors that the player needs for what they have in this one, sorted.
	Needs []string
	// Neighbours has the cells beside the avatar's, each with what must be added to its ids to make those of their ghosts.
	Neighbours []Place
	Arrivals   []Arrival
}

// Append appends the outlook, without a length.
func (o *Outlook) Append(dst []byte) []byte {
	dst = wire.AppendBool(dst, o.IsCell)
	for _, size := range o.Period {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(size))
	}
	dst = wire.AppendStrings(wire.AppendUvarint(dst, uint64(o.Avatar)), o.Needs)
	dst = wire.AppendCount(appendPlaces(dst, o.Neighbours), len(o.Arrivals))
	for _, a := range o.Arrivals {
		dst = appendPlaces(wire.AppendUvarint(dst, uint64(a.Entity)), a.Former)
	}
	return dst
}

func appendPlaces(dst []byte, places []Place) []byte {
	dst = wire.AppendCount(dst, len(places))
	for _, p := range places {
		dst = wire.AppendUvarint(wire.AppendString(dst, p.Sector), uint64(p.Entity))
	}
	return dst
}

func readPlaces(r *wire.Reader) (places []Place) {
	for range r.Count(2) {
		places = append(places, Place{r.Text(), readID(r)})
	}
	return places
}

func readOutlook(r *wire.Reader) *Outlook {
	o := &Outlook{IsCell: r.Bool()}
	for axis := range o.Period {
		size := math.Float64frombits(r.Fixed(8))
		if size < 0 || math.IsNaN(size) || math.IsInf(size, 0) {
			r.Damaged("a map has the size %v", size)
		}
		o.Period[axis] = size
	}
	o.Avatar, o.Needs, o.Neighbours = readID(r), r.Strings(), readPlaces(r)
	for range r.Count(2) {
		o.Arrivals = append(o.Arrivals, Arrival{readID(r), readPlaces(r)})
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
