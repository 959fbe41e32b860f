package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/core"
)

// inbox collects what happens to a system's members between its drains. A drain is
// deferred, so only updates can arrive during one.
type inbox struct {
	system *System
	query  *core.Query
	// tracker is nil until there is a callback that needs it.
	tracker *core.Tracker

	enter   func(ecs.Entity)
	exit    func(ecs.Entity, *core.Bases)
	updates []*update
	trails  []*trail

	letters []letter
	serial  uint32   // of the last update letter
	last    keepsake // the rows of the exits
	// cancelled holds the entities whose next exit belongs to an entry that was dropped.
	cancelled map[ecs.Entity]bool

	current letter // what is being delivered
	// quiet is the member whose row the system has just been given.
	quiet ecs.Entity
}

type letterKind uint8

const (
	visiting letterKind = iota // no letter, but a row of Each
	entered
	exited
	updated
)

type letter struct {
	entity ecs.Entity
	kind   letterKind
	reason core.Reason
	update uint16 // the position in inbox.updates
	// number is an exit's row in inbox.last, or an update's serial.
	number uint32
	// stop is the position of an entry or exit in each trail.
	stop uint32
}

// update is the callback for changes to one component.
type update struct {
	component *core.Component
	call      func(ecs.Entity)
	onEntry   bool
	listener  core.WriteListener
	// waiting has, by entity index, the serial of the one letter that counts, or 0.
	waiting []uint32
}

func (u *update) serialOf(e ecs.Entity) *uint32 {
	if grow := int(e.Index()) + 1 - len(u.waiting); grow > 0 {
		u.waiting = append(u.waiting, make([]uint32, grow)...)
	}
	return &u.waiting[e.Index()]
}

func (b *inbox) track() {
	if b.tracker == nil {
		b.tracker = b.query.World().Track(b.query.Filter(), b)
	}
}

func (b *inbox) eachMember(f func(ecs.Entity)) {
	for i := range b.tracker.Members().All() {
		f(b.query.World().Index().At(i))
	}
}

func (b *inbox) setEnter(enter func(ecs.Entity)) {
	b.track()
	b.enter, b.cancelled = enter, map[ecs.Entity]bool{}
	b.eachMember(b.postEntry)
}

func (b *inbox) setExit(exit func(ecs.Entity, *core.Bases)) {
	b.track()
	b.exit, b.last = exit, newKeepsake(b.query.Fields())
}

func (b *inbox) watches(c *core.Component) bool {
	return slices.ContainsFunc(b.updates, func(u *update) bool { return u.component == c })
}

func (b *inbox) addUpdate(u *update) {
	b.track()
	n := len(b.updates)
	b.updates = append(b.updates, u)
	u.listener = func(e ecs.Entity) {
		// A mere visit counts as a write to a type that cannot be compared, which
		// would bring the same update round for ever.
		if e == b.quiet && b.current.kind == updated && int(b.current.update) == n && u.component.Resolve(e).Type().Opaque {
			return
		}
		if !b.system.disabled && b.tracker.Members().Has(e.Index()) && *u.serialOf(e) == 0 {
			b.postUpdate(n, e)
		}
	}
	u.component.Listen(&u.listener)
	if u.onEntry {
		b.eachMember(func(e ecs.Entity) { b.postUpdate(n, e) })
	}
}

func (b *inbox) close() {
	if b.tracker != nil {
		b.tracker.Close()
	}
	for _, u := range b.updates {
		u.component.Unlisten(&u.listener)
	}
}

// Entered implements core.Listener.
func (b *inbox) Entered(e ecs.Entity) {
	if !b.system.disabled {
		b.postEntry(e)
	}
}

// Leaving implements core.Listener.
func (b *inbox) Leaving(e ecs.Entity) {
	for _, u := range b.updates {
		*u.serialOf(e) = 0
	}
	if b.exit != nil && !b.system.disabled {
		b.post(letter{entity: e, kind: exited, number: b.last.keep(e)})
	}
}

func (b *inbox) postEntry(e ecs.Entity) {
	if b.enter != nil {
		b.post(letter{entity: e, kind: entered})
	}
	for n, u := range b.updates {
		if u.onEntry || *u.serialOf(e) != 0 {
			b.postUpdate(n, e)
		}
	}
}

func (b *inbox) post(l letter) {
	l.reason = b.query.World().Reason()
	for _, t := range b.trails {
		l.stop = t.record(l)
	}
	b.letters = append(b.letters, l)
}

func (b *inbox) postUpdate(n int, e ecs.Entity) {
	b.serial = max(b.serial+1, 1)
	*b.updates[n].serialOf(e) = b.serial
	b.letters = append(b.letters, letter{entity: e, kind: updated, update: uint16(n), number: b.serial})
}

func (b *inbox) drain() {
	if len(b.letters) == 0 {
		return
	}
	n := 0
	for end := len(b.letters); n < end && !b.system.disabled; n++ {
		b.current = b.letters[n]
		last := b.query.World().SetReason(b.current.reason)
		b.deliver(b.current)
		b.query.World().SetReason(last)
		b.quiet = 0
	}
	b.current, b.letters = letter{}, slices.Delete(b.letters, 0, n)
	if !slices.ContainsFunc(b.letters, func(l letter) bool { return l.kind != updated }) {
		clear(b.cancelled)
		b.last.reset()
		for _, t := range b.trails {
			t.reset()
		}
	}
}

func (b *inbox) deliver(l letter) {
	e, s := l.entity, b.system.schedule
	switch l.kind {
	case entered:
		if b.tracker.Has(e) {
			delete(b.cancelled, e)
			s.guard("Enter", e, func() { b.enter(e) })
		} else {
			b.cancelled[e] = true
		}
	case exited:
		if b.cancelled[e] {
			delete(b.cancelled, e)
		} else {
			s.guard("Exit", e, func() { b.exit(e, b.last.row(l.number)) })
		}
	default:
		u := b.updates[l.update]
		if serial := u.serialOf(e); *serial == l.number {
			if *serial = 0; u.component.Resolve(e) != nil {
				s.guard("Update", e, func() { u.call(e) })
			}
		}
	}
}
