//go:build !js

package host_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
)

// applied gives an order until its sector is available.
func (c *caving) applied(sector string, o CaveOrder) game.Result {
	c.t.Helper()
	c.orders++
	result := c.insist(sector, c.config.Name+"boss", c.orders, o)
	same(c.t, "the result: "+result.Reason, result.Status, game.Applied)
	return result
}

func (c *caving) dial(player string) *client.Client {
	c.t.Helper()
	server := httptest.NewServer(c.Handler(host.HandlerConfig{Authenticate: func(*http.Request, string) (game.Player, error) { return game.Player{ID: player}, nil }}))
	c.t.Cleanup(server.Close)
	conn, err := client.Dial(c.t.Context(), client.Config{URL: server.URL, Game: c.config.Game, Logger: silent})
	succeed(c.t, err)
	c.t.Cleanup(conn.Close)
	return conn
}

func TestInstancesOnACluster(t *testing.T) {
	r, heroes := newRing(t, patient), caverNames(4)
	a := startCaving(t, host.Config{Name: "a", Store: r.connect()}, heroes[:2]...)
	b := startCaving(t, host.Config{Name: "b", Store: r.connect()})
	succeed(t, b.Add(t.Context(), "farm", seedCavers(heroes[2:]...)))
	a.sees(map[string]int{"a": 1, "b": 1})

	a.applied(town, CaveOrder{Verb: "join", Heroes: heroes[:1]})
	eventually(t, "the other host lists it", func() bool {
		open := replyOf[[]game.Listing[Cave]](t, b.applied("farm", CaveOrder{}))
		return len(open) == 1 && open[0].Players == 1
	})
	b.applied("farm", CaveOrder{Verb: "join", Heroes: heroes[2:3]})
	eventually(t, "they have met", func() bool {
		return strings.HasPrefix(b.where(heroes[0]), "cave") && b.where(heroes[0]) == b.where(heroes[2])
	})
	cave := b.where(heroes[0])

	guest, stranger := b.dial(heroes[0]), b.dial(heroes[1])
	same(t, "the sectors that a player is told", guest.Sectors(), []string{"farm", town})
	seen, refused := guest.Watch(cave), stranger.Watch(cave)
	eventually(t, "the guest watches", func() bool { return guest.Update() == nil && seen.Live() })
	eventually(t, "the stranger is refused", func() bool { return stranger.Update() == nil && refused.Err() != nil })
	failsWith(t, refused.Err(), client.ErrRefused, "no tree")

	b.applied(cave, CaveOrder{Verb: "close"})
	eventually(t, "the guest is told", func() bool { return guest.Update() == nil && seen.Err() != nil })
	failsWith(t, seen.Err(), client.ErrRefused, "has closed")
	isGone := func() bool { return len(a.names()) == 2 && len(b.names()) == 2 }
	eventually(t, "it is gone", isGone)
	eventually(t, "they are back", func() bool { return a.where(heroes[0]) == town && a.where(heroes[2]) == "farm" })

	a.events.take()
	b.events.take()
	a.applied(town, CaveOrder{Verb: "write", To: cave})
	eventually(t, "late mail bounces", func() bool {
		return len(eventsOfType[game.Bounced](slices.Concat(a.events.take(), b.events.take()))) > 0
	})
	a.hasOnly("farm", town)

	// A name is used again, by whichever host did not have it.
	for _, by := range []*caving{a, b} {
		eventually(t, "the farm is removed", func() bool {
			err := by.Remove(t.Context(), "farm", town)
			if !errors.Is(err, host.ErrUnavailable) {
				succeed(t, err)
			}
			return err == nil
		})
		succeed(t, by.Add(t.Context(), "farm", nil))
		a.sees(map[string]int{"a": 1, "b": 1})
		b.sees(map[string]int{"a": 1, "b": 1})
		by.applied(town, CaveOrder{To: "farm", Heroes: heroes[3:]})
		eventually(t, "a tree is in the new farm", func() bool {
			return a.where(heroes[2]) == town && a.where(heroes[3]) == "farm" && b.where(heroes[3]) == "farm"
		})
	}
}
