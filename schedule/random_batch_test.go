package schedule_test

import (
	"reflect"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
)

// changeAll makes a random change to all that match a random filter.
func (s *story) changeAll() error {
	filter := s.condition()
	matches := filter.matches(s.now)
	switch n := s.IntN(10); {
	case n < 5:
		c := s.IntN(gauge)
		return s.inSteps(c, core.Added|core.Replaced, matches, func() error {
			return s.components[c].setAll(ecs.NewQuery(s.w, filter.filter), s.fresh())
		})
	case n < 9:
		// Resting is left out. A sparse tag is cleared an entity at a time, but the copies for
		// a table's Exits are all made first, so no picture shows what their projections do.
		c := s.IntN(resting)
		return s.inSteps(c, core.Removed, matches, func() error {
			return s.components[c].removeAll(ecs.NewQuery(s.w, filter.filter))
		})
	}
	err := ecs.DestroyAll(ecs.NewQuery(s.w, filter.filter, ecs.With[Mortal]()))
	s.inTurn(func() {
		s.observe()
		for _, e := range matches {
			equal(s.t, "whether a match of DestroyAll lives", s.w.Alive(e) && e != s.factions, false)
		}
	})
	return err
}

// inSteps calls change, which sets or removes component c of the matches, and checks that it does. It has a picture
// taken after each of its steps, which are known by some events. They all count as one moment.
func (s *story) inSteps(c int, events core.Event, matches []ecs.Entity, change func() error) error {
	watcher := &core.Watcher{Only: events, Notify: func(core.Change) {
		s.moment--
		s.observe()
	}}
	s.inTurn(func() {
		s.moment++
		s.components[c].inner.Watch(watcher)
	})
	err := change()
	s.inTurn(func() {
		watcher.Close()
		for _, e := range matches {
			if s.w.Alive(e) {
				equal(s.t, "whether a match has the component", s.components[c].get(e) != absent, events != core.Removed)
			}
		}
	})
	return err
}

// inTurn calls f once the changes so far have been applied.
func (s *story) inTurn(f func()) {
	if !s.w.Deferred() {
		f()
		return
	}
	must(s.t, (*core.World)(s.w).Queue("inTurn", 0, func() error {
		f()
		return nil
	}))
}

// spawnBatch spawns a few entities, with a value of each component for each of them or one for all.
func (s *story) spawnBatch() error {
	ids, columns := make([]ecs.Entity, 1+s.IntN(4)), []any{[]Mortal{}}
	for _, handle := range s.someComponents() {
		column := reflect.Zero(reflect.SliceOf(reflect.TypeOf(handle.value(0))))
		for range []int{1, len(ids)}[s.IntN(2)] {
			column = reflect.Append(column, reflect.ValueOf(handle.value(s.fresh())))
		}
		columns = append(columns, column.Interface())
	}
	err := s.w.SpawnBatch(ids, columns...)
	if err == nil {
		s.cast = append(s.cast, ids...)
	}
	return err
}
