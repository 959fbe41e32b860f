package persist

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/value/refs"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// Journal collects what changes in a world for its log. Each call of Cut returns the change since the last.
//
// A write to a checkpointed component waits for the next checkpoint. It is in the cut only if it changes an
// entity field, or if anything else of its entity is in the cut.
//
// Values are whole. A source with many edges has patches for those that have changed.
type Journal struct {
	*Catalog
	checkpointed func(reflect.Type) bool
	encoder      *encoder

	// slots has those whose state has changed, as by a spawn, and keys those whose key has.
	slots, keys core.Watcher
	// entities has those that are in the cut, with all their checkpointed components.
	entities   bitset.Set
	components []*watch // by id, and nil for one that is not stored
	relations  []*watch
	resources  []resourceWatch
	seen       int      // how many of the world's kinds are in those three
	touched    []*watch // those that have something for the cut in hand
}

// watch has the entities whose values of one component or relation have changed.
type watch struct {
	core.Watcher
	kind         *core.Kind
	checkpointed bool
	entityFields *entityFields // nil unless it is checkpointed and has entity fields
	edges        *edgeChanges  // nil unless it is a relation with many targets
	writer       *columnWriter
}

// entityFields notices changes to the entity fields of a checkpointed component or resource.
type entityFields struct {
	written core.Watcher
	offsets []uintptr
	logged  []Entity // len(offsets) for each entity index
}

// resourceWatch is a resource as of the last cut.
type resourceWatch struct {
	present, written bool // written forces it into the next cut
	removals         uint64
	logged           []byte
	entityFields     *entityFields // nil unless it is checkpointed
	writer           *columnWriter
}

// NewJournal starts a journal from the world as it is.
func (c *Catalog) NewJournal(checkpointed func(reflect.Type) bool) *Journal {
	j := &Journal{Catalog: c, checkpointed: checkpointed, encoder: c.newEncoder("")}
	j.slots.Only, j.keys.Only = core.IDChanged, core.Added|core.Removed
	c.world.WatchEntities(&j.slots)
	c.world.WatchKeys(&j.keys)
	j.watchNewTypes(false)
	for n, resource := range c.world.Resources() {
		j.resources[n].present, j.resources[n].written = !resource.Get().IsNil(), true
	}
	return j
}

// Touch puts an entity's checkpointed components in the next cut.
func (j *Journal) Touch(e Entity) { j.entities.Add(e.Index()) }

// TouchResource puts a resource in the next cut, even if it is checkpointed.
func (j *Journal) TouchResource(r *core.Resource) {
	j.watchNewTypes(true)
	j.resources[r.ID()].written = true
}

// watchNewTypes starts to watch the types that have been registered since the last call. With unlogged, the
// values that they have already go in the next cut.
func (j *Journal) watchNewTypes(unlogged bool) {
	for _, kind := range j.world.Kinds()[j.seen:] {
		j.seen++
		switch roleOf(kind) {
		case change.Component:
			j.components = append(j.components, j.newWatch(kind, unlogged))
		case change.Relation:
			j.relations = append(j.relations, j.newWatch(kind, unlogged))
		default:
			j.resources = append(j.resources, resourceWatch{entityFields: j.entityFieldsOf(kind)})
		}
	}
}

// entityFieldsOf returns nil unless a kind's writes can wait for a checkpoint. They cannot if it has entities
// behind a slice, map or pointer, which are dearer to compare than to log.
func (j *Journal) entityFieldsOf(kind *core.Kind) *entityFields {
	if kind.Relation() != nil || !j.checkpointed(kind.Type().Go) {
		return nil
	}
	offsets, flat := refs.EntityOffsets(kind.Type().Go, j.Handles...)
	if !flat {
		return nil
	}
	return &entityFields{written: core.Watcher{Fields: offsets}, offsets: offsets}
}

// newWatch starts to watch a component or relation. It returns nil for one that is not stored.
func (j *Journal) newWatch(kind *core.Kind, unlogged bool) *watch {
	if c := kind.Component(); !j.Stores(kind.Type().Go) || c != nil && c.IsAlias() {
		return nil
	}
	k := &watch{kind: kind}
	if fields := j.entityFieldsOf(kind); fields != nil {
		k.checkpointed, k.Only = true, core.Added|core.Removed
		if len(fields.offsets) > 0 {
			k.entityFields = fields
			kind.Watch(&fields.written)
		}
	}
	// The edges that a late relation has already are in no record, so there is nothing to patch.
	if r := kind.Relation(); r != nil && r.Rules()&core.Exclusive == 0 && !unlogged {
		k.edges = &edgeChanges{relation: r, sources: &k.Touched}
		k.Notify = k.edges.note
	}
	kind.Watch(&k.Watcher)
	if unlogged {
		addHolders(kind, &k.Touched)
	} else if k.entityFields != nil {
		for e := range kind.Holders {
			k.entityFields.update(e.Index(), kind.ValueOf(e, 0))
		}
	}
	return k
}

// update takes note of a value's entity fields, and reports whether they have changed.
func (r *entityFields) update(i uint32, value mem.Ptr) (changed bool) {
	first := int(i) * len(r.offsets)
	r.logged = mem.Extend(r.logged, first+len(r.offsets))
	for n, offset := range r.offsets {
		e := *mem.As[Entity](value.Add(offset))
		changed = changed || r.logged[first+n] != e
		r.logged[first+n] = e
	}
	return changed
}

