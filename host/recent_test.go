package host_test

import (
	"context"
	"iter"
	"testing"

	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
)

// readCounter counts the calls of Read, and can have something happen before each.
type readCounter struct {
	store.Store
	reads  int
	before func()
}

func (c *readCounter) Read(ctx context.Context, log string, from uint64) iter.Seq2[store.Record, error] {
	c.reads++
	if c.before != nil {
		c.before()
	}
	return c.Store.Read(ctx, log, from)
}

func TestRecentReadsStretchesOfTheLog(t *testing.T) {
	bubble(t, "", func(t *testing.T) {
		data := &readCounter{Store: store.NewMemory()}
		s := openTown(t, host.Config{Game: till(t), Store: data, Manual: true})
		s.pay("ada", 1, 600)
		expect := func(limit, count, reads int) {
			t.Helper()
			data.reads = 0
			events, err := s.Recent(t.Context(), town, 0, limit)
			succeed(t, err)
			same(t, "events and reads", []int{len(events), data.reads}, []int{count, reads})
			for n, e := range events {
				same(t, "payment", e.Payload.(Paid).N, uint64(600-count+1+n))
			}
		}
		expect(1, 1, 1)
		expect(30, 30, 2)
		expect(500, 500, 3)

		_, last, err := data.Bounds(t.Context(), town)
		succeed(t, err)
		data.before = func() {
			if data.reads == 3 {
				succeed(t, data.Prune(t.Context(), town, last-99))
			}
		}
		expect(500, 100, 4)
	})
}
