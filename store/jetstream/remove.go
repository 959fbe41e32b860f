package jetstream

import (
	"context"
	"errors"
	"fmt"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/orrery/orrery/internal/server/reserve"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/internal/backend"
)

// A log is removed at the moment when its stream takes a seal: a message in the place of the next record, which no
// append can follow. Whoever finds a seal clears the log away. A later log of the same name has another generation,
// and so another stream and subject, which no delayed append, purge or deletion can reach.

func isSeal(m *js.RawStreamMsg) bool { return m.Header.Get(sealHeader) != "" }

func (c *cluster) Remove(ctx context.Context, log string, last uint64) (err error) {
	defer backend.WrapError(&err, "remove log %q", log)
	if err := c.checkCall(ctx, log); err != nil {
		return err
	}
	var target *logCache // the log as it was first found, so that a retry leaves a later one alone
	return c.retry(ctx, stepTimeout, func(ctx context.Context) error {
		// The objects are counted first, so that none is among them that belongs to a log which is made meanwhile.
		objects, err := c.info(ctx, c.objectStream(), "")
		if err != nil {
			return err
		}
		at, err := c.readExtent(ctx, log)
		switch {
		case err != nil:
			return err
		case target != nil && at.cache != target:
			return nil
		case at.last == 0 && at.cache == nil:
			return c.purgeObjectsOf(ctx, log, objects.State.LastSeq)
		case at.last != 0 && at.last != last:
			return permanent{fmt.Errorf("%w: its last is %d", store.ErrConflict, at.last)}
		}
		target = at.cache
		seal, err := c.publish(reserve.Allow(ctx), target.subject, nil, js.ExpectedLastSeqHeader, at.next-1, sealHeader, "1")
		if err != nil {
			return err
		}
		return c.clearAway(ctx, log, target, seal)
	})
}

// clearAway makes one try to remove all that is left of a log whose stream has a seal.
func (c *cluster) clearAway(ctx context.Context, log string, cache *logCache, seal uint64) error {
	objects, err := c.info(ctx, c.objectStream(), "")
	if err != nil {
		return err
	}
	entry, err := c.latest(ctx, c.indexStream(), c.indexSubject(log))
	if err != nil {
		return err
	}
	// While the index has this log there is no later one, so the objects so far are its own.
	if entry != nil && entry.Sequence == cache.entry {
		if err := c.purgeObjectsOf(ctx, log, objects.State.LastSeq); err != nil {
			return err
		}
		// A crash after the entry has gone leaves the stream for good, so its records go first.
		if err := c.purge(ctx, cache.stream, "", seal); err != nil && !hasCode(err, codeNoStream) {
			return err
		}
		if err := c.purge(ctx, c.indexStream(), c.indexSubject(log), cache.entry+1); err != nil {
			return err
		}
	}
	if err := c.deleteStream(ctx, cache.stream); err != nil {
		return err
	}
	c.forget(log, cache)
	return nil
}

func (c *cluster) deleteStream(ctx context.Context, stream string) error {
	if err := c.api(ctx, "STREAM.DELETE."+stream, nil, nil); !hasCode(err, codeNoStream) {
		return err
	}
	return nil
}

// purgeObjectsOf removes a log's checkpoints and large records, as far as a sequence of the object stream.
func (c *cluster) purgeObjectsOf(ctx context.Context, log string, last uint64) error {
	uploads, err := c.uploads(ctx, keyOf(log)+".*.*.*")
	if err != nil || len(uploads) == 0 {
		return err
	}
	for upload := range uploads {
		object, _, _ := splitUpload(upload)
		err = errors.Join(err, c.purge(ctx, c.objectStream(), c.metaSubject(object), last+1))
	}
	if err != nil {
		return err
	}
	return c.purge(ctx, c.objectStream(), c.chunkSubject(keyOf(log)+".*.*.*"), last+1)
}
