package ghost

import (
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/search"
)

const (
	// beatEvery is the least time from one renewal to the next.
	beatEvery = 500 * time.Millisecond
	// Ghosts and subscriptions outlast silentBeats, and the news of a handoff rememberBeats.
	silentBeats, rememberBeats = 4, 10
)

// Config is what an exchange is told of its cell.
type Config struct {
	Engine *rules.Engine
	Cell   rules.Cell
	// Rounded is the index that steps search, if that is not the world's own.
	Rounded *search.Index
	// Interval is the length of a tick, and Lead how far the sector's time is ahead of its host's.
	Interval, Lead time.Duration
	// Durable is the number of the last record that is known to be so.
	Durable uint64
	// Serial is the last number that was given to a stream or an epoch. It outlives a reload.
	Serial *uint64
	// Send posts some parts of a message, which it must copy. The mail for one sector may be joined.
	Send func(to string, parts ...[]byte)
	Warn func(error)
}

// Exchange is one cell's part in the protocol. The spatial index must be up to date for each method that sends.
type Exchange struct {
	config    Config
	engine    *rules.Engine
	store     *store
	applier   applier
	publisher *publisher
	boot      uint64
	// forgetfulBeats is for how many more an entity may have arrived before the load, with ghosts that others still have.
	forgetfulBeats int
	// nextBeat, ticked and published are by the sector's time.
	nextBeat, ticked, published time.Time
	// players has those who watch the cell, sorted. frames is nil unless as-seen searches need to know what they see.
	players []string
	frames  Frames
}

// New gives a cell's engine its ghosts. The first [Exchange.Tend] subscribes to its neighbours.
func New(config Config) *Exchange {
	e := config.Engine
	g, indexes := e.Game.Grid, []*search.Index{search.Find(e.World)}
	if config.Rounded != nil {
		indexes = append(indexes, config.Rounded)
	}
	book := newCodebook(e, indexes, config.Warn)
	x := &Exchange{config: config, engine: e, store: newStore(book, g, config.Cell), nextBeat: e.Now, ticked: e.Now}
	x.applier = applier{store: x.store, reborn: map[core.Entity][]sighting{}}
	x.publisher = newPublisher(book, g.Box(config.Cell, -g.Reach()))
	x.publisher.births.durable = config.Durable
	x.boot = x.newSerial()
	if config.Durable > 0 {
		x.forgetfulBeats = rememberBeats
	}
	for _, s := range x.store.sides {
		if s != nil {
			s.stream = x.boot
		}
	}
	x.store.sides[rules.Centre].kinds = book.kinds
	e.Ghosts = x.store
	return x
}

// newSerial returns a number above all that the sector has used, also on another host, unless its time has gone back.
func (x *Exchange) newSerial() uint64 {
	*x.config.Serial = max(*x.config.Serial+1, uint64(max(x.engine.Now.UnixNano(), 0)))
	return *x.config.Serial
}

// Sealed says that all births so far are in the record with a number, or in earlier ones.
func (x *Exchange) Sealed(record uint64) { x.publisher.births.seal(record) }

// Durable says that a record is durable. It reports whether that may have given Publish more to tell.
func (x *Exchange) Durable(record uint64) bool {
	p := x.publisher
	p.births.setDurable(record)
	return x.hasWaiting()
}

func (x *Exchange) hasWaiting() bool {
	p := x.publisher
	return p.firstUnsent < len(p.notes) || slices.ContainsFunc(p.subscribers, func(s *subscriber) bool { return !s.waiting.IsEmpty() || !s.complete })
}

// EndRound is Sealed and Durable for a driver that starts no round until the one before last is durable.
func (x *Exchange) EndRound() { x.publisher.births.endRound() }

// IsUnannounced reports whether the neighbours cannot yet have been told of an entity.
func (x *Exchange) IsUnannounced(e core.Entity) bool {
	return len(x.publisher.subscribers) > 0 && !x.publisher.births.isSafe(e.Index())
}

// Ticked says that the world's clock has just moved.
func (x *Exchange) Ticked() { x.ticked = x.engine.Now }

// SetFrames says who watches the cell, sorted, and what they have been shown.
func (x *Exchange) SetFrames(players []string, frames Frames) { x.players, x.frames = players, frames }

// Due returns the time from which Tend has work.
func (x *Exchange) Due() time.Time {
	more := x.published.Add(x.config.Interval)
	if more.Before(x.nextBeat) && slices.ContainsFunc(x.publisher.subscribers, func(s *subscriber) bool { return s.overBudget }) {
		return more
	}
	return x.nextBeat
}

// Tend publishes. If a beat is due it also renews the subscriptions, and reports whether any ghost has expired.
func (x *Exchange) Tend() (expired bool) {
	if now := x.engine.Now; !now.Before(x.nextBeat) {
		x.nextBeat = now.Add(max(beatEvery, x.config.Interval))
		x.forgetfulBeats = max(x.forgetfulBeats-1, 0)
		x.publisher.beat()
		expired = x.store.age()
		for _, s := range x.store.sides {
			if s != nil && s.direction != rules.Centre {
				expired = x.renew(s) || expired
			}
		}
	}
	x.Publish()
	return expired
}

