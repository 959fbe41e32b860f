package game

import (
	"iter"
	"reflect"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/mem"
)

// View reads a world as its transaction has left it so far: a [Check], a [Reaction], a
// [SharedReaction] or a [Step]. Every value that it gives is a deep copy. It works only until the
// function that got it returns.
type View interface {
	// Alive reports whether e exists.
	Alive(e ecs.Entity) bool
	// Key returns the key of e, if it has one.
	Key(e ecs.Entity) (string, bool)
	// Lookup returns the entity that has a key.
	Lookup(key string) (ecs.Entity, bool)
	// InTransit reports whether e is being handed to another sector.
	InTransit(e ecs.Entity) bool
	// KeyInTransit is InTransit for the entity that has a key.
	KeyInTransit(key string) bool
	// Sector returns the name of the sector.
	Sector() string
	// Now returns the time of the transaction.
	Now() time.Time
	// Game returns the game, for [Fills].
	Game() *Game

	scope() *rules.Scope
}

type view struct{ s *rules.Scope }

func (v view) scope() *rules.Scope { return v.s }

// Alive reports whether e exists.
func (v view) Alive(e ecs.Entity) bool { return v.s.Alive(e) }

// Key returns the key of e, if it has one.
func (v view) Key(e ecs.Entity) (string, bool) {
	key := v.s.Key(e)
	return key, key != ""
}

// Lookup returns the entity that has a key.
func (v view) Lookup(key string) (ecs.Entity, bool) {
	e := v.s.Tx().Lookup(key)
	return e, e != 0
}

// InTransit reports whether e is being handed to another sector.
func (v view) InTransit(e ecs.Entity) bool { return v.s.Tx().World.InTransit(e) }

// KeyInTransit is InTransit for the entity that has a key.
func (v view) KeyInTransit(key string) bool { return v.s.Tx().World.KeyInTransit(key) }

// Sector returns the name of the sector.
func (v view) Sector() string { return v.s.Engine().Sector }

// Now returns the time of the transaction.
func (v view) Now() time.Time { return v.s.Now() }

// Game returns the game, for [Fills].
func (v view) Game() *Game { return rules.Seal(&Game{}, v.s.Engine().Game) }

// Get returns e's trait or component, if it has one.
func Get[T any](v View, e ecs.Entity) (value T, ok bool) {
	if p := v.scope().Get(reflect.TypeFor[T](), e); !p.IsNil() {
		return *mem.As[T](p), true
	}
	return value, false
}

// Has reports whether e has a trait or component.
func Has[T any](v View, e ecs.Entity) bool { return v.scope().Has(reflect.TypeFor[T](), e) }

// All yields each entity that has a trait or component, lowest id first. The loop may make
// changes: it sees new values, and does not visit new entities.
func All[T any](v View) iter.Seq2[ecs.Entity, T] {
	return func(yield func(ecs.Entity, T) bool) {
		for _, e := range v.scope().EntitiesWith(reflect.TypeFor[T]()) {
			if value, ok := Get[T](v, e); ok && !yield(e, value) {
				return
			}
		}
	}
}

// GetResource returns a resource, if there is one.
func GetResource[T any](v View) (value T, ok bool) {
	if p := v.scope().Resource(reflect.TypeFor[T]()); !p.IsNil() {
		return *mem.As[T](p), true
	}
	return value, false
}

// Targets returns the targets of source in the relation R, oldest first.
func Targets[R any](v View, source ecs.Entity) []ecs.Entity {
	return v.scope().Targets("Targets", reflect.TypeFor[R](), source)
}

// Sources returns the sources of target in the relation R, lowest id first.
func Sources[R any](v View, target ecs.Entity) []ecs.Entity {
	return v.scope().Sources("Sources", reflect.TypeFor[R](), target)
}

// GetEdge returns the data of an edge, if it exists.
func GetEdge[R any](v View, source, target ecs.Entity) (data R, ok bool) {
	ok = v.scope().Edge(reflect.TypeFor[R](), source, target, mem.PtrOf(&data))
	return data, ok
}
