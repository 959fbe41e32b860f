package scene

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/internal/format/jsonc"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/value/jsonform"
	"github.com/orrery/orrery/internal/value/jsontree"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/transform"
)

const writeOp = "scene.Write"

// carriedName is the component in which save.KeepUnknown keeps values.
const carriedName = "save.Unknown"

var errCarried = fmt.Errorf("it carries saved values whose types are %w, and a scene cannot hold those; "+
	"register the types before the load, or give %s the snapshot policy Never to leave them out", ecs.ErrUnknown, carriedName)

// Write writes the trees under the roots as a scene file, in standard JSON, and
// leaves the world as it is. Spawning that file gives entities with the same names,
// keys, components and edges. Equal trees give equal bytes, whatever their ids.
//
// A reference to the parent that all the roots share is written as "/", one to
// another outsider by its key, and one to a dead entity as null. If the roots have
// different parents, those are outsiders, also to a root that is attached to its own.
// Derived components and types whose snapshot policy is Never are left out; for a
// custom policy, what it captures is written.
//
// Nothing is written to out unless all of it can be. Write fails with ecs.ErrDead,
// ecs.ErrCycle, snapshot.ErrOverlap, snapshot.ErrExternal for an outsider without a
// key, ecs.ErrUnknown for a save.Unknown, [ErrLimit] for what ReadFile would refuse as too
// deep or too many values, or an error that names a value with no JSON form.
func Write(out io.Writer, w *ecs.World, roots []ecs.Entity) error {
	var file jsontree.Value
	var err error
	w.Defer(func() {
		(*core.World)(w).AsApplied(func() { file, err = newWriter(w).file(roots) })
	})
	if err != nil {
		return err
	}
	text := file.Print()
	if err := jsonc.CheckLimits(text); err != nil {
		return &ecs.Error{Op: writeOp, Err: err}
	}
	_, err = out.Write(text)
	return err
}

// WriteWorld is [Write] for every entity of a world. Resources are not written.
func WriteWorld(out io.Writer, w *ecs.World) error {
	all := (*core.World)(w).Entities()
	childOf := (*core.World)(w).ChildOf()
	roots := slices.DeleteFunc(slices.Clone(all), func(e ecs.Entity) bool { return childOf.Target(e.Index()) != 0 })
	// No root leads to an entity on a cycle of parents.
	reached := map[ecs.Entity]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; pending = pending[1:] {
		reached[pending[0]] = true
		pending = childOf.AppendSourceIDs(pending, pending[0].Index())
	}
	if at := slices.IndexFunc(all, func(e ecs.Entity) bool { return !reached[e] }); at >= 0 {
		return &ecs.Error{Op: writeOp, Entity: all[at], Component: childOf.Name(), Err: ecs.ErrCycle}
	}
	return Write(out, w, roots)
}

// writer turns entities into JSON.
type writer struct {
	outline
	copier    *cargo.Copier
	relations []*core.Relation // by name, without ChildOf
	err       error            // the first failure, after which no further entity is written
}

// check records an error about one of e's components or relations, unless there has been one.
func (w *writer) check(e *entry, name string, err error) {
	if err != nil && w.err == nil {
		w.err = &ecs.Error{Op: writeOp, Entity: e.id, Component: name, Err: err}
	}
}

func newWriter(w *ecs.World) *writer {
	engine := (*core.World)(w)
	relations := slices.DeleteFunc(slices.Clone(engine.Relations()), func(r *core.Relation) bool { return r == engine.ChildOf() })
	slices.SortFunc(relations, func(a, b *core.Relation) int { return cmp.Compare(a.Name(), b.Name()) })
	return &writer{outline: outline{world: engine, entries: map[ecs.Entity]*entry{}}, copier: cargo.Of(engine), relations: relations}
}

func (w *writer) file(roots []ecs.Entity) (jsontree.Value, error) {
	w.err = w.addTrees(roots)
	file := jsontree.Value{Kind: jsontree.Object}
	file.Add("version", jsontree.Value{Kind: jsontree.Number, Text: strconv.Itoa(formatVersion)})
	file.Add("entities", w.entityList(w.top.children))
	return file, w.err
}

func (w *writer) entityList(entries []*entry) jsontree.Value {
	list := jsontree.Value{Kind: jsontree.List, Items: make([]jsontree.Value, len(entries))}
	for i := 0; i < len(entries) && w.err == nil; i++ {
		list.Items[i] = w.entity(entries[i])
	}
	return list
}

func (w *writer) entity(e *entry) jsontree.Value {
	object := jsontree.Value{Kind: jsontree.Object}
	if key := w.world.Key(e.id); key != "" {
		text, err := jsonform.String(key)
		if err != nil {
			w.check(e, "", fmt.Errorf("its key: %w", err))
		}
		object.Add("key", text)
	}
	w.addComponents(&object, e)
	w.addRelations(&object, e)
	if len(e.children) > 0 {
		object.Add("children", w.entityList(e.children))
	}
	slices.SortFunc(object.Items, func(a, b jsontree.Value) int {
		return slices.Index(entityFields, a.Name) - slices.Index(entityFields, b.Name)
	})
	return object
}

func (w *writer) omits(k *core.Kind) bool { return w.copier.Forbids(k.Type().Go) }

