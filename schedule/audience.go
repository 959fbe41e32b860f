package schedule

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
)

// audience is the inboxes of the systems that have equal filters. They share a tracker and its watchers, so the
// world reports each change once, and the audience posts it to them all.
type audience struct {
	filter  *core.Filter
	tracker *core.Tracker
	watcher core.Watcher // of tracker
	inboxes []*inbox
	watches []*componentWatch
}

// componentWatch is the Updates that an audience has for one component.
type componentWatch struct {
	component *core.Component
	watcher   core.Watcher
	updates   []*update
}

// join adds an inbox to the audience for its filter.
func (s *Schedule) join(b *inbox) *audience {
	filter := b.query.Filter()
	n := slices.IndexFunc(s.audiences, func(a *audience) bool { return a.filter.Equal(filter) })
	if n < 0 {
		n = len(s.audiences)
		s.audiences = append(s.audiences, newAudience(s.world, filter))
	}
	a := s.audiences[n]
	a.inboxes = append(a.inboxes, b)
	return a
}

// leave undoes join, and stops watching what no other inbox needs.
func (s *Schedule) leave(b *inbox) {
	a := b.audience
	a.inboxes = slices.DeleteFunc(a.inboxes, func(other *inbox) bool { return other == b })
	for _, watch := range a.watches {
		watch.updates = slices.DeleteFunc(watch.updates, func(u *update) bool { return u.inbox == b })
		if len(watch.updates) == 0 {
			watch.watcher.Close()
		}
	}
	a.watches = slices.DeleteFunc(a.watches, func(watch *componentWatch) bool { return len(watch.updates) == 0 })
	if len(a.inboxes) == 0 {
		a.tracker.Close()
		s.audiences = slices.DeleteFunc(s.audiences, func(other *audience) bool { return other == a })
	}
}

func newAudience(w *core.World, filter *core.Filter) *audience {
	a := &audience{filter: filter, tracker: w.Track(filter)}
	a.watcher.Notify = func(change core.Change) {
		if change.Event == core.Removed {
			a.postExits(change.Entity)
		} else {
			a.postEntries(change.Entity)
		}
	}
	a.tracker.Watch(&a.watcher)
	return a
}

func (a *audience) postEntries(e ecs.Entity) {
	for _, b := range a.inboxes {
		if b.system.disabled {
			continue
		}
		if b.enter != nil {
			b.postEnter(e)
		}
		if b.updatesOnEntry {
			b.postEntryUpdates(e)
		}
	}
}

// postExits is called just before e stops matching.
func (a *audience) postExits(e ecs.Entity) {
	for _, b := range a.inboxes {
		for _, u := range b.updates {
			u.pending.outdate(e)
		}
		if b.skipped != nil && b.unpark(e) || b.exit == nil || b.system.disabled {
			continue
		}
		row := b.exitRows.keep(e)
		msg := b.post(e, exited)
		msg.number = row
		b.recordPaths(msg)
	}
}

// watch has the changes to an Update's component posted.
func (a *audience) watch(u *update) {
	for _, watch := range a.watches {
		if watch.component == u.component {
			watch.updates = append(watch.updates, u)
			return
		}
	}
	watch, members := &componentWatch{component: u.component, updates: []*update{u}}, a.tracker.Members()
	a.watches = append(a.watches, watch)
	// An update waits until its system runs, so it covers what hooks write meanwhile.
	watch.watcher.Only = core.Added | core.Removed | core.Replaced | core.Written
	watch.watcher.Notify = func(change core.Change) {
		if members.Has(change.Entity.Index()) {
			watch.postUpdates(change.Entity)
		}
	}
	u.component.Watch(&watch.watcher)
}

func (watch *componentWatch) postUpdates(e ecs.Entity) {
	for _, u := range watch.updates {
		b := u.inbox
		if u.pending.has(e) || b.system.disabled || e == b.visited && u.ignoresVisit(e) {
			continue
		}
		u.post(e)
	}
}
