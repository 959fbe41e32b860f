package core

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/world/mem"
)

// This file changes all the matches of a query. A call lists them, and queues one command for the list, which is
// then applied a table at a time. So it has the effect of a loop over the query at the time of the call.

// batchOf returns the entities of a command for many.
func (q *queue) batchOf(c command) []Entity { return q.batched[c.target>>32 : uint32(c.target)] }

// enqueueBatch queues a command for the entities of queue.batched from first on.
func (w *World) enqueueBatch(op opcode, id, row uint32, first, end int) {
	w.enqueue(op, id, row, 0, Entity(first)<<32|Entity(end))
}

// listMatches appends the query's matches to queue.batched, and returns them with their position there. It leaves a
// scope open, unless the query's comparison panics.
func (q *Query) listMatches() (matches []Entity, first int) {
	w := q.world
	c := q.Open(NoAccess)
	w.Enter()
	first = len(w.queue.batched)
	for c.Next() {
		w.queue.batched = append(w.queue.batched, c.Entities[c.First:c.End]...)
	}
	return w.queue.batched[first:], first
}

func (c *Component) canQueueAll(op string) error {
	if err := c.checkChange(op, 0); err != nil {
		return err
	}
	return c.world.batchRoom(op, &c.Kind)
}

// batchesPerEntity is how often the queue's batches may list each entity before their entities count towards its limit.
const batchesPerEntity = 16

// batchRoom returns an error unless one more batch may be queued.
func (w *World) batchRoom(op string, kind *Kind) error {
	return w.queueRoom(op, 0, kind, max(1, len(w.queue.batched)-batchesPerEntity*w.index.Used()))
}

// SetAll is a Set for every match of a query, whose caller has yet to give the value.
type SetAll struct {
	// Value is where the caller puts it, before calling End.
	Value mem.Ptr

	component   *Component
	overwritten []Entity
}

// BeginSetAll starts to give c to the matches of q.
func (c *Component) BeginSetAll(q *Query) (SetAll, error) {
	if err := cmp.Or(c.canQueueAll("SetAll"), c.checkWrite()); err != nil {
		return SetAll{}, err
	}
	w := c.world
	matches, first := q.listMatches()
	queued, overwritten := matches[:0], w.spareEntities[:0]
	w.spareEntities = nil
	for rest := matches; len(rest) > 0; {
		alike, _, has := c.leadingAlike(rest)
		rest = rest[len(alike):]
		if !has {
			queued = append(queued, alike...)
			continue
		}
		for _, e := range alike {
			if c.removalQueued.Has(e.Index()) {
				queued = append(queued, e)
			} else {
				overwritten = append(overwritten, e)
			}
		}
	}
	for _, excluded := range c.excludes {
		for _, e := range queued {
			excluded.noteRemoval(e)
		}
	}
	row := w.queue.stage(&c.staged)
	w.queue.batched = w.queue.batched[:first+len(queued)]
	w.enqueueBatch(opSetAll, c.id, row, first, len(w.queue.batched))
	return SetAll{c.staged.column.At(row), c, overwritten}, nil
}

// End completes the call.
func (s SetAll) End() {
	s.component.overwriteAll(s.overwritten, s.Value)
	s.component.world.spareEntities = s.overwritten
	s.component.world.Leave()
}

// overwriteAll gives a value to entities that have c. The world must be deferred.
func (c *Component) overwriteAll(entities []Entity, value mem.Ptr) {
	for run := range c.world.RunsOf(entities) {
		run.table.columnOf(c).Fill(uint32(run.first), len(run.Entities), value)
	}
	// A hook may read any of them, or an order of them, so all are completed and published first.
	for n := 0; n < len(entities) && c.complete != nil; n++ {
		c.complete(c.Get(entities[n]))
	}
	c.feed.publishAll(Replaced, entities)
	for n := 0; n < len(entities) && len(c.hooks[OnSet]) > 0; n++ {
		c.runSetHooks(entities[n])
	}
}

// RemoveAll takes c from the matches of q.
func (c *Component) RemoveAll(q *Query) error {
	if err := c.canQueueAll("RemoveAll"); err != nil {
		return err
	}
	w := c.world
	matches, first := q.listMatches()
	for _, e := range matches {
		w.forecastRemove(c, e)
		c.noteRemoval(e)
	}
	w.enqueueBatch(opRemoveAll, c.id, 0, first, first+len(matches))
	w.Leave()
	return nil
}

// leadingAlike returns the first entities of a list that are in one table, and all have c or all lack it.
// The very first must be alive.
func (c *Component) leadingAlike(entities []Entity) (alike []Entity, t *table, has bool) {
	index := &c.world.index
	t = c.world.tables.list[index.Find(entities[0]).Table]
	has = c.has(t.id, entities[0].Index())
	if !c.sparse && t.leads(entities) {
		return entities[:len(t.entities)], t, has
	}
	n := 1
	for ; n < len(entities); n++ {
		if slot := index.Find(entities[n]); slot == nil || slot.Table != t.id || c.has(t.id, entities[n].Index()) != has {
			break
		}
	}
	return entities[:n], t, has
}

// applyAll gives the value to those of the entities that are alive, or takes c from them if it is nil.
func (c *Component) applyAll(entities []Entity, value mem.Ptr) {
	w, adds := c.world, !value.IsNil()
	for len(entities) > 0 {
		if !w.Alive(entities[0]) {
			w.queue.dropped++
			entities = entities[1:]
			continue
		}
		w.withdrawForecast() // which a hook may have made
		alike, t, has := c.leadingAlike(entities)
		entities = entities[len(alike):]
		switch {
		case has != adds:
			c.transition(t.id, adds).apply(w, value, alike...)
		case adds:
			c.overwriteAll(alike, value)
		}
	}
}

// DestroyAll destroys the query's matches together.
func (q *Query) DestroyAll() error {
	w := q.world
	if err := w.batchRoom("DestroyAll", nil); err != nil {
		return err
	}
	matches, first := q.listMatches()
	if w.scope.depth > 1 {
		if f := w.queue.forecast.forecaster; f != nil {
			f.DestroyingAll(matches)
		}
		slots := w.index.Slots()
		for _, e := range matches {
			slots[e.Index()].Flags |= flagDestroyQueued
		}
	}
	w.enqueueBatch(opDestroyAll, 0, 0, first, first+len(matches))
	w.Leave()
	return nil
}

func (w *World) applyDestroyAll(entities []Entity) {
	if !w.areQuietTables(entities) {
		living := slices.DeleteFunc(entities, func(e Entity) bool { return !w.Alive(e) })
		w.queue.dropped += uint64(len(entities) - len(living))
		w.DestroyNow(living...)
		return
	}
	for len(entities) > 0 {
		t := w.tables.list[w.index.Find(entities[0]).Table]
		entities = entities[len(t.entities):]
		w.entityFeed.publishAll(Destroyed, t.entities)
		w.index.ReleaseIDs(t.entities)
		t.truncate(0)
	}
}

// areQuietTables reports whether a list is made of whole tables, of whose entities destroyAlone could take each.
func (w *World) areQuietTables(entities []Entity) bool {
	slots := w.index.Slots()
	for len(entities) > 0 {
		first := w.index.Find(entities[0])
		if first == nil {
			return false
		}
		t := w.tables.list[first.Table]
		if !t.quietDestroy || !t.leads(entities) {
			return false
		}
		var flags uint32
		for _, e := range t.entities {
			flags |= slots[e.Index()].Flags
		}
		if flags&^flagDestroyQueued != 0 {
			return false
		}
		entities = entities[len(t.entities):]
	}
	return true
}
