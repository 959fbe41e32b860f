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

// killer stops a host's writes at one of them, as a kill does. That one may be made, but the host never hears so.
type killer struct {
	mu    sync.Mutex
	left  int
	lands bool
	kill  func()
}

func (f *killer) write(_ context.Context, write func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.left--
	if f.left >= 0 {
		return write()
	}
	if f.left == -1 && f.lands {
		_ = write()
	}
	f.kill()
	return errBroken
}

// faultyCluster is a cluster whose logs and checkpoints are written through a faulty.
type faultyCluster struct {
	store.Cluster
	disk *faulty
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
		f, disk := &killer{left: step / 2, lands: step%2 == 1, kill: kill}, &faulty{Store: data}
		disk.on("", f.write)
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
			same(t, "whether there were writes to stop at", step >= 8, true)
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
