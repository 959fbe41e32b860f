//go:build !js

package playtest_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/value/wire"
)

// upgrade opens a WebSocket by hand, with some more lines in its header.
func (s *server) upgrade(header string) net.Conn {
	s.t.Helper()
	address := strings.TrimPrefix(s.url, "http://")
	c := must(net.Dial("tcp", address))(s.t)
	s.t.Cleanup(func() { _ = c.Close() })
	ok(s.t, c.SetDeadline(time.Now().Add(patience)))
	must(fmt.Fprintf(c, "GET / HTTP/1.1\r\nHost: %s\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"+
		"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Protocol: orrery.1\r\n%s\r\n", address, header))(s.t)
	must(c.Read(make([]byte, 512)))(s.t)
	return c
}

// frame returns the start of a WebSocket frame that claims some size, with a mask of zero.
func frame(first byte, size int, payload []byte) []byte {
	head := []byte{first, 0x80 | byte(size)}
	if size > 125 {
		head = binary.BigEndian.AppendUint64([]byte{first, 0xff}, uint64(size))
	}
	return append(append(head, 0, 0, 0, 0), payload...)
}

func helloFrame(token string) []byte {
	hello := protocol.Call{Kind: protocol.Hello, Token: token}.Append(nil)
	return frame(0x82, len(hello), hello)
}

func mustBeDropped(t *testing.T, c net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, c); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the socket is still open")
	}
}

func TestASocketThatStopsHalfwayIsDropped(t *testing.T) {
	t.Parallel()
	s := serve(t, nil, host.HandlerConfig{Idle: 300 * time.Millisecond})
	var sockets []net.Conn
	for _, before := range [][]byte{nil, helloFrame("ada")} {
		for _, part := range [][]byte{{0x82}, frame(0x82, 100, []byte{1}), frame(0x02, 1, []byte{1}), frame(0x82, 1<<20, make([]byte, 140<<10))} {
			c := s.upgrade("")
			_, _ = c.Write(append(before, part...)) // it may be dropped before all is written
			sockets = append(sockets, c)
		}
	}
	for _, c := range sockets {
		mustBeDropped(t, c)
	}
}

func TestAMessageThatTricklesIsDropped(t *testing.T) {
	t.Parallel()
	s := serve(t, nil, host.HandlerConfig{Idle: 300 * time.Millisecond})
	for _, start := range [][]byte{nil, append(helloFrame("ada"), frame(0x02, 0, nil)...)} {
		c := s.upgrade("")
		must(c.Write(start))(t)
		go func() {
			for err := error(nil); err == nil; time.Sleep(20 * time.Millisecond) {
				_, err = c.Write(frame(0x8a, 0, nil)) // a pong
			}
		}()
		mustBeDropped(t, c)
	}
}

func TestCloseDoesNotWaitForASocketThatStopsHalfway(t *testing.T) {
	t.Parallel()
	s := serve(t, nil, host.HandlerConfig{Idle: time.Hour})
	c := s.upgrade("")
	must(c.Write(append(helloFrame("ada"), frame(0x82, 1<<20, make([]byte, 140<<10))...)))(t)
	must(c.Read(make([]byte, 1)))(t)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	ok(t, s.Close(ctx))
	mustBeDropped(t, c)
}

func TestALargeHeaderIsRefused(t *testing.T) {
	s := serve(t, nil, host.HandlerConfig{})
	for _, c := range []struct{ lines, size, want int }{{1, 16_000, 101}, {1, 40_000, 431}, {300, 1, 431}} {
		header := http.Header{"Cookie": slices.Repeat([]string{strings.Repeat("x", c.size)}, c.lines)}
		socket, response, _ := websocket.Dial(t.Context(), s.url, &websocket.DialOptions{HTTPHeader: header})
		if response.StatusCode != c.want {
			t.Errorf("%+v gets %d", c, response.StatusCode)
		}
		if socket != nil {
			_ = socket.CloseNow()
		}
	}
}

func TestASteadyDownloadMayTakeLongerThanIdle(t *testing.T) {
	t.Parallel()
	s := serve(t, nil, host.HandlerConfig{Idle: time.Second})
	ok(t, s.Add(t.Context(), "library", func(w *ecs.World) error { spawnSigns(w, 3000); return nil }))
	p := s.join("ada")
	p.send(protocol.Call{Kind: protocol.Watch, Sector: "library"})
	for size := int64(0); size < 24e6; {
		_, r, err := p.socket.Reader(p.ctx)
		for n := int64(0); err == nil; size += n {
			n, err = io.CopyN(io.Discard, r, 1<<20)
			time.Sleep(120 * time.Millisecond)
		}
		if !errors.Is(err, io.EOF) {
			t.Fatalf("after %d bytes: %v", size, err)
		}
	}
	p.write(1, "still here")
}

