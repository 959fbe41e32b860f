//go:build !js

package host_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
)

func TestTwoHostsGiveEachPlayerOneAvatar(t *testing.T) {
	r, g := newRing(t, patient), pilgrimage(t)
	var made, alms atomic.Int64
	join := func(name string) *site {
		return startHost(t, host.Config{Name: name, Game: g, Store: r.connect(), OnEvent: func(e host.Event) {
			switch e.Name {
			case "orrery.AvatarWanted":
				made.Add(1)
			case "pilgrimage.Alms":
				alms.Add(1)
			}
		}})
	}
	a, b := join("a"), join("b")
	succeed(t, a.Add(t.Context(), town, nil))
	players := []string{"ada", "bob", "cy"}
	allAt := func(s *site, sector string, players ...string) {
		t.Helper()
		for _, player := range players {
			eventually(t, fmt.Sprintf("%s is at %q", player, sector), func() bool { return s.pilgrimAt(player) == sector })
		}
	}
	var leaves []func()
	for _, player := range players {
		leaves = append(leaves, a.attend(player), b.attend(player))
	}
	allAt(b, town, players...)
	for _, leave := range leaves {
		leave()
	}
	allAt(b, "", players...)
	same(t, "the status of a donation", b.insist(town, "dee", 1, Donate{"ada"}).Status, game.Applied)
	eventually(t, "cy is being erased", func() bool { return b.ErasePlayer(t.Context(), "cy") == nil })

	succeed(t, a.Close(t.Context()))
	eventually(t, "all are back, and Ada has her alms", func() bool {
		for _, player := range players {
			b.attend(player) // the erasure ends it for cy, at some time
		}
		return made.Load() >= 4 && alms.Load() > 0
	})
	allAt(b, town, players...)
	same(t, "the avatars made, and the alms", [2]int64{made.Load(), alms.Load()}, [2]int64{4, 1})
}
