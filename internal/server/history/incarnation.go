package history

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/store"
)

// RemovalLog gets one empty setting for each incarnation that has been used up by the removal of a sector, and keeps the
// last. So a new sector differs from any earlier one of its name, though no name is remembered. Instances have no need of it.
const RemovalLog = SettingPrefix + "orrery.removals"

// Incarnation returns that of a sector whose log has been found empty.
func Incarnation(ctx context.Context, from store.Reader) (uint64, error) {
	_, last, err := from.Bounds(ctx, RemovalLog)
	if err != nil {
		return 0, fmt.Errorf("counting the removals: %w", err)
	}
	return last, nil
}

// EndIncarnation sees to it that new sectors get a higher one. It comes before a sector's log is removed.
func EndIncarnation(ctx context.Context, in store.Store, incarnation uint64) error {
	for {
		last, err := Incarnation(ctx, in)
		if err != nil {
			return err
		}
		if last > incarnation {
			_ = in.Prune(ctx, RemovalLog, last) // or the next removal will
			return nil
		}
		err = in.Append(ctx, RemovalLog, last+1, EncodeSetting(nil))
		if err != nil && !errors.Is(err, store.ErrConflict) {
			return fmt.Errorf("counting a removal: %w", err)
		}
	}
}
