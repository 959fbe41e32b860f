package record_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/store/sqlite"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func samples(t testing.TB) (records, checkpoints [][]byte) { return samplesOf(t, "format1") }

// samplesOf returns the records of a golden folder without their hashes, and its checkpoints' bodies.
func samplesOf(t testing.TB, folder string) (records, checkpoints [][]byte) {
	ctx, dir := t.Context(), t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../../host/testdata/"+folder)))
	from, err := sqlite.OpenReader(ctx, dir)
	must(t, err)
	defer func() { must(t, from.Close()) }()
	sectors, err := history.Sectors(ctx, from)
	must(t, err)
	for _, sector := range sectors {
		for r, err := range from.Read(ctx, sector, 1) {
			must(t, err)
			records = append(records, r.Data[:len(r.Data)-sha256.Size])
		}
		ids, err := from.Checkpoints(ctx, sector)
		must(t, err)
		for _, id := range ids {
			data, err := from.Checkpoint(ctx, sector, id)
			must(t, err)
			_, body, err := change.ReadFile(bytes.NewReader(data), 1<<20)
			must(t, err)
			checkpoints = append(checkpoints, body)
		}
	}
	return records, checkpoints
}

// withHash gives a body a good checksum, so that the decoder gets to see it.
func withHash(body []byte) []byte {
	hash := sha256.Sum256(body)
	return slices.Concat(body, hash[:])
}

func readRecord(body []byte) (*record.Record, error) {
	return record.Decode(&change.TypeCache{}, &record.Table{}, withHash(body))
}

func readCheckpoint(t testing.TB, body []byte) (*record.State, error) {
	var file bytes.Buffer
	must(t, change.WriteFile(&file, change.CheckpointFile, change.Pieces{body}, false))
	ref := record.Ref{Sequence: wire.NewReader(body).Uvarint(), Hash: sha256.Sum256(file.Bytes())}
	return record.DecodeCheckpoint(&change.TypeCache{}, ref, file.Bytes())
}

func refused(t *testing.T, err error) bool {
	if err != nil && !errors.Is(err, wire.ErrDamaged) && !errors.Is(err, change.ErrNewer) {
		t.Fatalf("an error of no known kind: %v", err)
	}
	return err != nil
}

func TestSamplesAreWrittenAsTheyWereReadAndRefusedWhenCut(t *testing.T) {
	records, checkpoints := samples(t)
	if len(records) < 10 || len(checkpoints) < 3 {
		t.Fatalf("there are only %d records and %d checkpoints", len(records), len(checkpoints))
	}
	for _, body := range records {
		rec, err := readRecord(body)
		if must(t, err); !bytes.HasPrefix(rec.Encode(), body) {
			t.Errorf("record %d is written differently", rec.Sequence)
		}
		for n := range body {
			if _, err := readRecord(body[:n]); !refused(t, err) {
				t.Fatalf("%d bytes of record %d are taken", n, rec.Sequence)
			}
		}
		if _, err := readRecord(append([]byte{record.Format + 1}, body[1:]...)); !errors.Is(err, change.ErrNewer) {
			t.Errorf("a newer record gives %v", err)
		}
	}
	for _, body := range checkpoints {
		state, err := readCheckpoint(t, body)
		must(t, err)
		_, data, err := state.Encode()
		must(t, err)
		if _, again, err := change.ReadFile(bytes.NewReader(data), 1<<20); err != nil || !bytes.Equal(again, body) {
			t.Errorf("checkpoint %d is written differently: %v", state.Sequence, err)
		}
		for n := range body {
			if _, err := readCheckpoint(t, body[:n]); !refused(t, err) {
				t.Fatalf("%d bytes of checkpoint %d are taken", n, state.Sequence)
			}
		}
	}
}

// FuzzRecord checks that a record which is accepted can be shown, applied and written again.
func FuzzRecord(f *testing.F) {
	records, checkpoints := samples(f)
	for _, body := range records {
		f.Add(body)
	}
	base, err := readCheckpoint(f, checkpoints[len(checkpoints)-1])
	must(f, err)
	newer, _ := samplesOf(f, "format2-patches")
	f.Add(newer[0])
	f.Fuzz(func(t *testing.T, body []byte) { checkRecord(t, base.World, body) })
}

func checkRecord(t *testing.T, base *change.Change, body []byte) {
	rec, err := readRecord(body)
	if refused(t, err) {
		return
	}
	for _, e := range rec.AllEvents() {
		e.JSON()
	}
	world, ledger := change.NewState(base), &record.Ledger{}
	for _, entry := range rec.Entries {
		if slots := entry.Change.Slots; len(slots) > 0 && slots[len(slots)-1].ID.Index() > 1<<20 {
			continue // such a world is legal, and too large to build here
		}
		refused(t, world.Apply(entry.Change))
		ledger.Apply(entry.Postings)
	}
	_, err = ledger.Kept()
	refused(t, err)
	_, err = world.Whole()
	refused(t, err)

	data := rec.Encode()
	again, err := record.Decode(&change.TypeCache{}, &record.Table{}, data)
	if must(t, err); !bytes.Equal(again.Encode(), data) {
		t.Fatal("it changes each time that it is written")
	}
}

// FuzzCheckpoint checks that a checkpoint which is accepted holds a whole world, and can be written again.
func FuzzCheckpoint(f *testing.F) {
	_, checkpoints := samples(f)
	for _, body := range checkpoints {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		state, err := readCheckpoint(t, body)
		if refused(t, err) {
			return
		}
		_, err = state.Ledger.Kept()
		refused(t, err)
		whole, err := change.NewState(state.World).Whole()
		if must(t, err); whole.Living() != state.World.Living() || !slices.Equal(whole.Keys(), state.World.Keys()) {
			t.Fatal("its world changes when nothing is applied to it")
		}
		ref, data, err := state.Encode()
		must(t, err)
		again, err := record.DecodeCheckpoint(&change.TypeCache{}, ref, data)
		if must(t, err); !bytes.Equal(again.World.Append(nil), state.World.Append(nil)) || !reflect.DeepEqual(again.Ledger.Under(""), state.Ledger.Under("")) {
			t.Fatal("it changes when it is written")
		}
	})
}
