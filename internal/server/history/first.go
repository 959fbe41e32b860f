package history

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/orrery/orrery/internal/format/record"
)

// A host may prune a sector that is unloaded, or that cannot commit, and so cannot say so in the ledger.
// It leaves a marker: an empty checkpoint whose id is that of the new first one and then firstSuffix.
const firstSuffix = ".first"

// FirstMarker returns the id of the marker which says that all before a checkpoint is pruned.
func FirstMarker(first record.Ref) string { return first.ID() + firstSuffix }

// ReadFirstMarker returns the checkpoint that a marker names, or false for any other id.
func ReadFirstMarker(id string) (first record.Ref, ok bool) {
	number, rest, _ := strings.Cut(id, "-")
	hash, _ := hex.DecodeString(strings.TrimSuffix(rest, firstSuffix))
	first.Sequence, _ = strconv.ParseUint(number, 10, 64)
	copy(first.Hash[:], hash)
	return first, FirstMarker(first) == id // which it is not if either part was malformed
}

// markedFirst returns the latest checkpoint that a marker names, up to the state's own, or zero. If that is gone it
// returns the next that is listed: a deposed host may leave a marker of which the sector's owner knows nothing.
func (h *Log) markedFirst(ctx context.Context, latest *record.State, listed []record.Kept) (first record.Ref, err error) {
	ids, err := h.Store.Checkpoints(ctx, h.Sector)
	if err != nil {
		return first, fmt.Errorf("sector %q: %w", h.Sector, err)
	}
	h.Uptime = markedUptime(ids, latest.Checkpoint)
	for _, id := range ids {
		if ref, ok := ReadFirstMarker(id); ok && ref.Sequence <= latest.Checkpoint.Sequence {
			first = ref
		}
	}
	next := slices.IndexFunc(listed, func(k record.Kept) bool { return k.Sequence >= first.Sequence })
	if next >= 0 && !slices.Contains(ids, first.ID()) {
		return listed[next].Ref, nil
	}
	return first, nil
}

// Kept returns the checkpoints that a sector keeps, oldest first, given its latest state.
func (h *Log) Kept(ctx context.Context, latest *record.State) ([]record.Kept, error) {
	kept, err := latest.Ledger.Kept()
	if err != nil {
		return nil, h.failure(latest.Sequence, err)
	}
	first, err := h.markedFirst(ctx, latest, kept)
	if err != nil || first.Sequence <= kept[0].Sequence {
		return kept, err
	}
	kept = slices.DeleteFunc(kept, func(k record.Kept) bool { return k.Sequence < first.Sequence })
	if len(kept) == 0 || kept[0].Ref != first {
		kept = slices.Insert(kept, 0, record.Kept{Ref: first})
	}
	return kept, nil
}

// Retention returns what a sector keeps, and the first checkpoint that its ledger lists, which is an
// earlier one if a marker has overtaken it. The state is the one that Latest has just returned.
func (h *Log) Retention(ctx context.Context, latest *record.State) (r Retention, listedFirst uint64, err error) {
	listed, err := latest.Ledger.Kept()
	if err != nil {
		return r, 0, h.failure(latest.Sequence, err)
	}
	r, measured := readRetention(latest.Ledger, listed)
	if !measured {
		r = h.estimate(ctx, listed)
	}
	marked, err := h.markedFirst(ctx, latest, listed)
	at := slices.IndexFunc(r.Kept, func(k Kept) bool { return k.Sequence >= marked.Sequence })
	if err != nil || at <= 0 {
		return r, listed[0].Sequence, err
	}
	first := r.Kept[at]
	if first.Ref != marked { // the ledger has merged its segments, so err on the side of more events and bytes
		first.Ref, first.Logged, first.Events = marked, r.Kept[at-1].Logged, r.Kept[at-1].Events
	}
	if first.Events != r.Kept[0].Events {
		r.CutAt = max(first.Uptime, 1)
	}
	return r.StartingAt(first), listed[0].Sequence, nil
}
