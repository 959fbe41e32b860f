package rules

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/spell"
)

// This file is how a Scope reads and writes the world. Every value is copied deeply on its
// way in and out.

// use returns the handle of a type that the function may read, or write. Only a reactor has a way to write.
func (s *Scope) use(op string, t reflect.Type, kind Kind, write bool) *handle {
	e := s.Engine()
	if write {
		s.mustNotBeStep(op)
	}
	h, err := e.handleOf(t)
	s.Must(op, 0, "", err)
	switch r, d := s.reactor, e.Game.byType[t]; {
	case kind == Component && h.component == nil, kind == Relation && h.relation == nil, kind == Resource && h.resource == nil:
		err = fmt.Errorf("%w: it is no %s", core.ErrValue, kind)
	case r == nil && d != nil && !s.plugin.mayUse(d):
		err = notNeeded(d)
	case r == nil || r.writes(t):
	case write:
		err = undeclared(declaration("Writes", t))
	case !slices.Contains(r.Reads, t):
		err = undeclared(declaration("Reads", t))
	}
	s.Must(op, 0, h.kind.Name(), err)
	return h
}

func declaration(access string, t reflect.Type) string {
	return "game." + access + "[" + spell.Type(t) + "]()"
}

// undeclared names some declarations, in a form that can be pasted.
func undeclared(missing ...string) error {
	return fmt.Errorf("%w: add %s to the reactor", ErrUndeclared, strings.Join(missing, ", "))
}

// copyOut copies the value at src, unless that is nil, to dst, and reports whether it did.
func (s *Scope) copyOut(op string, h *handle, dst, src mem.Ptr) bool {
	if !src.IsNil() {
		h.kind.Type().Copy(dst, src)
		s.Must(op, 0, h.kind.Name(), s.tx.engine.detach(h, dst))
	}
	return !src.IsNil()
}

// lend has the log check e's values for changes, if the copy that is handed out shares memory with them.
func (s *Scope) lend(h *handle, e Entity) {
	if h.shallow && s.tx.World.Alive(e) {
		s.tx.World.Lend([]Entity{e})
	}
}

// copyIn returns a copy of a value that is sure to have an encoding.
func (s *Scope) copyIn(op string, h *handle, e Entity, value mem.Ptr) mem.Ptr {
	own, engine := h.kind.Type().New(), s.tx.engine
	s.copyOut(op, h, own, value)
	if h.encoder != nil {
		var err error
		engine.scratch, err = h.encoder.Append(engine.scratch[:0], own)
		s.Must(op, e, h.kind.Name(), err)
	}
	return own
}

// Alive reports whether e exists.
func (s *Scope) Alive(e Entity) bool {
	if ghosts := s.ghosts("Alive", e); ghosts != nil {
		return ghosts.Alive(e)
	}
	if st := s.Stepper(); st != nil {
		return st.alive(e)
	}
	return s.tx.Alive(e)
}

func (s *Scope) mustBeAlive(op string, e Entity, name string) {
	if s.Engine().IsGhost(e) {
		s.Must(op, e, name, ErrGhost)
	}
	if !s.Alive(e) {
		s.Must(op, e, name, core.ErrDead)
	}
}

// readable is use for reading a component, with the last answer kept for loops.
func (s *Scope) readable(t reflect.Type) *handle {
	if s.read == nil || s.readType != t {
		s.read, s.readType = s.use("Get", t, Component, false), t
	}
	return s.read
}

// Has reports whether e has a component.
func (s *Scope) Has(t reflect.Type, e Entity) bool {
	if st := s.Stepper(); st != nil {
		return st.has(t, e)
	}
	h := s.readable(t)
	value, _ := s.value(h.component, e)
	return !value.IsNil()
}

// Get returns the address of e's component, or nil, for the caller to assign from at once.
// Unless the type is plain, it is that of a deep copy.
func (s *Scope) Get(t reflect.Type, e Entity) mem.Ptr {
	if st := s.Stepper(); st != nil {
		return st.get(t, e)
	}
	h := s.readable(t)
	value, inWorld := s.value(h.component, e)
	if value.IsNil() {
		return value
	}
	if h.checkpointed && inWorld && s.reactor != nil {
		s.tx.ReadEntities = append(s.tx.ReadEntities, e)
	}
	return s.handOut("Get", h, e, value)
}

// handOut returns a value of e, or of a resource, which may be nil. Unless the type is plain, it gives a deep copy.
func (s *Scope) handOut(op string, h *handle, e Entity, value mem.Ptr) mem.Ptr {
	if value.IsNil() || h.kind.Type().Plain {
		return value
	}
	s.lend(h, e)
	own := h.kind.Type().New()
	s.copyOut(op, h, own, value)
	return own
}

// EntitiesWith returns the entities that have a component, lowest id first.
func (s *Scope) EntitiesWith(t reflect.Type) []Entity {
	if st := s.Stepper(); st != nil {
		return st.entitiesWith(t)
	}
	return s.tx.EntitiesWith(s.use("All", t, Component, false).component)
}

// Set gives e a component, or takes it away if value is nil.
func (s *Scope) Set(op string, t reflect.Type, e Entity, value mem.Ptr) {
	h := s.use(op, t, Component, true)
	s.mustBeAlive(op, e, h.kind.Name())
	if !value.IsNil() {
		value = s.copyIn(op, h, e, value)
	}
	s.tx.Put(h.component, e, value)
	s.tx.noteWrite(Write{Entity: e, Component: h.component, Value: value})
}