// Cut returns the change since the last cut, which is valid until the next. After an error the
// journal is of no use.
func (j *Journal) Cut(op string) (*change.Change, error) {
	j.world.Enter()
	defer j.world.Leave()
	x, clock := j.encoder, j.world.Clock()
	result := x.begin(op)
	result.Tick, result.Time = clock.Tick, clock.Time
	x.fail(0, "", j.world.Guard(func() {
		j.watchNewTypes(true)
		j.findEntities()
		index := j.world.Index()
		result.Slots = slices.Grow(result.Slots, j.slots.Touched.Len())
		for i := range j.slots.Touched.All() {
			result.Slots = append(result.Slots, index.StateOf(i))
		}
		for i := range j.entities.All() {
			if e := j.world.EntityAt(i); e != 0 {
				j.cutEntity(x, e)
			}
		}
		j.cutRemovals(x)
		j.cutResources(x)
		j.reset()
	}))
	return x.finish()
}

// findEntities adds to entities each one of which anything has to be logged.
func (j *Journal) findEntities() {
	j.entities.AddAll(&j.slots.Touched)
	j.entities.AddAll(&j.keys.Touched)
	j.touched = j.touched[:0]
	for _, watches := range [...][]*watch{j.components, j.relations} {
		for _, k := range watches {
			if k != nil && !k.Touched.IsEmpty() {
				j.entities.AddAll(&k.Touched)
				j.touched = append(j.touched, k)
			}
		}
	}
	for _, k := range j.components {
		if k == nil || k.entityFields == nil {
			continue
		}
		for i := range k.entityFields.written.Touched.All() {
			if value := k.kind.Component().At(i); !value.IsNil() && k.entityFields.update(i, value) {
				j.entities.Add(i)
			}
		}
		k.entityFields.written.Touched.Clear()
	}
}

func (k *watch) column(x *encoder) *columnWriter {
	if k.writer == nil {
		k.writer = x.worldWriter(k.kind)
	}
	return k.writer
}

func (j *Journal) cutEntity(x *encoder, e Entity) {
	w, i := j.world, e.Index()
	born := j.slots.Touched.Has(i)
	for _, c := range w.ComponentsOf(e) {
		if k := j.components[c.ID()]; k != nil && (born || k.checkpointed || k.Touched.Has(i)) {
			if column := k.column(x); column != nil {
				x.add(column, e, 0, c.At(i))
			}
		}
	}
	for relation := range w.RelationsOf(e) {
		if k := j.relations[relation.ID()]; k != nil && (born || k.Touched.Has(i)) && relation.TargetCount(i) > 0 {
			switch column := k.column(x); {
			case column == nil:
			case !born && k.edges.canPatch(i):
				k.edges.addPatches(x, column, e)
			default:
				x.addEdges(column, relation, e)
			}
		}
	}
	if (born || j.keys.Touched.Has(i)) && w.Key(e) != "" {
		x.addKey(e, w.Key(e))
	}
}

// cutRemovals lists, for each type, the entities that were there before and have none of it left.
func (j *Journal) cutRemovals(x *encoder) {
	w := j.world
	survives := func(i uint32) bool { return w.EntityAt(i) != 0 && !j.slots.Touched.Has(i) }
	for _, k := range j.touched {
		for i := range k.Touched.All() {
			if k.kind.HasAt(i) || !survives(i) {
				continue
			}
			if column := k.column(x); column != nil {
				column.Removed = append(column.Removed, i)
			}
		}
	}
	for i := range j.keys.Touched.All() {
		if survives(i) && w.Key(w.EntityAt(i)) == "" {
			column := x.keyWriter()
			column.Removed = append(column.Removed, i)
		}
	}
}

// cutResources compares bytes, as a write to a resource leaves no other trace.
func (j *Journal) cutResources(x *encoder) {
	for n := range j.resources {
		resource, k := j.world.Resources()[n], &j.resources[n]
		present := !resource.Get().IsNil()
		if present && k.entityFields != nil && k.entityFields.update(0, resource.Get()) {
			k.written = true
		}
		if resource.Removals() != k.removals {
			k.removals, k.written = resource.Removals(), true
		}
		if present == k.present && (!present || k.entityFields != nil && !k.written) {
			continue
		}
		if k.writer == nil {
			k.writer = x.worldWriter(&resource.Kind)
		}
		switch column := k.writer; {
		case column == nil:
		case !present:
			column.Removed = []uint32{0}
		default:
			x.add(column, 0, 0, resource.Get())
			if k.present && k.logged != nil && !k.written && bytes.Equal(column.Values, k.logged) {
				column.Indexes = column.Indexes[:0]
			} else {
				k.logged = append([]byte{}, column.Values...)
			}
		}
		k.present, k.written = present, false
	}
}

func (j *Journal) reset() {
	j.slots.Touched.Clear()
	j.keys.Touched.Clear()
	j.entities.Clear()
	for _, k := range j.touched {
		k.Touched.Clear()
		k.edges.reset()
	}
}
