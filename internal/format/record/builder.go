package record

import (
	"crypto/sha256"
	"slices"

	"github.com/orrery/orrery/internal/value/wire"
)

// headRoom is the bytes left free before the entries, for the head, which is known last. A host's take under 200,
// unless they describe types.
const headRoom = 256

// Builder encodes a record an entry at a time, while each is still in the processor's cache. The
// zero value is ready, and one that is used again keeps its memory.
type Builder struct {
	// data has headRoom and then the entries, and packed the same with the entries compressed.
	data, packed []byte
	begun        bool
	// omitted is the size of the descriptions that the postings have numbers for.
	omitted int
	// length is that of the entries in data.
	length int
}

// Size returns how many bytes of memory the builder's entries hold. Compressing them takes up to as much again.
func (b *Builder) Size() int { return cap(b.data) }

// Len returns the bytes of the last record's entries, or of those added since, with no compression.
func (b *Builder) Len() int { return b.length }

// Add encodes an entry, and keeps none of its slices.
func (b *Builder) Add(types *Numbering, entry *Entry) {
	b.begin()
	dst := wire.AppendCount(wire.AppendBool(b.data, entry.Reacted), len(entry.Transactions))
	for n := range entry.Transactions {
		dst = entry.Transactions[n].append(dst, types.appendNumber)
	}
	dst = wire.AppendCount(entry.Change.AppendLogged(dst, types.number), len(entry.Postings))
	for _, p := range entry.Postings {
		var omitted int
		dst, omitted = types.appendAbridged(wire.AppendString(dst, p.Key), p.Value)
		b.omitted += omitted
	}
	b.data, b.length = dst, len(dst)-headRoom
}

func (b *Builder) begin() {
	if !b.begun {
		b.data, b.begun, b.omitted = slices.Grow(b.data[:0], 2*headRoom)[:headRoom], true, 0
		b.length = 0
	}
}

// Seal ends the record and sets the head's Hash. The bytes are valid until the builder is used again.
func (b *Builder) Seal(types *Numbering, head *Head, previous Hash) []byte {
	b.begin()
	b.begun = false
	buffer, size := &b.data, len(b.data)-headRoom
	declared := 0 // which says that the entries are not compressed
	if size >= minCompressed {
		b.packed = appendCompressed(slices.Grow(b.packed[:0], 2*headRoom)[:headRoom], b.data[headRoom:])
		if len(b.packed)-headRoom < size-size/16 {
			buffer, declared = &b.packed, size
		}
	}
	front := head.append(wire.AppendUvarint(make([]byte, 0, headRoom), Format))
	front = types.seal(append(front, previous[:]...), head.Sequence)
	front = wire.AppendCount(wire.AppendCount(front, declared), len(*buffer)-headRoom)

	start := max(headRoom-len(front), 0)
	data := slices.Replace(*buffer, start, headRoom, front...)
	if lacking := size + b.omitted - roomOf(len(data)-start); lacking > 0 {
		data = append(data, make([]byte, lacking/maxExpansion+1)...)
	}
	head.Hash = sha256.Sum256(data[start:])
	data = append(data, head.Hash[:]...)
	*buffer = data
	return (*buffer)[start:]
}
