package history

import (
	"math"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
)

// RetentionKey is where a ledger has the statistics of the checkpoints that it lists under record.KeptKey.
const RetentionKey = "retention"

// unknownEvents is the Events of a checkpoint whose place among the events could not be read.
const unknownEvents = math.MaxUint64

// smallLog is the size up to which a log keeps even the segments before its first event.
const smallLog = 2 << 20

// Kept is a kept checkpoint with what it takes to decide when it can go.
type Kept struct {
	record.Kept
	// Size is its own bytes. Logged is those of the log up to it, counted from an arbitrary start.
	Size, Logged int64
	// Events is the number of the last event before it.
	Events uint64
	// Uptime is for how long hosts had run the sector when it was stored, from an arbitrary start.
	// History ages by this and not by the game's time, which a wrong clock can move on by years.
	Uptime time.Duration
}

// Retention is what a sector keeps of its past. The log between two neighbouring checkpoints is a
// segment, and is pruned whole. Its methods never write to the slice, so copies may share it.
type Retention struct {
	// Kept is oldest first, and never empty. The log has every record after the first.
	Kept []Kept
	// CutAt is the Uptime of the newest event that was pruned before its time, or 0.
	CutAt time.Duration
}

// Newest returns the checkpoint that recovery starts from.
func (r Retention) Newest() Kept { return r.Kept[len(r.Kept)-1] }

// Bytes returns the size of the checkpoints, and of the log up to the newest.
func (r Retention) Bytes() int64 {
	total := r.Newest().Logged - r.Kept[0].Logged
	for _, k := range r.Kept {
		total += k.Size
	}
	return total
}

// StartingAt returns the retention without what lies before a checkpoint.
func (r Retention) StartingAt(first Kept) Retention {
	if first.Sequence > r.Kept[0].Sequence {
		later := slices.DeleteFunc(slices.Clone(r.Kept), func(k Kept) bool { return k.Sequence <= first.Sequence })
		r.Kept = slices.Insert(later, 0, first)
	}
	return r
}

// OldestHasEvents reports whether the first segment, which must exist, may have an event.
func (r Retention) OldestHasEvents() bool {
	return r.Kept[0].Events != r.Kept[1].Events || r.Kept[0].Events == unknownEvents
}

// Policy says what is worth keeping.
type Policy struct {
	// KeepEvents is for how much uptime an event is kept.
	KeepEvents time.Duration
	// MinSegment is the fewest bytes of log that are worth a checkpoint of their own.
	MinSegment int64
	// Passed reports whether every cursor has had the events before a checkpoint.
	Passed func(Kept) bool
	// StoreFull means that the store is out of room, so only the first and the newest checkpoint stay.
	StoreFull bool
	// Expiry is zero unless the sector has not changed, and takes the checkpoint only so that its past can go.
	Expiry Expiry
}

// Expiry says what a checkpoint that is taken for expiry has.
type Expiry byte

const (
	// Expiring is one that has results which are yet to expire.
	Expiring Expiry = iota + 1
	// Settling is one that has nothing which will. If no event is kept, it is all that need be.
	Settling
)

// With returns the retention with a new checkpoint, and without what is no longer worth keeping.
// It keeps the last two checkpoints, and a few that divide the rest evenly by age and by size.
func (r Retention) With(newest Kept, p Policy) Retention {
	r.Kept = append(slices.Clone(r.Kept), newest)
	expired := newest.Uptime - p.KeepEvents
	for len(r.Kept) > 2 && p.Passed(r.Kept[1]) {
		needless := !r.OldestHasEvents() && newest.Logged-r.Kept[0].Logged > smallLog
		if !needless && r.Kept[1].Uptime > expired {
			break
		}
		r.Kept = r.Kept[1:]
	}
	if p.StoreFull {
		r.Kept = []Kept{r.Kept[0], newest}
	}
	if p.Expiry == Settling && r.Kept[0].Events == newest.Events && p.Passed(newest) {
		r.Kept = []Kept{newest}
	}
	// Merging segments would put off the expiry of the last events, again and again.
	if p.Expiry != 0 {
		return r
	}
	const segmentsByAge, segmentsBySize = 4, 6
	large := max((newest.Logged-r.Kept[0].Logged)/segmentsBySize, p.MinSegment, 2*newest.Size)
	for n := 1; n < len(r.Kept)-2; {
		before, k, after := r.Kept[n-1], r.Kept[n], r.Kept[n+1]
		brief := k.Uptime-before.Uptime < max(p.KeepEvents/segmentsByAge, 1)
		// A cursor that lags holds back the log, and need not hold back checkpoints too.
		overdue := n > 1 && after.Uptime <= expired
		if (brief || overdue) && k.Logged-before.Logged < large {
			r.Kept = slices.Delete(r.Kept, n, n+1)
		} else {
			n++
		}
	}
	return r
}

// PutIn puts the retention in a ledger.
func (r Retention) PutIn(ledger *record.Ledger) {
	var listed []record.Kept
	data := wire.AppendUvarint(nil, uint64(r.CutAt))
	for _, k := range r.Kept {
		listed = append(listed, k.Kept)
		for _, measure := range [...]uint64{k.Sequence, uint64(k.Size), uint64(k.Logged), k.Events, uint64(k.Uptime)} {
			data = wire.AppendUvarint(data, measure)
		}
	}
	ledger.SetKept(listed)
	ledger.Put(RetentionKey, data)
}

// readRetention returns false unless the ledger has statistics, and they are of the listed checkpoints.
func readRetention(ledger *record.Ledger, listed []record.Kept) (r Retention, ok bool) {
	data := wire.NewReader(ledger.Get(RetentionKey))
	r.CutAt = time.Duration(data.Uvarint())
	for _, k := range listed {
		if data.Uvarint() != k.Sequence {
			return r, false
		}
		r.Kept = append(r.Kept, Kept{k, int64(data.Uvarint()), int64(data.Uvarint()), data.Uvarint(), time.Duration(data.Uvarint())})
	}
	return r, data.End() == nil
}
