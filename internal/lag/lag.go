// Package lag is a slow network on one machine: a TCP proxy that delays what it passes on, and can stall or break.
// It imports only the standard library.
package lag

import (
	"context"
	"math/rand/v2"
	"net"
	"sync"
	"time"
)

const (
	// chunkSize is the most bytes that are read at once, and maxChunks how many such reads may be under way in
	// one direction. Past that the sender is held back, as by a full window.
	chunkSize = 16 << 10
	maxChunks = 1024
)

// Delay is how slow a link is. The zero value adds nothing.
type Delay struct {
	// RoundTrip is the mean time there and back. Each direction takes half.
	RoundTrip time.Duration
	// Jitter is how much a round trip may be longer or shorter. Each direction varies evenly, by up to half of it
	// either way. Bytes keep their order, so a late chunk holds up those behind it.
	Jitter time.Duration
}

// Link passes the connections that are made to it on to one server. Any goroutine may use it.
type Link struct {
	listener net.Listener
	target   string
	seed     uint64
	tasks    sync.WaitGroup

	mu           sync.Mutex // guards the rest
	delay        Delay
	stalledUntil time.Time
	// open ends when the present connections are to be cut, which cut does.
	open   context.Context
	cut    context.CancelFunc
	closed bool
}

// Listen starts a link to target, a host and port, on a free port of the loopback interface. The seed decides the jitter.
func Listen(target string, delay Delay, seed uint64) (*Link, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &Link{listener: listener, target: target, seed: seed, delay: delay}
	l.open, l.cut = context.WithCancel(context.Background())
	l.tasks.Go(l.accept)
	return l, nil
}

// Addr returns the host and port to connect to.
func (l *Link) Addr() string { return l.listener.Addr().String() }

// SetDelay changes the delay of all that is sent from here on.
func (l *Link) SetDelay(delay Delay) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.delay = delay
}

// Stall lets nothing arrive for a while, in either direction. Nothing is lost.
func (l *Link) Stall(length time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stalledUntil = time.Now().Add(length)
}

// Break closes every connection, and loses what is under way. New ones can be made.
func (l *Link) Break() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut()
	if !l.closed {
		l.open, l.cut = context.WithCancel(context.Background())
	}
}

// Close breaks the link for good. No goroutine of it outlives the call.
func (l *Link) Close() {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	l.Break()
	_ = l.listener.Close() // it may be closed
	l.tasks.Wait()
}

func (l *Link) accept() {
	for number := uint64(0); ; number++ {
		client, err := l.listener.Accept()
		if err != nil {
			return
		}
		l.mu.Lock()
		open := l.open
		l.mu.Unlock()
		l.tasks.Go(func() { l.serve(open, client.(*net.TCPConn), number) })
	}
}

// serve joins a client to the server, until both have finished or ctx ends.
func (l *Link) serve(ctx context.Context, client *net.TCPConn, number uint64) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", l.target)
	if err != nil {
		return
	}
	server := conn.(*net.TCPConn)
	context.AfterFunc(ctx, func() { _ = server.Close() })

	var both sync.WaitGroup
	for direction, ends := range [][2]*net.TCPConn{{client, server}, {server, client}} {
		chunks := make(chan chunk, maxChunks)
		random := rand.New(rand.NewPCG(l.seed, 2*number+uint64(direction)))
		both.Go(func() { l.read(ctx, ends[0], chunks, random) })
		both.Go(func() {
			if l.write(ctx, ends[1], chunks) != nil {
				cancel()
			}
		})
	}
	both.Wait()
}

// A chunk is bytes that are under way. One with none is the end of the stream.
type chunk struct {
	data []byte
	due  time.Time
}

func (l *Link) read(ctx context.Context, from net.Conn, chunks chan<- chunk, random *rand.Rand) {
	buffer := make([]byte, chunkSize)
	for n := 1; n > 0; {
		n, _ = from.Read(buffer) // a connection gives bytes or an error, and any error is its end
		l.mu.Lock()
		delay := l.delay.RoundTrip/2 + time.Duration((random.Float64()-0.5)*float64(l.delay.Jitter))
		l.mu.Unlock()
		select {
		case chunks <- chunk{data: append([]byte(nil), buffer[:n]...), due: time.Now().Add(delay)}:
		case <-ctx.Done():
			return
		}
	}
}

func (l *Link) write(ctx context.Context, to *net.TCPConn, chunks <-chan chunk) error {
	for {
		var next chunk
		select {
		case next = <-chunks:
		case <-ctx.Done():
			return ctx.Err()
		}
		for wait := l.timeUntil(next.due); wait > 0; wait = l.timeUntil(next.due) {
			select {
			case <-time.After(wait):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if len(next.data) == 0 {
			return to.CloseWrite()
		}
		if _, err := to.Write(next.data); err != nil {
			return err
		}
	}
}

// timeUntil returns how long a chunk must still wait.
func (l *Link) timeUntil(due time.Time) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(time.Until(due), time.Until(l.stalledUntil))
}
