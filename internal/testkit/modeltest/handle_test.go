package modeltest

import (
	"reflect"

	"github.com/orrery/orrery/ecs"
)

// This file erases the types of the engine's handles, so that one piece of test
// code drives them all. A pointer to a value travels as an any.

type kindSpec struct {
	name          string
	with, without ecs.Filter
	bind          func(*ecs.World) componentHandle
}

func kindOf[T any](name string) kindSpec {
	return kindSpec{name, ecs.With[T](), ecs.Without[T](), func(w *ecs.World) componentHandle {
		return typedComponent[T]{ecs.Of[T](w)}
	}}
}

type componentHandle interface {
	Has(ecs.Entity) bool
	Modified(ecs.Entity) error
	Remove(ecs.Entity) error
	Watch() *ecs.Watcher
	get(ecs.Entity) any
	set(ecs.Entity, any) error
	setAll(*ecs.Query, any) error
	removeAll(*ecs.Query) error
	mut(ecs.Entity) any
	hook(func(moment, ecs.Entity, any))
}

type typedComponent[T any] struct{ ecs.Component[T] }

func (c typedComponent[T]) get(e ecs.Entity) any              { return orNil(c.Get(e)) }
func (c typedComponent[T]) set(e ecs.Entity, value any) error { return c.Set(e, value.(T)) }

func (typedComponent[T]) setAll(q *ecs.Query, value any) error { return ecs.SetAll(q, value.(T)) }
func (typedComponent[T]) removeAll(q *ecs.Query) error         { return ecs.RemoveAll[T](q) }

func (c typedComponent[T]) mut(e ecs.Entity) any {
	p := c.Mut(e)
	return orNil(p, p != nil)
}

func (c typedComponent[T]) hook(f func(moment, ecs.Entity, any)) {
	c.OnAdd(func(e ecs.Entity, p *T) { f(onAdd, e, *p) })
	c.OnSet(func(e ecs.Entity, p *T) { f(onSet, e, *p) })
	c.OnRemove(func(e ecs.Entity, p *T) { f(onRemove, e, *p) })
}

type relationSpec struct {
	name string
	rules
	zero      any
	related   func(...ecs.Filter) ecs.Filter
	relatedTo func(ecs.Entity) ecs.Filter
	bind      func(*ecs.World) relationHandle
}

func relationOf[R any](name string, r rules, options ...ecs.TypeOption) relationSpec {
	return relationSpec{name, r, *new(R), ecs.Related[R], ecs.RelatedTo[R], func(w *ecs.World) relationHandle {
		return typedRelation[R]{ecs.RelationOf[R](w, options...)}
	}}
}

type relationHandle interface {
	Add(source, target ecs.Entity) error
	Remove(source, target ecs.Entity) error
	RemoveAll(ecs.Entity) error
	Has(source, target ecs.Entity) bool
	Target(ecs.Entity) (ecs.Entity, bool)
	Targets(ecs.Entity) []ecs.Entity
	TargetCount(ecs.Entity) int
	Sources(ecs.Entity) []ecs.Entity
	SourceCount(ecs.Entity) int
	get(source, target ecs.Entity) any
	set(source, target ecs.Entity, data any) error
	mut(source, target ecs.Entity) any
	hook(func(when moment, source, target ecs.Entity, data any))
}

type typedRelation[R any] struct{ ecs.Relation[R] }

func (r typedRelation[R]) get(s, t ecs.Entity) any             { return orNil(r.Get(s, t)) }
func (r typedRelation[R]) set(s, t ecs.Entity, data any) error { return r.Set(s, t, data.(R)) }

func (r typedRelation[R]) mut(s, t ecs.Entity) any {
	p := r.Mut(s, t)
	return orNil(p, p != nil)
}

func (r typedRelation[R]) hook(f func(moment, ecs.Entity, ecs.Entity, any)) {
	r.OnAdd(func(s, t ecs.Entity, p *R) { f(onAdd, s, t, *p) })
	r.OnRemove(func(s, t ecs.Entity, p *R) { f(onRemove, s, t, *p) })
}

func orNil[T any](value T, ok bool) any {
	if !ok {
		return nil
	}
	return value
}

func load(pointer any) any { return reflect.ValueOf(pointer).Elem().Interface() }

func store(pointer, value any) { reflect.ValueOf(pointer).Elem().Set(reflect.ValueOf(copied(value))) }
