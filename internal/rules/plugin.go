package rules

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/change"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/persist"
	"github.com/orrery/orrery/internal/record"
	"github.com/orrery/orrery/schedule"
)

// Entity is an entity id.
type Entity = core.Entity

// Plugin is what one plugin contributes, as it was given. New checks it.
type Plugin struct {
	Name, Version string
	Needs         []Need
	Definitions   []Definition
	Handlers      []Handler
	Reactors      []Reactor
	Admitters     []Admitter
	Modules       []schedule.Module
	Fills         []Fill
	Surfaces      []Surface

	Restrictions   []Restriction
	ReplicatesKeys bool
	Doormen        []func(*Scope) error
	Locators       []func(Player, string) bool
}

// Sealed holds a value and has no exported field, so that a public type can be defined as
// it.
type Sealed[T any] struct{ value T }

// Seal returns a Sealed.
func Seal[T any](value T) *Sealed[T] { return &Sealed[T]{value} }

// Open returns what was sealed.
func (s *Sealed[T]) Open() T { return s.value }

// Need is a dependency, with the least version of its major one that will do.
type Need struct{ Name, Version string }

// Sort is what a definition defines.
type Sort string

// The sorts.
const (
	Trait     Sort = "trait"
	Component Sort = "component"
	Relation  Sort = "relation"
	Resource  Sort = "resource"
	Event     Sort = "event"
	Command   Sort = "command"
	Question  Sort = "request"
	Slot      Sort = "slot"
	// Setting gives options to a type that something else registers.
	Setting Sort = "setting"
)

// Durability is when a value is stored.
type Durability uint8

// The durabilities. Package game documents them.
const (
	Logged Durability = iota
	Checkpointed
	Transient
)

// Definition publishes a Go type under a name.
type Definition struct {
	Sort       Sort
	Name       string // without the plugin's prefix until New has seen it
	Go         reflect.Type
	Durability Durability
	Stored     []persist.Rule
	Replicated bool
	Viewers    *Viewers
	Steps      []Step
	Answer     reflect.Type // of a request
	// Register registers the type in a world under its full name.
	Register func(w *core.World, name string)

	// New sets the rest.
	Plugin      *Plugin
	Type        *change.Type // of an event or command
	Position    int          // of one of those, or a request, in the manifest
	answer      *Definition
	declaration persist.Declaration
	encoder     *codec.Encoder
	decoder     *persist.Converter
	reactors    []*Reactor
	handler     *Handler
	fills       []any
}

// Handler carries out one command. Its functions get a pointer to the payload.
type Handler struct {
	Go reflect.Type
	// Answer is set for a request, which has only Validate. That returns a pointer to one.
	Answer   reflect.Type
	Validate func(s *Scope, command any) (checked any, err error)
	Apply    func(s *Scope, command, checked any) error
	// Incomplete means that the user has given nil for a function.
	Incomplete bool
	plugin     *Plugin
}

// Reactor handles one event. Run gets a pointer to a copy of it.
type Reactor struct {
	Name             string
	Event            reflect.Type
	Reads, Writes    []reflect.Type
	Spawns, Destroys bool
	Reparents        bool // which lets it write the types in reparented
	Shared           bool
	Run              func(s *Scope, event any) error
	Incomplete       bool // as in Handler
	plugin           *Plugin
}

func (r *Reactor) writes(t reflect.Type) bool {
	return slices.Contains(r.Writes, t) || r.Reparents && slices.Contains(reparented, t)
}

// Admitter may refuse a tree that is arriving.
type Admitter struct {
	Run    func(s *Scope, root Entity, from string) error
	plugin *Plugin
}

// Fill is a value for a slot.
type Fill struct {
	Go    reflect.Type
	Value any
}

// Surface is a named place in a user interface.
type Surface struct{ Name, Layout string }

// The layouts. Package game documents them.
const (
	One       = "one"
	Stack     = "stack"
	PerEntity = "per-entity"
)

// Audienced is an event.
type Audienced interface{ Audience() record.Audience }
