package host

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/persist"
	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/wire"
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

func (s *sector) event(t *record.Transaction, e record.Event) Event {
	event := Event{Sector: s.name, Number: e.Number, Time: t.At, Player: t.Player, Name: e.Type.Name, Audience: e.Audience}
	if payload, err := s.host.game.Payload(e.Value); err == nil {
		event.Payload = payload.(game.Event)
	}
	return event
}

// publish gives a transaction's events to Config.OnEvent, once they are durable.
func (in *instance) publish(tx *rules.Tx) {
	if in.config.OnEvent == nil || len(tx.Emitted) == 0 {
		return
	}
	in.whenDurable(func(err error) {
		for n := 0; n < len(tx.Emitted) && err == nil; n++ {
			event := in.sector.event(&tx.Transaction, tx.Emitted[n].Event)
			if panicked := persist.Protect(func() error { in.config.OnEvent(event); return nil }); panicked != nil {
				in.warn("OnEvent has failed", panicked)
			}
		}
	})
}

// Under cursorPrefix and a name are the next record that the cursor reads, and the last event that
// it has handled.
const cursorPrefix = "cursor/"

type position struct{ record, event uint64 }

func readPosition(stored []byte) position {
	r := wire.NewReader(stored)
	return position{r.Uvarint(), r.Uvarint()}
}

func (in *instance) setCursor(name string, p position) {
	in.ledger.Put(cursorPrefix+name, wire.AppendUvarint(wire.AppendUvarint(nil, p.record), p.event))
}

func (in *instance) lowestCursor() uint64 {
	lowest := uint64(math.MaxUint64)
	for _, p := range in.ledger.Under(cursorPrefix) {
		lowest = min(lowest, readPosition(p.Value).record)
	}
	return lowest
}

// idleRecords is how many records with no events a cursor passes before it says so, which is itself
// a record.
const idleRecords = 64

// Follow calls handle with each of a sector's events in order, and waits for more, until ctx ends,
// the host closes or handle fails. It returns that error.
//
// The named cursor remembers how far it has come, and no event past it is pruned until
// [Host.DropCursor]. A new one starts at the oldest kept event. After a crash the last few events
// come again, so handle should go by their numbers. Give a cursor one Follow at a time.
func (h *Host) Follow(ctx context.Context, sector, cursor string, handle func(Event) error) error {
	s, err := h.sector(sector)
	if err == nil {
		err = checkName("a cursor's name", cursor)
	}
	if err != nil {
		return err
	}
	var saved position
	err = s.call(ctx, func(in *instance) error {
		if in.ledger.Get(cursorPrefix+cursor) == nil {
			in.setCursor(cursor, position{record: in.checkpoints.kept[0].Sequence + 1})
		}
		saved = readPosition(in.ledger.Get(cursorPrefix + cursor))
		return nil
	})
	if err != nil {
		return err
	}
	for at := saved; ; {
		durable, more := s.progress()
		err := s.readEvents(ctx, &at, min(durable, at.record+idleRecords), handle)
		if next := at; at.event != saved.event || at.record >= saved.record+idleRecords {
			// If this fails the events only come again, and it is tried again with the next.
			if s.saveCursor(ctx, cursor, next) == nil {
				saved = at
			}
		}
		if errors.Is(err, wire.ErrDamaged) && s.dropped(ctx, cursor) {
			return fmt.Errorf("%w: the cursor %q has been dropped, and its events pruned", ErrInvalid, cursor)
		} else if err != nil {
			return err
		}
		if at.record <= durable {
			continue
		}
		select {
		case <-more:
		case <-ctx.Done():
			return ctx.Err()
		case <-h.closing:
			return ErrClosed
		}
	}
}

// saveCursor moves a cursor even if ctx has ended, but does not wait long for a store that hangs.
func (s *sector) saveCursor(ctx context.Context, name string, p position) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	return s.call(ctx, func(in *instance) error { in.moveCursor(name, p); return nil })
}

func (s *sector) dropped(ctx context.Context, cursor string) bool {
	var gone bool
	return s.call(ctx, func(in *instance) error { gone = in.ledger.Get(cursorPrefix+cursor) == nil; return nil }) == nil && gone
}

// moveCursor leaves a cursor that has been dropped as it is.
func (in *instance) moveCursor(name string, p position) {
	if in.ledger.Get(cursorPrefix+name) != nil {
		in.setCursor(name, p)
	}
}

// readEvents moves a position up to and past a record.
func (s *sector) readEvents(ctx context.Context, at *position, to uint64, handle func(Event) error) error {
	for rec, err := range s.log().Records(ctx, at.record, to, nil) {
		if err != nil {
			return err
		}
		for t, e := range rec.AllEvents() {
			if e.Number <= at.event {
				continue
			}
			if err := handle(s.event(t, e)); err != nil {
				return err
			}
			at.event = e.Number
		}
		at.record++
	}
	return nil
}

// DropCursor forgets a cursor of [Host.Follow], if it exists, so that it holds nothing back.
func (h *Host) DropCursor(ctx context.Context, sector, cursor string) error {
	s, err := h.sector(sector)
	if err != nil {
		return err
	}
	return s.call(ctx, func(in *instance) error {
		in.ledger.Put(cursorPrefix+cursor, nil)
		return nil
	})
}
