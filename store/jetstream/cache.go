package jetstream

import (
	"context"
	"maps"
	"slices"
	"time"

	js "github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"
)

// streamCache has the last message on each subject of a stream, so that listing logs or leases reads only what is new.
type streamCache struct {
	stream, filter string
	// purged means that messages are purged from its midst.
	purged bool

	lock      *semaphore.Weighted // guards the rest, and is held across requests
	created   time.Time           // when the stream was made, which tells it from a later one of the same name
	read      uint64              // the sequence of the last message read
	removed   uint64              // how many messages had been purged when that was last accounted for
	bySubject map[string]*js.RawStreamMsg
}

// refresh brings a cache up to date and returns its messages, in no order. It calls onRead with each that it reads.
func (c *cluster) refresh(ctx context.Context, timeout time.Duration, cache *streamCache, onRead func(*js.RawStreamMsg) error) (all []*js.RawStreamMsg, err error) {
	err = c.retry(ctx, timeout, func(ctx context.Context) error {
		if err := cache.lock.Acquire(ctx, 1); err != nil {
			return err
		}
		defer cache.lock.Release(1)
		info, err := c.info(ctx, cache.stream, "")
		if err != nil {
			return err
		}
		if cache.bySubject == nil || !cache.created.Equal(info.Created) {
			cache.created, cache.read, cache.bySubject = info.Created, 0, map[string]*js.RawStreamMsg{}
		}
		// Renewing a lease removes the message before it, so stopping at the end that info gave could miss a lease.
		for more := false; info.State.Msgs > 0 && (more || cache.read < info.State.LastSeq); {
			var found []*js.RawStreamMsg
			found, more, err = c.next(ctx, cache.stream, cache.filter, cache.read+1, 4096)
			if err != nil {
				return err
			} else if len(found) == 0 {
				break // the last messages were removed
			}
			for _, m := range found {
				if err := onRead(m); err != nil {
					return err
				}
				cache.bySubject[m.Subject] = m
				cache.read = m.Sequence
			}
		}
		// Leases lapse in order, so those below the stream's first message are gone.
		maps.DeleteFunc(cache.bySubject, func(_ string, m *js.RawStreamMsg) bool { return m.Sequence < info.State.FirstSeq })
		if removed := contentsOf(info).removed; cache.purged && (removed != cache.removed || uint64(len(cache.bySubject)) < info.State.Msgs) {
			if err := c.reconcile(ctx, cache, onRead); err != nil {
				return err
			}
		} else if uint64(len(cache.bySubject)) < info.State.Msgs {
			cache.bySubject = nil // the replica that was read may have a hole
			return errTryAgain
		}
		all = slices.Collect(maps.Values(cache.bySubject))
		return nil
	})
	return all, err
}

// reconcile drops from a cache the messages that have been purged, and reads those that it lacks.
func (c *cluster) reconcile(ctx context.Context, cache *streamCache, onRead func(*js.RawStreamMsg) error) error {
	info, err := c.info(ctx, cache.stream, cache.filter)
	if err != nil {
		return err
	}
	subjects := info.State.Subjects
	// NATS lists at most 100,000 subjects in one answer.
	if uint64(len(subjects)) < info.State.NumSubjects {
		cache.bySubject, cache.removed = nil, contentsOf(info).removed
		return errTryAgain
	}
	maps.DeleteFunc(cache.bySubject, func(subject string, _ *js.RawStreamMsg) bool { return subjects[subject] == 0 })
	for subject := range subjects {
		if cache.bySubject[subject] != nil {
			continue
		}
		m, err := c.latest(ctx, cache.stream, subject)
		if m != nil && err == nil {
			err = onRead(m)
		}
		if err != nil {
			return err
		}
		if m != nil {
			cache.bySubject[subject] = m
		}
	}
	cache.removed = contentsOf(info).removed
	return nil
}
