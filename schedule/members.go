package schedule

import (
	"fmt"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/supervise"
)

// Members is the entities that match a system's query, with rows of type R.
//
// Enter, Update and Each get live components, and their writes are noticed like
// those of any loop over the query. Pointers are valid during the callback. Giving
// the same kind of callback twice panics.
type Members[R any] struct {
	inbox inbox
	parts core.Parts[R]
	sizes mem.Sizes // of the fields
	each  func(Tick, ecs.Entity, R)
	row   int // the one that Each was last given, in its cursor's run
}

// membership is a Members of any row type.
type membership interface {
	getInbox() *inbox
	visit(Tick)
	busy() bool
}

// Match gives a system its query, of which it can have one. The query's options
// are the system's filter, and its order is that of Each.
func Match[R any](system *System, query ecs.Rows[R]) *Members[R] {
	system.mustLack("a query", system.members != nil)
	parts := core.PartsOf(query)
	system.mustOwn("query", parts.Query)
	m := &Members[R]{inbox: inbox{system: system, world: system.schedule.world, query: parts.Query}, parts: parts}
	for i, field := range parts.Query.Fields() {
		m.sizes[i] = field.Type().Size
	}
	m.inbox.skipped = system.schedule.supervisor.skipped[system.name]
	system.members = m
	return m
}

func (s *System) mustOwn(what string, q *core.Query) {
	s.schedule.world.MustNotBeFrozen()
	if q.World() != s.schedule.world {
		panic(fmt.Sprintf("schedule: system %q is given a %s of another world; make it from the schedule's World", s.name, what))
	}
}

// System returns the system that the members belong to.
func (m *Members[R]) System() *System { return m.inbox.system }

// Enter sets the callback for an entity that has started to match, which includes
// those that match already. It is called only for one that still matches: if the
// entity has left again since the last drain, neither Enter nor Exit hears of it.
// One that went in, out and in again is delivered as those three.
func (m *Members[R]) Enter(enter func(ecs.Entity, R)) *Members[R] {
	m.System().mustLack("Enter", m.inbox.enter != nil)
	m.inbox.setEnter(m.untyped(enter))
	return m
}

// Exit sets the callback for an entity that has stopped matching, and may be dead.
// Its row is a copy made as it left, like that of [ecs.Component.Get]. A system
// without Enter hears of every exit.
func (m *Members[R]) Exit(exit func(ecs.Entity, R)) *Members[R] {
	m.System().mustLack("Exit", m.inbox.exit != nil)
	m.inbox.setExit(m.untyped(exit))
	return m
}

// Each sets the callback for every member, each time the system runs. It costs a
// call for each row; a loop over the query in [System.Run] does not. In a world without a
// host, a panic skips the remaining members in that tick.
func (m *Members[R]) Each(each func(Tick, ecs.Entity, R)) *Members[R] {
	m.System().mustLack("Each", m.each != nil)
	m.each = each
	return m
}

// UpdateOption is a setting for [OnUpdate]. The zero UpdateOption sets nothing.
type UpdateOption struct{ apply func(*update) }

// OnEntry makes an entity's entry count as an update, just after its Enter.
func OnEntry() UpdateOption { return UpdateOption{func(u *update) { u.onEntry = true }} }

// OnUpdate sets the callback for a member whose component C has changed, as
// [ecs.Component.Watch] defines it. C need not be in the query. The callback is
// called at most once per member and drain, and only for a member that has C and
// has not left since the change. What it changes itself arrives in the next drain.
//
// If C holds maps, slices or pointers, each visit with write access is a change, so
// declare it [ecs.ReadOnly] where it is only read. The one exception is the row that
// this callback gets: to hear of its own write, it calls [ecs.Component.Modified].
func OnUpdate[C, R any](m *Members[R], callback func(ecs.Entity, R), options ...UpdateOption) *Members[R] {
	u := &update{component: core.ComponentOf[C](m.parts.Query.World()), call: m.untyped(callback)}
	for _, option := range options {
		if option.apply != nil {
			option.apply(u)
		}
	}
	m.System().mustLack("Update of "+u.component.Name(), m.inbox.watches(u.component))
	m.inbox.addUpdate(u)
	return m
}

// untyped returns a callback that gives f its row. If it were inlined, the compiler would inline nothing into that callback.
//
//go:noinline
func (m *Members[R]) untyped(f func(ecs.Entity, R)) callback {
	return func(e ecs.Entity, fields *core.Bases, row uint32) {
		f(e, mem.RowAt[R]((*mem.Arrays)(fields), &m.sizes, int(row)))
	}
}

// getInbox returns the inbox, with all that has happened so far in it.
func (m *Members[R]) getInbox() *inbox {
	m.inbox.audience.post()
	return &m.inbox
}

func (m *Members[R]) busy() bool {
	return len(m.getInbox().messages) > 0 || m.each != nil && m.parts.Query.Count() > 0
}

// visit calls Each for every member.
func (m *Members[R]) visit(tick Tick) {
	if m.each == nil {
		return
	}
	w, query := m.parts.Query.World(), m.parts.Query
	// Sorting runs the user's comparisons, which need a guard. The cursor below must outlive its guards.
	err := w.Guard(func() { query.Open(core.NoAccess).Stop(0) })
	if err != nil {
		w.Report(&ecs.Error{Op: "Each", Err: err})
		return
	}
	cursor := query.Open(core.ByRow)
	for first := 0; ; first = m.row + 1 {
		err := w.Guard(func() { m.visitFrom(tick, cursor, first) })
		if err == nil {
			break
		}
		w.Report(&ecs.Error{Op: "Each", Entity: m.inbox.current.entity, Err: err})
		if !m.System().schedule.supervisor.hosted() {
			cursor.Stop(cursor.End)
			break
		}
	}
	m.inbox.current = message{}
}

// visitFrom starts at a row of the cursor's current run, and closes the cursor unless Each panics.
func (m *Members[R]) visitFrom(tick Tick, cursor *core.Cursor, row int) {
	b, system := &m.inbox, m.System()
	for more := true; more; row = cursor.First {
		for entities := cursor.Entities[:cursor.End]; row < len(entities); row++ {
			if system.disabled {
				cursor.Stop(row)
				return
			}
			e := entities[row]
			if b.skipped != nil && b.skips(e, supervise.Each) {
				continue
			}
			m.row, b.current.entity = row, e
			m.each(tick, e, mem.RowAt[R]((*mem.Arrays)(&cursor.Base), &m.sizes, row))
		}
		more = cursor.Next()
	}
}
