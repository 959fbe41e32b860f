package protocol

import (
	"math"
	"time"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// The flags of a frame.
const (
	FlagSnapshot = 1 << iota
	FlagGap
)

// The kinds of move.
const (
	Departed byte = iota + 1
	Arrived
	Completed
	Returned
)

// FrameMessage is what has changed in a sector since the last frame, or with Snapshot all that the player sees
// of it. Gap means that events have been missed. Its byte slices share the memory of the message.
type FrameMessage struct {
	Sector        string
	Snapshot, Gap bool
	Tick          uint64
	Time          time.Duration
	LastEvent     uint64
	Events        []Event
	Moves         []Move
	Gone          []uint32
	Born          []entity.Entity
	Sections      []Section
}

// Event is an event in a frame. Its Number is 0 if it is transient.
type Event struct {
	Number uint64
	Type   *Type
	Value  []byte
	// Enveloped means that it has come in an [Envelope], so its Type is not of the manifest.
	Enveloped bool
}

// Move is a step in a tree's handoff. There is its root's id in the other sector, or 0 if it has
// none or the player does not see it there.
type Move struct {
	Kind   byte
	Root   entity.Entity
	Sector string
	There  entity.Entity
}

// Section is a frame's changes to one type: the indexes of the entities that have lost it, and the new values.
type Section struct {
	Type *Type
	Lost []uint32
	Rows []Row
}

// Row is a patch, or for a relation what [Type.ReadEdges] reads. Either may be an edit instead: see [Type.IsEdit].
type Row struct {
	Index uint32
	Data  []byte
}

// ReadFrame reads what follows the first byte, to the end. The caller checks r.End.
func ReadFrame(r *wire.Reader, manifest []*Type) *FrameMessage {
	f := &FrameMessage{Sector: r.Text()}
	flags := r.Byte()
	f.Snapshot, f.Gap = flags&FlagSnapshot != 0, flags&FlagGap != 0
	f.Tick, f.Time, f.LastEvent = r.UpTo(MaxNumber), time.Duration(r.UpTo(MaxNumber))*time.Microsecond, r.UpTo(MaxNumber)
	for n := r.Count(3); n > 0 && r.Err() == nil; n-- {
		f.Events = append(f.Events, readEvent(r, manifest))
	}
	for n := r.Count(4); n > 0 && r.Err() == nil; n-- {
		m := Move{r.Byte(), readID(r), r.Text(), readID(r)}
		f.Moves = append(f.Moves, m)
		if m.Kind < Departed || m.Kind > Returned {
			r.Damaged("%d is no kind of move", m.Kind)
		}
	}
	readIndexed(r, func(i uint32) { f.Gone = append(f.Gone, i) })
	readIndexed(r, func(i uint32) {
		f.Born = append(f.Born, entity.New(i, uint32(r.UpTo(entity.MaxGeneration))))
		if i == 0 {
			r.Damaged("no entity has the index 0")
		}
	})
	for r.Len() > 0 {
		f.Sections = append(f.Sections, readSection(r, manifest))
	}
	return f
}

func readID(r *wire.Reader) entity.Entity { return entity.Entity(r.UpTo(entity.Max)) }

// readType returns nil, and fails r, unless the type is of a kind from first to last.
func readType(r *wire.Reader, manifest []*Type, first, last Kind) *Type {
	n := r.Int()
	if r.Err() != nil || n >= len(manifest) || manifest[n].Kind < first || manifest[n].Kind > last {
		r.Damaged("type %d is out of place", n)
		return nil
	}
	return manifest[n]
}

// readIndexed reads a list of ascending entity indexes, and after each calls item to read what belongs to it.
func readIndexed(r *wire.Reader, item func(index uint32)) {
	var index uint64
	for n := range r.Count(1) {
		gap := r.UpTo(math.MaxUint32 - index)
		index += gap
		if gap == 0 && n > 0 {
			r.Damaged("the index %d is listed twice", index)
		}
		if r.Err() != nil {
			return
		}
		item(uint32(index))
	}
}

func readSection(r *wire.Reader, manifest []*Type) Section {
	s := Section{Type: readType(r, manifest, KindComponent, KindKey)}
	readIndexed(r, func(i uint32) { s.Lost = append(s.Lost, i) })
	readIndexed(r, func(i uint32) {
		start := *r
		switch {
		case s.Type.Kind != KindRelation:
			s.Type.skipPatch(r)
		case s.Type.IsEdit(r.Rest()):
			s.Type.readEdgeEdit(r)
		default:
			s.Type.ReadEdges(r)
		}
		s.Rows = append(s.Rows, Row{i, start.Take(r.Offset() - start.Offset())})
	})
	return s
}

func (t *Type) skipPatch(r *wire.Reader) {
	mask, edit := t.readMask(r)
	for n := 0; n < len(t.Leaves) && r.Err() == nil; n++ {
		switch l := &t.Leaves[n]; {
		case !hasBit(mask, n):
		case edit && isContainer(l.Schema):
			skipChange(l.Schema, r, 0)
		case l.Step == 0 || r.Uvarint() == unquantized:
			l.Schema.Skip(r, 1)
		}
	}
}
