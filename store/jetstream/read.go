package jetstream

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/internal/backend"
)

func (c *cluster) Bounds(ctx context.Context, log string) (first, last uint64, err error) {
	defer backend.WrapError(&err, "bounds of log %q", log)
	at, err := c.bounds(ctx, log)
	return at.first, at.last, err
}

func (c *cluster) bounds(ctx context.Context, log string) (at extent, err error) {
	if err := c.checkCall(ctx, log); err != nil {
		return at, err
	}
	err = c.retry(ctx, stepTimeout, func(ctx context.Context) (err error) {
		at, err = c.readExtent(ctx, log)
		return err
	})
	return at, err
}

// Read costs one request for the first record, and then reads batches that grow.
func (c *cluster) Read(ctx context.Context, log string, from uint64) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		r := reader{cluster: c, log: log, from: max(from, 1), end: math.MaxUint64}
		if err := r.run(ctx, yield); err != nil {
			yield(store.Record{}, fmt.Errorf("read log %q: %w", log, err))
		}
	}
}

var errRemoved = errors.New("it was removed during the read")

// reader is the position of one Read.
type reader struct {
	*cluster
	log       string
	cache     *logCache // of the log that is being read, once that is known
	from, end uint64    // the next record to yield, and the last, which is MaxUint64 until it is known
	started   bool      // whether a record has been yielded
}

func (r *reader) run(ctx context.Context, yield func(store.Record, error) bool) error {
	c, log := r.cluster, r.log
	if err := c.checkCall(ctx, log); err != nil {
		return err
	}
	for limit := 1; r.from <= r.end; limit = min(8*limit, 4096) {
		var found []*js.RawStreamMsg
		err := c.retry(ctx, stepTimeout, func(ctx context.Context) (err error) {
			found, err = r.step(ctx, limit)
			return err
		})
		if err != nil || len(found) == 0 {
			return err
		}
		for _, m := range found {
			if err := c.checkCall(ctx); err != nil {
				return err
			}
			if isSeal(m) {
				return errRemoved
			}
			if m.Sequence != r.from {
				break // the next step finds out why
			}
			if hash := m.Header.Get(spillHeader); hash != "" {
				m.Data, err = c.getObject(ctx, spillObject(log, m.Sequence, hash))
				if errors.Is(err, errNoObject) && !r.started {
					if at, failure := c.bounds(ctx, log); failure == nil && at.first > r.from {
						break // pruned before the read had begun
					}
				}
				if err != nil {
					return fmt.Errorf("record %d: %w", m.Sequence, err)
				}
			}
			r.cache.noteCommitted(m.Sequence)
			r.from++
			r.started = true
			if !yield(store.Record{Sequence: m.Sequence, Data: m.Data}, nil) {
				return nil
			}
		}
	}
	return nil
}

// step returns messages that begin with the next record, or none at the end of the log.
func (r *reader) step(ctx context.Context, limit int) ([]*js.RawStreamMsg, error) {
	if !r.started {
		var err error
		r.cache, err = r.lookUp(ctx, r.log)
		if r.cache == nil {
			return nil, err
		}
	}
	if r.started && r.end == math.MaxUint64 {
		at, err := r.readExtent(ctx, r.log)
		if err != nil {
			return nil, err
		}
		if at.cache != r.cache {
			return nil, permanent{errRemoved}
		}
		r.end = at.last
		if r.from > r.end {
			return nil, nil
		}
	}
	found, err := r.fetch(ctx, r.cache.stream, r.cache.subject, r.from, int(min(uint64(limit), r.end-r.from+1)))
	if err != nil && !hasCode(err, codeNoStream) || len(found) > 0 && found[0].Sequence == r.from && !isSeal(found[0]) {
		return found, err
	}
	at, err := r.readExtent(ctx, r.log)
	switch {
	case err != nil:
		return nil, err
	case at.cache != r.cache && r.started:
		return nil, permanent{errRemoved}
	case r.from > at.last:
		return nil, nil
	case at.cache != r.cache:
		return nil, errTryAgain
	case r.from < at.first && r.started:
		return nil, permanent{fmt.Errorf("record %d was pruned during the read", r.from)}
	case r.from < at.first:
		r.from = at.first
		if len(found) > 0 && found[0].Sequence == r.from {
			return found, nil
		}
	}
	m, err := r.searchRecord(ctx, r.cache, r.from) // if that fails, the next try finds out if it has just been pruned
	return []*js.RawStreamMsg{m}, err
}

// searchRecord asks every replica for a record that is within the log's bounds, and that the leader has not given.
func (c *cluster) searchRecord(ctx context.Context, cache *logCache, sequence uint64) (*js.RawStreamMsg, error) {
	m, err := c.search(ctx, cache.stream, cache.subject, sequence)
	if err == nil && (m == nil || m.Sequence != sequence) {
		err = c.lostError(ctx, cache.stream, fmt.Sprintf("record %d is missing", sequence))
	}
	return m, err
}
