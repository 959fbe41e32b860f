package record

import "github.com/orrery/orrery/internal/value/wire"

// Unfold returns the descriptions of all the types that a record may name, and the bytes of an entry that uses them.
func Unfold(rec *Record, entry *Entry) (described, entries []byte) {
	for _, t := range rec.types {
		described = wire.AppendString(described, t.Encoded())
	}
	var b Builder
	b.Add(numberingOf(rec.types), entry)
	return described, b.data[headRoom:]
}
