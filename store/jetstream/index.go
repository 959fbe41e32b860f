package jetstream

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	js "github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/orrery/orrery/store/internal/backend"
)

// The index is a stream with a message for each log, which holds its name. That is written after
// the log's stream is made and before its first record, and purged before the stream is deleted. So a log that is not
// listed is empty, and one that is listed has a stream, whatever a server that is starting or cut off may say.

// logCache is what this process knows of a log that has been listed. A later log of the same name gets another.
type logCache struct {
	// entry is the sequence of its message in the index. It and the names do not change.
	entry           uint64
	stream, subject string

	appending *semaphore.Weighted // held during an append
	last      atomic.Uint64       // the highest record seen, which is therefore committed
	// written is the last record that this process has appended. stale, unless it is 0, is the one that
	// this process would have appended next to an earlier log of the name.
	written, stale atomic.Uint64
	// confirmed is when the log was last seen to end at last, or nil.
	confirmed atomic.Pointer[time.Time]
	// maxBytes is the stream's limit, if positive, and bytes is an upper bound on what it holds.
	maxBytes, bytes atomic.Int64
}

func (l *logCache) noteCommitted(sequence uint64) {
	for last := l.last.Load(); last < sequence && !l.last.CompareAndSwap(last, sequence); {
		last = l.last.Load()
	}
}

// cached returns the cache of a log, or nil.
func (c *cluster) cached(log string) *logCache {
	found, _ := c.logs.Load(log)
	cache, _ := found.(*logCache)
	return cache
}

// noteEntry returns the cache of the log that a message of the index names, or of a later one.
func (c *cluster) noteEntry(log string, entry *js.RawStreamMsg) *logCache {
	generation := entry.Header.Get(generationHeader)
	next := &logCache{
		entry: entry.Sequence, stream: c.logStream(log) + generation, subject: c.logSubject(log) + generation,
		appending: semaphore.NewWeighted(1),
	}
	for {
		found, _ := c.logs.LoadOrStore(log, next)
		old := found.(*logCache)
		if old.entry >= entry.Sequence {
			return old
		}
		if written := old.written.Load(); written > 0 {
			next.stale.Store(written + 1)
		}
		c.forget(log, old)
	}
}

// forget drops all that this process knows of a log that is no longer listed.
func (c *cluster) forget(log string, cache *logCache) {
	c.logs.CompareAndDelete(log, cache)
	c.audits.Delete(cache.stream)
}

// lookUp returns the cache of a log, or nil if it is not listed. The log may have been removed since it was cached.
func (c *cluster) lookUp(ctx context.Context, log string) (*logCache, error) {
	if cache := c.cached(log); cache != nil {
		return cache, nil
	}
	return c.readEntry(ctx, log)
}

// readEntry is lookUp that asks the index. It caches nothing about a name that is not there.
func (c *cluster) readEntry(ctx context.Context, log string) (*logCache, error) {
	old := c.cached(log)
	entry, err := c.latest(ctx, c.indexStream(), c.indexSubject(log))
	switch {
	case err != nil:
		return nil, err
	case entry != nil:
		return c.noteEntry(log, entry), nil
	case old != nil:
		c.forget(log, old)
	}
	return nil, nil
}

// makeLog makes and lists a log's stream, unless it is listed.
func (c *cluster) makeLog(ctx context.Context, log string, first uint64) error {
	if cache, err := c.lookUp(ctx, log); cache != nil || err != nil {
		return err
	}
	index, err := c.info(ctx, c.indexStream(), "")
	if err != nil {
		return err
	}
	generation := ""
	if index.State.LastSeq > index.State.Msgs { // a log has been removed, perhaps one of this name
		chosen, _ := c.generations.LoadOrStore(log, "-"+strings.ToLower(rand.Text()[:12]))
		generation = chosen.(string)
	}
	stream := c.logStream(log) + generation
	// A repeated create is a write for every server, so a slow one must not be sent again.
	_, err = c.info(ctx, stream, "")
	if hasCode(err, codeNoStream) {
		err = c.createStream(ctx, c.logConfig(log, generation, c.replicas, first), c.sizesFor(c.replicas).log(int64(index.State.Msgs)))
	}
	if err != nil {
		return err
	}
	var header []string
	if generation != "" {
		header = []string{generationHeader, generation}
	}
	_, err = c.publish(ctx, c.indexSubject(log), []byte(log), js.ExpectedLastSubjSeqHeader, 0, header...)
	if err != nil && !hasCode(err, codeWrongSequence) {
		return err
	}
	cache, err := c.readEntry(ctx, log)
	if err != nil {
		return err
	}
	c.generations.Delete(log)
	if cache != nil && cache.stream != stream { // another process was first
		c.audits.Delete(stream)
		return c.deleteStream(ctx, stream)
	}
	return nil
}

