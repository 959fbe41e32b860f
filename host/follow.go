package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/runner"
)

// Event is an event that has been committed.
type Event struct {
	Sector string
	// Number counts the sector's events from 1, with no gaps. It is 0 for a transient event.
	Number uint64
	Time   time.Time
	// Player is whose command set it off, if any.
	Player   string
	Name     string
	Audience game.Audience
	// Payload is the event, migrated to today's type, or nil if the game cannot read it any more.
	Payload game.Event
}

func (h *Host) event(sector string, t *record.Transaction, e record.Event) Event {
	event := Event{Sector: sector, Number: e.Number, Time: t.At, Player: t.Player, Name: e.Type.Name, Audience: game.Audience(e.Audience)}
	if payload, err := h.game.Payload(e.Value); err == nil {
		event.Payload = payload.(game.Event)
	}
	return event
}

// idleRecords is how many records with no events a cursor passes before it says so, which is itself
// a record.
const idleRecords = 64

// Follow calls handle with each of a sector's events in order, and waits for more, until ctx ends,
// the host closes or handle fails. It returns that error. After the last event of a sector that is
// removed it returns [ErrNoSector].
//
// The named cursor remembers how far it has come, and no event past it is pruned until
// [Host.DropCursor]. A new one starts at the oldest kept event. After a crash the last few events
// come again, so handle should go by their numbers. Give a cursor one Follow at a time.
func (h *Host) Follow(ctx context.Context, sector, cursor string, handle func(Event) error) error {
	if err := server.CheckName("a cursor's name", cursor); err != nil {
		return err
	}
	stored, err := h.stepCursor(ctx, sector, runner.OpenCursor, cursor, nil)
	if err != nil {
		return err
	}
	saved := runner.ReadPosition(stored)
	for at := saved; ; {
		durable, more, err := h.cluster.Progress(ctx, sector)
		if err == nil {
			err = h.readEvents(ctx, sector, &at, min(durable, at.Record+idleRecords), handle)
		}
		// If this fails the events only come again, and it is tried again with the next.
		if (at.Event != saved.Event || at.Record >= saved.Record+idleRecords) && h.saveCursor(ctx, sector, cursor, at) == nil {
			saved = at
		}
		if unread := (*readError)(nil); errors.As(err, &unread) {
			err = h.skipPruned(ctx, sector, cursor, &at, unread.error)
		}
		if err != nil {
			return err
		}
		if at.Record <= durable {
			continue
		}
		select {
		case <-more:
		case <-h.cluster.Poll():
		case <-ctx.Done():
			return ctx.Err()
		case <-h.group.Closing:
			return ErrClosed
		}
	}
}

// readError is a failure to read the log, as opposed to one of Follow's handler.
type readError struct{ error }

// skipPruned moves a position past records that have been pruned under it, as those with no events may
// be. If that is not why a read has failed, it returns the reason.
func (h *Host) skipPruned(ctx context.Context, sector, cursor string, at *runner.Position, failure error) error {
	stored, err := h.stepCursor(ctx, sector, runner.ReadCursor, cursor, nil)
	switch {
	case err != nil:
		return failure
	case len(stored) == 0:
		return fmt.Errorf("%w: the cursor %q has been dropped, and its events pruned", ErrInvalid, cursor)
	case runner.ReadPosition(stored).Record <= at.Record:
		return failure
	}
	at.Record = runner.ReadPosition(stored).Record
	return nil
}

// readEvents moves a position up to and past a record.
func (h *Host) readEvents(ctx context.Context, sector string, at *runner.Position, to uint64, handle func(Event) error) error {
	for rec, err := range h.group.Log(sector).Records(ctx, at.Record, to, nil) {
		if err != nil {
			return &readError{err}
		}
		for t, e := range rec.AllEvents() {
			if e.Number <= at.Event {
				continue
			}
			if err := handle(h.event(sector, t, e)); err != nil {
				return err
			}
			at.Event = e.Number
		}
		at.Record++
	}
	return nil
}

func (h *Host) stepCursor(ctx context.Context, sector string, step runner.CursorStep, name string, to []byte) ([]byte, error) {
	s, err := h.cluster.Reach(ctx, sector)
	if err != nil {
		return nil, err
	}
	return s.StepCursor(ctx, step, name, to)
}

// saveCursor moves a cursor even if ctx has ended, but does not wait long for a store that hangs.
func (h *Host) saveCursor(ctx context.Context, sector, name string, p runner.Position) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, err := h.stepCursor(ctx, sector, runner.MoveCursor, name, p.Encode())
	return err
}

// DropCursor forgets a cursor of [Host.Follow], if it exists, so that it holds nothing back. If it
// fails because the store is full, it has let pruning go on all the same: repeat it.
func (h *Host) DropCursor(ctx context.Context, sector, cursor string) error {
	_, err := h.stepCursor(ctx, sector, runner.DropCursor, cursor, nil)
	return err
}
