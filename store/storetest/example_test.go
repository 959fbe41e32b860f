package storetest_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/storetest"
)

// A back end's test passes a value like this one to Run.
func ExampleBackend() {
	backend := storetest.Backend{
		New: func(*testing.T) func() (store.Store, error) {
			// A durable back end makes its folder or server here.
			return func() (store.Store, error) { return store.NewMemory(), nil }
		},
	}
	s, err := backend.New(nil)()
	fmt.Println(err, s.Close())
	// Output: <nil> <nil>
}
