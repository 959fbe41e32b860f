package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/inline"
)

// maxNews is the most changes that an audience collects before it posts them. So many stay in the first-level cache.
const maxNews = 256

// audience is the inboxes of the systems whose queries have the same fields and filter. They share a tracker and its
// watchers, so the world reports each change once. The audience collects those changes as news, and posts many at a time
// to each inbox. Whoever reads an inbox, or alters what it takes, must call post first.
type audience struct {
	world   *core.World
	query   *core.Query
	tracker *core.Tracker
	watcher core.Watcher // of tracker
	inboxes []*inbox
	watches []*componentWatch

	// news has a message for each change. The update of one is a position in watches, and the number of an exit is
	// its row in exitRows.
	news     []message
	exitRows exitCopies
	slots    int // more than the slot of any update
	// opaque means that a field holds references, so that each system needs an exit copy made for it alone.
	opaque bool
	// sharesExits means that some inbox has an Exit, and that no field is opaque.
	sharesExits bool
	// immediate means that each change is posted as it happens: a field is opaque, or some inbox has a projection
	// to record or entities to skip.
	immediate bool
	// draining is set while an inbox is delivering, when the fate of an update depends on what has been delivered.
	draining bool
}

// componentWatch is an audience's subscription to one component. It is closed while it has no users.
type componentWatch struct {
	component *core.Component
	watcher   core.Watcher
	users     int
}

// join adds an inbox to the audience for its query.
func (s *Schedule) join(b *inbox) *audience {
	n := slices.IndexFunc(s.audiences, func(a *audience) bool {
		return slices.Equal(a.query.Fields(), b.query.Fields()) && a.query.Filter().Equal(b.query.Filter())
	})
	if n < 0 {
		n = len(s.audiences)
		s.audiences = append(s.audiences, newAudience(b.query))
	}
	a := s.audiences[n]
	a.post()
	a.inboxes = append(a.inboxes, b)
	a.refresh()
	return a
}

// leave undoes join, and stops watching what no other inbox needs.
func (s *Schedule) leave(b *inbox) {
	a := b.audience
	a.inboxes = slices.DeleteFunc(a.inboxes, func(other *inbox) bool { return other == b })
	a.refresh()
	for n, u := range b.updatesByWatch {
		if u == nil {
			continue
		}
		watch := a.watches[n]
		watch.users--
		if watch.users == 0 {
			watch.watcher.Close()
		}
	}
	if len(a.inboxes) == 0 {
		a.tracker.Close()
		s.audiences = slices.DeleteFunc(s.audiences, func(other *audience) bool { return other == a })
	}
}

func newAudience(q *core.Query) *audience {
	a := &audience{world: q.World(), query: q, tracker: q.World().Track(q.Filter()), exitRows: newExitCopies(q)}
	a.opaque = slices.ContainsFunc(q.Fields(), func(c *core.Component) bool { return c.Type().Opaque })
	a.watcher.Notify = func(change core.Change) {
		switch e := change.Entity; {
		case change.Event == core.Added:
			a.note(e, entered, 0, 0)
		case a.sharesExits:
			a.note(e, exited, 0, a.exitRows.keep(e))
		default:
			a.note(e, exited, 0, 0)
		}
	}
	a.tracker.Watch(&a.watcher)
	return a
}

// refresh is called when an inbox has come or gone, or has got an Exit, a projection or entities to skip.
// It does nothing for a nil audience.
func (a *audience) refresh() {
	if a == nil {
		return
	}
	a.sharesExits = !a.opaque && slices.ContainsFunc(a.inboxes, func(b *inbox) bool { return b.exit != nil })
	a.immediate = a.opaque || slices.ContainsFunc(a.inboxes, func(b *inbox) bool { return len(b.pathLogs) > 0 || b.skipped != nil })
}

// watch adds a user to the watch of a component, and returns its position.
func (a *audience) watch(c *core.Component) int {
	n := slices.IndexFunc(a.watches, func(watch *componentWatch) bool { return watch.component == c })
	if n < 0 {
		n = len(a.watches)
		a.watches = append(a.watches, &componentWatch{component: c})
	}
	watch, position, members := a.watches[n], uint16(n), a.tracker.Members()
	watch.users++
	if watch.users > 1 {
		return n
	}
	// An update waits until its system runs, so it covers what hooks write meanwhile.
	watch.watcher.Only = core.Added | core.Removed | core.Replaced | core.Written
	watch.watcher.Notify = func(change core.Change) {
		if members.Has(change.Entity.Index()) {
			a.slots = max(a.slots, int(change.Entity.Index())+1)
			a.note(change.Entity, updated, position, 0)
		}
	}
	c.Watch(&watch.watcher)
	return n
}

// note adds a change to the news. It fills the message in place, since a processor is slow to copy a struct whose
// small fields it has just written.
func (a *audience) note(e ecs.Entity, kind messageKind, update uint16, number uint32) {
	inline.Do(func() {
		a.news = append(a.news, message{})
		msg := &a.news[len(a.news)-1]
		msg.entity, msg.kind, msg.reason = e, kind, a.world.Reason()
		msg.update, msg.number = update, number
		if len(a.news) == maxNews || a.immediate || a.draining {
			a.post()
		}
	})
}

// post gives the news to every inbox. A nil audience has none.
func (a *audience) post() {
	if a == nil || len(a.news) == 0 {
		return
	}
	for _, b := range a.inboxes {
		b.receive(a)
	}
	a.news = a.news[:0]
	if len(a.exitRows.present) > 0 {
		a.exitRows.reset()
	}
}