func (w *writer) addComponents(object *jsontree.Value, e *entry) {
	components, posed := jsontree.Value{Kind: jsontree.Object}, false
	for _, c := range w.world.ComponentsOf(e.id) {
		var member jsontree.Value
		var err error
		switch t, value := c.Type().Go, c.Get(e.id); {
		case c.Base() != nil || w.omits(&c.Kind):
		case c.Name() == carriedName:
			err = errCarried
		case t == reflect.TypeFor[transform.Local]():
			posed, err = true, writePose(object, *mem.As[transform.Local](value))
		case t == reflect.TypeFor[hierarchy.Name]():
			member, err = jsonform.String(string(*mem.As[hierarchy.Name](value)))
			object.Add("name", member)
		case t == reflect.TypeFor[transform.Sockets]():
			member, err = writeSockets(*mem.As[transform.Sockets](value))
			object.Add("sockets", member)
		case t == reflect.TypeFor[transform.Socket]() && w.hasSocket(e.id, *mem.As[transform.Socket](value)):
			member, err = jsonform.String(string(*mem.As[transform.Socket](value)))
			object.Add("socket", member)
		default:
			member, err = w.value(&c.Kind, e, 0, value)
			components.Add(c.Name(), member)
		}
		w.check(e, c.Name(), err)
	}
	if !posed {
		components.Add(localName, jsontree.Value{})
	}
	addSorted(object, "components", components)
}

// addSorted adds an object to another, unless it is empty.
func addSorted(to *jsontree.Value, name string, object jsontree.Value) {
	if len(object.Items) > 0 {
		slices.SortFunc(object.Items, func(a, b jsontree.Value) int { return cmp.Compare(a.Name, b.Name) })
		to.Add(name, object)
	}
}

// hasSocket reports whether what e is attached to has the socket. If not, the "socket"
// field would be refused, and the component is written as any other.
func (w *writer) hasSocket(e ecs.Entity, socket transform.Socket) bool {
	attachedTo := w.world.FindRelation(reflect.TypeFor[transform.AttachedTo]())
	sockets := w.world.FindComponent(reflect.TypeFor[transform.Sockets]())
	if attachedTo == nil || attachedTo.Target(e.Index()) == 0 || w.omits(&attachedTo.Kind) || w.omits(&sockets.Kind) {
		return false
	}
	has := mem.As[transform.Sockets](sockets.At(attachedTo.Target(e.Index())))
	if has == nil {
		return false
	}
	_, ok := (*has)[string(socket)]
	return ok
}

func writeSockets(sockets transform.Sockets) (jsontree.Value, error) {
	object := jsontree.Value{Kind: jsontree.Object}
	for _, name := range slices.Sorted(maps.Keys(sockets)) {
		pose := jsontree.Value{Kind: jsontree.Object}
		if _, err := jsonform.String(name); err != nil {
			return object, err
		}
		if err := writePose(&pose, sockets[name]); err != nil {
			return object, fmt.Errorf("socket %s: %w", jsontree.Quote(name), err)
		}
		object.Add(name, pose)
	}
	return object, nil
}

func (w *writer) addRelations(object *jsontree.Value, e *entry) {
	relations, attachedTo := jsontree.Value{Kind: jsontree.Object}, uint32(0)
	parent := w.world.ChildOf().Target(e.id.Index())
	for _, r := range w.relations {
		if r.Target(e.id.Index()) == 0 || w.omits(&r.Kind) {
			continue
		}
		if r.Type().Go == reflect.TypeFor[transform.AttachedTo]() {
			attachedTo = r.Target(e.id.Index())
			if attachedTo == parent && w.parentIsImplied(e) {
				continue
			}
		}
		relations.Add(r.Name(), w.edges(r, e))
	}
	if attachedTo == 0 && parent != 0 {
		relations.Add(attachedToName, jsontree.Value{})
	}
	addSorted(object, "relations", relations)
}

func (w *writer) edges(r *core.Relation, e *entry) jsontree.Value {
	list := jsontree.Value{Kind: jsontree.List}
	for target, value := range r.Edges(e.id) {
		path, err := w.path(e, target)
		w.check(e, r.Name(), err)
		edge, err := jsonform.String(path)
		w.check(e, r.Name(), err)
		if r.Type().Size > 0 || w.copier.Policy(r.Type().Go).Mode == cargo.Custom {
			data, err := w.value(&r.Kind, e, target, value)
			w.check(e, r.Name(), err)
			edge.Name, data.Name = "target", "data"
			edge = jsontree.Value{Kind: jsontree.Object, Items: []jsontree.Value{edge, data}}
		}
		list.Items = append(list.Items, edge)
	}
	if len(list.Items) == 1 {
		return list.Items[0]
	}
	return list
}

// value writes a component of e, or the data of its edge to target.
func (w *writer) value(k *core.Kind, e *entry, target ecs.Entity, value mem.Ptr) (jsontree.Value, error) {
	t := k.Type()
	if policy := w.copier.Policy(t.Go); policy.Mode == cargo.Custom {
		captured := policy.Captured.New()
		var err error
		panicked := w.world.Guard(func() {
			err = policy.Capture(cargo.Site{World: w.world, Entity: e.id, Target: target}, value, captured)
		})
		err = cmp.Or(panicked, err)
		if err != nil {
			return jsontree.Value{}, err
		}
		t, value = policy.Captured, captured
	}
	encoder := jsonform.Encoder{Parse: jsonc.Parse, Path: func(to ecs.Entity) (string, error) { return w.path(e, to) }}
	return encoder.Encode(t.Value(value))
}
