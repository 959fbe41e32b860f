package host

import (
	"context"
	"math"
	"time"

	"github.com/orrery/orrery/internal/wire"
)

// Under cursorPrefix and a name are the next record that the cursor reads, and the last event that
// it has handled.
const cursorPrefix = "cursor/"

type position struct{ record, event uint64 }

func (p position) encode() []byte {
	return wire.AppendUvarint(wire.AppendUvarint(nil, p.record), p.event)
}

func readPosition(stored []byte) position {
	r := wire.NewReader(stored)
	return position{r.Uvarint(), r.Uvarint()}
}

func (in *instance) lowestCursor() uint64 {
	lowest := uint64(math.MaxUint64)
	for _, p := range in.ledger.Under(cursorPrefix) {
		lowest = min(lowest, readPosition(p.Value).record)
	}
	return lowest
}

// cursorStep is what is done to a cursor.
type cursorStep byte

const (
	readCursor cursorStep = iota
	openCursor            // makes it unless it exists
	moveCursor            // leaves it as it is if it has been dropped
	dropCursor
)

// stepCursor returns the cursor's position afterwards, or nothing.
func (h *Host) stepCursor(ctx context.Context, sector string, step cursorStep, name string, to []byte) (stored []byte, err error) {
	s, id, err := h.reach(ctx, sector)
	if err != nil {
		return nil, err
	} else if s != nil {
		return s.stepCursor(ctx, step, name, to)
	}
	arguments := wire.AppendString(wire.AppendString([]byte{byte(step)}, name), to)
	err = h.cluster.sendErrand(ctx, id, errandCursor, sector, arguments, func(r *wire.Reader) { stored = r.Take(r.Len()) })
	return stored, err
}

func (s *sector) stepCursor(ctx context.Context, step cursorStep, name string, to []byte) ([]byte, error) {
	var stored []byte
	if err := s.call(ctx, func(in *instance) error {
		switch key := cursorPrefix + name; {
		case step == openCursor && in.ledger.Get(key) == nil:
			in.ledger.Put(key, position{record: in.checkpoints.kept[0].Sequence + 1}.encode())
		case step == moveCursor && in.ledger.Get(key) != nil:
			in.ledger.Put(key, readPosition(to).encode())
		case step == dropCursor:
			in.ledger.Put(key, nil)
		}
		stored = in.ledger.Get(cursorPrefix + name)
		return nil
	}); err != nil {
		return nil, err
	}
	return stored, nil
}

// saveCursor moves a cursor even if ctx has ended, but does not wait long for a store that hangs.
func (h *Host) saveCursor(ctx context.Context, sector, name string, p position) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, err := h.stepCursor(ctx, sector, moveCursor, name, p.encode())
	return err
}

func (h *Host) dropped(ctx context.Context, sector, cursor string) bool {
	stored, err := h.stepCursor(ctx, sector, readCursor, cursor, nil)
	return err == nil && len(stored) == 0
}

// DropCursor forgets a cursor of [Host.Follow], if it exists, so that it holds nothing back.
func (h *Host) DropCursor(ctx context.Context, sector, cursor string) error {
	_, err := h.stepCursor(ctx, sector, dropCursor, cursor, nil)
	return err
}