// extent is the range of sequences in a log's stream.
type extent struct {
	cache       *logCache // nil if it is not listed
	first, last uint64    // 0 if it has no record
	next        uint64    // the sequence that its next message gets, or 0 if it is not listed
}

// readExtent returns the extent of the log that has a name at present.
func (c *cluster) readExtent(ctx context.Context, log string) (extent, error) {
	cache, err := c.lookUp(ctx, log)
	for cache != nil && err == nil {
		var at extent
		at, err = c.readStream(ctx, log, cache)
		if err != nil && !hasCode(err, codeNoStream) || at.cache != nil {
			return at, err
		}
		gone := cache
		cache, err = c.readEntry(ctx, log)
		if cache == gone {
			return extent{}, fmt.Errorf("the stream %s is missing, though %s lists it", gone.stream, c.indexStream())
		}
	}
	return extent{}, err
}

// readStream returns the extent of one log's stream. If that has a seal, it clears the log away and returns none.
func (c *cluster) readStream(ctx context.Context, log string, cache *logCache) (extent, error) {
	seen := cache.last.Load()
	info, err := c.info(ctx, cache.stream, "")
	if err != nil {
		return extent{}, err
	}
	state := info.State
	if state.LastSeq < seen {
		if _, err := c.search(ctx, cache.stream, cache.subject, seen); err != nil {
			return extent{}, err
		}
		return extent{}, c.lostError(ctx, cache.stream, fmt.Sprintf("the log ends at %d, and once had record %d", state.LastSeq, seen))
	}
	if state.Msgs > 0 && state.LastSeq > seen {
		m, err := c.get(ctx, cache.stream, query{Sequence: state.LastSeq})
		if err != nil {
			return extent{}, err
		}
		if m != nil && isSeal(m) {
			return extent{}, c.clearAway(ctx, log, cache, m.Sequence)
		}
	}
	cache.confirmed.Store(new(time.Now()))
	cache.maxBytes.Store(info.Config.MaxBytes)
	cache.bytes.Store(int64(state.Bytes))
	if state.Msgs == 0 {
		return extent{cache: cache, next: state.LastSeq + 1}, nil
	}
	cache.noteCommitted(state.LastSeq)
	return extent{cache, state.FirstSeq, state.LastSeq, state.LastSeq + 1}, nil
}

// Logs costs one request, two for each log that is not yet known to have a record, and one if any has been removed.
func (c *cluster) Logs(ctx context.Context) (logs []string, err error) {
	defer backend.WrapError(&err, "list logs")
	unlisted := map[string]*logCache{}
	for log, cache := range c.logs.Range {
		unlisted[log.(string)] = cache.(*logCache)
	}
	entries, err := c.refresh(ctx, stepTimeout, &c.index, func(m *js.RawStreamMsg) error {
		if m.Subject != c.indexSubject(string(m.Data)) {
			return permanent{fmt.Errorf("message %d of %s does not name a log", m.Sequence, c.indexStream())}
		}
		c.noteEntry(string(m.Data), m)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, m := range entries {
		logs = append(logs, string(m.Data))
		delete(unlisted, string(m.Data))
	}
	for log, cache := range unlisted {
		c.forget(log, cache)
	}
	slices.Sort(logs)
	empty := func(log string) bool {
		cache := c.cached(log)
		return cache == nil || cache.last.Load() == 0
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, log := range logs {
		if empty(log) {
			group.Go(func() error {
				_, _, err := c.Bounds(running, log)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(logs, empty), nil
}
