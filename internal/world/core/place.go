package core

// This file puts new entities in tables. Every spawn, load and arrival ends in place. The exception is TrySpawn,
// which does the same without making a call.

// idState says what the ids that are given to place are.
type idState uint8

const (
	newIDs  idState = iota // not chosen yet: place issues them, for which the index must have room
	heldIDs                // reserved or pending
)

// place appends a row to the archetype's table for each of ids, points their slots at those rows, and returns the first.
// New entities get the first values of their derived components. The caller fills the other columns,
// and then tells the feeds, trackers and hooks.
func (w *World) place(a *Archetype, ids []Entity, state idState) (first uint32) {
	t := a.table
	t.reserve(len(ids))
	first = uint32(len(t.entities))
	switch {
	case state == heldIDs:
		w.index.Place(ids, t.id, first)
		t.entities = append(t.entities, ids...)
	case len(ids) == 1:
		ids[0] = w.index.Spawn(t.id, first)
		t.appendRow(ids[0])
	default:
		w.index.SpawnAll(ids, t.id, first)
		t.entities = append(t.entities, ids...)
	}
	for _, c := range t.derived {
		c.columns[t.id].Fill(first, len(ids), c.initial)
	}
	for _, c := range a.tags {
		c.addTag(ids)
	}
	return first
}

// finishSpawn completes the spawn of the entities in the rows from first on, whose values have been written.
// The world must be deferred.
func (w *World) finishSpawn(a *Archetype, first uint32) {
	t := a.table
	if t.plain && len(a.tags) == 0 {
		return
	}
	entities := t.entities[first:]
	for _, c := range t.derived {
		for row := range uint32(len(entities)) {
			c.base.Complete(c.base.columns[t.id].At(first + row))
		}
	}
	t.publishSpawn(entities)
	a.publishTags(entities)
	if !t.quietSpawn || len(a.tags) > 0 {
		w.trackSpawn(t, entities)
		w.runAddHooks(&t.hooks, entities)
	}
}

func (t *table) publishSpawn(entities []Entity) {
	for _, f := range t.spawnFeeds {
		f.publishAll(Spawned, entities)
	}
}

func (a *Archetype) publishTags(spawned []Entity) {
	for _, c := range a.tags {
		c.feed.publishAll(Spawned, spawned)
	}
}
