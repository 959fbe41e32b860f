package record

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/value/wire"
)

// Envelope is a record whose hash has been checked, and whose entries have yet to be read.
type Envelope struct {
	Head
	Previous Hash
	// Table is the types that it needs from before it.
	Table TableRef

	described []byte
	body      []byte
	// length is that of the whole record, and size that of the body once it is decompressed, or 0 if it is not compressed.
	length, size int
}

// Open reads the front of a record, which needs no types, and keeps data.
func Open(data []byte) (*Envelope, error) {
	r := wire.NewReader(data[:max(0, len(data)-sha256.Size)])
	hash := Hash(sha256.Sum256(data[:r.Len()]))
	if r.Len() == 0 || hash != Hash(data[r.Len():]) {
		return nil, fmt.Errorf("%w: its checksum does not match", wire.ErrDamaged)
	}
	room, format := roomOf(r.Len()), r.Uvarint()
	if format == 0 || format > Format {
		return nil, fmt.Errorf("%w: it has format %d, and this program reads up to format %d", change.ErrNewer, format, Format)
	}
	e := &Envelope{Head: readHead(r), Previous: readHash(r), length: len(data)}
	e.Format, e.Hash = format, hash
	if format == 1 {
		e.body = r.Rest()
		return e, r.Err()
	}
	e.Table, e.described = readTableRef(r), r.Bytes()
	size := r.Uvarint()
	e.size, e.body = int(size), r.Bytes()
	switch {
	case size > uint64(room):
		r.Damaged("it claims to unfold to %d bytes, and one of its size can to %d", size, room)
	case e.Table.Count > 0 && e.Table.Record >= e.Sequence:
		r.Damaged("it takes its types from record %d, which is not before it", e.Table.Record)
	case slices.ContainsFunc(r.Rest(), func(b byte) bool { return b != 0 }):
		r.Damaged("%d bytes are left over", r.Len())
	}
	return e, r.Err()
}

// Decode reads the entries. It fails with [ErrUnknownTypes] unless the table has those of e.Table.
func (e *Envelope) Decode(known *change.TypeCache, table *Table) (*Record, error) {
	rec := &Record{Head: e.Head, Previous: e.Previous, Unfolded: e.length}
	if e.Format == 1 {
		r := wire.NewReader(e.body)
		rec.Entries = readFormat1(known, r)
		return rec, r.End()
	}
	types, err := table.typesOf(known, e)
	if err != nil {
		return nil, err
	}
	rec.types, rec.inherited = types, e.Table.Count
	body := e.body
	if e.size > 0 {
		rec.Unfolded += e.size - len(body)
		body, err = decompress(body, e.size)
		if err != nil {
			return nil, err
		}
	}
	r, room := wire.NewReader(body), roomOf(e.length-sha256.Size)-len(body)
	for r.Len() > 0 {
		entry := Entry{Reacted: r.Bool(), Transactions: readTransactions(r, types.read), Change: change.ReadLogged(r, types.read)}
		for n := r.Count(2); n > 0 && r.Err() == nil; n-- {
			entry.Postings = append(entry.Postings, Posting{r.Text(), types.readAbridged(r, &room)})
		}
		rec.Entries = append(rec.Entries, entry)
	}
	return rec, r.Err()
}

// Decode is [Open] and then [Envelope.Decode], for a reader that goes through a log in order.
func Decode(known *change.TypeCache, table *Table, data []byte) (*Record, error) {
	e, err := Open(data)
	if err != nil {
		return nil, err
	}
	return e.Decode(known, table)
}
