package jetstream

import (
	"context"
	"fmt"
	"strings"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/orrery/orrery/internal/server/reserve"
	"github.com/orrery/orrery/store"
)

// Some accounts require every stream to have a max_bytes, and set that much of their limit aside for it.
// The store then chooses each size once and never changes it. NATS has no conditional update, and drops a
// stream's oldest messages to fit a new size, so an update that was delayed could destroy records.

const (
	// defaultBudget is what is shared out in an account that has no limit.
	defaultBudget = 4 << 30
	// minStreamBytes is the smallest stream that is made.
	minStreamBytes = 16 << 10
	// evenLogs is how many logs get half of the room for logs. Later ones get less and less, so it lasts.
	evenLogs = 64
	// messageOverhead is at least what NATS stores beside a record's bytes, with its subject and headers.
	messageOverhead = 300
)

// sizes shares out an account's limit. The zero value is for an account that requires no max_bytes.
type sizes struct {
	budget    int64 // the bytes of one replica of all streams
	perStream int64 // the account's limit on one stream, if positive
	streams   int64 // the account's limit on their number, if positive
	logBytes  int64 // from [LogBytes], or 0
}

// limitsOf returns an account's limits on streams with that many replicas. MaxStore is for one replica.
func limitsOf(account js.AccountInfo, replicas int) js.AccountLimits {
	if tier, tiered := account.Tiers[fmt.Sprint("R", replicas)]; tiered {
		return tier.Limits
	}
	limits := account.Limits
	limits.MaxStore /= int64(replicas)
	return limits
}

func (c *cluster) sizesFor(replicas int) sizes {
	limits := limitsOf(c.account, replicas)
	if !limits.MaxBytesRequired {
		return sizes{}
	}
	s := sizes{limits.MaxStore, limits.StoreMaxStreamBytes, int64(limits.MaxStreams), c.logBytes}
	if s.budget <= 0 {
		s.budget = defaultBudget
	}
	if c.objectBytes > 0 && c.objectBytes < s.objects() { // NATS had less room than the account allows
		s.budget = 2 * c.objectBytes
	}
	return s
}

func (s sizes) index() int64   { return s.fit(min(s.budget/64, 16<<20)) }
func (s sizes) leases() int64  { return s.fit(min(s.budget/32, 16<<20)) }
func (s sizes) objects() int64 { return s.fit(s.budget / 2) }

// log returns the size of a log that is made after some others.
func (s sizes) log(others int64) int64 {
	room := s.budget / 16 * 7
	switch {
	case s.logBytes > 0:
		return s.fit(s.logBytes)
	case s.streams > 3:
		return s.fit(room / (s.streams - 3))
	}
	return s.fit(room / (others + evenLogs) * evenLogs / (others + evenLogs + 1))
}

// fit returns a max_bytes that the account allows, which is -1 if it requires none.
func (s sizes) fit(bytes int64) int64 {
	if s.budget == 0 {
		return -1
	}
	bytes = max(bytes, minStreamBytes)
	if s.perStream > 0 {
		return min(bytes, s.perStream)
	}
	return bytes
}

// createStream makes a stream, unless it exists, with a max_bytes or with less if NATS cannot set that much aside.
func (c *cluster) createStream(ctx context.Context, config js.StreamConfig, bytes int64) error {
	for {
		config.MaxBytes = bytes
		err := c.api(ctx, "STREAM.CREATE."+config.Name, config, nil)
		if hasCode(err, codeNameInUse) {
			return nil
		}
		if bytes < 0 || !lacksStorage(err) {
			return err
		}
		if bytes <= minStreamBytes {
			return permanent{fmt.Errorf("%w: NATS cannot set %d bytes aside for the stream %s; raise the account's limit: %w",
				store.ErrFull, bytes, config.Name, err)}
		}
		bytes = max(bytes/4, minStreamBytes)
	}
}

func lacksStorage(err error) bool {
	return hasCode(err, codeNoStorage) || hasCode(err, codeNoPeers) && strings.Contains(err.Error(), "insufficient storage")
}

// isStreamFull reports whether a stream has refused a message because of its own max_bytes.
func isStreamFull(err error) bool {
	return hasCode(err, codeStoreFailed) && strings.Contains(err.Error(), "maximum bytes")
}

// placeRecord checks that there is room for a record, and reports whether it goes into the log's own stream or into an
// object. A stream with a max_bytes takes only small records once it is half full, so that a busy log can use the room
// that all share. Its last eighth is kept for the records that pruning needs: others get [store.ErrFull].
func (c *cluster) placeRecord(ctx context.Context, log string, cache *logCache, size int) (inline bool, err error) {
	if err := c.fillReserve(ctx); err != nil {
		return false, err
	}
	bytes := int64(size)
	place := func() (inline, fits bool) {
		limit, used := cache.maxBytes.Load(), cache.bytes.Load()+messageOverhead
		if limit <= 0 {
			return size <= c.maxData, true
		}
		inline = size <= c.maxData && (bytes <= 2*messageOverhead || used+bytes <= limit/2)
		if inline {
			used += bytes
		}
		return inline, used <= limit-limit/reserveShare || reserve.Allowed(ctx)
	}
	inline, fits := place()
	if fits && (inline || size > c.maxData) {
		return inline, nil
	}
	// The count of bytes errs on the high side, and knows of no prune.
	if _, err := c.bounds(ctx, log); err != nil {
		return false, err
	}
	inline, fits = place()
	if !fits {
		return false, fmt.Errorf("%w: what is left of the max_bytes of the stream %s is kept for pruning", store.ErrFull, cache.stream)
	}
	return inline, nil
}
