//go:build !js

package host_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

// secretBytes is the size of a text that is all but the whole of any record or checkpoint that has it.
const secretBytes = 3000

// sampling is a store that keeps a piece of the secret from each write that has it, as that write has compressed it.
type sampling struct {
	store.Store
	samples *diary[[]byte]
}

func (s sampling) sample(data []byte) {
	if len(data) > secretBytes*2/3 {
		s.samples.add(bytes.Clone(data[len(data)/2:][:16]))
	}
}

func (s sampling) Append(ctx context.Context, log string, sequence uint64, data []byte) error {
	s.sample(data)
	return s.Store.Append(ctx, log, sequence, data)
}

func (s sampling) PutCheckpoint(ctx context.Context, log, id string, data []byte) error {
	s.sample(data)
	return s.Store.PutCheckpoint(ctx, log, id, data)
}

// filesWith returns the names of the files in a folder that have any of some samples.
func filesWith(t *testing.T, dir string, samples [][]byte) (names []string) {
	t.Helper()
	for _, name := range []string{"orrery.db", "orrery.db-wal"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		succeed(t, err)
		if slices.ContainsFunc(samples, func(sample []byte) bool { return bytes.Contains(data, sample) }) {
			names = append(names, name)
		}
	}
	return names
}

func TestWhatIsDestroyedLeavesTheFilesOfAQuietSector(t *testing.T) {
	type tell struct{ Text string }
	replying := func(p *game.Plugin) {
		game.DefineCommand[tell](p, "Tell")
		game.Handle(p, unchecked, func(d *game.Decision, c tell, _ struct{}) error { d.Reply(c.Text); return nil })
	}
	for name, c := range map[string]struct {
		unloadAfter time.Duration
		// next is what happens after each six hours.
		next func(*site) *site
	}{
		"loaded":    {-1, func(s *site) *site { return s }},
		"unloaded":  {0, func(s *site) *site { return s }},
		"restarted": {0, (*site).restarted},
	} {
		bubble(t, name, func(t *testing.T) {
			dir, samples := t.TempDir(), &diary[[]byte]{}
			folder, err := sqlite.Open(t.Context(), dir)
			succeed(t, err)
			defer func() { succeed(t, folder.Close()) }()
			s := openTown(t, host.Config{Game: till(t, replying), Store: sampling{folder, samples}, UnloadAfter: c.unloadAfter})
			defer func() { succeed(t, s.Close(t.Context())) }()
			wait := func(hours int) {
				for range hours / 6 {
					pass(6 * time.Hour)
					s = c.next(s)
				}
				pass(time.Minute)
			}
			secret := noise(1, secretBytes)
			var note ecs.Entity
			s.look(func(w *ecs.World) { note = w.Spawn(Note{secret}) })
			s.give("ada", 1, Pay{N: 1, Memo: secret}, game.Applied)
			s.give("ada", uint64(time.Now().UnixMicro()), tell{secret}, game.Applied)
			wait(6)
			s.look(func(w *ecs.World) { w.Report(w.Destroy(note)) })
			s.give("ada", 2, Pay{N: 2}, game.Applied)
			wait(18)
			written := samples.take()
			if len(filesWith(t, dir, written)) == 0 {
				t.Fatal("the secret is not found while its events are kept")
			}
			wait(6)
			same(t, "the files that have the secret", filesWith(t, dir, append(written, samples.take()...)), nil)

			settled := verified(t, folder).Sequence
			wait(72)
			if c.unloadAfter == 0 {
				same(t, "the state", s.state(), host.Unloaded)
			}
			same(t, "the last record, three days on", verified(t, folder).Sequence, settled)
			same(t, "the account", valueOf[Account](s, "ada"), accountAfter(2))
		})
	}
}

func TestAQuietSectorIsPrunedAfterACrash(t *testing.T) {
	bubble(t, "between its last checkpoint and the pruning", func(t *testing.T) {
		disk := newFaulty()
		s := openTown(t, host.Config{Store: disk, KeepEvents: time.Hour})
		s.pay("ada", 1, 3)
		pass(40 * time.Minute)
		s = s.crashed() // which keeps the uptime that was last noted
		disk = &faulty{Store: s.config.Store}
		s.config.Store = disk
		s = s.restarted()
		disk.on("prune", func(context.Context, func() error) error { return errBroken })
		pass(30 * time.Minute)
		kept, err := verified(t, disk).Ledger.Kept()
		succeed(t, err)
		same(t, "the checkpoints that are kept", len(kept), 1)
		s = s.crashed()
		pass(time.Minute)
		first, _, err := s.config.Store.Bounds(t.Context(), town)
		succeed(t, err)
		if first <= kept[0].Sequence {
			t.Errorf("the log starts at %d, and its checkpoint is of %d", first, kept[0].Sequence)
		}
	})
}
