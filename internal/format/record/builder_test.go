package record_test

import (
	"bytes"
	"testing"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
)

func newNumbering(t testing.TB) *record.Numbering {
	types, err := record.NewNumbering(&change.TypeCache{}, &record.Ledger{})
	must(t, err)
	return types
}

func TestABuilderThatIsUsedAgainWritesWhatANewOneDoes(t *testing.T) {
	bodies, _ := samples(t)
	var b record.Builder
	for n, body := range bodies {
		rec, err := readRecord(body)
		must(t, err)
		if n%3 == 0 {
			rec.Random = make([]byte, 1000) // more than there is room for before the entries
		}
		rec.Format = record.Format
		types := newNumbering(t)
		for k := range rec.Entries {
			b.Add(types, &rec.Entries[k])
		}
		got := b.Seal(types, &rec.Head, rec.Previous)
		read, err := record.Decode(&change.TypeCache{}, &record.Table{}, got)
		if must(t, err); read.Hash != rec.Hash || !bytes.Equal(read.Random, rec.Random) || !bytes.Equal(got, rec.Encode()) {
			t.Errorf("record %d is written as %q", n, got)
		}
	}
}