func (x *Exchange) renew(s *side) (expired bool) {
	s.silence++
	if s.silence > silentBeats && s.boot != 0 {
		s.boot, s.stream, s.epoch = 0, x.newSerial(), 0
		expired = s.removeIf(func(g *ghost) bool { return g.beatsLeft == 0 })
	}
	x.subscribe(s)
	return expired
}

func (x *Exchange) subscribe(s *side) {
	h := header{toward: s.direction, stream: s.stream}
	x.config.Send(s.sector, h.append(nil))
}

// Publish sends each subscriber what has changed.
func (x *Exchange) Publish() {
	p := x.publisher
	x.published = x.engine.Now
	p.gather()
	for _, s := range p.subscribers {
		if x.frames != nil {
			p.gatherSightings(s, x.players, x.frames)
		}
		s.sent = x.engine.Now.Add(-x.config.Lead)
		if head, ops := p.takeUpdate(s); head != nil {
			x.config.Send(s.sector, head, ops)
		}
	}
}

// Receive takes the mail of a sector. It reports whether any ghost may have changed, and whether a subscriber
// waits for Publish.
func (x *Exchange) Receive(from string, mail []byte) (changed, asked bool) {
	defer x.applier.finish()
	for r := wire.NewReader(mail); r.Len() > 0; {
		h := readHeader(r)
		var kinds []*kind
		var ops []byte
		if h.isUpdate && h.number == 0 {
			kinds = x.readKinds(r)
		}
		if h.isUpdate {
			ops = r.Bytes()
		}
		if r.Err() != nil {
			x.config.Warn(fmt.Errorf("the mail of sector %q: %w", from, r.Err()))
			break
		}
		if !h.isUpdate {
			asked = x.takeSubscription(from, h) || asked
		} else if s := x.store.sides[h.toward]; s != nil && s.sector == from && x.isNext(s, h) {
			x.takeUpdate(s, h, kinds, ops)
			changed = changed || len(ops) > 0
		}
	}
	return changed, asked
}

func (x *Exchange) readKinds(r *wire.Reader) []*kind {
	kinds := make([]*kind, r.Count(1))
	for n := range kinds {
		signature := r.Bytes()
		if at := slices.IndexFunc(x.store.kinds, func(k *kind) bool { return k.signature == string(signature) }); at >= 0 {
			kinds[n] = x.store.kinds[at]
		}
	}
	return kinds
}

// takeSubscription reports whether it is to be answered.
func (x *Exchange) takeSubscription(from string, h header) bool {
	p, back := x.publisher, x.store.sides[h.toward.Opposite()]
	if back == nil || back.sector != from {
		return false
	}
	if at := slices.IndexFunc(p.subscribers, func(s *subscriber) bool { return s.toward == h.toward }); at >= 0 {
		known := p.subscribers[at]
		if h.stream == known.stream {
			known.silence, known.owed = 0, true
		}
		if h.stream <= known.stream {
			return known.owed
		}
		p.remove(known)
	}
	g, cell := x.store.grid, x.config.Cell
	columns, rows := back.direction.Offset()
	h.isUpdate, h.epoch, h.boot = true, x.newSerial(), x.boot
	reach := g.Box(rules.Cell{Column: cell.Column + columns, Row: cell.Row + rows}, g.Reach())
	p.add(&subscriber{header: h, sector: from, reach: reach, owed: true, shown: map[string]*bitset.Set{}})
	x.subscribe(back) // it may have just been loaded, and the next beat is far off
	return true
}

// isNext reports whether an update follows what a side has. If it shows that one is missing, a new stream is asked for.
func (x *Exchange) isNext(s *side, h header) bool {
	switch {
	case h.stream != s.stream || h.epoch < s.epoch || h.epoch == s.epoch && h.number < s.next:
		return false
	case h.epoch > s.epoch && h.number == 0, h.epoch == s.epoch && h.number == s.next:
		return true
	}
	s.stream, s.epoch = x.newSerial(), 0
	x.subscribe(s)
	return false
}

// lateTicks is the most by which an update counts as older than the last tick. Clocks of hosts may differ by any time.
const lateTicks = 4

func (x *Exchange) takeUpdate(s *side, h header, kinds []*kind, ops []byte) {
	if h.number == 0 {
		s.kinds = kinds
		s.listing++
	}
	if s.boot != 0 && s.boot != h.boot {
		x.store.dropBoundFor(s.cell)
	}
	s.epoch, s.next, s.boot, s.silence = h.epoch, h.number+1, h.boot, 0
	tick := x.config.Interval
	sinceTick := min(max(h.sent.Sub(x.ticked.Add(-x.config.Lead)), -lateTicks*tick), tick)
	x.applier.at = x.engine.World.Clock().Time + sinceTick
	s.advance(x.applier.at, tick)
	if err := x.applier.apply(s, ops); err != nil {
		x.config.Warn(fmt.Errorf("those of sector %q are dropped: %w", s.sector, err))
		s.removeIf(func(*ghost) bool { return true })
		s.stream, s.epoch = x.newSerial(), 0 // which the next beat asks for
	}
}
