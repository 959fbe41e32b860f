package transform

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// While the world is deferred, a Reparent, a SetPose or a Destroy that leaves orphans is queued,
// but a write to a Local happens at once. To end as they would in a world that is not deferred,
// later writes must start from the Local that the queued change gives, and be applied after it.
// The forecast works out that Local, and the journal shows it and keeps the order.
//
// The queued change does not rely on the forecast: when its turn comes it is checked and computed
// afresh, since hooks may have changed anything by then.

// forecast is a core.Draft of the poses and attachments that the queue will leave. It is empty
// whenever the queue is.
type forecast struct {
	space *Space
	// inputs has the components that world poses are computed from.
	inputs  []*core.Component
	journal journal

	// values has those that differ from the world's. One that will be removed is nil.
	values map[valueKey]mem.Ptr
	// targets has, by source, the edges that the queue changes in the exclusive relations that it follows.
	targets map[endpoint]ecs.Entity
	// linked has the same for the other relations, with false for a target whose edge is removed.
	linked map[endpoint]map[ecs.Entity]bool
	// sources has the new edges of both by target, along with some that have been removed since.
	sources map[endpoint][]ecs.Entity
	// keys has the keys that the queue gives or takes, and holders the last entity to be given each.
	keys    map[ecs.Entity]string
	holders map[string]ecs.Entity
	dead    bitset.Set
	// unread is the range of queued commands that targets has taken in and values has not.
	unread struct{ first, end int }

	dying, orphans []ecs.Entity // scratch of Destroying
}

// valueKey is a component of an entity.
type valueKey struct {
	component *core.Component
	entity    ecs.Entity
}

func newForecast(s *Space) forecast {
	return forecast{
		space:   s,
		inputs:  []*core.Component{s.local, s.offset, s.sockets, s.socket},
		journal: journal{space: s, entries: map[valueKey]*entry{}},
		values:  map[valueKey]mem.Ptr{},
		targets: map[endpoint]ecs.Entity{},
		linked:  map[endpoint]map[ecs.Entity]bool{},
		sources: map[endpoint][]ecs.Entity{},
		keys:    map[ecs.Entity]string{},
		holders: map[string]ecs.Entity{},
	}
}

// Value implements core.Draft.
func (f *forecast) Value(c *core.Component, e ecs.Entity) mem.Ptr {
	if value, differs := f.values[valueKey{c, e}]; differs {
		return value
	}
	return c.Get(e)
}

// journaled is a forecast that has the journal keep each value that is read.
type journaled struct{ *forecast }

// Value implements core.Draft.
func (j journaled) Value(c *core.Component, e ecs.Entity) mem.Ptr {
	if _, differs := j.values[valueKey{c, e}]; !differs {
		j.journal.keep(valueKey{c, e})
	}
	return j.forecast.Value(c, e)
}

// view takes in all that has been queued, and returns the world as a change that is queued next will find it.
func (f *forecast) view() view {
	f.readStructure()
	for p := range f.space.world.QueuedValues(f.unread.first, f.unread.end, f.inputs) {
		f.values[valueKey{p.Component, p.Entity}] = p.Value
	}
	f.unread.first = f.unread.end
	return view{f.space, journaled{f}}
}

// viewFor is view for a change to e. Whether or not its forecast is right, later writes to
// e's pose come after it.
func (f *forecast) viewFor(e ecs.Entity) view {
	v := f.view()
	for _, c := range f.inputs {
		v.draft.Value(c, e)
	}
	return v
}

// queueSetPose queues apply, which is a SetPose, and shows its outcome.
func (f *forecast) queueSetPose(e ecs.Entity, pose geom.Affine, apply func() error) {
	patches, _ := f.viewFor(e).posePatches(e, pose) // apply reports a failure
	f.space.world.QueueChecked(e, apply)
	if !f.dead.Has(e.Index()) {
		f.show(patches)
	}
}

// queueAttachment queues apply, which makes a, and shows its outcome.
func (f *forecast) queueAttachment(a attachment, apply func() error) {
	w := f.space.world
	a, patches, err := f.viewFor(a.Entity).plan(a)
	w.QueueChecked(a.Entity, apply)
	if likely := err == nil && f.Alive(a.Entity); !likely {
		return // apply reports a failure
	}
	f.show(patches)
	f.retarget(f.space.attached, a.Entity, a.Parent)
	if a.Owned {
		f.retarget(w.ChildOf(), a.Entity, a.Parent)
	}
}

// show takes in the patches of a queued change. Those that only overwrite are made in the world too.
func (f *forecast) show(patches []core.Patch) {
	for _, p := range patches {
		at := valueKey{p.Component, p.Entity}
		_, differs := f.values[at]
		if differs || p.Value.IsNil() != p.Component.Get(p.Entity).IsNil() {
			f.values[at] = p.Value
			f.journal.replace(at)
		} else if !p.Value.IsNil() {
			f.journal.show(at, p.Value)
		}
	}
}

// noteSet is told that the whole of a value has been set.
func (f *forecast) noteSet(c *core.Component, e ecs.Entity) {
	if len(f.journal.order) == 0 {
		return
	}
	if kept := f.journal.entries[valueKey{c, e}]; kept != nil {
		delete(f.values, valueKey{c, e})
		kept.superseded = false
		f.journal.queueWrite(kept, true)
	}
}

// Destroying implements core.Forecaster.
func (f *forecast) Destroying(e ecs.Entity) { f.DestroyingAll([]ecs.Entity{e}) }

// DestroyingAll implements core.Forecaster.
func (f *forecast) DestroyingAll(entities []ecs.Entity) {
	f.readStructure()
	roots, orphans := f.dying[:0], f.orphans[:0]
	for _, e := range entities {
		if f.markDead(e) {
			roots = append(roots, e)
		}
	}
	f.dying = f.structure().Cascade(roots, f.markDead)
	for _, dying := range f.dying {
		orphans = f.structure().AppendSources(orphans, f.space.attached, dying)
		for _, c := range f.inputs {
			f.journal.catchUp(valueKey{c, dying})
		}
	}
	f.orphans = orphans
	if len(orphans) == 0 {
		return
	}
	var v view
	for _, orphan := range orphans {
		v = f.viewFor(orphan)
	}
	f.show(v.orphanPatches(orphans))
	for _, orphan := range orphans {
		f.retarget(f.space.attached, orphan, 0)
	}
}

// Removing implements core.Forecaster.
func (f *forecast) Removing(c *core.Component, e ecs.Entity) {
	f.journal.catchUp(valueKey{c, e})
	f.journal.supersede(valueKey{c, e})
}

// markDead reports whether e was not marked yet.
func (f *forecast) markDead(e ecs.Entity) bool {
	alive := f.Alive(e)
	f.dead.Add(e.Index())
	return alive
}

// Withdraw implements core.Forecaster.
func (f *forecast) Withdraw() {
	f.journal.rewind()
	f.values = resetMap(f.values)
	f.targets = resetMap(f.targets)
	f.linked = resetMap(f.linked)
	f.sources = resetMap(f.sources)
	f.keys = resetMap(f.keys)
	f.holders = resetMap(f.holders)
	f.dead.Clear()
	f.unread.first, f.unread.end = 0, 0
}

// Swap implements core.Forecaster.
func (f *forecast) Swap() { f.journal.swapShown() }

// resetMap returns an empty map in place of m. Clearing a map costs as much as it has ever held, so
// one burst of changes would slow down every later one.
func resetMap[K comparable, V any](m map[K]V) map[K]V {
	if len(m) > 64 {
		return map[K]V{}
	}
	clear(m)
	return m
}
