package game

import (
	"reflect"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/schedule"
)

// Plugin is a part of a game. Whatever it names gets its own name and a dot in front. It
// may use its own types, those of the plugins that it needs, and those that modules
// register. Nothing is checked until [New].
//
// Put the definitions and shared reactors in a package of their own, and add handlers,
// reactors and modules to that plugin in another. A client then holds no server code.
type Plugin rules.Sealed[*rules.Plugin]

func (p *Plugin) rules() *rules.Plugin { return (*rules.Sealed[*rules.Plugin])(p).Open() }

// Dependency is a plugin that another needs.
type Dependency struct{ need rules.Need }

// Needs names a plugin, and the oldest version that will do. A later one will too, if it
// has the same major version, or below 1.0 the same minor one.
func Needs(name, version string) Dependency {
	return Dependency{rules.Need{Name: name, Version: version}}
}

// NewPlugin returns an empty plugin. Its version is semantic, like "1.2.0".
func NewPlugin(name, version string, dependencies ...Dependency) *Plugin {
	p := &rules.Plugin{Name: name, Version: version}
	for _, d := range dependencies {
		p.Needs = append(p.Needs, d.need)
	}
	return (*Plugin)(rules.Seal(p))
}

// Load has every sector load some modules. Their Setup must spawn nothing, as it runs
// again each time that the sector starts.
func Load(p *Plugin, modules ...schedule.Module) {
	p.rules().Modules = append(p.rules().Modules, modules...)
}

// DefineSurface publishes a surface, whose layout is [One], [Stack] or [PerEntity].
func DefineSurface(p *Plugin, name, layout string) {
	p.rules().Surfaces = append(p.rules().Surfaces, Surface{Name: name, Layout: layout})
}

// Option says something about a type that a plugin defines.
type Option struct{ apply func(*definition) }

type definition struct {
	rules.Definition
	options []ecs.TypeOption
}

// Checkpointed is for a component or resource that systems change all the time, such as a
// position. Their writes stay out of the log, so a crash may rewind them to the last
// checkpoint. Adding it, removing it, changing an entity field in it and writing it from a
// reactor are logged, and so is its value whenever anything of its entity is.
func Checkpointed() Option { return Option{func(d *definition) { d.Durability = rules.Checkpointed }} }

// Transient is for a type that is never stored. A transient event is sent to its audience
// and has no number, and its reactors can write only transient types.
func Transient() Option { return Option{func(d *definition) { d.Durability = rules.Transient }} }

// Stored gives a type's earlier names, with their prefixes, its retired fields and its migrations.
func Stored(declarations ...save.TypeOption) Option {
	return Option{func(d *definition) { d.Stored = append(d.Stored, declarations...) }}
}

// Registered gives the options that a type is registered with, such as ecs.Exclusive.
func Registered(options ...ecs.TypeOption) Option {
	return Option{func(d *definition) { d.options = append(d.options, options...) }}
}

func define[T, H any](p *Plugin, sort rules.Sort, name string, options []Option, register func(*ecs.World, ...ecs.TypeOption) H) {
	d := definition{Definition: rules.Definition{Sort: sort, Name: name, Go: reflect.TypeFor[T]()}}
	for _, option := range options {
		option.apply(&d)
	}
	d.Register = func(w *core.World, name string) {
		register((*ecs.World)(w), append([]ecs.TypeOption{ecs.Named(name)}, d.options...)...)
	}
	p.rules().Definitions = append(p.rules().Definitions, d.Definition)
}

// DefineTrait publishes a component that only reactors, and a sector's seed, may write.
// For anything else Set, Remove and Spawn fail with ecs.ErrTrait, and Mut panics, as does
// making a query that does not have it ReadOnly.
func DefineTrait[T any](p *Plugin, name string, options ...Option) {
	define[T](p, rules.Trait, name, options, ecs.Of[T])
}

// DefineComponent publishes a component that systems may write too.
func DefineComponent[T any](p *Plugin, name string, options ...Option) {
	define[T](p, rules.Component, name, options, ecs.Of[T])
}

// DefineRelation publishes a relation. Give its rules with [Registered].
func DefineRelation[R any](p *Plugin, name string, options ...Option) {
	define[R](p, rules.Relation, name, options, ecs.RelationOf[R])
}

// DefineResource publishes a resource.
func DefineResource[T any](p *Plugin, name string, options ...Option) {
	define[T](p, rules.Resource, name, options, ecs.ResourceOf[T])
}

// DefineEvent publishes an event, which may take up to 1 MiB.
func DefineEvent[E Event](p *Plugin, name string, options ...Option) {
	define[E, any](p, rules.Event, name, options, nil)
}

// DefineCommand publishes a command. The type is its schema: a payload may take up to
// 64 KiB, its numbers must be finite and its strings UTF-8, and if it has a method
// Check() error, that must accept it.
func DefineCommand[C any](p *Plugin, name string, options ...Option) {
	define[C, any](p, rules.Command, name, options, nil)
}

// DefineSlot publishes a slot, which the plugins that need this one may [Fill].
func DefineSlot[T any](p *Plugin, name string) { define[T, any](p, rules.Slot, name, nil, nil) }

// Fill adds a value to the slot of its type. See [Fills].
func Fill[T any](p *Plugin, value T) {
	p.rules().Fills = append(p.rules().Fills, rules.Fill{Go: reflect.TypeFor[T](), Value: value})
}

// Configure gives options to a type that a module registers, such as transform.Local.
// One plugin of a game may do so for each type.
func Configure[T any](p *Plugin, options ...Option) {
	define[T, any](p, rules.Setting, "", options, nil)
}