// Resource is Get for a resource.
func (s *Scope) Resource(t reflect.Type) mem.Ptr {
	if st := s.Stepper(); st != nil {
		return st.resource(t)
	}
	h := s.use("GetResource", t, Resource, false)
	if h.checkpointed && s.reactor != nil {
		s.tx.ReadResources = append(s.tx.ReadResources, h.resource)
	}
	return s.handOut("GetResource", h, 0, s.tx.Resource(h.resource))
}

// SetResource sets a resource.
func (s *Scope) SetResource(t reflect.Type, value mem.Ptr) {
	h := s.use("SetResource", t, Resource, true)
	value = s.copyIn("SetResource", h, 0, value)
	s.tx.PutResource(h.resource, value)
	s.tx.noteWrite(Write{Resource: h.resource, Value: value})
}

// Targets returns the targets of a source, oldest first.
func (s *Scope) Targets(op string, t reflect.Type, source Entity) []Entity {
	if s.lacks(t) {
		return nil
	}
	r := s.use(op, t, Relation, false).relation
	if ghosts := s.ghosts(op, source); ghosts != nil {
		return ghosts.Targets(r, source)
	}
	return s.tx.Targets(r, source)
}

// Sources returns the sources of a target, lowest id first.
func (s *Scope) Sources(op string, t reflect.Type, target Entity) []Entity {
	if s.lacks(t) {
		return nil
	}
	s.mustNotBeGhost(op, target)
	return s.tx.Sources(s.use(op, t, Relation, false).relation, target)
}

// Edge copies an edge's data to dst, and reports whether there is an edge.
func (s *Scope) Edge(t reflect.Type, source, target Entity, dst mem.Ptr) bool {
	if s.lacks(t) {
		return false
	}
	h := s.use("GetEdge", t, Relation, false)
	s.mustNotBeGhost("GetEdge", source)
	s.lend(h, source)
	return s.copyOut("GetEdge", h, dst, s.tx.Edge(h.relation, source, target))
}

// Link makes an edge if need be, and sets its data.
func (s *Scope) Link(t reflect.Type, source, target Entity, data mem.Ptr) {
	const op = "SetEdge"
	h := s.use(op, t, Relation, true)
	s.mustBeAlive(op, source, h.kind.Name())
	s.mustBeAlive(op, target, h.kind.Name())
	s.Must(op, source, h.kind.Name(), s.tx.Link(h.relation, source, target, s.copyIn(op, h, source, data)))
}

// Unlink removes an edge, if it exists.
func (s *Scope) Unlink(t reflect.Type, source, target Entity) {
	h := s.use("RemoveEdge", t, Relation, true)
	s.Must("RemoveEdge", source, h.kind.Name(), s.tx.Unlink(h.relation, source, target))
}

func (s *Scope) mustDeclare(op string, e Entity, declared bool, access string) {
	s.Tx()
	if !declared {
		s.Must(op, e, "", undeclared("game."+access+"()"))
	}
}

// mustDeclareSpawn names all the declarations that a spawn lacks at once. Set reports an unknown type.
func (s *Scope) mustDeclareSpawn(op string, e Entity, components []any) {
	var missing []string
	s.Tx()
	if !s.reactor.Spawns {
		missing = append(missing, "game.Spawns()")
	}
	for _, value := range components {
		if t := reflect.TypeOf(value); !s.reactor.writes(t) && s.tx.World.FindComponent(t) != nil {
			missing = append(missing, declaration("Writes", t))
		}
	}
	if len(missing) > 0 {
		s.Must(op, e, "", undeclared(missing...))
	}
}

// SpawnAt makes an entity at an id of this transaction, with some components.
func (s *Scope) SpawnAt(op string, e Entity, components []any) {
	s.mustDeclareSpawn(op, e, components)
	if !s.tx.Unspawned(e) {
		s.Must(op, e, "", fmt.Errorf("%w: the id is spawned already, or is not from NewID in this transaction", core.ErrValue))
	}
	if s.reactor.Shared && !Carries(s.event.Value, e) {
		s.Must(op, e, "", fmt.Errorf("%w: a shared reactor may spawn only at an id that its event carries", core.ErrValue))
	}
	s.tx.Spawn(e)
	var given []*core.Component
	for n, value := range components {
		if value == nil {
			s.Must(op, e, "", fmt.Errorf("%w: component %d is nil", core.ErrValue, n+1))
		}
		s.Set(op, reflect.TypeOf(value), e, addressOf(value))
		given = append(given, s.tx.engine.handles[reflect.TypeOf(value)].component)
	}
	s.Must(op, e, "", core.Compatible(given))
}

// Destroy removes e with whatever dies with it.
func (s *Scope) Destroy(e Entity) {
	s.mustDeclare("Destroy", e, s.reactor.Destroys, "Destroys")
	s.mustBeAlive("Destroy", e, "")
	s.tx.Destroy(e)
}

// SetKey gives e a key, or takes its key away if that is empty.
func (s *Scope) SetKey(e Entity, key string) {
	s.mustDeclare("SetKey", e, s.reactor.Spawns, "Spawns")
	s.mustBeAlive("SetKey", e, "")
	s.Must("SetKey", e, "", s.tx.SetKey(e, key))
}
