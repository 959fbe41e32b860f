package record

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/value/wire"
)

// A log names its types by their positions in a table, which only ever grows. The record that first uses a type
// describes it, and from then on the ledger has it, and so every checkpoint.

// TableRef names a table, or the first types of one.
type TableRef struct {
	Count int
	// Record is the one that describes the last of those types.
	Record uint64
	// Sum is a checksum of their descriptions, so that a record is never read with the types of another log.
	Sum uint32
}

func (ref TableRef) append(dst []byte) []byte {
	dst = wire.AppendCount(dst, ref.Count)
	if ref.Count == 0 {
		return dst
	}
	return binary.LittleEndian.AppendUint32(wire.AppendUvarint(dst, ref.Record), ref.Sum)
}

func readTableRef(r *wire.Reader) (ref TableRef) {
	ref.Count = r.Int()
	if ref.Count > 0 {
		ref.Record, ref.Sum = r.Uvarint(), uint32(r.Fixed(4))
	}
	return ref
}

// typeList is a table at one moment.
type typeList []listedType

type listedType struct {
	*change.Type
	ref TableRef // of the table that ends with this type
}

func (l typeList) ref() TableRef {
	if len(l) == 0 {
		return TableRef{}
	}
	return l[len(l)-1].ref
}

func (l typeList) has(ref TableRef) bool { return ref.Count <= len(l) && l[:ref.Count].ref() == ref }

// with appends a type that a record describes.
func (l typeList) with(t *change.Type, record uint64) typeList {
	return append(l, listedType{t, TableRef{len(l) + 1, record, change.Checksum(l.ref().Sum, []byte(t.Encoded()))}})
}

// read reads a type's number. It returns nil after a failure.
func (l typeList) read(r *wire.Reader) *change.Type {
	number := r.Uvarint()
	if number >= uint64(len(l)) {
		r.Damaged("it names type %d, and the log has described %d", number, len(l))
	}
	if r.Err() != nil {
		return nil
	}
	return l[number].Type
}

// Under typePrefix and its number, a ledger has each type of the table, after the number of the record that describes it.
const typePrefix = "type/"

func typeKey(number int) string {
	return string(binary.BigEndian.AppendUint64([]byte(typePrefix), uint64(number)))
}

// post puts types in a ledger. That is no posting, as their record has them already.
func (l typeList) post(ledger *Ledger) {
	for _, t := range l {
		ledger.set(typeKey(t.ref.Count-1), wire.AppendString(wire.AppendUvarint(nil, t.ref.Record), t.Encoded()))
	}
}

func readTypeList(known *change.TypeCache, ledger *Ledger) (list typeList, err error) {
	for ledger.Get(typeKey(len(list))) != nil {
		r := wire.NewReader(ledger.Get(typeKey(len(list))))
		record, t := r.Uvarint(), known.ReadType(r)
		if err := r.End(); err != nil {
			return nil, fmt.Errorf("type %d of the ledger: %w", len(list), err)
		}
		list = list.with(t, record)
	}
	return list, nil
}

// ErrUnknownTypes means that a record names types which the reader's table lacks. It is damage only once the
// reader has looked for them.
var ErrUnknownTypes = errors.New("it names types that no earlier record or checkpoint describes")

// Table is what the readers of one log know of its types. It learns from each record that is decoded with it. The
// zero value is ready, and goroutines may share one.
type Table struct {
	mu sync.Mutex
	// The elements of list are never written, so the records that have a part of it need no lock.
	list typeList
}

func (t *Table) current() typeList {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.list
}

func (t *Table) adopt(list typeList) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.list.has(list.ref()) {
		t.list = list
	}
}

// Has reports whether the table has some types.
func (t *Table) Has(ref TableRef) bool { return t.current().has(ref) }

// Merge learns the types of another table of the same log. Where the two disagree, the other's count.
func (t *Table) Merge(other *Table) { t.adopt(other.current()) }

// Load learns the types in a ledger.
func (t *Table) Load(known *change.TypeCache, ledger *Ledger) error {
	list, err := readTypeList(known, ledger)
	t.adopt(list)
	return err
}

// Learn learns the types that a record describes. It fails with [ErrUnknownTypes] unless it has those before them.
func (t *Table) Learn(known *change.TypeCache, e *Envelope) error {
	_, err := t.typesOf(known, e)
	return err
}

// typesOf is Learn, and returns all the types that the record may name.
func (t *Table) typesOf(known *change.TypeCache, e *Envelope) (typeList, error) {
	list := t.current()
	if !list.has(e.Table) {
		return nil, fmt.Errorf("%w: %w", wire.ErrDamaged, ErrUnknownTypes)
	}
	list = slices.Clip(list[:e.Table.Count])
	for r := wire.NewReader(e.described); r.Len() > 0; {
		described := known.ReadType(r)
		if r.Err() != nil {
			return nil, r.Err()
		}
		list = list.with(described, e.Sequence)
	}
	t.adopt(list)
	return list, nil
}
