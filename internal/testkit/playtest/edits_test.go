//go:build !js

package playtest_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/testkit/market"
)

// meter counts the bytes that a server writes to its sockets.
type meter struct {
	net.Listener
	bytes *atomic.Int64
}

type meteredConn struct {
	net.Conn
	bytes *atomic.Int64
}

func (m meter) Accept() (net.Conn, error) {
	conn, err := m.Listener.Accept()
	return meteredConn{conn, m.bytes}, err
}

func (c meteredConn) Write(p []byte) (int, error) {
	const heartbeat = 3 // with its header
	if len(p) > heartbeat {
		c.bytes.Add(int64(len(p)))
	}
	return c.Conn.Write(p)
}

// square is a host with one sector of the market, and a Go client that watches it.
type square struct {
	*server
	keeper ecs.Entity
	client *client.Client
	mirror *ecs.World
	bytes  atomic.Int64
}

func openSquare(t *testing.T, items, people int) *square {
	g, quiet := must(game.New(market.Plugin()))(t), slog.New(slog.DiscardHandler)
	s := &square{server: &server{t: t, Host: must(host.Start(t.Context(), host.Config{Game: g, Interval: 2 * time.Millisecond, Logger: quiet}))(t)}}
	ok(t, s.Add(t.Context(), "square", func(w *ecs.World) (err error) {
		s.keeper, err = market.Seed(w, items, people)
		return err
	}))
	web := httptest.NewUnstartedServer(s.Handler(host.HandlerConfig{Authenticate: byToken}))
	web.Listener = meter{web.Listener, &s.bytes}
	web.Start()
	t.Cleanup(func() {
		ok(t, s.Close(context.Background()))
		web.Close()
	})
	s.url = web.URL
	token := func(context.Context) (string, error) { return "ada", nil }
	s.client = must(client.Dial(t.Context(), client.Config{URL: "ws" + strings.TrimPrefix(s.url, "http"), Game: g, Token: token, Logger: quiet}))(t)
	t.Cleanup(s.client.Close)
	mirror := s.client.Watch("square")
	s.mirror = mirror.World()
	s.until(mirror.Live)
	return s
}

func (s *square) until(done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		ok(s.t, s.client.Update())
		if time.Now().After(deadline) {
			s.t.Fatal("the mirror has not followed")
		}
	}
}

// expectSmall makes a change, waits until the mirror shows it, and checks that it has taken tens of bytes.
func (s *square) expectSmall(name string, change func(*ecs.World) error, shows func() bool) {
	s.t.Helper()
	before := s.bytes.Load()
	ok(s.t, s.Do(s.t.Context(), "square", change))
	s.until(shows)
	size := s.bytes.Load() - before
	s.t.Logf("%s takes %d bytes", name, size)
	if size == 0 || size > 64 {
		s.t.Errorf("%s takes %d bytes, want tens", name, size)
	}
}

func TestOneItemOf500TakesTensOfBytes(t *testing.T) {
	s, sword := openSquare(t, 500, 0), market.Item{Name: "sword"}
	for n, edit := range []func(market.Inventory) market.Inventory{
		func(items market.Inventory) market.Inventory { items[250].Count = -1; return items },
		func(items market.Inventory) market.Inventory { return slices.Insert(items, 3, sword) },
		func(items market.Inventory) market.Inventory { return append(items, sword) },
		func(items market.Inventory) market.Inventory { return slices.Delete(items, 100, 101) },
	} {
		var want string
		s.expectSmall(fmt.Sprint("edit ", n), func(w *ecs.World) error {
			items := ecs.Of[market.Inventory](w).Mut(s.keeper)
			*items = edit(*items)
			want = market.Picture(w, s.keeper, false)
			return nil
		}, func() bool { return market.Picture(s.mirror, s.keeper, true) == want })
	}
	s.expectSmall("a price", func(w *ecs.World) error {
		ecs.ResourceOf[market.Board](w).Mut().Prices["item 7"] = -1
		return nil
	}, func() bool {
		board, _ := ecs.ResourceOf[market.Board](s.mirror).Get()
		return board.Prices["item 7"] == -1 && len(board.Prices) == 500
	})
}

func TestOneEdgeOf200000TakesTensOfBytes(t *testing.T) {
	s := openSquare(t, 0, 200_000)
	mirrored := ecs.RelationOf[market.Knows](s.mirror)
	people := mirrored.Targets(s.keeper)
	one := people[1000]
	set := func(trust int32) func(*ecs.World) error {
		return func(w *ecs.World) error {
			return ecs.RelationOf[market.Knows](w).Set(s.keeper, one, market.Knows{Trust: trust})
		}
	}
	shows := func(trust int32) func() bool {
		return func() bool {
			edge, _ := mirrored.Get(s.keeper, one)
			return edge.Trust == trust
		}
	}
	s.expectSmall("changing an edge", set(1), shows(1))
	s.expectSmall("removing an edge", func(w *ecs.World) error { return ecs.RelationOf[market.Knows](w).Remove(s.keeper, one) }, shows(0))
	s.expectSmall("adding an edge", set(2), shows(2))
	want := append(slices.Delete(people, 1000, 1001), one)
	if got := mirrored.Targets(s.keeper); len(got) != 200_000 || !slices.Equal(got, want) {
		t.Errorf("the mirror has %d edges, or has them in another order", len(got))
	}
}

func TestAClientThatDoesNotAskGetsWholeValues(t *testing.T) {
	s := openSquare(t, 500, 0)
	p := s.join("bob")
	p.watch("square", 0)
	ok(t, s.Do(t.Context(), "square", func(w *ecs.World) error {
		(*ecs.Of[market.Inventory](w).Mut(s.keeper))[250].Count++
		return nil
	}))
	section := protocol.ReadFrame(p.next(protocol.Frame), p.greeting.Manifest).Sections[0]
	if row := section.Rows[0].Data; section.Type.IsEdit(row) || !strings.Contains(string(row), "item 499") {
		t.Errorf("the row is %.40x", row)
	}
}

func TestAMirrorFollowsRandomEditsOverASocket(t *testing.T) {
	s := openSquare(t, 50, 100)
	trader := market.NewTrader(1, s.keeper)
	for round := int32(3); round <= 120; round += 3 {
		var want string
		for range 3 {
			ok(t, s.Do(t.Context(), "square", func(w *ecs.World) error {
				err := trader.Trade(w)
				want = market.Picture(w, s.keeper, false)
				return err
			}))
		}
		s.until(func() bool {
			board, _ := ecs.ResourceOf[market.Board](s.mirror).Get()
			return board.Round == round
		})
		if diff := cmp.Diff(want, market.Picture(s.mirror, s.keeper, true)); diff != "" {
			t.Fatalf("round %d: the mirror differs:\n%s", round, diff)
		}
	}
}
