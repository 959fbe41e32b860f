package jetstream

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/internal/backend"
)

// A record is sent only when the one before it is known to be committed, and names the sequence that it expects. So a
// delayed copy can land only in its own place, and a server that says that the log is too short is merely behind.
// An append is a conflict only if other bytes are stored under its number, or the log has been pruned past it.

func (c *cluster) Append(ctx context.Context, log string, sequence uint64, data []byte) (err error) {
	defer backend.WrapError(&err, "append record %d to log %q", sequence, log)
	return c.write(ctx, log, sequence, data, false)
}

func (c *cluster) Begin(ctx context.Context, log string, sequence uint64, data []byte) (err error) {
	defer backend.WrapError(&err, "begin log %q at record %d", log, sequence)
	return c.write(ctx, log, sequence, data, true)
}

func (c *cluster) write(ctx context.Context, log string, sequence uint64, data []byte, begin bool) error {
	if err := c.checkCall(ctx, log); err != nil {
		return err
	}
	if sequence == 0 {
		return store.ErrConflict
	}
	// The server uses the bit 1<<62 of a sequence as a flag, and cannot read such a message back.
	if begin && sequence > store.MaxSequence {
		return fmt.Errorf("%w: in NATS a log begins at %d or below", store.ErrConflict, uint64(store.MaxSequence))
	}
	cache, fresh := c.cached(log), begin || sequence == 1
	if fresh || cache == nil || cache.last.Load() < sequence-1 || c.isStale(cache) {
		known := cache
		err := c.retry(ctx, stepTimeout, func(ctx context.Context) (err error) {
			cache, err = c.prepare(ctx, log, sequence, begin)
			return err
		})
		if err != nil {
			return err
		}
		if !fresh && known != nil && known != cache {
			cache.stale.Store(0)
			return errLogRemoved
		}
	}
	if cache.written.Load() == 0 && cache.stale.CompareAndSwap(sequence, 0) {
		return errLogRemoved
	}
	waiting, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	if cache.appending.Acquire(waiting, 1) != nil {
		return cmp.Or(ctx.Err(), errors.New("another append to the log is still in flight"))
	}
	defer cache.appending.Release(1)
	if sequence <= cache.last.Load() {
		return c.retry(ctx, stepTimeout, func(ctx context.Context) error {
			return c.unlessRemoved(ctx, log, cache, c.compare(ctx, log, cache, sequence, data))
		})
	}
	inline, err := c.placeRecord(ctx, log, cache, len(data))
	if err != nil {
		return c.recheckFull(ctx, log, cache, sequence, data, err)
	}
	if inline {
		return c.commit(ctx, log, cache, sequence, data, data)
	}
	hash := hashOf(data)
	object := spillObject(log, sequence, hash)
	if err := c.putObject(ctx, object, data); err != nil {
		return err
	}
	err = c.commit(ctx, log, cache, sequence, data, nil, spillHeader, hash)
	if errors.Is(err, store.ErrConflict) {
		_ = c.deleteObject(ctx, object) // or else Prune will
	}
	return err
}

// isStale reports whether to ask where a log ends before appending to it. After a pause another process may have
// added records, and a leader that has lost just those would accept other bytes under their numbers.
func (c *cluster) isStale(cache *logCache) bool {
	confirmed := cache.confirmed.Load()
	return confirmed == nil || c.replicas > 1 && time.Since(*confirmed) > min(contactTimeout, c.leaseTime)
}

