//go:build !wasm

package sqlite_test

import (
	"testing"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
	"github.com/orrery/orrery/store/storetest"
)

func TestMeetsTheContract(t *testing.T) {
	storetest.Run(t, storetest.Backend{Durable: true, New: func(t *testing.T) func() (store.Store, error) {
		dir := t.TempDir()
		return func() (store.Store, error) { return sqlite.Open(t.Context(), dir) }
	}})
}
