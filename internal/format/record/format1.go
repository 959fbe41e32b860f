package record

import (
	"crypto/sha256"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/value/wire"
)

// A record of format 1 describes each type that it uses, has only whole values, and is not compressed. An event's
// type is a position among those of the record so far, and the next free position is followed by a description.

func readFormat1(known *change.TypeCache, r *wire.Reader) (entries []Entry) {
	var types []*change.Type
	readType := func(r *wire.Reader) *change.Type {
		at := int(r.UpTo(uint64(len(types))))
		if at == len(types) {
			types = append(types, known.ReadType(r))
		}
		return types[at]
	}
	for n := r.Count(1); n > 0 && r.Err() == nil; n-- {
		entries = append(entries, Entry{Reacted: r.Bool(), Transactions: readTransactions(r, readType), Change: known.Read(r), Postings: readPostings(r)})
	}
	return entries
}

// encodeFormat1 is for a claim of such a log. A host that then fails to load the sector must leave it
// readable for the release before.
func (rec *Record) encodeFormat1() []byte {
	var types []*change.Type
	appendType := func(dst []byte, t *change.Type) []byte {
		if at := slices.Index(types, t); at >= 0 {
			return wire.AppendCount(dst, at)
		}
		types = append(types, t)
		return wire.AppendString(wire.AppendCount(dst, len(types)-1), t.Encoded())
	}
	dst := wire.AppendCount(append(rec.append([]byte{1}), rec.Previous[:]...), len(rec.Entries))
	for _, entry := range rec.Entries {
		dst = wire.AppendCount(wire.AppendBool(dst, entry.Reacted), len(entry.Transactions))
		for n := range entry.Transactions {
			dst = entry.Transactions[n].append(dst, appendType)
		}
		dst = appendPostings(entry.Change.Append(dst), entry.Postings)
	}
	rec.Hash = sha256.Sum256(dst)
	return append(dst, rec.Hash[:]...)
}
