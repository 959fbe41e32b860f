package history

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/store"
)

// SettingPrefix starts the name of each log that is no sector's.
const SettingPrefix = "@"

// GameLog is the log of the engine's own facts about a whole game, whose records are the releases
// that have run it on a cluster. Each is encoded as a setting's is.
const GameLog = SettingPrefix

// EncodeSetting returns the one record of a setting's log: the value, after its hash.
func EncodeSetting(value []byte) []byte {
	hash := sha256.Sum256(value)
	return append(hash[:], value...)
}

// intact reports whether data is what EncodeSetting returns.
func intact(data []byte) bool {
	return len(data) >= sha256.Size && record.Hash(data) == sha256.Sum256(data[sha256.Size:])
}

// Setting returns the value of a setting that exists.
func Setting(ctx context.Context, from store.Reader, name string) ([]byte, error) {
	for stored, err := range from.Read(ctx, SettingPrefix+name, 1) {
		if err != nil {
			return nil, fmt.Errorf("setting %q: %w", name, err)
		}
		if intact(stored.Data) {
			return stored.Data[sha256.Size:], nil
		}
	}
	return nil, fmt.Errorf("setting %q: %w", name, wire.ErrDamaged)
}

// VerifySetting checks a log that is no sector's: a setting's one record, or all of [GameLog] or [RemovalLog].
func VerifySetting(ctx context.Context, from store.Reader, log string) error {
	what := fmt.Sprintf("setting %q", strings.TrimPrefix(log, SettingPrefix))
	if log == GameLog {
		what = "the game's own log"
	}
	next := uint64(1)
	if log == RemovalLog {
		first, _, err := from.Bounds(ctx, log)
		if err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		next = max(first, 1)
	}
	for stored, err := range from.Read(ctx, log, next) {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", what, err)
		case stored.Sequence != next:
			return fmt.Errorf("%s: %w: record %d is missing", what, wire.ErrDamaged, next)
		case next > 1 && log != GameLog && log != RemovalLog:
			return fmt.Errorf("%s: %w: it must have only record 1", what, wire.ErrDamaged)
		case !intact(stored.Data):
			return fmt.Errorf("%s: %w: record %d does not match its hash", what, wire.ErrDamaged, next)
		}
		next++
	}
	return nil
}
