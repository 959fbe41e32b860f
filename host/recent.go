package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/server/history"
)

// One call of Recent reads no further record once it has read this many, or this many bytes.
const (
	recentRecords = 4096
	recentBytes   = 64 << 20
)

// Recent returns a sector's latest committed events that are numbered above after, up to limit
// of them, oldest first and in a row. It reads only the store: it holds no cursor, writes nothing
// and works for an unloaded sector.
//
// It skips stretches of the log that have no events, and reads about 4,096 records or 64 MiB at
// most. So it may stop short of the limit, as it does where the log has been pruned.
func (h *Host) Recent(ctx context.Context, sector string, after uint64, limit int) ([]Event, error) {
	last, _, err := h.cluster.Progress(ctx, sector)
	if err != nil {
		return nil, err
	}
	first, _, err := h.group.Store.Bounds(ctx, sector)
	if err != nil {
		return nil, fmt.Errorf("sector %q: %w", sector, err)
	}
	log := backwards{Log: h.group.Log(sector), first: max(first, 1)}
	var events []Event
	for len(events) < limit {
		rec, err := log.latestWithEvents(ctx, last, after)
		if err != nil {
			return nil, err
		} else if rec == nil {
			break
		}
		var found []Event
		for t, e := range rec.AllEvents() {
			if e.Number > after && rec.Events-e.Number < uint64(limit-len(events)) {
				found = append(found, h.event(sector, t, e))
			}
		}
		slices.Reverse(found)
		events, last = append(events, found...), rec.Sequence-1
	}
	slices.Reverse(events)
	return events, nil
}

// backwards searches a log from its end, within the bounds of Recent.
type backwards struct {
	*history.Log
	first          uint64
	records, bytes int
}

// latestWithEvents returns the last record, up to the given one, that has an event numbered above
// after, or nil. Each record names the last event so far, so it gallops back and then bisects.
func (b *backwards) latestWithEvents(ctx context.Context, last, after uint64) (*record.Record, error) {
	high, err := b.read(ctx, last)
	if high == nil || high.Events <= after {
		return nil, err
	}
	for low, stride := b.first, uint64(1); !hasEvents(high); stride *= 2 {
		if low >= high.Sequence {
			return nil, nil
		}
		probe, err := b.read(ctx, high.Sequence-min(stride, (high.Sequence-low+1)/2))
		switch {
		case probe == nil:
			return nil, err
		case probe.Events == high.Events:
			high = probe
		default:
			low = probe.Sequence + 1
		}
		stride = min(stride, high.Sequence)
	}
	return high, nil
}

func hasEvents(rec *record.Record) bool {
	for range rec.AllEvents() {
		return true
	}
	return false
}

// read returns no record if it has been pruned, or enough has been read.
func (b *backwards) read(ctx context.Context, sequence uint64) (*record.Record, error) {
	if sequence < b.first || b.records >= recentRecords || b.bytes >= recentBytes {
		return nil, nil
	}
	for stored, err := range b.Store.Read(ctx, b.Sector, sequence) {
		var rec *record.Record
		if err == nil && stored.Sequence == sequence {
			b.records, b.bytes = b.records+1, b.bytes+len(stored.Data)
			rec, err = record.Decode(&b.Types, stored.Data)
		}
		if err != nil {
			return nil, fmt.Errorf("sector %q, record %d: %w", b.Sector, sequence, err)
		}
		return rec, nil
	}
	return nil, nil
}
