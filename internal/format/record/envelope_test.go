package record_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
)

func textType(name string) *change.Type {
	return change.NewType(change.Component, name, 1, change.KeyType().Schema)
}

func posting(value []byte) *record.Entry {
	return &record.Entry{Change: &change.Change{}, Postings: []record.Posting{{Key: "key", Value: value}}}
}

// forged returns record 1 without its hash. It describes some types, and says that its entries unfold to a size.
func forged(described []byte, size uint64, entries []byte) []byte {
	empty := (&record.Record{Head: record.Head{Sequence: 1}}).Encode()
	front := empty[:len(empty)-sha256.Size-3] // its last fields are no types, no size and no entries
	return wire.AppendString(wire.AppendUvarint(wire.AppendString(front, described), size), entries)
}

func TestALogDescribesEachTypeOnce(t *testing.T) {
	rung, posed := textType("rung"), textType("posed")
	value := slices.Concat([]byte("due"), record.Value{Type: rung, Data: []byte{0}}.Append(nil), record.Value{Type: posed, Data: []byte{0}}.Append(nil))
	var table record.Table
	reader, writer := record.State{Ledger: &record.Ledger{}}, &record.Ledger{}
	for sequence := uint64(1); sequence <= 3; sequence++ {
		types, err := record.NewNumbering(&change.TypeCache{}, writer) // as after a restart
		must(t, err)
		types.Expect(rung)
		var b record.Builder
		b.Add(types, posting(value))
		data := b.Seal(types, &record.Head{Sequence: sequence}, record.Hash{})
		types.Post(writer, sequence)
		if described := bytes.Contains(data, []byte("rung")); described != (sequence == 1) || !bytes.Contains(data, []byte("posed")) {
			t.Errorf("record %d is %q", sequence, data)
		}
		if _, err := record.Decode(&change.TypeCache{}, &record.Table{}, data); errors.Is(err, record.ErrUnknownTypes) != (sequence > 1) {
			t.Errorf("record %d alone gives %v", sequence, err)
		}
		rec, err := record.Decode(&change.TypeCache{}, &table, data)
		must(t, err)
		reader.Advance(rec)
		if got := rec.Entries[0].Postings[0].Value; !bytes.Equal(got, value) || fmt.Sprint(reader.Ledger.Under("")) != fmt.Sprint(writer.Under("")) {
			t.Errorf("record %d posts %q, and the reader's ledger has %q", sequence, got, reader.Ledger.Under(""))
		}
	}
}

func TestTheTypesOfAnotherLogAreNotUsed(t *testing.T) {
	var tables [2]record.Table
	var second []byte
	for n, name := range []string{"ours", "theirs"} {
		types := newNumbering(t)
		types.Expect(textType(name))
		for sequence := uint64(1); sequence <= 2; sequence++ {
			var b record.Builder
			b.Add(types, posting(wire.AppendString(nil, textType(name).Encoded())))
			second = b.Seal(types, &record.Head{Sequence: sequence}, record.Hash{})
			_, err := record.Decode(&change.TypeCache{}, &tables[n], second)
			must(t, err)
		}
	}
	if _, err := record.Decode(&change.TypeCache{}, &tables[0], second); !errors.Is(err, record.ErrUnknownTypes) {
		t.Errorf("got %v", err)
	}
}

func TestARecordThatShrinksToNothingIsStillRead(t *testing.T) {
	long := textType(strings.Repeat("n", 2000))
	for _, value := range [][]byte{make([]byte, 4<<20), bytes.Repeat(wire.AppendString(nil, long.Encoded()), 2000)} {
		types := newNumbering(t)
		types.Expect(long)
		var b record.Builder
		b.Add(types, posting(value))
		data := b.Seal(types, &record.Head{Sequence: 1}, record.Hash{})
		rec, err := record.Decode(&change.TypeCache{}, &record.Table{}, data)
		must(t, err)
		if len(data) > len(value)/200 || !bytes.Equal(rec.Entries[0].Postings[0].Value, value) {
			t.Errorf("%d bytes take %d, or have changed", len(value), len(data))
		}
	}
}

//nolint:staticcheck // only S2's own encoder makes blocks that shrink this much
func TestBombsAreRefusedInLittleMemory(t *testing.T) {
	block := s2.Encode(nil, make([]byte, 1<<19))
	gigabyte, err := s2.ConcatBlocks(nil, slices.Repeat([][]byte{block}, 2048)...)
	must(t, err)
	long := wire.AppendString(nil, textType(strings.Repeat("n", 10_000)).Encoded())
	// An entry with one posting, which is that type 100,000 times over.
	names := slices.Concat([]byte{0, 0, 0, 0, 0, 0, 1, 0}, bytes.Repeat([]byte{1, 0}, 100_000), []byte{0})
	for cause, body := range map[string][]byte{
		"claims to unfold to 1073741824": forged(nil, 1<<30, gigabyte),
		"decompress to 1073741824 bytes": forged(nil, 1000, gigabyte),
		"do not decompress":              forged(nil, 1<<19, block[:len(block)-1]),
		"name more types":                forged(long, uint64(len(names)), s2.Encode(nil, names)),
		"names type 0":                   forged(nil, 0, names),
		"left over":                      append(forged(nil, 0, nil), 0, 1),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readRecord(body)
		runtime.ReadMemStats(&after)
		if !errors.Is(err, wire.ErrDamaged) || !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
		if taken := after.TotalAlloc - before.TotalAlloc; taken > 32<<20 {
			t.Errorf("%q takes %d bytes", cause, taken)
		}
	}
}

// FuzzEntries gets past the compression, to the entries of the samples that have every kind of patch.
func FuzzEntries(f *testing.F) {
	records, _ := samplesOf(f, "format2-patches")
	var table record.Table
	var decoded []*record.Record
	for _, body := range records {
		rec, err := record.Decode(&change.TypeCache{}, &table, withHash(body))
		must(f, err)
		decoded = append(decoded, rec)
	}
	for _, rec := range decoded[1:] {
		for _, entry := range rec.Entries {
			described, entries := record.Unfold(decoded[len(decoded)-1], &entry)
			f.Add(described, entries)
		}
	}
	f.Fuzz(func(t *testing.T, described, entries []byte) {
		checkRecord(t, decoded[0].Entries[0].Change, forged(described, 0, entries))
	})
}

// FuzzPosting checks that no value is changed by having numbers in place of what looks like a type.
func FuzzPosting(f *testing.F) {
	rung := textType("rung")
	f.Add(record.Value{Type: rung, Data: []byte{0}}.Append([]byte{1, 2}))
	f.Add(append([]byte{0x80 | byte(len(rung.Encoded())), 0}, rung.Encoded()...))
	f.Fuzz(func(t *testing.T, value []byte) {
		types := newNumbering(t)
		types.Expect(rung)
		var b record.Builder
		b.Add(types, posting(value))
		rec, err := record.Decode(&change.TypeCache{}, &record.Table{}, b.Seal(types, &record.Head{Sequence: 1}, record.Hash{}))
		must(t, err)
		if got := rec.Entries[0].Postings[0].Value; !bytes.Equal(got, value) || (got == nil) != (len(value) == 0) {
			t.Fatalf("got %q", got)
		}
	})
}
