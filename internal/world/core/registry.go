package core

import (
	"fmt"
	"iter"
	"maps"
	"reflect"

	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/spell"
)

// registry finds kinds by type and by name. Components and relations share
// their names; resources have their own.
type registry struct {
	kinds         []*Kind
	components    []*Component
	sparse        []*Component // the sparse tags, by ID
	relations     []*Relation
	types         map[reflect.Type]*Kind // without the resources
	names         map[string]*Kind
	resourceNames map[string]*Kind
	groups        map[string][]*Component
	guard         func(*Kind) error // see GuardNewKinds
	hooks         int               // how many component hooks there are
}

func newRegistry() registry {
	return registry{
		types:         map[reflect.Type]*Kind{},
		groups:        map[string][]*Component{},
		names:         map[string]*Kind{},
		resourceNames: map[string]*Kind{},
	}
}

// Kinds returns the components, relations and resources, in the order of their registration.
func (w *World) Kinds() []*Kind { return w.registry.kinds }

// Components returns the registered components, by ID.
func (w *World) Components() []*Component { return w.registry.components }

// Relations returns the registered relations, by ID.
func (w *World) Relations() []*Relation { return w.registry.relations }

// FindKind returns the component or relation of a Go type, or nil.
func (w *World) FindKind(t reflect.Type) *Kind { return w.registry.types[t] }

// FindComponent returns the component of a Go type, or nil.
func (w *World) FindComponent(t reflect.Type) *Component { return w.FindKind(t).Component() }

// FindRelation returns the relation of a Go type, or nil.
func (w *World) FindRelation(t reflect.Type) *Relation { return w.FindKind(t).Relation() }

// Names yields the names of the components and relations, in no order.
func (w *World) Names() iter.Seq[string] { return maps.Keys(w.registry.names) }

// Named returns the component or the relation with a name, or two nils.
func (w *World) Named(name string) (*Component, *Relation) {
	k := w.registry.names[name]
	return k.Component(), k.Relation()
}

// RegisterComponent returns the component of a Go type, which it registers if
// need be. An empty name leaves the name as it is.
func (w *World) RegisterComponent(t reflect.Type, name string) *Component {
	c := w.FindComponent(t)
	switch {
	case c == nil && w.FindRelation(t) != nil:
		panic(fmt.Sprintf("ecs: %s is a relation, not a component; use ecs.RelationOf and ecs.Related", spell.Type(t)))
	case c == nil:
		c = &Component{columns: make([]*mem.Column, len(w.tables.list)), readIndex: &w.index, extraRemovals: map[uint32]int{}}
		c.init(w, len(w.registry.components), t, name, w.registry.names)
		c.checksNothing = !c.afterSetup
		c.component, c.staged.column = c, mem.NewColumn(c.mem, 0)
		w.registry.components = append(w.registry.components, c)
		w.registry.types[t] = &c.Kind
		w.install(t)
	case name != "":
		c.setName(name)
	}
	return c
}

// RegisterRelation is RegisterComponent for a relation.
func (w *World) RegisterRelation(t reflect.Type, name string) *Relation {
	r := w.FindRelation(t)
	switch {
	case r == nil && w.FindComponent(t) != nil:
		panic(fmt.Sprintf("ecs: %s is a component, not a relation; declare another type for the relation", spell.Type(t)))
	case r == nil:
		r = &Relation{}
		r.init(w, len(w.registry.relations), t, name, w.registry.names)
		r.setUp()
		w.registry.relations = append(w.registry.relations, r)
		w.registry.types[t] = &r.Kind
		w.install(t)
	case name != "":
		r.setName(name)
	}
	return r
}

// Installer is the type of a blank first field by which one of Orrery's own
// types has its package set up in every world that registers it. No order of
// registration can then be wrong.
type Installer interface{ Install(*World) }

func (w *World) install(t reflect.Type) {
	if t.Kind() == reflect.Struct && t.NumField() > 0 && t.Field(0).Name == "_" {
		if installer, ok := reflect.Zero(t.Field(0).Type).Interface().(Installer); ok {
			installer.Install(w)
		}
	}
}

// ComponentOf returns the component of T, which it registers if need be.
func ComponentOf[T any](w *World) *Component {
	c := w.RegisterComponent(reflect.TypeFor[T](), "")
	specialize[T](&c.Kind)
	return c
}

// RelationOf returns the relation of T, which it registers if need be.
func RelationOf[T any](w *World) *Relation {
	r := w.RegisterRelation(reflect.TypeFor[T](), "")
	specialize[T](&r.Kind)
	return r
}

// specialize speeds up a kind's type, unless workers may be reading it.
func specialize[T any](k *Kind) {
	if !k.world.scope.frozen {
		mem.Specialize[T](k.mem)
	}
}
