package history

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/store"
)

// EncodeSetting returns the one record of a setting's log: the value, after its hash.
func EncodeSetting(value []byte) []byte {
	hash := sha256.Sum256(value)
	return append(hash[:], value...)
}

// Setting returns the value of a setting that exists.
func Setting(ctx context.Context, from store.Reader, name string) ([]byte, error) {
	for stored, err := range from.Read(ctx, SettingPrefix+name, 1) {
		if err != nil {
			return nil, fmt.Errorf("setting %q: %w", name, err)
		}
		if data := stored.Data; len(data) >= sha256.Size && record.Hash(data) == sha256.Sum256(data[sha256.Size:]) {
			return data[sha256.Size:], nil
		}
	}
	return nil, fmt.Errorf("setting %q: %w", name, wire.ErrDamaged)
}
