package history

import (
	"context"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/format/record"
)

// A store reads forwards, and each read has a fixed cost. So the end of a log is read in stretches, the latest first,
// each as long as it seems to need to be.

const (
	// One call of Recent starts no further read once it has read this many records, or this many bytes.
	recentRecords, recentBytes = 4096, 64 << 20
	// A stretch has at most stretchGrowth times the records that have been read so far, from which its
	// length is estimated. It is given up for a shorter one if it turns out to have over stretchBytes.
	stretchGrowth, stretchBytes = 32, 16 << 20
	// sparseRecords is how many records for each event make it cheaper to search for the next than to read them all.
	sparseRecords = 16
)

// Recent returns, oldest first, the records up to last that have the latest events: up to limit of those that are
// numbered above after, and perhaps a few more. It may stop short, where the log is pruned or it has read enough.
func (h *Log) Recent(ctx context.Context, last, after uint64, limit int) ([]*record.Record, error) {
	b := backwards{Log: h}
	if err := b.findFirst(ctx); err != nil || limit <= 0 {
		return nil, err
	}
	newest, err := b.readOne(ctx, last)
	if newest == nil {
		return nil, err
	}
	after = max(after, newest.Events-min(newest.Events, uint64(limit)))

	var found []*record.Record // the latest first
	for stretch := []*record.Record{newest}; len(stretch) > 0; {
		for _, rec := range slices.Backward(stretch) {
			if rec.Events > max(after, eventsBefore(rec)) {
				found = append(found, rec)
			}
		}
		oldest := stretch[0]
		if eventsBefore(oldest) <= after {
			break
		}
		passed := last - oldest.Sequence + 1
		seen, wanted := newest.Events-eventsBefore(oldest), eventsBefore(oldest)-after
		switch {
		case stretch[len(stretch)-1].Events == eventsBefore(oldest):
			stretch, err = b.search(ctx, oldest)
		case passed > seen*sparseRecords:
			stretch, err = b.readBefore(ctx, oldest.Sequence, 1)
		default:
			estimate := min(wanted, recentBytes) * passed / seen
			stretch, err = b.readBefore(ctx, oldest.Sequence, estimate+estimate/4+sparseRecords)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.Reverse(found)
	return found, nil
}

// eventsBefore returns the number of the last event before a record.
func eventsBefore(rec *record.Record) uint64 {
	for _, e := range rec.AllEvents() {
		return e.Number - 1
	}
	return rec.Events
}

// backwards reads a log from its end, within the bounds of Recent. Its methods return no record once enough has
// been read, or if what they seek has been pruned.
type backwards struct {
	*Log
	first          uint64
	records, bytes uint64 // read so far
}

func (b *backwards) findFirst(ctx context.Context) error {
	first, _, err := b.Store.Bounds(ctx, b.Sector)
	if err != nil {
		return fmt.Errorf("sector %q: %w", b.Sector, err)
	}
	b.first = max(first, 1)
	return nil
}

// search returns the last record with events before one that has none. Each record names the last event so
// far, so it gallops back and then bisects.
func (b *backwards) search(ctx context.Context, high *record.Record) ([]*record.Record, error) {
	for low, stride := b.first, uint64(1); eventsBefore(high) == high.Events; stride *= 2 {
		if low >= high.Sequence {
			return nil, nil
		}
		probe, err := b.readOne(ctx, high.Sequence-min(stride, (high.Sequence-low+1)/2))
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
	return []*record.Record{high}, nil
}

func (b *backwards) readOne(ctx context.Context, sequence uint64) (*record.Record, error) {
	stretch, err := b.readBefore(ctx, sequence+1, 1)
	if len(stretch) == 0 {
		return nil, err
	}
	return stretch[0], nil
}

// readBefore returns, oldest first, up to length of the records that come straight before the one numbered end.
func (b *backwards) readBefore(ctx context.Context, end, length uint64) ([]*record.Record, error) {
	for end > b.first && b.records < recentRecords && b.bytes < recentBytes {
		fitting := stretchBytes / 2 * b.records / max(b.bytes, 1)
		length = max(min(length, end-b.first, recentRecords-b.records, b.records*stretchGrowth, fitting), 1)
		stretch, err := b.read(ctx, end-length, end-1)
		switch {
		case uint64(len(stretch)) == length:
			return stretch, nil
		case err == nil:
			length = uint64(len(stretch)) / 2
		case b.findFirst(ctx) != nil || b.first <= end-length: // it is not that the log has just been pruned
			return nil, err
		}
	}
	return nil, nil
}

// read returns the records from one number to another, or the first of them if they have over stretchBytes.
func (b *backwards) read(ctx context.Context, from, to uint64) (stretch []*record.Record, _ error) {
	unfolded := 0
	defer func() {
		b.records += uint64(len(stretch))
		b.bytes += uint64(unfolded)
	}()
	for rec, err := range b.Records(ctx, from, to, nil) {
		if err != nil {
			return stretch, err
		}
		stretch = append(stretch, rec)
		unfolded += rec.Unfolded
		if unfolded > stretchBytes {
			break
		}
	}
	return stretch, nil
}
