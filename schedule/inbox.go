package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/supervise"
)

// inbox collects what happens to a system's members between its drains. A drain is
// deferred, so only updates can arrive during one.
type inbox struct {
	system *System
	world  *core.World
	query  *core.Query
	// audience and its tracker are nil until there is a callback that needs them.
	audience *audience
	tracker  *core.Tracker

	enter, exit    callback
	updates        []*update
	updatesByWatch []*update // by position in audience.watches, with nil where it has none
	updatesOnEntry bool      // some update has onEntry
	pathLogs       []*pathLog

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

// callback is an Enter, Exit or Update, which takes its row as an element of an array for each field.
type callback func(e ecs.Entity, fields *core.Bases, row uint32)

// messageKind says which callback a message is for.
type messageKind uint8

const (
	eachRow messageKind = iota // no message, but a row of Each
	entered
	exited
	updated
	deliveredEarly // an entry or exit that has been delivered ahead of its turn
	unwanted       // a copy of some news, which is about to be taken back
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
	position  uint16 // in inbox.updates
	component *core.Component
	call      callback
	isField   bool // the component is a field of the query, so every member has it
	onEntry   bool
	pending   pendingUpdates
}

// track is called before the inbox gets a callback.
func (b *inbox) track() {
	b.audience.post()
	if b.audience == nil {
		b.audience = b.system.schedule.join(b)
		b.tracker = b.audience.tracker
	}
}

func (b *inbox) eachMember(f func(ecs.Entity)) {
	for i := range b.tracker.Members().All() {
		f(b.world.EntityAt(i))
	}
}

func (b *inbox) setEnter(enter callback) {
	b.track()
	b.enter = enter
	b.eachMember(func(e ecs.Entity) { b.postEntry(e, b.world.Reason()) })
}

func (b *inbox) setExit(exit callback) {
	b.track()
	b.exit, b.exitRows = exit, newExitCopies(b.query)
	b.audience.refresh()
}

func (b *inbox) watches(c *core.Component) bool {
	return slices.ContainsFunc(b.updates, func(u *update) bool { return u.component == c })
}

func (b *inbox) addUpdate(u *update) {
	b.track()
	u.position = uint16(len(b.updates))
	u.isField = slices.Contains(b.query.Fields(), u.component)
	b.updates = append(b.updates, u)
	watch := b.audience.watch(u.component)
	b.updatesByWatch = mem.Extend(b.updatesByWatch, watch+1)
	b.updatesByWatch[watch] = u
	if u.onEntry {
		b.updatesOnEntry = true
		b.eachMember(func(e ecs.Entity) { b.postUpdate(u, e, b.world.Reason()) })
	}
}

func (b *inbox) close() {
	if b.audience != nil {
		b.system.schedule.leave(b)
	}
	b.system.schedule.supervisor.forget(b)
}
