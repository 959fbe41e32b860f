package jetstream

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/orrery/orrery/store/internal/backend"
)

// abandonedAfter is the age of its last chunk at which an upload that nothing names is removed.
// A live process gives up on an upload within seconds.
const abandonedAfter = 10 * time.Minute

func (c *cluster) Prune(ctx context.Context, log string, before uint64) (err error) {
	defer backend.WrapError(&err, "prune log %q", log)
	at, err := c.bounds(ctx, log)
	if err != nil {
		return err
	}
	before = min(before, at.last)
	if before > at.first {
		err = c.retry(ctx, stepTimeout, func(ctx context.Context) error { return c.purge(ctx, at.cache.stream, "", before) })
		if err != nil {
			return err
		}
		c.auditOf(at.cache.stream).notePrune(before)
	}
	return c.sweep(ctx, log, max(before, at.first), abandonedAfter)
}

// sweep removes the objects of a log's records below first, whether or not they were ever
// committed, and the uploads of its checkpoints that a crash or a lost race left behind.
func (c *cluster) sweep(ctx context.Context, log string, first uint64, age time.Duration) error {
	uploads, err := c.uploads(ctx, keyOf(log)+".*.*.*")
	if err != nil {
		return err
	}
	for upload := range uploads {
		object, kind, id := splitUpload(upload)
		var dead bool
		switch kind {
		case spillKind:
			number, _, _ := strings.Cut(id, "-")
			sequence, malformed := strconv.ParseUint(number, 10, 64)
			dead = malformed == nil && sequence < first
			if dead {
				err = c.purgeObjects(ctx, c.metaSubject(object), 0)
			}
		case checkpointKind:
			dead, err = c.isAbandoned(ctx, object, upload, age)
		}
		if dead && err == nil {
			err = c.purgeObjects(ctx, c.chunkSubject(upload), 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isAbandoned reports whether no description names an upload, and its last chunk has that age by NATS's clock.
func (c *cluster) isAbandoned(ctx context.Context, object, upload string, age time.Duration) (abandoned bool, err error) {
	if d, err := c.describe(ctx, object, askLeader); err != nil || d.NUID == upload {
		return false, err
	}
	err = c.retry(ctx, stepTimeout, func(ctx context.Context) error {
		info, err := c.info(ctx, c.objectStream(), "")
		if err != nil {
			return err
		}
		m, err := c.get(ctx, c.objectStream(), query{Last: c.chunkSubject(upload)})
		abandoned = m != nil && info.TimeStamp.Sub(m.Time) >= age
		return err
	})
	if !abandoned || err != nil {
		return false, err
	}
	d, err := c.describe(ctx, object, askAll) // again, in case this process was paused or the leader has lost it
	return d.NUID != upload, err
}
