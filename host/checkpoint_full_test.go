//go:build !js

package host_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/testkit/natstest"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

const smallStore = 1 << 20

var (
	smallDisk    = flag.String("small-disk", "", "an empty file system of about 2 MiB, which the tests of full stores may fill")
	smallCluster = flag.Bool("small-cluster", false, "also run the tests of full stores on three NATS servers")
)

// eachSmallStore runs a test on each kind of store, with a function that opens it again and again.
func eachSmallStore(t *testing.T, test func(t *testing.T, open func() store.Store)) {
	if *smallDisk == "" {
		t.Parallel()
	}
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		test(t, func() store.Store { return openFolder(t, dir, sqlite.SizeLimit(smallStore)) })
	})
	t.Run("NATS", func(t *testing.T) {
		t.Parallel()
		r := ring{t, natstest.Single(t, func(o *server.Options) { o.JetStreamMaxStore = smallStore }), patient}
		test(t, func() store.Store { return r.connect() })
	})
	if *smallCluster {
		t.Run("three servers", func(t *testing.T) {
			servers := natstest.Start(t, 3)
			servers.LimitAccount(3 * smallStore)
			r := ring{t, servers.URL(), patient}
			test(t, func() store.Store { return &paced{Cluster: r.connect()} })
		})
	}
	t.Run("an account that requires max_bytes", func(t *testing.T) {
		t.Parallel()
		servers := natstest.Start(t, 1)
		servers.RequireMaxBytes(2*smallStore, -1)
		r := ring{t, servers.URL(), patient}
		test(t, func() store.Store { return r.connect() })
	})
	if *smallDisk != "" {
		t.Run("a disk", func(t *testing.T) {
			dir, err := os.MkdirTemp(*smallDisk, "")
			succeed(t, err)
			t.Cleanup(func() { succeed(t, os.RemoveAll(dir)) })
			test(t, func() store.Store { return openFolder(t, dir) })
		})
	}
}

// paced slows appends, so that even a small account takes much longer to fill than its servers take to
// tell each other of its usage.
type paced struct {
	store.Cluster
	mu sync.Mutex
}

func (p *paced) Append(ctx context.Context, log string, n uint64, data []byte) error {
	p.mu.Lock()
	time.Sleep(time.Duration(len(data)) * time.Second / (smallStore / 12))
	p.mu.Unlock()
	return p.Cluster.Append(ctx, log, n, data)
}

// largePayment takes about 30 KB of log.
func largePayment(id uint64) Pay { return Pay{id, noise(id, 30_000)} }

func TestAFullStorePrunesItself(t *testing.T) {
	eachSmallStore(t, func(t *testing.T, open func() store.Store) {
		s := openTown(t, host.Config{Store: open(), CheckpointEvery: 50 * time.Millisecond})
		const payments = 100
		for id := uint64(1); id <= payments; id++ {
			same(t, "the payments before", replyOf[uint64](t, s.insist(town, "ada", id, largePayment(id))), id-1)
		}
		same(t, "whether events are cut", s.Sectors()[0].EventsCut, true)
		s = s.restarted()
		same(t, "the account", valueOf[Account](s, "ada"), accountAfter(payments))
		succeed(t, s.Close(t.Context()))
		same(t, "the last event", verified(t, s.config.Store).Events, payments)
	})
}

func TestAStoreThatIsFullOfWhatRecoveryNeedsMakesRoom(t *testing.T) {
	eachSmallStore(t, func(t *testing.T, open func() store.Store) {
		s := openTown(t, host.Config{Store: open(), CheckpointEvery: time.Hour})
		const payments = 45
		for id := uint64(1); id <= payments; id++ {
			same(t, "the payments before", replyOf[uint64](t, s.insist(town, "ada", id, largePayment(id))), id-1)
		}
		same(t, "the account", valueOf[Account](s.restarted(), "ada"), accountAfter(payments))
	})
}

func TestAStoreThatACursorKeepsFullOpensAndGoesOnWhenThatIsDropped(t *testing.T) {
	eachSmallStore(t, func(t *testing.T, open func() store.Store) {
		s := openTown(t, host.Config{Store: open()})
		s.pay("ada", 1, 1)
		failsWith(t, s.Follow(t.Context(), town, "feed", func(host.Event) error { return errBroken }), errBroken)
		id := uint64(2)
		for ; ; id++ {
			if _, err := s.try("ada", id, largePayment(id)); err != nil || id > 100 {
				failsWith(t, err, store.ErrFull)
				break
			}
		}
		_ = s.Close(t.Context()) // its last record has no room
		succeed(t, s.config.Store.Close())

		s = startHost(t, host.Config{Store: open()})
		first, _, err := s.config.Store.Bounds(t.Context(), town)
		succeed(t, err)
		same(t, "the first record", first, 1)
		eventually(t, "the cursor is dropped", func() bool {
			err := s.DropCursor(t.Context(), town, "feed")
			if !errors.Is(err, host.ErrUnavailable) {
				succeed(t, err)
			}
			return err == nil
		})
		for last := id + 5; id <= last; id++ {
			same(t, "the payments before", replyOf[uint64](t, s.insist(town, "ada", id, largePayment(id))), id-1)
		}
		s.look(func(w *ecs.World) { w.Spawn() })
	})
}

func TestSectorsShareAFullStore(t *testing.T) {
	eachSmallStore(t, func(t *testing.T, open func() store.Store) {
		const payments = 25
		sectors := []string{"a", "b", "c", town}
		s := startHost(t, host.Config{Store: open()})
		for _, sector := range sectors {
			succeed(t, s.Add(t.Context(), sector, nil))
		}
		failures := make([]error, len(sectors))
		var group sync.WaitGroup
		for n, sector := range sectors {
			group.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
				defer cancel()
				for id := uint64(1); id <= payments && ctx.Err() == nil; {
					_, failures[n] = s.Submit(ctx, sector, host.Command{Player: game.Player{ID: sector}, ID: id, Payload: largePayment(id)})
					if failures[n] == nil {
						id++
					} else {
						time.Sleep(5 * time.Millisecond)
					}
				}
			})
		}
		group.Wait()
		succeed(t, failures...)
		s = s.restarted()
		for _, sector := range sectors {
			same(t, "the payments", replyOf[uint64](t, s.insist(sector, sector, payments+1, Pay{N: 1})), payments)
		}
	})
}
