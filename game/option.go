package game

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/save"
)

// Option says something about a type that a plugin defines. [New] refuses one that does not apply
// to that kind of type. The zero Option sets nothing.
type Option struct {
	name  string
	apply func(*definition)
}

// Checkpointed is for a component or resource that systems change all the time, such as a
// position. Their writes stay out of the log, so a crash may rewind them to the last
// checkpoint. Adding it, removing it, changing an entity field in it and writing it from a
// reactor are logged, and so is its value whenever anything of its entity is.
func Checkpointed() Option {
	return Option{"Checkpointed", func(d *definition) { d.Durability = rules.Checkpointed }}
}

// Transient is for a type that is never stored. A transient event is sent to its audience
// and has no number, and its reactors can write only transient types.
func Transient() Option {
	return Option{"Transient", func(d *definition) { d.Durability = rules.Transient }}
}

// Stored gives a type's earlier names, its retired fields and its migrations. In a definition, a
// name with no dot also counts with the plugin's prefix. For a type that is never stored, give
// [Transient] instead.
func Stored(options ...save.TypeOption) Option {
	return Option{"Stored", func(d *definition) { d.Stored = append(d.Stored, options...) }}
}

// Registered gives the options that a type is registered with, such as ecs.Exclusive.
func Registered(options ...ecs.TypeOption) Option {
	return Option{"Registered", func(d *definition) { d.options = append(d.options, options...) }}
}