func TestSilentSocketsMakeRoomForPlayers(t *testing.T) {
	s := serve(t, nil, host.HandlerConfig{MaxConnections: 16, Idle: time.Hour})
	var silent []net.Conn
	for range 40 {
		silent = append(silent, s.upgrade(""))
	}
	for n := range 16 {
		s.join(fmt.Sprint("pupil ", n))
	}
	for _, c := range silent[:25] {
		mustBeDropped(t, c)
	}
}

func TestAnAddressThatHasEveryPlaceGivesWay(t *testing.T) {
	s := serve(t, nil, host.HandlerConfig{MaxConnections: 4, AddressHeader: "X-Forwarded-For"})
	var crowd []*player
	for n := range 4 {
		crowd = append(crowd, s.join(fmt.Sprint("guest ", n)))
	}
	c := s.upgrade("X-Forwarded-For: 127.0.0.1, 192.0.2.1\r\n")
	must(c.Write(helloFrame("ada")))(t)
	welcome := make([]byte, 16)
	must(io.ReadFull(c, welcome))(t)
	if !strings.Contains(string(welcome), "ada") {
		t.Errorf("the newcomer got %q", welcome)
	}
	crowd[3].closedWith(websocket.StatusTryAgainLater)
	crowd[0].write(1, "still here")
}

func TestLimitsAreForAllOfAPlayersConnections(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		access host.HandlerConfig
		text   string
	}{
		"messages": {host.HandlerConfig{Rate: 1e-4}, "short"},
		"bytes":    {host.HandlerConfig{ByteRate: 1e-4}, strings.Repeat("long", 3000)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, nil, c.access)
			first := s.join("ada")
			first.write(1, c.text)
			ok(t, first.socket.Close(websocket.StatusNormalClosure, ""))
			second := s.join("ada")
			second.send(second.call(protocol.Command, "signs.Write", 2, "hours early, "+c.text))
			s.join("bob").write(1, c.text)
			ok(t, s.Close(context.Background()))
			for close(s.events); len(s.events) > 0; {
				if written, _ := (<-s.events).Payload.(Written); strings.HasPrefix(written.Text, "hours") {
					t.Error("the second command has run")
				}
			}
		})
	}
}

func TestAPlayerWhoStaysOverTheRateIsNotDropped(t *testing.T) {
	t.Parallel()
	p := serve(t, nil, host.HandlerConfig{Rate: 10, Idle: 400 * time.Millisecond}).join("ada")
	const commands = 30
	for id := range uint64(commands) {
		p.send(p.call(protocol.Command, "signs.Write", id+1, "again"))
	}
	for range commands {
		p.next(protocol.Result)
	}
}

func TestAQuietConnectionGetsHeartbeats(t *testing.T) {
	t.Parallel()
	p := serve(t, nil, host.HandlerConfig{}).join("ada")
	p.next(protocol.Heartbeat)
	p.next(protocol.Heartbeat)
}

func (s *server) metric(name string) float64 {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(s.Metrics())
	for _, family := range must(registry.Gather())(s.t) {
		if family.GetName() == name {
			return family.Metric[0].GetGauge().GetValue()
		}
	}
	s.t.Fatalf("there is no metric %s", name)
	return 0
}

// addLargeSector adds one whose snapshot has 8 MB.
func (s *server) addLargeSector() { s.addLargeSectorAs("library") }

func (s *server) addLargeSectorAs(name string) {
	ok(s.t, s.Add(s.t.Context(), name, func(w *ecs.World) error {
		spawnSigns(w, 1000)
		return w.SetKey(w.Spawn(Sign{}), "sign")
	}))
}

func spawnSigns(w *ecs.World, n int) {
	for range n {
		w.Spawn(Sign{strings.Repeat("x", 8000)})
	}
}

// deafWatchers has each player watch the large sector in a frame of its own, and read nothing. It returns
// the most bytes that have waited for them.
func (s *server) deafWatchers(players []string) (most float64) {
	for _, name := range players {
		p := s.join(name)
		p.send(protocol.Call{Kind: protocol.Watch, Sector: "library"})
		call := p.call(protocol.Command, "signs.Write", uint64(time.Now().UnixMicro()), "behind the watch")
		call.Sector = "library"
		p.send(call)
		for await[Written](s).Player != name {
			continue
		}
		most = max(most, s.metric("orrery_unsent_bytes"))
	}
	return most
}

