package home

import (
	"bytes"
	"testing"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/world/entity"
)

// FuzzReadLink covers the letters in links too.
func FuzzReadLink(f *testing.F) {
	for _, letter := range []handoff.Letter{
		{Purpose: handoff.CancelTimer, Address: handoff.Address{Key: "avatar/ada"}, Timer: 7},
		{Purpose: handoff.Deliver, Origin: "town", Message: record.Value{Type: change.KeyType(), Data: []byte{1, 'x'}}},
	} {
		f.Add((&Link{Player: "ada", Places: []string{"town"}, Parcel: letter.Encode(), previous: id{1}}).encode())
	}
	f.Fuzz(func(t *testing.T, blob []byte) {
		l, err := ReadLink(&change.TypeCache{}, blob)
		if err != nil {
			return
		}
		if l.Contents.Letter != nil {
			l.Parcel = l.Contents.Letter.Encode()
		}
		again, err := ReadLink(&change.TypeCache{}, l.encode())
		if err != nil || !bytes.Equal(again.encode(), l.encode()) {
			t.Errorf("%+v is read again as %+v, %v", l, again, err)
		}
	})
}

func FuzzLedger(f *testing.F) {
	var seed record.Ledger
	(&Entry{Phase: Settling, From: "town", Number: 3, Members: []entity.Entity{1, 2}}).Store(&seed, "ada")
	f.Add(seed.Get(entryPrefix + "ada"))
	f.Add(bytes.Repeat([]byte{1}, entrySize))
	f.Fuzz(func(t *testing.T, value []byte) {
		if len(value) == 0 {
			return
		}
		var ledger record.Ledger
		for _, key := range []string{entryPrefix + "ada", bucketPrefix + "xx", statePrefix + "x"} {
			ledger.Put(key, value)
		}
		if entries, err := ReadEntries(&ledger); err == nil && len(entries) != 1 {
			t.Errorf("one entry is read as %v", entries)
		}
		vault, err := OpenVault(&ledger, &change.TypeCache{}, func(string) ([]byte, error) { return value, nil })
		if err != nil {
			return
		}
		_, _, _ = vault.Types() // it must not panic
		if vault.Audit(nil, func([]Link) {}) == nil {
			t.Error("made-up blobs pass the audit")
		}
	})
}
