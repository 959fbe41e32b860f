package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/home"
	"github.com/orrery/orrery/store"
)

// ParkedAvatar is an avatar that a home keeps.
type ParkedAvatar struct {
	Player, Home string
	// Chain has its tree, and then the timers and the mail that have come for it.
	Chain []home.Link
	// Returning means that it has been offered to a sector, which may already have it. Its parcel is in the home's
	// outbox, as a letter, and handoff.Audit tells whether that is still in transit.
	Returning bool
}

// EachParked calls visit for each parked avatar of a stopped game, and needs none of the game's code. Its error names
// each blob that is missing, damaged or an orphan.
func EachParked(ctx context.Context, from store.Reader, visit func(ParkedAvatar)) error {
	names, err := Sectors(ctx, from)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !rules.IsHome(name) }) {
		log := &Log{Store: from, Sector: name}
		state, failure := log.Latest(ctx)
		if failure == nil {
			_, failure = log.eachParked(ctx, state, visit)
		}
		err = errors.Join(err, failure)
	}
	return err
}

// eachParked is EachParked for the latest state of one home. It returns that home's entries.
func (h *Log) eachParked(ctx context.Context, state *record.State, visit func(ParkedAvatar)) (map[string]home.Entry, error) {
	stored, unlisted := h.Store.Checkpoints(ctx, h.Sector)
	entries, unread := home.ReadEntries(state.Ledger)
	vault, err := home.OpenVault(state.Ledger, &h.Types, func(name string) ([]byte, error) { return h.Store.Checkpoint(ctx, h.Sector, name) })
	err = errors.Join(err, unlisted, unread)
	if err == nil {
		err = vault.Audit(stored, func(chain []home.Link) {
			player := chain[0].Player
			visit(ParkedAvatar{player, h.Sector, chain, entries[player].Phase == home.Returning})
		})
	}
	if err != nil {
		return nil, fmt.Errorf("sector %q: %w", h.Sector, err)
	}
	return entries, nil
}
