//go:build !js

package jetstream

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/internal/natstest"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/storetest"
)

func TestContract(t *testing.T) {
	for _, servers := range []int{1, 3} {
		t.Run(fmt.Sprint(servers), func(t *testing.T) {
			t.Parallel()
			url, games := natstest.Start(t, servers).URL(), 0
			storetest.Run(t, storetest.Backend{Durable: true, New: func(t *testing.T) func() (store.Store, error) {
				games++
				return func() (store.Store, error) { return Open(t.Context(), url, Name(fmt.Sprint("game-", games))) }
			}})
		})
	}
}
