package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/inline"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/supervise"
)

// inbox collects what happens to a system's members between its drains. A drain is
// deferred, so only updates can arrive during one.
type inbox struct {
	system *System
	world  *core.World
	query  *core.Query
	// tracker is nil until there is a callback that needs it.
	tracker *core.Tracker
	watcher core.Watcher // of tracker

	enter, exit callback
	updates     []*update
	pathLogs    []*pathLog

	messages []message
	serial   uint32     // of the last update message
	exitRows exitCopies // the rows of the exits
	// cancelled holds the entities whose next exit belongs to an entry that was dropped.
	cancelled entitySet

	visitor core.Visitor // open while messages are being delivered
	current message      // what is being delivered
	// visited is the member whose row the system has just been given.
	visited ecs.Entity

	// The rest is used only in a world that has a host.
	backlog backlog
	entries entryIndex
	// skipped has the callbacks that are skipped for some entities. It is nil until there is one.
	skipped map[ecs.Entity]supervise.Callbacks
	// parked has the Enter and the Updates that have been skipped for each of those.
	parked map[ecs.Entity][]message
}

// callback is an Enter, Exit or Update, which takes the addresses of its row's fields.
type callback func(ecs.Entity, *core.Bases)

// messageKind says which callback a message is for.
type messageKind uint8

const (
	eachRow messageKind = iota // no message, but a row of Each
	entered
	exited
	updated
	deliveredEarly // an entry or exit that has been delivered ahead of its turn
)

// message is a callback that waits in an inbox.
type message struct {
	entity ecs.Entity
	kind   messageKind
	reason core.Reason
	update uint16 // the position in inbox.updates
	// number is an exit's row in inbox.exitRows, or an update's serial.
	number uint32
	// record is the position of an entry or exit in each pathLog.
	record uint32
	// stored means that the host has collected it, now or before the world was loaded.
	stored bool
}

// update is the callback for changes to one component.
type update struct {
	component *core.Component
	call      callback
	isField   bool // the component is a field of the query, so every member has it
	onEntry   bool
	watcher   core.Watcher
	// waiting has, by entity index, the serial of the one message that counts, or 0.
	waiting []uint32
}

func (u *update) serialOf(e ecs.Entity) uint32 {
	if int(e.Index()) < len(u.waiting) {
		return u.waiting[e.Index()]
	}
	return 0
}

// forget outdates the message that waits for e, if there is one.
func (u *update) forget(e ecs.Entity) {
	if int(e.Index()) < len(u.waiting) {
		u.waiting[e.Index()] = 0
	}
}

func (b *inbox) track() {
	if b.tracker != nil {
		return
	}
	b.tracker = b.world.Track(b.query.Filter())
	b.watcher.Notify = func(change core.Change) {
		if change.Event == core.Removed {
			b.postExit(change.Entity)
		} else if !b.system.disabled {
			b.postEntry(change.Entity)
		}
	}
	b.tracker.Watch(&b.watcher)
}

func (b *inbox) eachMember(f func(ecs.Entity)) {
	for i := range b.tracker.Members().All() {
		f(b.world.EntityAt(i))
	}
}

func (b *inbox) setEnter(enter callback) {
	b.track()
	b.enter = enter
	b.eachMember(b.postEntry)
}

func (b *inbox) setExit(exit callback) {
	b.track()
	b.exit, b.exitRows = exit, newExitCopies(b.query)
}

func (b *inbox) watches(c *core.Component) bool {
	return slices.ContainsFunc(b.updates, func(u *update) bool { return u.component == c })
}

func (b *inbox) addUpdate(u *update) {
	b.track()
	n := len(b.updates)
	u.isField = slices.Contains(b.query.Fields(), u.component)
	b.updates = append(b.updates, u)
	// An update waits until its system runs, so it covers what hooks write meanwhile.
	u.watcher.Only = core.Added | core.Removed | core.Replaced | core.Written
	u.watcher.Notify = func(change core.Change) {
		e := change.Entity
		// A mere visit counts as a write to a type that cannot be compared, which
		// would bring the same update round for ever.
		if e == b.visited && b.current.kind == updated && int(b.current.update) == n && u.component.Resolve(e).Type().Opaque {
			return
		}
		if !b.system.disabled && b.tracker.Members().Has(e.Index()) && u.serialOf(e) == 0 {
			b.postUpdate(n, e)
		}
	}
	u.component.Watch(&u.watcher)
	if u.onEntry {
		b.eachMember(func(e ecs.Entity) { b.postUpdate(n, e) })
	}
}

func (b *inbox) close() {
	if b.tracker != nil {
		b.tracker.Close()
	}
	for _, u := range b.updates {
		u.watcher.Close()
	}
	b.system.schedule.supervisor.forget(b)
}

// postExit is called just before e stops matching.
func (b *inbox) postExit(e ecs.Entity) {
	for _, u := range b.updates {
		u.forget(e)
	}
	if b.skipped != nil && b.unpark(e) {
		return
	}
	if b.exit != nil && !b.system.disabled {
		row := b.exitRows.keep(e)
		msg := b.post(e, exited)
		msg.number = row
		b.recordPaths(msg)
	}
}

func (b *inbox) postEntry(e ecs.Entity) {
	if b.enter != nil {
		b.postEnter(e)
	}
	for n, u := range b.updates {
		if u.onEntry || u.serialOf(e) != 0 {
			b.postUpdate(n, e)
		}
	}
}

// postEnter is postEntry without the updates. It returns the message.
func (b *inbox) postEnter(e ecs.Entity) (msg *message) {
	inline.Do(func() {
		msg = b.post(e, entered)
		b.recordPaths(msg)
		if msg.reason == core.Ordinary {
			b.entries.any = true
		}
	})
	return msg
}

func (b *inbox) postUpdate(n int, e ecs.Entity) {
	inline.Do(func() {
		u := b.updates[n]
		if int(e.Index()) >= len(u.waiting) {
			u.waiting = mem.Extend(u.waiting, int(e.Index())+1)
		}
		b.serial = max(b.serial+1, 1)
		u.waiting[e.Index()] = b.serial
		msg := b.post(e, updated)
		msg.update, msg.number = uint16(n), b.serial
	})
}

// post adds a message, which the caller completes. It is filled in place, since a processor is slow to copy
// a struct whose small fields it has just written.
func (b *inbox) post(e ecs.Entity, kind messageKind) *message {
	b.messages = append(b.messages, message{})
	msg := &b.messages[len(b.messages)-1]
	msg.entity, msg.kind, msg.reason = e, kind, b.world.Reason()
	return msg
}

// recordPaths notes where the projections lead at an entry or exit.
func (b *inbox) recordPaths(msg *message) {
	for _, t := range b.pathLogs {
		msg.record = t.record(*msg)
	}
}
