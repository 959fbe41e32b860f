package store_test

import (
	"testing"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/storetest"
)

func TestMemoryMeetsTheContract(t *testing.T) {
	storetest.Run(t, storetest.Backend{New: func(*testing.T) func() (store.Store, error) {
		return func() (store.Store, error) { return store.NewMemory(), nil }
	}})
}
