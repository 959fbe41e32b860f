package persist

import (
	"slices"

	"github.com/orrery/orrery/internal/change"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/entity"
	"github.com/orrery/orrery/internal/mem"
)

// record calls fill, which may reach a user's code, with the world deferred.
func (c *Catalog) record(op string, fill func(*recorder, *change.Change)) (*change.Change, error) {
	c.world.Enter()
	defer c.world.Leave()
	r, clock := c.newRecorder(op), c.world.Clock()
	result := &change.Change{Tick: clock.Tick, Time: clock.Time}
	r.fail(0, "", c.world.Guard(func() { fill(r, result) }))
	return r.finish(result)
}

// Capture returns the change from an empty world to the catalog's.
func (c *Catalog) Capture(op string) (*change.Change, error) {
	if c.world.Deferred() {
		return nil, &core.Error{Op: op, Err: core.ErrDeferred}
	}
	return c.record(op, func(r *recorder, result *change.Change) {
		result.Slots = c.world.Index().States()
		r.allComponents(result.Slots)
		for _, relation := range c.world.Relations() {
			r.allEdges(relation, result.Slots)
		}
		for _, resource := range c.world.Resources() {
			r.addResource(resource)
		}
	})
}

// source is a column of a table, with where its values go.
type source struct {
	column *mem.Column
	writer *columnWriter // nil for Unknown
	raw    int           // the size of a value that is copied as it is, or 0
}

func (r *recorder) allComponents(states []entity.SlotState) {
	sources, rows := make([][]source, len(r.world.Tables())), map[*columnWriter]int{}
	for n, t := range r.world.Tables() {
		for i := 0; i < len(t.Components()) && len(t.Entities()) > 0; i++ {
			c := t.Components()[i]
			s := source{column: c.Column(uint32(n)), writer: r.live(change.Component, &c.Kind)}
			if s.writer != nil {
				if rows[s.writer] += len(t.Entities()); s.writer.custom == nil {
					s.raw = s.writer.encoder.Raw()
				}
			}
			if s.writer != nil || isUnknown(c.Type().Go) {
				sources[n] = append(sources[n], s)
			}
		}
	}
	for w, n := range rows {
		w.Indexes, w.Values = slices.Grow(w.Indexes, n), slices.Grow(w.Values, n*w.Type.Schema.Least())
	}
	for len(states) > 0 {
		slots := r.world.Index().Slots()
		first, n := slots[states[0].ID.Index()], 1
		for ; n < len(states); n++ {
			next := &slots[states[n].ID.Index()]
			if next.Table != first.Table || next.Row != first.Row+uint32(n) || core.HasKeys(next.Flags) {
				break
			}
		}
		if core.HasKeys(first.Flags) {
			r.addKey(states[0].ID, r.world.Key(states[0].ID))
		}
		for _, s := range sources[first.Table] {
			r.addRun(s, first.Row, states[:n])
		}
		states = states[n:]
	}
}

// addRun adds the values of entities that lie in consecutive rows.
func (r *recorder) addRun(s source, row uint32, run []entity.SlotState) {
	w := s.writer
	if s.raw != 0 {
		indexes := w.Indexes
		for n := range run {
			indexes = append(indexes, run[n].ID.Index())
		}
		w.Indexes, w.Values = indexes, mem.AppendBytes(w.Values, s.column.At(row), len(run)*s.raw)
		return
	}
	for n, state := range run {
		if value := s.column.At(row + uint32(n)); w != nil {
			r.add(w, state.ID, 0, value)
		} else {
			r.addUnknown(state.ID, mem.As[Unknown](value))
		}
	}
}

func (r *recorder) allEdges(relation *core.Relation, states []entity.SlotState) {
	if relation.Rules()&core.Exclusive != 0 && relation.Type().Size == 0 && r.bareEdges(relation, states) {
		return
	}
	edges := 0
	for _, state := range states {
		edges += relation.TargetCount(state.ID.Index())
	}
	if edges == 0 {
		return
	}
	w := r.live(change.Relation, &relation.Kind)
	if w == nil {
		return
	}
	w.Indexes, w.Targets = slices.Grow(w.Indexes, edges), slices.Grow(w.Targets, edges)
	for _, state := range states {
		r.addEdges(w, relation, state.ID)
	}
}

// bareEdges is allEdges for an exclusive relation. It reports false, and does nothing,
// if the edges have values to store.
func (r *recorder) bareEdges(relation *core.Relation, states []entity.SlotState) bool {
	first := slices.IndexFunc(states, func(s entity.SlotState) bool { return relation.Target(s.ID.Index()) != 0 })
	if first < 0 {
		return true
	}
	w := r.live(change.Relation, &relation.Kind)
	if w == nil || w.custom != nil || !w.Type.Schema.IsTag() {
		return w == nil
	}
	states = states[first:]
	indexes, targets := slices.Grow(w.Indexes, len(states)), slices.Grow(w.Targets, len(states))
	for n := range states {
		i := states[n].ID.Index()
		if target := relation.Target(i); target != 0 {
			indexes, targets = append(indexes, i), append(targets, target)
		}
	}
	w.Indexes, w.Targets = indexes, targets
	return true
}

func (r *recorder) addEdges(w *columnWriter, relation *core.Relation, e Entity) {
	for target := range relation.Targets(e.Index()) {
		if w.custom == nil && w.Type.Schema.IsTag() {
			w.Indexes, w.Targets = append(w.Indexes, e.Index()), append(w.Targets, target)
		} else {
			r.add(w, e, r.world.Index().At(target), relation.Data(e.Index(), target))
		}
	}
}

func (r *recorder) addResource(resource *core.Resource) {
	switch value := resource.Get(); {
	case value.IsNil():
	case isUnknown(resource.Type().Go):
		r.addUnknown(0, mem.As[Unknown](value))
	default:
		if w := r.live(change.Resource, &resource.Kind); w != nil {
			r.add(w, 0, 0, value)
		}
	}
}
