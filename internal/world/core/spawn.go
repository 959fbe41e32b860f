package core

import (
	"fmt"

	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// Spawn makes an entity from boxed values.
func (w *World) Spawn(values []any) (Entity, error) {
	r := w.recipes.recent
	if r == nil || !r.fits(values, false) {
		r = w.recipes.find(values, false)
	}
	if r != nil && !r.restricted && !w.scope.frozen {
		w.recipes.recent = r
		e, row := TrySpawn[any](&r.spawner)
		columns := r.live
		if e == 0 {
			e, row = r.spawner.TryQueue()
			columns = r.staged
		}
		if e != 0 {
			mem.StoreRow(columns, row, values)
			return e, nil
		}
	}
	return w.spawnValues("Spawn", 0, newIDs, values)
}

// SpawnAt is Spawn with a given id.
func (w *World) SpawnAt(e Entity, values []any) error {
	_, err := w.spawnValues("SpawnAt", e, heldIDs, values)
	return err
}

// spawnValues spawns an entity with a new id, or with the wanted one.
func (w *World) spawnValues(op string, wanted Entity, state idState, values []any) (Entity, error) {
	w.MustNotBeFrozen()
	r, err := w.recipeFor(op, wanted, values, false)
	if err != nil {
		return 0, err
	}
	id := [1]Entity{wanted}
	row, err := w.beginSpawn(op, r.spawner.archetype, id[:], state)
	if err != nil {
		return 0, err
	}
	mem.StoreRow(r.columns(w), row, values)
	w.endSpawn(r.spawner.archetype, row)
	return id[0], nil
}

// SpawnBatch makes len(ids) entities, and stores their ids. Each of columns is a slice with a value for each of
// them, one for all, or none for zero.
func (w *World) SpawnBatch(ids []Entity, columns []any) error {
	const op = "SpawnBatch"
	w.MustNotBeFrozen()
	r, err := w.recipeFor(op, 0, columns, true)
	if err != nil {
		return err
	}
	for i, column := range columns {
		_, length := mem.Elements(column)
		if err := CheckBatchLength(i, length, len(ids)); err != nil {
			return err
		}
	}
	if len(ids) == 0 {
		return nil
	}
	row, err := w.beginSpawn(op, r.spawner.archetype, ids, newIDs)
	if err != nil {
		return err
	}
	for i, column := range r.columns(w) {
		switch values, length := mem.Elements(columns[i]); length {
		case len(ids):
			column.Load(row, values, length)
		case 0:
			column.Zero(row, len(ids))
		default:
			column.Fill(row, len(ids), values)
		}
	}
	w.endSpawn(r.spawner.archetype, row)
	return nil
}

// CheckBatchLength returns an error unless a batch of n entities can take that many values of its component i.
func CheckBatchLength(i, length, n int) error {
	if length <= 1 || length == n {
		return nil
	}
	return failure("SpawnBatch", 0, nil, fmt.Errorf(
		"%w: %d values of component %d for %d entities; give one for each, one for all, or none", ErrValue, length, i+1, n))
}

// beginSpawn starts to spawn len(ids) entities, with new ids or with one that is wanted. Unless it fails, it opens a
// scope and returns the first of their rows, which the caller fills before it calls endSpawn. Those are rows of the
// table if that scope is the only one, and otherwise of its staging columns.
func (w *World) beginSpawn(op string, a *Archetype, ids []Entity, state idState) (row uint32, err error) {
	var named Entity
	if state == heldIDs {
		named = ids[0]
	}
	if w.scope.depth > 0 && (len(ids) > 1 || !w.canQueueAtOnce()) {
		if err := w.queueRoom(op, named, nil, len(ids)); err != nil {
			return 0, err
		}
	}
	if state == newIDs {
		err = w.index.Room(len(ids))
	} else if !w.reserved(named) {
		err = w.index.Claim(named)
	}
	if err != nil {
		return 0, failure(op, named, nil, err)
	}
	w.Enter()
	if w.scope.depth == 1 {
		return w.place(a, ids, state), nil
	}
	var tagged Entity
	if len(a.tags) > 0 {
		w.queue.tagged = append(w.queue.tagged, a)
		tagged = Entity(len(w.queue.tagged))
	}
	row = w.queue.stageRows(a.table, len(ids))
	for i := range ids {
		if state == newIDs {
			ids[i] = w.index.Spawn(0, 0)
		}
		w.index.Suspend(ids[i], entity.Pending)
		w.enqueue(opSpawn, a.table.id, row+uint32(i), ids[i], tagged)
	}
	return row, nil
}

// endSpawn completes what beginSpawn has started at the given row.
func (w *World) endSpawn(a *Archetype, row uint32) {
	if w.scope.depth == 1 {
		w.finishSpawn(a, row)
	}
	w.Leave()
}

// SpawnNow makes a reserved or pending id alive, with a value for each of some compatible components.
func (w *World) SpawnNow(e Entity, components []*Component, values []mem.Ptr) {
	var room [2 * maxArity]*Component
	a := w.ArchetypeOf(append(room[:0], components...))
	row := w.place(a, []Entity{e}, heldIDs)
	for i, c := range components {
		a.table.columnOf(c).Put(row, values[i])
	}
	w.finishSpawn(a, row)
}

// applySpawns applies the first of some commands, which is a spawn, along with the spawns of the same
// archetype that follow it. It returns how many those were.
func (w *World) applySpawns(commands []command) (n int) {
	var ids [64]Entity
	first := &commands[0]
	for ; n < len(commands) && n < len(ids); n++ {
		c := &commands[n]
		if c.op != opSpawn || c.id != first.id || c.target != first.target || c.row != first.row+uint32(n) {
			break
		}
		ids[n] = c.entity
	}
	t := w.tables.list[first.id]
	a := &t.archetype
	if first.target != 0 {
		a = w.queue.tagged[first.target-1]
	}
	row := w.place(a, ids[:n], heldIDs)
	if n == 1 {
		mem.CopyRow(t.unstageTo, row, t.staging, first.row)
	} else {
		for k, column := range t.unstageTo {
			if column != nil {
				column.Load(row, t.staging[k].At(first.row), n)
			}
		}
	}
	w.finishSpawn(a, row)
	return n
}
