package link

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/orrery/orrery/internal/server"
	"github.com/orrery/orrery/internal/value/wire"
)

// ErrBroken means that a link is closed, has lost a post, or has been silent for too long.
var ErrBroken = errors.New("the link to the other host is broken")

// window is how many bytes may be on their way, or waiting for the receiver to take them.
const window = 256 << 10

// Link is one end of a stream each way. One goroutine may Receive and one Flush, and any may do the rest.
type Link struct {
	mux *Mux
	key
	done chan struct{}
	// arrived is signalled when in grows, and drained when the window opens.
	arrived, drained chan struct{}
	// unread has the bytes that Receive has taken from in and has yet to return. Only Receive uses it.
	unread []byte

	// The mux's lock guards the rest.
	out, in []byte
	// sent counts the bytes that have gone out, and acked those of them that the other end has taken.
	sent, acked uint64
	// received counts the bytes that have come in, and reported those of them that this end has acknowledged.
	received, reported uint64
	// opened is set once a packet has been sent, and scheduled while the link waits to send the next.
	opened, scheduled, broken bool
	// sinceReceived and sinceSent count the ticks since the last packet in each direction.
	sinceReceived, sinceSent int
}

// key names a link in one mux.
type key struct {
	peer   string
	number uint64
	dialed bool // by this end
}

// Peer returns the address of the other end.
func (l *Link) Peer() string { return l.peer }

// Number is higher for each link that a process dials.
func (l *Link) Number() uint64 { return l.number }

// Done is closed when the link has broken. There may be messages left to receive.
func (l *Link) Done() <-chan struct{} { return l.done }

// Send queues the parts as one message, and never waits. It returns how many bytes are queued.
func (l *Link) Send(parts ...[]byte) (waiting int) {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	l.mux.mu.Lock()
	defer l.mux.mu.Unlock()
	if l.broken {
		return 0
	}
	l.out = wire.AppendCount(l.out, size)
	for _, part := range parts {
		l.out = append(l.out, part...)
	}
	l.schedule()
	return len(l.out)
}

// Waiting returns how many bytes are queued.
func (l *Link) Waiting() int {
	l.mux.mu.Lock()
	defer l.mux.mu.Unlock()
	return len(l.out)
}

// Flush waits until no more is queued than the receiver has room for.
func (l *Link) Flush(ctx context.Context) error {
	for {
		l.mux.mu.Lock()
		broken, fits := l.broken, uint64(len(l.out)) <= l.room()
		l.mux.mu.Unlock()
		if broken {
			return ErrBroken
		} else if fits {
			return nil
		}
		if err := l.await(ctx, l.drained); err != nil {
			return err
		}
	}
}

// Receive returns the next message, which is the caller's own.
func (l *Link) Receive(ctx context.Context) ([]byte, error) {
	for {
		size, n := binary.Uvarint(l.unread)
		if n > 0 && size <= uint64(len(l.unread)-n) {
			end := n + int(size)
			message := l.unread[n:end:end]
			l.unread = l.unread[end:]
			return message, nil
		}
		l.mux.mu.Lock()
		more, broken := l.in, l.broken
		l.in = nil
		if l.received-l.reported >= window/4 {
			l.schedule()
		}
		l.mux.mu.Unlock()
		switch {
		case n < 0:
			l.Close()
			return nil, ErrBroken
		case len(l.unread) == 0 && len(more) > 0:
			l.unread = more
		case len(more) > 0:
			l.unread = append(l.unread, more...)
		case broken:
			return nil, ErrBroken
		default:
			if err := l.await(ctx, l.arrived); err != nil {
				return nil, err
			}
		}
	}
}

func (l *Link) await(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
	case <-l.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// Close breaks the link, after as much of what is queued as the receiver has room for.
func (l *Link) Close() {
	l.mux.mu.Lock()
	defer l.mux.mu.Unlock()
	l.closeLocked()
}

// The methods from here on are called with the lock held.

func (l *Link) room() uint64 { return window - (l.sent - l.acked) }

// schedule has the mux send a packet for the link.
func (l *Link) schedule() {
	if !l.scheduled && !l.broken {
		l.scheduled = true
		l.mux.scheduled = append(l.mux.scheduled, l)
		server.Signal(l.mux.wake)
	}
}

// closeLocked marks the link as broken, and schedules the packet that says so.
func (l *Link) closeLocked() {
	l.schedule()
	if !l.broken {
		l.broken = true
		close(l.done)
		delete(l.mux.links, l.key)
	}
}
