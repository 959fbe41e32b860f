package home

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// Under entryPrefix and a player is an [Entry], unless that is zero.
const entryPrefix = "avatar/"

// Phase is where a player's avatar is. The numbers are stored.
type Phase uint8

// The phases.
const (
	// AtRest means that it is in the vault, or that there is none.
	AtRest Phase = iota
	// Making waits for the verdict of the sector that is to make it.
	Making
	// Out means that it is in a sector or between two, or that the news of its end is on its way.
	Out
	// Settling means that it is in the vault, and stays there until no more timers can follow it.
	Settling
	// Returning waits for the verdict of the sector that it has been offered to. The vault has it until then.
	Returning
)

// Entry is what a home knows of a player, besides what is in the vault.
type Entry struct {
	Phase Phase
	// Erasing is set until the avatar is gone. Forgetting then is, until every sector up to the last has been asked
	// to remove the player's results. Forgotten is the name of the last so far.
	Erasing, Forgetting bool
	Forgotten           string
	// From, Number and Members are those of the parcel of an avatar that is Settling.
	From    string
	Number  uint64
	Members []entity.Entity
}

// IsZero reports whether there is nothing to keep.
func (e *Entry) IsZero() bool { return e.Phase == AtRest && !e.Erasing && !e.Forgetting }

// Store writes a player's entry to a ledger.
func (e *Entry) Store(ledger *record.Ledger, player string) {
	if e.IsZero() {
		ledger.Put(entryPrefix+player, nil)
		return
	}
	dst := wire.AppendString(wire.AppendBool(wire.AppendBool([]byte{byte(e.Phase)}, e.Erasing), e.Forgetting), e.Forgotten)
	dst = wire.AppendCount(wire.AppendUvarint(wire.AppendString(dst, e.From), e.Number), len(e.Members))
	for _, member := range e.Members {
		dst = wire.AppendUvarint(dst, uint64(member))
	}
	ledger.Put(entryPrefix+player, dst)
}

// ReadEntries returns the entries in a ledger, by player.
func ReadEntries(ledger *record.Ledger) (map[string]Entry, error) {
	entries := map[string]Entry{}
	for _, p := range ledger.Under(entryPrefix) {
		r := wire.NewReader(p.Value)
		e := Entry{Phase: Phase(r.UpTo(uint64(Returning))), Erasing: r.Bool(), Forgetting: r.Bool(), Forgotten: r.Text()}
		e.From, e.Number = r.Text(), r.Uvarint()
		for range r.Count(1) {
			e.Members = append(e.Members, entity.Entity(r.UpTo(entity.Max)))
		}
		if err := r.End(); err != nil {
			return nil, fmt.Errorf("the avatar of player %q: %w", p.Key, err)
		}
		entries[p.Key] = e
	}
	return entries, nil
}

// HasWork reports whether a home with some ledger must be loaded, even if nobody comes.
func HasWork(ledger *record.Ledger) bool {
	return slices.ContainsFunc([]string{entryPrefix, unwrittenPrefix, droppedPrefix}, func(prefix string) bool {
		return len(ledger.Under(prefix)) > 0
	})
}
