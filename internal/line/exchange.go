package line

import (
	"context"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/store"
)

// Office is the part of a store.Cluster that carries posts.
type Office interface {
	Listen(ctx context.Context, address string, receive func(data []byte)) (stop func(), err error)
	Post(address string, data []byte) error
}

// A line that has been mute for beatsToPing says something, and one that has heard nothing for
// beatsToBreak is broken. Beats are counted, not timed, so a process that stalls blames no line.
const beatsToPing, beatsToBreak = 2, 8

// Exchange has a process's lines.
type Exchange struct {
	office  Office
	address string
	accept  func(*Line)
	stop    func()
	wake    chan struct{}
	running sync.WaitGroup

	mu     sync.Mutex
	lines  map[key]*Line
	due    []*Line
	dialed uint64
	closed bool
}

// Listen starts an exchange at an address that has never been used. Each line that another process
// dials is given to accept, on a goroutine of its own, and is closed when that returns.
func Listen(ctx context.Context, office Office, address string, silence time.Duration, accept func(*Line)) (x *Exchange, err error) {
	x = &Exchange{office: office, address: address, accept: accept, wake: make(chan struct{}, 1), lines: map[key]*Line{}}
	if x.stop, err = office.Listen(ctx, address, x.receive); err != nil {
		return nil, err
	}
	x.running.Go(func() { x.run(silence / beatsToBreak) })
	return x, nil
}

// Dial returns a line at once. If nothing listens at the address, that breaks after the silence.
func (x *Exchange) Dial(address string) *Line {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.dialed++
	l := x.add(key{address, x.dialed, true})
	l.schedule()
	return l
}

// HangUp closes the lines that have been dialed to an address, but for one.
func (x *Exchange) HangUp(address string, except *Line) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, l := range x.lines {
		if l.dialed && l.peer == address && l != except {
			l.hangUp()
		}
	}
}

// Close closes every line, and waits for the calls of accept.
func (x *Exchange) Close() {
	x.stop()
	x.mu.Lock()
	x.closed = true
	for _, l := range x.lines {
		l.hangUp()
	}
	x.mu.Unlock()
	signal(x.wake)
	x.running.Wait()
}

func (x *Exchange) add(k key) *Line {
	l := &Line{exchange: x, key: k, done: make(chan struct{}), arrived: make(chan struct{}, 1), drained: make(chan struct{}, 1)}
	if x.lines[k] = l; x.closed {
		l.hangUp()
	}
	return l
}

// A post is its sender's address and some packets. A packet is a line's number, a byte of flags, how
// many bytes the sender has sent before it and has taken, and some bytes.
const (
	dialer = 1 << iota // the sender has dialed the line
	opens
	closes

	// overhead is the most that a packet takes besides its bytes.
	overhead = 40
)

func (x *Exchange) receive(post []byte) {
	r := wire.NewReader(post)
	peer := r.Text()
	x.mu.Lock()
	defer x.mu.Unlock()
	for r.Len() > 0 {
		number, flags, offset, acked, data := r.Uvarint(), r.Byte(), r.Uvarint(), r.Uvarint(), r.Bytes()
		if r.Err() != nil {
			return // its lines find the gap
		}
		k := key{peer, number, flags&dialer == 0}
		l := x.lines[k]
		switch {
		case l != nil:
		case flags&(dialer|opens) == dialer|opens && !x.closed:
			l = x.add(k)
			x.running.Go(func() {
				defer l.Close()
				x.accept(l)
			})
		case flags&closes == 0:
			l = x.add(k)
			l.opened = true
			l.hangUp()
			continue
		default:
			continue
		}
		if offset != l.received || acked < l.acked || acked > l.sent || len(l.in)+len(data) > window {
			l.hangUp()
			continue
		}
		l.take(acked, data)
		if flags&closes != 0 {
			l.hangUp()
		}
	}
}

func (l *Line) take(acked uint64, data []byte) {
	l.quiet, l.in, l.received = 0, append(l.in, data...), l.received+uint64(len(data))
	if len(data) > 0 {
		signal(l.arrived)
	}
	if acked > l.acked {
		if l.acked = acked; len(l.out) > 0 {
			l.schedule()
		}
		signal(l.drained)
	}
}

// run is the only goroutine that posts, so a line's packets go in order, and many lines share a post.
func (x *Exchange) run(beat time.Duration) {
	clock := time.NewTicker(beat)
	defer clock.Stop()
	for closed := false; !closed; {
		select {
		case <-x.wake:
		case <-clock.C:
			x.beat()
		}
		var posts []*post
		posts, closed = x.gather()
		x.send(posts, beat)
	}
}

// send waits out an office that is full, but for no more than a beat without progress.
func (x *Exchange) send(posts []*post, beat time.Duration) {
	progress := time.Now()
	for len(posts) > 0 {
		switch p := posts[0]; {
		case x.office.Post(p.lines[0].peer, p.data) == nil:
			progress = time.Now()
		case time.Since(progress) < min(beat, time.Second):
			time.Sleep(5 * time.Millisecond)
			continue
		default:
			for _, l := range p.lines {
				l.Close()
			}
		}
		posts = posts[1:]
	}
}

func (x *Exchange) beat() {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, l := range x.lines {
		if l.quiet, l.mute = l.quiet+1, l.mute+1; l.quiet > beatsToBreak {
			l.hangUp()
		} else if l.mute >= beatsToPing {
			l.schedule()
		}
	}
}

type post struct {
	data  []byte
	lines []*Line
}

// gather returns what the lines that are due have to say.
func (x *Exchange) gather() (posts []*post, closed bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	filling := map[string]*post{}
	for _, l := range x.due {
		for l.due {
			p := filling[l.peer]
			if p == nil || len(p.data)+2*overhead > store.MaxPost {
				p = &post{data: wire.AppendString(nil, x.address)}
				filling[l.peer], posts = p, append(posts, p)
			}
			p.data, p.lines = l.appendPacket(p.data), append(p.lines, l)
		}
	}
	x.due = nil
	return posts, x.closed
}

// appendPacket appends as much as the post holds, and leaves the line due if it can send more.
func (l *Line) appendPacket(dst []byte) []byte {
	ready := min(len(l.out), int(l.room()))
	size := min(ready, store.MaxPost-overhead-len(dst))
	var flags byte
	if l.dialed {
		flags |= dialer
	}
	if !l.opened {
		flags |= opens
	}
	if l.due = size < ready; l.broken && !l.due {
		flags |= closes
	}
	l.told = l.received - uint64(len(l.in))
	dst = wire.AppendUvarint(wire.AppendUvarint(append(wire.AppendUvarint(dst, l.number), flags), l.sent), l.told)
	dst = wire.AppendString(dst, l.out[:size])
	if l.opened, l.mute, l.sent, l.out = true, 0, l.sent+uint64(size), l.out[size:]; len(l.out) == 0 {
		l.out = nil
	}
	return dst
}
