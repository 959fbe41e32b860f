package modeltest

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/transform"
)

func (w *world) spawn() {
	row, boxed := w.anyRow()
	w.logf("Spawn(%v)", boxed)
	got := w.mention(w.Spawn(boxed...))
	want, err := w.model.spawn(row)
	if err != nil {
		want, w.model.failures = []ecs.Entity{0}, append(w.model.failures, err)
	}
	agree(w, "Spawn", 0, got, want[0])
}

func (w *world) spawnUnsuitable() {
	bad, cause := oneOf[any](w.run, nil, marked{}), ecs.ErrValue
	if w.oneIn(3) {
		bad, cause = identityPose(), ecs.ErrDerived
	}
	w.logf("Spawn(marked{}, %T)", bad)
	agree(w, "Spawn", 0, w.Spawn(marked{}, bad), 0)
	w.model.failures = append(w.model.failures, cause)
}

func (w *world) spawnTyped() {
	switch w.random.IntN(5) {
	case 0:
		spawnPair[health, marked](w, kindHealth, kindMarked)
	case 1:
		spawnPair[cargo, aim](w, kindCargo, kindAim)
	case 2:
		spawnPair[stunned, label](w, kindStunned, kindLabel)
	default:
		spawnPair[transform.Local, label](w, kindLocal, kindLabel)
	}
}

// spawnPair spawns one entity or a batch with a spawner.
func spawnPair[A, B any](w *world, ka, kb kind) {
	spawner := ecs.NewSpawner2[A, B](w.World)
	single, n := w.oneIn(2), 1
	if !single {
		n = w.random.IntN(oneOf(w.run, 6, 6, 6, w.model.limit))
	}
	rows, got := make([][kindCount]any, n), make([]ecs.Entity, n)
	a, b := column[A](w, ka, rows, single), column[B](w, kb, rows, single)
	var err error
	if single {
		w.logf("Spawner2[%v, %v].Spawn(%v, %v)", ka, kb, a[0], b[0])
		got[0], err = spawner.Spawn(a[0], b[0])
	} else {
		w.logf("Spawner2[%v, %v].SpawnBatch(%d ids, %d and %d values)", ka, kb, n, len(a), len(b))
		err = spawner.SpawnBatch(got, a, b)
	}
	want, cause := w.model.spawn(rows...)
	if w.agreeOnError("Spawner", err, cause); err == nil && n > 0 {
		w.agreeOnList("the spawned ids", 0, got, want)
		w.mention(got[0])
	}
}

// column fills one kind of the rows, and returns a spawner's argument for that:
// a value for each row, one for all, or none.
func column[T any](w *world, k kind, rows [][kindCount]any, each bool) []T {
	given := len(rows)
	if !each {
		given = oneOf(w.run, given, given, min(1, given), 0)
	}
	var values []T
	var value any = *new(T)
	for i := range rows {
		if i < given {
			value = w.anyValue(k)
			values = append(values, copied(value).(T))
		}
		rows[i][k] = value
	}
	return values
}

func (w *world) allocateID() {
	w.logf("AllocateID()")
	want := w.model.fresh(1)[0]
	got, err := w.AllocateID()
	if w.agreeOnError("AllocateID", err, w.model.reserve(want)); err == nil {
		agree(w, "AllocateID", 0, w.mention(got), want)
	}
}

func (w *world) reserveIDs() {
	ids := []ecs.Entity{w.anyID(), w.anyID(), w.anyID()}[:w.random.IntN(4)]
	w.logf("ReserveIDs(%v)", ids)
	w.agreeOnError("ReserveIDs", w.ReserveIDs(ids...), w.model.reserve(ids...))
}

func (w *world) releaseID() {
	e := w.anyReservation()
	w.logf("ReleaseID(%v)", e)
	w.agreeOnError("ReleaseID", w.ReleaseID(e), w.model.release(e))
}

func (w *world) spawnAt() {
	row, boxed := w.anyRow()
	e := w.anyReservation()
	w.logf("SpawnAt(%v, %v)", e, boxed)
	w.agreeOnError("SpawnAt", w.SpawnAt(e, boxed...), w.model.spawnAt(e, row))
}

func (w *world) destroy() {
	e := w.anyEntity()
	w.logf("Destroy(%v)", e)
	w.agreeOnError("Destroy", w.Destroy(e), w.model.destroy(e))
}

func (w *world) clear() {
	w.logf("Clear()")
	w.agreeOnError("Clear", w.Clear(), w.model.clear())
}
