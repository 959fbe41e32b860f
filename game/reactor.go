package game

import (
	"reflect"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/mem"
)

// Access is something that a reactor declares that it does. The zero Access declares nothing.
type Access struct{ apply func(*rules.Reactor) }

// Reads lets a reactor read a trait, component, relation or resource.
func Reads[T any]() Access {
	return Access{func(r *rules.Reactor) { r.Reads = append(r.Reads, reflect.TypeFor[T]()) }}
}

// Writes lets a reactor read and write one. What that brings about by itself, such as the
// removal of the others of an exclusive group, needs no declaration.
func Writes[T any]() Access {
	return Access{func(r *rules.Reactor) { r.Writes = append(r.Writes, reflect.TypeFor[T]()) }}
}

// Spawns lets a reactor spawn entities and set keys.
func Spawns() Access { return Access{func(r *rules.Reactor) { r.Spawns = true }} }

// Destroys lets a reactor destroy entities, whatever they have.
func Destroys() Access { return Access{func(r *rules.Reactor) { r.Destroys = true }} }

// Reparents lets a reactor call [Reparent], [Attach], [AttachToSocket] and [Detach]. It counts as
// [Writes] of all that they may change: ecs.ChildOf, and transform's AttachedTo, Local, Offset and
// Socket. The game must load transform.Module.
func Reparents() Access { return Access{func(r *rules.Reactor) { r.Reparents = true }} }

// React adds a reactor for the event E. It sees the work of every reactor before it in the
// transaction, and its error fails the transaction. The events that it emits get their turn
// after those that are waiting.
//
// It must depend on nothing but its event and its [Reaction], or a replay will differ.
func React[E Event](p *Plugin, name string, react func(*Reaction, E) error, access ...Access) {
	addReactor[E](p, react != nil, rules.Reactor{Name: name, Run: func(s *rules.Scope, event any) error {
		return react(&Reaction{SharedReaction{view: view{s}}}, *event.(*E))
	}}, access)
}

// ReactShared is [React] for a reactor that can also run on clients.
func ReactShared[E Event](p *Plugin, name string, react func(*SharedReaction, E) error, access ...Access) {
	addReactor[E](p, react != nil, rules.Reactor{Name: name, Shared: true, Run: func(s *rules.Scope, event any) error {
		return react(&SharedReaction{view: view{s}}, *event.(*E))
	}}, access)
}

func addReactor[E Event](p *Plugin, hasFunction bool, r rules.Reactor, access []Access) {
	p.rules.Require(hasFunction, "the reactor "+p.rules.Name+"."+r.Name+" has no function")
	r.Event = reflect.TypeFor[E]()
	for _, a := range access {
		if a.apply != nil {
			a.apply(&r)
		}
	}
	p.rules.Reactors = append(p.rules.Reactors, r)
}

// Editor is a [View] that can change the world: a [Reaction], a [SharedReaction] or a [Step]. The
// world itself changes, and hooks and systems hear, only when the transaction commits.
type Editor interface {
	View
	edits()
}

// SharedReaction is the [Editor] of a shared reactor.
type SharedReaction struct {
	view
	_ struct{} // so that a Check cannot be converted to one
}

func (r *SharedReaction) edits() {}

// Emit adds an event to the transaction.
func (r *SharedReaction) Emit(event Event) { r.s.Emit(event) }

// SpawnAt makes an entity at an id from NewID, with some traits and components. In a shared
// reactor, the event must carry the id.
func (r *SharedReaction) SpawnAt(id ecs.Entity, components ...any) {
	r.s.SpawnAt("SpawnAt", id, components)
}

// Destroy removes e with its subtree, and whatever else dies with it.
func (r *SharedReaction) Destroy(e ecs.Entity) { r.s.Destroy(e) }

// SetKey gives e a key that is free, or none if it is empty.
func (r *SharedReaction) SetKey(e ecs.Entity, key string) { r.s.SetKey(e, key) }

// Reaction is the [Editor] of a reactor that runs only on the server.
type Reaction struct{ SharedReaction }

// PlayerID returns the id of the player whose command or input set off the transaction, or "".
func (r *Reaction) PlayerID() string { return r.s.Tx().Player }

// From returns the sector whose message set off the transaction, or "".
func (r *Reaction) From() string { return r.s.Tx().From }

// NewID is [Decision.NewID].
func (r *Reaction) NewID() ecs.Entity { return r.s.NewID() }

// Spawn makes an entity at a new id.
func (r *Reaction) Spawn(components ...any) ecs.Entity {
	id := r.s.NewID()
	r.s.SpawnAt("Spawn", id, components)
	return id
}

// Handoff asks for the tree under root to go to another sector, exactly once. It leaves
// when the transaction has committed. See [Departed] for what follows.
func (r *Reaction) Handoff(root ecs.Entity, to string) {
	r.s.AddEffect("Handoff", rules.Effect{Kind: rules.Handoff, Root: root, To: to}, nil)
}

// Send has another sector emit an event, exactly once, or else this one emit [Bounced]. Ids
// mean nothing there, so its entity fields arrive as zero: name entities by their keys. It bounces if
// that would take entries out of a map.
func (r *Reaction) Send(to string, event Event) {
	r.s.AddEffect("Send", rules.Effect{Kind: rules.Send, To: to}, event)
}

// Set gives e a trait or component, whole. The world gets a deep copy.
func Set[T any](r Editor, e ecs.Entity, value T) {
	s := r.scope()
	if stepper := s.Stepper(); stepper != nil {
		rules.StepSet(stepper, e, value)
		return
	}
	s.Set("Set", reflect.TypeFor[T](), e, mem.PtrOf(new(value))) // a copy, so that a step's value stays off the heap
}

// Remove takes a trait or component from e, if it has it.
func Remove[T any](r Editor, e ecs.Entity) {
	s := r.scope()
	if stepper := s.Stepper(); stepper != nil {
		stepper.Remove(reflect.TypeFor[T](), e)
		return
	}
	s.Set("Remove", reflect.TypeFor[T](), e, mem.Ptr{})
}

// SetResource sets a resource.
func SetResource[T any](r Editor, value T) {
	r.scope().SetResource(reflect.TypeFor[T](), mem.PtrOf(&value))
}

// SetEdge makes an edge of the relation R if need be, and sets its data. The relation's rules
// hold, and ecs.ChildOf refuses a cycle.
func SetEdge[R any](r Editor, source, target ecs.Entity, data R) {
	r.scope().Link(reflect.TypeFor[R](), source, target, mem.PtrOf(&data))
}

// RemoveEdge removes an edge of the relation R, if it exists.
func RemoveEdge[R any](r Editor, source, target ecs.Entity) {
	r.scope().Unlink(reflect.TypeFor[R](), source, target)
}
