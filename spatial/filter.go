package spatial

import (
	"reflect"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/search"
)

// Filter narrows a search, which finds only what passes all of its filters. It belongs to no world. The zero Filter passes everything.
// In a game's step or check, a filter on a type that the game lacks is a failure. Elsewhere no entity has such a type.
type Filter search.Filter

// With passes the entities that have the component, tag or alias T, or are a source of the relation T.
func With[T any]() Filter { return Filter(search.Having(reflect.TypeFor[T](), true)) }

// Without passes the entities that [With] does not.
func Without[T any]() Filter { return Filter(search.Having(reflect.TypeFor[T](), false)) }

// NoGhosts passes the world's own entities, and none that would be a [Hit] with Ghost set.
func NoGhosts() Filter { return Filter(search.NoGhosts()) }

// Except passes every entity but e.
func Except(e ecs.Entity) Filter { return Filter(search.Except(e)) }