// prepare makes the log's stream if this is its first record. It succeeds if the log already has a record with
// this number, or expects it next.
func (c *cluster) prepare(ctx context.Context, log string, sequence uint64, begin bool) (*logCache, error) {
	if begin || sequence == 1 {
		if err := c.makeLog(ctx, log, sequence); err != nil {
			return nil, err
		}
	}
	at, err := c.readExtent(ctx, log)
	switch {
	case err != nil:
		return nil, err
	case at.last > 0 && (sequence <= at.last || sequence == at.next && !begin):
		return at.cache, nil
	case at.last > 0 || !begin && sequence > 1:
		return nil, permanent{store.ErrConflict}
	case at.next == sequence:
		return at.cache, nil
	case at.next == 0:
		return nil, errTryAgain
	case !begin:
		return nil, permanent{fmt.Errorf("the log was begun at record %d, which is missing; finish the copy that began it", at.next)}
	}
	// A Begin at another number was cut short, and a stream cannot be renumbered.
	c.forget(log, at.cache)
	err = c.purge(ctx, c.indexStream(), c.indexSubject(log), 0)
	if err == nil {
		err = c.deleteStream(ctx, at.cache.stream)
	}
	return nil, errors.Join(err, errTryAgain)
}

var errLogRemoved = fmt.Errorf("%w: it has been removed", store.ErrConflict)

// unlessRemoved returns the outcome of one try at an append, or a conflict if the stream has gone with its log.
func (c *cluster) unlessRemoved(ctx context.Context, log string, cache *logCache, outcome error) error {
	if !errors.Is(outcome, nats.ErrNoResponders) && !hasCode(outcome, codeNoStream) {
		return outcome
	}
	now, err := c.readEntry(ctx, log)
	if err != nil || now == cache {
		return outcome
	}
	if now != nil {
		now.stale.Store(0)
	}
	return permanent{errLogRemoved}
}

// commit publishes a record until the outcome is known. payload is the message's body: the data itself, or nothing
// if the header names an object that holds it.
func (c *cluster) commit(ctx context.Context, log string, cache *logCache, sequence uint64, data, payload []byte, header ...string) error {
	cache.bytes.Add(int64(len(payload)) + messageOverhead)
	return c.retry(ctx, stepTimeout, func(ctx context.Context) error {
		stored, err := c.publish(ctx, cache.subject, payload, js.ExpectedLastSeqHeader, sequence-1, header...)
		switch {
		case hasCode(err, codeWrongSequence):
			err = c.compare(ctx, log, cache, sequence, data)
		case errors.Is(err, store.ErrFull):
			return c.recheckFull(ctx, log, cache, sequence, data, err)
		case err == nil && stored != sequence:
			return fmt.Errorf("NATS acknowledged it as record %d", stored)
		case err == nil:
			cache.noteCommitted(sequence)
			cache.written.Store(sequence)
			cache.confirmed.Store(new(time.Now()))
		}
		return c.unlessRemoved(ctx, log, cache, err)
	})
}

// recheckFull returns the outcome of an append that has failed. A lack of room is noticed before the sequence is
// checked, so it may hide that the record is already stored, or is a conflict.
func (c *cluster) recheckFull(ctx context.Context, log string, cache *logCache, sequence uint64, data []byte, failure error) error {
	if !errors.Is(failure, store.ErrFull) {
		return failure
	}
	err := c.compare(ctx, log, cache, sequence, data)
	if err == nil || errors.Is(err, store.ErrConflict) {
		return err
	}
	return failure
}

// compare returns nil if the log has data under that number, and a conflict if it has other bytes. Finding no record
// proves nothing, because a leader also refuses an append on account of a message that it has only proposed.
func (c *cluster) compare(ctx context.Context, log string, cache *logCache, sequence uint64, data []byte) error {
	m, err := c.get(ctx, cache.stream, query{Sequence: sequence})
	if err != nil {
		return err
	}
	if m == nil {
		at, err := c.readExtent(ctx, log)
		switch {
		case err != nil:
			return err
		case at.first > sequence || at.cache != cache:
			return permanent{store.ErrConflict}
		case at.last < sequence:
			return errTryAgain
		}
		m, err = c.searchRecord(ctx, cache, sequence)
		if err != nil {
			return err
		}
	}
	if isSeal(m) {
		return permanent{errLogRemoved}
	}
	cache.noteCommitted(sequence)
	hash := m.Header.Get(spillHeader)
	if hash == "" && bytes.Equal(m.Data, data) || hash != "" && hash == hashOf(data) {
		return nil
	}
	return permanent{store.ErrConflict}
}

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
