package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
		err = errors.Join(err, eachParkedIn(ctx, &Log{Store: from, Sector: name}, visit))
	}
	return err
}

func eachParkedIn(ctx context.Context, log *Log, visit func(ParkedAvatar)) error {
	state, err := log.Latest(ctx)
	if err != nil {
		return err
	}
	stored, unlisted := log.Store.Checkpoints(ctx, log.Sector)
	entries, unread := home.ReadEntries(state.Ledger)
	vault, err := home.OpenVault(state.Ledger, &log.Types, func(name string) ([]byte, error) { return log.Store.Checkpoint(ctx, log.Sector, name) })
	err = errors.Join(err, unlisted, unread)
	if err == nil {
		err = vault.Audit(stored, func(chain []home.Link) {
			player := chain[0].Player
			visit(ParkedAvatar{player, log.Sector, chain, entries[player].Phase == home.Returning})
		})
	}
	if err != nil {
		return fmt.Errorf("sector %q: %w", log.Sector, err)
	}
	return nil
}
