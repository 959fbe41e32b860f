//go:build !js

package host_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/testkit/natstest"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/jetstream"
)

// killer stops a host after one of its writes, as a kill does. The host never hears that this one has been made.
// It gets a conflict, as it would retry any other error for seconds.
type killer struct {
	mu   sync.Mutex
	left int // the writes before that one
	kill func()
}

func (k *killer) write(_ context.Context, op string, write func() error) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.left < 0 {
		return store.ErrConflict
	}
	err := write()
	if op != "lease" {
		k.left--
	}
	if k.left >= 0 {
		return err
	}
	k.kill()
	return store.ErrConflict
}

// faultyCluster is a cluster that is written through a faulty.
type faultyCluster struct {
	store.Cluster
	disk *faulty
}

func (c faultyCluster) PutLease(ctx context.Context, name string, value []byte, revision uint64) (next uint64, err error) {
	err = c.disk.write(ctx, "lease", func() (err error) {
		next, err = c.Cluster.PutLease(ctx, name, value, revision)
		return err
	})
	return next, err
}

func (c faultyCluster) Append(ctx context.Context, log string, n uint64, data []byte) error {
	return c.disk.Append(ctx, log, n, data)
}

func (c faultyCluster) Prune(ctx context.Context, log string, before uint64) error {
	return c.disk.Prune(ctx, log, before)
}

func (c faultyCluster) PutCheckpoint(ctx context.Context, log, id string, data []byte) error {
	return c.disk.PutCheckpoint(ctx, log, id, data)
}

func (c faultyCluster) DeleteCheckpoint(ctx context.Context, log, id string) error {
	return c.disk.DeleteCheckpoint(ctx, log, id)
}

func TestFormat1GoesOnAfterAKillAtEachWriteOfItsFirstStart(t *testing.T) {
	t.Parallel()
	folder := func(t *testing.T) store.Store {
		dir := t.TempDir()
		succeed(t, os.CopyFS(dir, os.DirFS(goldenFolder)))
		return openFolder(t, dir)
	}
	t.Run("SQLite", func(t *testing.T) { killAtEachWrite(t, folder) })
	t.Run("NATS", func(t *testing.T) {
		url, games := natstest.Single(t), 0
		killAtEachWrite(t, func(t *testing.T) store.Store {
			games++
			shared, err := jetstream.Open(t.Context(), url, jetstream.Name(fmt.Sprint("game", games)))
			succeed(t, err)
			t.Cleanup(func() { _ = shared.Close() })
			succeed(t, host.Copy(t.Context(), folder(t), shared))
			return shared
		})
	})
}

func killAtEachWrite(t *testing.T, open func(*testing.T) store.Store) {
	config := host.Config{Game: goldenGame(t), Manual: true, Logger: silent, KeepEvents: 1}
	for step := 0; ; step++ {
		data := open(t)
		ctx, kill := context.WithCancel(t.Context())
		disk := &faulty{Store: data, fault: (&killer{left: step, kill: kill}).write}
		config.Store = disk
		if shared, is := data.(store.Cluster); is {
			config.Store = faultyCluster{shared, disk}
		}
		h, err := host.Start(ctx, config)
		if err == nil {
			_, _ = h.Submit(ctx, town, host.Command{Player: game.Player{ID: "bob"}, ID: 3, Payload: Pay{N: 3}})
			_ = h.Close(ctx)
		}
		killed := ctx.Err() != nil
		kill()
		lapseLeases(t, data)

		config.Store = data
		s := startHost(t, config)
		s.pay("bob", 3, 4)
		same(t, "the account", valueOf[Account](s, "bob"), accountAfter(4))
		same(t, "the cellar", s.Sectors()[0].State, host.Unloaded)
		succeed(t, s.Close(t.Context()))
		same(t, "the format", verified(t, data).Format, 2)
		_, err = host.Replay(t.Context(), config.Game, data, town)
		succeed(t, err)
		if !killed {
			same(t, "whether there were writes to stop at", step >= 4, true)
			return
		}
	}
}

// lapseLeases spares the wait for the leases that a killed host has left.
func lapseLeases(t *testing.T, data store.Store) {
	shared, is := data.(store.Cluster)
	if !is {
		return
	}
	leases, err := shared.Leases(t.Context())
	succeed(t, err)
	for _, lease := range leases {
		_ = shared.DropLease(t.Context(), lease.Name, lease.Revision) // the host may be giving it up just now
	}
}
