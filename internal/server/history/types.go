package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/store"
)

// This file finds the types of a record for a reader that starts in the middle of a log.

// Decode reads one of the log's records. If the table lacks its types, it first reads the records that describe
// them or, once those are pruned, a checkpoint.
func (h *Log) Decode(ctx context.Context, data []byte) (*record.Record, error) {
	e, err := record.Open(data)
	if err != nil {
		return nil, err
	}
	if !h.table.Has(e.Table) && !h.Shared.lend(h.Sector, e.Table, &h.table) {
		if err := h.findTypes(ctx, e.Table); err != nil {
			return nil, fmt.Errorf("finding its types: %w", err)
		}
		h.Shared.learn(h.Sector, &h.table)
	}
	return e.Decode(&h.Types, &h.table)
}

// findTypes goes back from one describing record to the one before, until it meets types that are known.
func (h *Log) findTypes(ctx context.Context, wanted record.TableRef) error {
	var describing []*record.Envelope
	for !h.table.Has(wanted) && !h.Shared.lend(h.Sector, wanted, &h.table) {
		e, err := h.open(ctx, wanted.Record)
		if errors.Is(err, errMissing) {
			err = h.loadTypes(ctx)
			if err == nil {
				break
			}
		}
		if err != nil {
			return err
		}
		describing, wanted = append(describing, e), e.Table
	}
	for _, e := range slices.Backward(describing) {
		if err := h.table.Learn(&h.Types, e); err != nil {
			return fmt.Errorf("record %d: %w", e.Sequence, err)
		}
	}
	return nil
}

// open reads the front of one record.
func (h *Log) open(ctx context.Context, sequence uint64) (*record.Envelope, error) {
	for stored, err := range h.Store.Read(ctx, h.Sector, sequence) {
		if err != nil {
			return nil, err
		}
		if stored.Sequence != sequence {
			break
		}
		e, err := record.Open(stored.Data)
		if err == nil && e.Sequence != sequence {
			err = errUnchained
		}
		return e, err
	}
	return nil, errMissing
}

// loadTypes learns from the newest checkpoint, which has the types of all the records that can have been pruned.
func (h *Log) loadTypes(ctx context.Context) (err error) {
	// A running sector may replace that checkpoint before it is read.
	const tries = 4
	for range tries {
		var ref record.Ref
		ref, _, err = h.newestCheckpoint(ctx)
		if err == nil {
			_, err = h.Checkpoint(ctx, ref)
		}
		if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, errMissing) {
			break
		}
	}
	return err
}
