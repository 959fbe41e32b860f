package modeltest

import (
	"maps"
	"slices"

	"github.com/orrery/orrery/ecs"
)

// This file is the rule of docs/transforms.md for a queued Destroy that leaves orphans. Their new poses
// show at once, and a later write to a pose that the Destroy depends on takes its turn behind it.

var poseKinds = []kind{kindLocal, kindOffset}

// part is the Local or the Offset of an entity.
type part struct {
	kind   kind
	entity ecs.Entity
}

// pinnedPart is a part that a queued Destroy reads or rewrites.
type pinnedPart struct {
	// original is what the first such Destroy must find.
	original any
	// rewritten means that a Destroy will replace or remove it, and shown that the new value can be read.
	rewritten, shown bool
	// removed means that a Destroy will remove it, and no Set has brought it back.
	removed bool
}

// afterQueue returns what m would be if its queue were applied now, with no hooks.
func (m *model) afterQueue() *model {
	// The queued functions act on m itself, so it plays the copy for a while.
	present := *m
	m.slots, m.dying, m.leaving = maps.Clone(m.slots), maps.Clone(m.dying), maps.Clone(m.leaving)
	m.things = map[ecs.Entity]*thing{}
	for e, original := range present.things {
		t := *original
		for r := range t.edges {
			t.edges[r] = slices.Clone(t.edges[r])
		}
		m.things[e] = &t
	}
	m.hookedKinds, m.hookedRelations = [kindCount]bool{}, [relationCount]bool{}
	m.failures, m.deaths = nil, nil
	m.depth = 2 // so that no leave applies the queue again
	m.applyQueue()
	future := *m
	*m = present
	return &future
}

// showOrphans is called before a Destroy of some entities is queued.
func (m *model) showOrphans(roots ...ecs.Entity) {
	future := m.afterQueue()
	doomed := future.doomedBy(roots...)
	for _, orphan := range future.living() {
		if doomed[orphan] || !doomed[future.target(relAttached, orphan)] {
			continue
		}
		m.pin(orphan)
		for up := orphan; future.value(kindLocal, up) != nil; up = future.target(relAttached, up) {
			m.pin(up)
		}
		if local, offset, ok := future.asRoot(orphan); ok {
			m.show(part{kindLocal, orphan}, local)
			m.show(part{kindOffset, orphan}, offset)
		}
	}
}

// pin keeps the parts that e has, unless their removal is queued.
func (m *model) pin(e ecs.Entity) {
	for _, k := range poseKinds {
		at, value := part{k, e}, m.value(k, e)
		if value != nil && m.leaving[k.of(e)] == 0 && m.pinned[at] == nil {
			m.pinned[at] = &pinnedPart{original: value}
		}
	}
}

// staying returns a pinned part that nothing in the queue removes, or nil.
func (m *model) staying(at part) *pinnedPart {
	p := m.pinned[at]
	if p == nil || p.removed || m.leaving[at.kind.of(at.entity)] > 0 {
		return nil
	}
	return p
}

// show gives a part the value that it will have. One that is yet to be added or removed stays as it is.
func (m *model) show(at part, value any) {
	p := m.staying(at)
	if p == nil {
		return
	}
	p.rewritten = true
	if value == nil {
		p.removed = true
		return
	}
	p.shown = true
	m.overwrite(at.kind, at.entity, value)
}

// repeatMutation queues a write through a pointer behind the Destroys that came before it.
func (m *model) repeatMutation(k kind, e ecs.Entity, value any) {
	if m.staying(part{k, e}) == nil {
		return
	}
	m.queue = append(m.queue, func() {
		if m.alive(e) {
			m.overwrite(k, e, value)
		}
	})
}

// repeatSet does that for a Set. Hooks that will have heard of a Destroy's value hear of this one again.
func (m *model) repeatSet(k kind, e ecs.Entity, value any) {
	p := m.pinned[part{k, e}]
	if p == nil || !p.rewritten {
		m.repeatMutation(k, e, value)
		return
	}
	p.removed = false
	m.queue = append(m.queue, func() {
		if m.alive(e) {
			m.put(k, e, value)
		}
	})
}

// unpin puts the pinned parts back as the first Destroy must find them.
func (m *model) unpin() {
	for at, p := range m.pinned {
		if m.value(at.kind, at.entity) != p.original {
			m.overwrite(at.kind, at.entity, p.original)
		}
	}
	m.pinned = map[part]*pinnedPart{}
}

// applied is value without the outcome of a queued Destroy.
func (m *model) applied(k kind, e ecs.Entity) any {
	if p := m.pinned[part{k, e}]; p != nil && p.shown {
		return p.original
	}
	return m.value(k, e)
}
