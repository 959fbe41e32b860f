package modeltest

import (
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/transform"
)

// This file has the calls that change many entities. The model makes a loop of the calls for one.

func (w *world) setAll() {
	q, k, m := w.keptQuery(), w.anyKindOrPose(), w.model
	value := w.anyValue(k)
	w.logf("SetAll(%v where %s, %v %v)", q.fields, q.filter.text, k, value)
	matches := m.matches(q)
	err := w.components[k].setAll(q.Query, copied(value))
	w.agreeOnError("SetAll", err, m.each(k, matches, func(e ecs.Entity) error { return m.set(k, e, value) }))
}

func (w *world) removeAll() {
	q, k, m := w.keptQuery(), w.anyKindOrPose(), w.model
	w.logf("RemoveAll[%v](%v where %s)", k, q.fields, q.filter.text)
	matches := m.matches(q)
	err := w.components[k].removeAll(q.Query)
	w.agreeOnError("RemoveAll of a query", err, m.each(k, matches, func(e ecs.Entity) error { return m.remove(k, e) }))
}

func (m *model) each(k kind, entities []ecs.Entity, change func(ecs.Entity) error) error {
	if k == kindPose {
		return ecs.ErrDerived
	}
	m.enter()
	defer m.leave()
	for _, e := range entities {
		if err := change(e); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) destroyAll() {
	q, m := w.keptQuery(), w.model
	w.logf("DestroyAll(%v where %s)", q.fields, q.filter.text)
	matches := m.matches(q)
	w.agreeOnError("DestroyAll", ecs.DestroyAll(q.Query), nil)
	if m.depth > 0 {
		for _, e := range matches {
			m.dying[e] = true
		}
		m.showOrphans(matches...)
	}
	m.enter()
	m.queue = append(m.queue, func() {
		living := slices.DeleteFunc(slices.Clone(matches), func(e ecs.Entity) bool { return !m.alive(e) })
		m.dropped += uint64(len(matches) - len(living))
		m.destroyNow(living...)
	})
	m.leave()
}

func (w *world) spawnBatch() {
	n := w.random.IntN(oneOf(w.run, 6, 6, 6, w.model.limit))
	rows, got := make([][kindCount]any, n), make([]ecs.Entity, n)
	var columns []any
	for _, k := range w.random.Perm(6)[:w.random.IntN(7)] {
		switch k {
		case 0:
			columns = append(columns, column[health](w, kindHealth, rows, false))
		case 1:
			columns = append(columns, column[marked](w, kindMarked, rows, false))
		case 2:
			columns = append(columns, column[stunned](w, kindStunned, rows, false))
		case 3:
			columns = append(columns, column[label](w, kindLabel, rows, false))
		case 4:
			columns = append(columns, column[cargo](w, kindCargo, rows, false))
		case 5:
			columns = append(columns, column[transform.Local](w, kindLocal, rows, false))
		}
	}
	w.logf("SpawnBatch(%d ids, %v)", n, columns)
	err := w.SpawnBatch(got, columns...)
	want, cause := w.model.spawn(rows...)
	w.agreeOnError("SpawnBatch", err, cause)
	if err == nil && n > 0 {
		w.agreeOnList("the spawned ids", 0, got, want)
		w.mention(got[0])
	}
}
