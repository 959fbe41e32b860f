package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/store"
)

// StoreOnce stores a value under a name unless the store has one, and returns the one that it then has.
// It is for what all sectors must agree on even if a crash comes between their seedings, such as
// the size of a map. It takes a store so that it can come before [Start].
func StoreOnce(ctx context.Context, in store.Store, name string, value []byte) ([]byte, error) {
	if err := server.CheckName("a setting's name", name); err != nil {
		return nil, err
	}
	if history.SettingPrefix+name == history.RemovalLog {
		return nil, fmt.Errorf("%w: the setting %q is the engine's own", ErrInvalid, name)
	}
	if err := history.CheckWhole(ctx, in); err != nil {
		return nil, err
	}
	if err := in.Append(ctx, history.SettingPrefix+name, 1, history.EncodeSetting(value)); err != nil && !errors.Is(err, store.ErrConflict) {
		return nil, fmt.Errorf("setting %q: %w", name, err)
	}
	return history.Setting(ctx, in, name)
}
