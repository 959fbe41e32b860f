//go:build !js

package lag_test

import (
	"bytes"
	"io"
	"net"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/lag"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// echo returns a link to a server that sends back what it gets.
func echo(t *testing.T, delay lag.Delay) *lag.Link {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				_, _ = io.Copy(conn, conn)
				_ = conn.Close()
			}()
		}
	}()
	link, err := lag.Listen(listener.Addr().String(), delay, 1)
	must(t, err)
	t.Cleanup(link.Close)
	return link
}

func dial(t *testing.T, link *lag.Link) *net.TCPConn {
	conn, err := net.Dial("tcp", link.Addr())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn.(*net.TCPConn)
}

func ping(conn net.Conn) error {
	if _, err := conn.Write([]byte{1}); err != nil {
		return err
	}
	_, err := conn.Read(make([]byte, 1))
	return err
}

func TestJitterKeepsOrderUpToTheEnd(t *testing.T) {
	conn := dial(t, echo(t, lag.Delay{RoundTrip: 20 * time.Millisecond, Jitter: 20 * time.Millisecond}))
	var sent []byte
	for n := range byte(50) {
		sent = append(sent, n)
		_, err := conn.Write([]byte{n})
		must(t, err)
		time.Sleep(100 * time.Microsecond)
	}
	must(t, conn.CloseWrite())
	got, err := io.ReadAll(conn)
	if err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestNothingArrivesEarly(t *testing.T) {
	const least = 40 * time.Millisecond
	link := echo(t, lag.Delay{})
	conn := dial(t, link)
	for _, slow := range []func(){func() { link.Stall(least) }, func() { link.SetDelay(lag.Delay{RoundTrip: least}) }} {
		began := time.Now()
		slow()
		must(t, ping(conn))
		if took := time.Since(began); took < least {
			t.Errorf("a round trip takes %v", took)
		}
	}
}

func TestBreakEndsOnlyThePresentConnections(t *testing.T) {
	link := echo(t, lag.Delay{})
	conn := dial(t, link)
	must(t, ping(conn))
	link.Stall(time.Hour)
	link.Break()
	if ping(conn) == nil {
		t.Error("a connection outlives a break")
	}
	link.Stall(0)
	must(t, ping(dial(t, link)))
}