// The subtests take turns. A sector puts off a snapshot by many times what the last one took, so each would slow the other.
func TestPlayersWhoDoNotReadHoldBoundedMemory(t *testing.T) {
	if !*long {
		t.Skip("it needs -long")
	}
	t.Parallel()
	const snapshot = 8.1e6
	t.Run("one player", func(t *testing.T) {
		s := serve(t, nil, host.HandlerConfig{})
		s.addLargeSector()
		if most := s.deafWatchers(strings.Fields(strings.Repeat("ada ", 8))); most < 8e6 || most > 16<<20+snapshot {
			t.Errorf("%.0f bytes have waited", most)
		}
		s.join("bob").watch("library", 0)
	})
	t.Run("one player in many sectors", func(t *testing.T) {
		s := serve(t, nil, host.HandlerConfig{})
		for _, name := range strings.Split("abcde", "") {
			s.addLargeSectorAs(name)
			s.join("ada").send(protocol.Call{Kind: protocol.Watch, Sector: name})
			await[game.Joined](s)
			for range 10 { // each waits for a frame, and the snapshot takes a few
				ok(t, s.Do(t.Context(), name, func(*ecs.World) error { return nil }))
			}
		}
		if waiting := s.metric("orrery_unsent_bytes"); waiting < 16<<20 || waiting > 16<<20+snapshot {
			t.Errorf("%.0f bytes wait", waiting)
		}
	})
	t.Run("many", func(t *testing.T) {
		s := serve(t, nil, host.HandlerConfig{Idle: 10 * patience})
		s.addLargeSector()
		if most := s.deafWatchers(strings.Split("abcdefghijklmn", "")); most < 8e6 || most > 64<<20+snapshot {
			t.Errorf("%.0f bytes have waited", most)
		}
		s.join("bob").watch("library", 0) // for whom some of them are dropped
	})
}

func TestAResultFollowsASnapshotThatIsWrittenInSlices(t *testing.T) {
	s := serve(t, nil, host.HandlerConfig{})
	s.addLargeSector()
	p := s.join("ada")
	p.send(protocol.Call{Kind: protocol.Watch, Sector: "library"})
	call := p.call(protocol.Command, "signs.Write", 1, "behind the watch")
	call.Sector = "library"
	if outcome := p.outcome(call, protocol.Result); outcome.Status != protocol.Applied || len(p.frames) == 0 {
		t.Fatalf("the outcome is %+v, after %d frames", outcome, len(p.frames))
	}
	var sign []byte
	events := 0
	for n, data := range p.frames {
		r := wire.NewReader(data[1:])
		frame := protocol.ReadFrame(r, p.greeting.Manifest)
		if ok(t, r.End()); frame.Snapshot != (n == 0) || frame.Snapshot && len(frame.Born) != 1001 {
			t.Errorf("frame %d brings %d entities, and is a snapshot: %v", n, len(frame.Born), frame.Snapshot)
		}
		for _, section := range frame.Sections {
			sign = section.Rows[len(section.Rows)-1].Data
		}
		events += len(frame.Events)
	}
	if events != 1 || !strings.HasSuffix(string(sign), "behind the watch") {
		t.Errorf("before the result come %d events, and a sign of %d bytes", events, len(sign))
	}
}

func TestAWrongNameGetsAPlayerNoHint(t *testing.T) {
	s := serve(t, nil, host.HandlerConfig{})
	p := s.join("ada")
	p.send(protocol.Call{Kind: protocol.Watch, Sector: "hal"})
	r := p.next(protocol.Unwatched)
	r.Text()
	r.Bool()
	_, err := s.Submit(t.Context(), "hal", host.Command{Player: game.Player{ID: "ada"}, ID: 1, Payload: Write{}})
	if reason := r.Text(); strings.Contains(reason, "hall") || !strings.Contains(fmt.Sprint(err), `"hall"`) {
		t.Errorf("the player is told %q, and the server's own code %q", reason, err)
	}
}

// lines is a log that counts the lines with some text.
type lines struct {
	with  string
	count atomic.Int32
}

func (l *lines) Write(line []byte) (int, error) {
	if strings.Contains(string(line), l.with) {
		l.count.Add(1)
	}
	return len(line), nil
}

func TestARefusedOriginIsLoggedAtABoundedRate(t *testing.T) {
	log := &lines{with: "http://localhost:5173"}
	h := must(host.Start(t.Context(), host.Config{Game: signs(t), Logger: slog.New(slog.NewTextHandler(log, nil))}))(t)
	defer func() { ok(t, h.Close(context.Background())) }()
	web := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: host.Guests()}))
	defer web.Close()
	var pages sync.WaitGroup
	for range 200 {
		pages.Go(func() {
			_, _, err := websocket.Dial(t.Context(), web.URL, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {log.with}}})
			if err == nil {
				t.Error("the page has connected")
			}
		})
	}
	pages.Wait()
	if n := log.count.Load(); n == 0 || n > 100 {
		t.Errorf("%d lines were logged", n)
	}
}
