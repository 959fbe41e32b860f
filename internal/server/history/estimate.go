package history

import (
	"context"

	"github.com/orrery/orrery/internal/format/record"
)

// samples is how many records of a segment are read to estimate its size.
const samples = 32

// estimate makes up the statistics of checkpoints whose ledger has none, as in format 1. Such a log may be far too
// long to read whole, so it is sampled. Errors are ignored: damage to old records is no reason not to run the sector.
func (h *Log) estimate(ctx context.Context, listed []record.Kept) (r Retention) {
	for n, stored := range listed {
		k := Kept{Kept: stored}
		if k.Sequence > 0 {
			k.Size = h.CheckpointBytes
			k.Events = h.readEventsBefore(ctx, k.Sequence+1)
		}
		if n > 0 {
			before := r.Kept[n-1]
			k.Logged = before.Logged + h.estimateBytes(ctx, before.Sequence, k.Sequence)
			k.Uptime = before.Uptime
			if before.Sequence > 0 {
				k.Uptime += max(k.At.Sub(before.At), 0)
			}
		}
		r.Kept = append(r.Kept, k)
	}
	return r
}

func (h *Log) readEventsBefore(ctx context.Context, sequence uint64) uint64 {
	for rec, err := range h.Records(ctx, sequence, sequence, nil) {
		if err != nil {
			break
		}
		return eventsBefore(rec)
	}
	return unknownEvents
}

// estimateBytes returns about the size of the records after one and up to another.
func (h *Log) estimateBytes(ctx context.Context, after, last uint64) (total int64) {
	for left := uint64(samples); after < last; left-- {
		stands := (last - after + left - 1) / left // how many records this sample stands for
		for stored := range h.Store.Read(ctx, h.Sector, after+(stands+1)/2) {
			total += int64(len(stored.Data)) * int64(stands)
			break
		}
		after += stands
	}
	return total
}
