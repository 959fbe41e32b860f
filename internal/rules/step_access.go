package rules

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/rules/overlay"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file is how a running step reads and writes. Its Scope hands such calls to the stepper.

// Stepper returns the stepper whose step is running, or nil if the function is no step.
func (s *Scope) Stepper() *Stepper {
	s.Tx()
	return s.stepper
}

// mustNotBeStep refuses a change that only a reactor can make.
func (s *Scope) mustNotBeStep(op string) {
	if s.Stepper() != nil {
		s.Must(op, 0, "", fmt.Errorf("%w: a step changes only its own entity's components; emit an event, and do this in its reactor", ErrUndeclared))
	}
}

func (st *Stepper) alive(e Entity) bool {
	if e == st.subject.Entity {
		return !st.outcome.Destroyed
	}
	if st.madeUp != nil {
		return slices.Contains(st.madeUp.present(), e)
	}
	return st.engine.World.Alive(e)
}

// lacks reports whether the function is a step of a predictor whose world lacks a type, as it does those that only the server has.
func (s *Scope) lacks(t reflect.Type) bool {
	st := s.Stepper()
	return st != nil && st.predicts && !st.engine.registers(t)
}

// readable returns the handle of a component that the step may read, or nil if the stepper lacks it.
func (st *Stepper) readable(t reflect.Type) *handle {
	for _, h := range st.state.readable {
		if h.kind.Type().Go == t {
			return h
		}
	}
	if st.scope.lacks(t) {
		return nil
	}
	h := st.scope.use("Get", t, Component, false)
	st.state.readable = append(st.state.readable, h)
	return h
}

func (st *Stepper) writeOf(c *core.Component) *stepWrite {
	for n := range st.state.writes {
		if w := &st.state.writes[n]; w.component == c {
			return w
		}
	}
	return nil
}

// exact returns the address of e's value with the step's writes, or nil. isExact means that a client has it so too.
func (st *Stepper) exact(c *core.Component, e Entity) (value mem.Ptr, isExact bool) {
	if e != st.subject.Entity {
		if st.madeUp != nil {
			return st.madeUp.get(c.Type().Go, e), false
		}
		if ghosts := st.engine.Ghosts; ghosts != nil && st.engine.IsGhost(e) {
			return ghosts.Value(c, e), false
		}
		return c.Get(e), false
	}
	if st.outcome.Destroyed {
		return mem.Ptr{}, true
	}
	w := st.writeOf(c)
	if w != nil && w.written {
		return w.result(), true
	}
	if st.madeUp != nil {
		st.madeUp.complete(st.subject.Body, c.Type().Go)
	}
	return st.subject.value(c), w != nil || !st.state.Simulates && st.engine.Game.isPredicted(c.Type().Go)
}

func (g *Game) isPredicted(t reflect.Type) bool {
	return slices.ContainsFunc(g.Predicted, func(r *ReplicatedType) bool { return r.Go == t })
}

// value returns the address of e's value as a client has it, or nil. It is good until the next call for that component.
func (st *Stepper) value(c *core.Component, e Entity) mem.Ptr {
	value, isExact := st.exact(c, e)
	if isExact {
		return value
	}
	return st.rounder.round(&c.Kind, value)
}

// get is Scope.Get.
func (st *Stepper) get(t reflect.Type, e Entity) mem.Ptr {
	h := st.readable(t)
	if h == nil {
		return mem.Ptr{}
	}
	return st.scope.handOut("Get", h, e, st.value(h.component, e))
}

func (st *Stepper) has(t reflect.Type, e Entity) bool {
	h := st.readable(t)
	if h == nil {
		return false
	}
	value, _ := st.exact(h.component, e)
	return !value.IsNil()
}

// entitiesWith is Scope.EntitiesWith.
func (st *Stepper) entitiesWith(t reflect.Type) []Entity {
	h, own := st.readable(t), st.subject.Entity
	if h == nil {
		return nil
	}
	found := slices.DeleteFunc(slices.Collect(h.component.Holders), func(e Entity) bool { return e == own })
	if st.madeUp != nil {
		found = slices.DeleteFunc(slices.Clone(st.madeUp.present()), func(e Entity) bool { return !st.has(t, e) })
	}
	if st.has(t, own) {
		found = append(found, own)
	}
	slices.Sort(found)
	return found
}

// resource is Scope.Resource.
func (st *Stepper) resource(t reflect.Type) mem.Ptr {
	if st.madeUp != nil || st.scope.lacks(t) {
		return mem.Ptr{}
	}
	h := st.scope.use("GetResource", t, Resource, false)
	return st.scope.handOut("GetResource", h, 0, st.rounder.round(h.kind, h.resource.Get()))
}

func (st *Stepper) mustBeOwn(op string, e Entity, name string) {
	if e != st.subject.Entity {
		st.scope.Must(op, e, name, fmt.Errorf("%w: a step changes only its own entity; emit an event, and do this in its reactor", ErrUndeclared))
	}
	st.scope.mustBeAlive(op, e, name)
}

// write returns the write of a type that the step predicts, for its own entity.
func (st *Stepper) write(op string, t reflect.Type, e Entity) *stepWrite {
	at := slices.Index(st.state.Predicts, t)
	if at < 0 {
		st.scope.Must(op, e, "", fmt.Errorf("%w: add %s to the step", ErrUndeclared, declaration("Predicts", t)))
	}
	w := &st.state.writes[at]
	st.mustBeOwn(op, e, w.kind.Name())
	return w
}

// StepSet gives a component to the entity of a running step. Being generic, it keeps the value off the heap.
func StepSet[T any](st *Stepper, e Entity, value T) {
	w := st.write("Set", reflect.TypeFor[T](), e)
	*mem.As[T](w.value) = value
	st.endSet(w)
}

func (st *Stepper) endSet(w *stepWrite) {
	w.written, w.removed = true, false
	if t := w.kind.Type(); !t.Plain {
		t.Copy(w.value, st.scope.copyIn("Set", w.handle, st.subject.Entity, w.value))
	}
	w.component.Complete(w.value)
	for _, c := range w.component.Excludes() {
		rival := st.writeOf(c) // New has seen to it that the step predicts it
		rival.written, rival.removed = true, true
	}
}

// Remove takes a component from the step's entity.
func (st *Stepper) Remove(t reflect.Type, e Entity) {
	w := st.write("Remove", t, e)
	w.written, w.removed = true, true
}

// Destroy has the step's entity destroyed.
func (st *Stepper) Destroy(e Entity) {
	st.mustBeOwn("Destroy", e, "")
	st.outcome.Destroyed = true
}

func (st *Stepper) mustHaveRoom(op string) {
	if len(st.outcome.Emitted)+len(st.spawns) >= MaxCascade {
		st.scope.Must(op, 0, "", fmt.Errorf("%w: the limit is %d", ErrCascade, MaxCascade))
	}
}

// Emit adds an event to the outcome. A predictor leaves out one that only the server defines.
func (st *Stepper) Emit(event any) {
	g := st.engine.Game
	if st.predicts && event != nil && g.byType[reflect.TypeOf(event)] == nil {
		return
	}
	emitted, err := g.NewEvent(st.state.plugin, event)
	st.scope.Must("Emit", 0, "", err)
	st.mustHaveRoom("Emit")
	st.outcome.Emitted = append(st.outcome.Emitted, emitted)
}

var errStepSpawnsTrait = errors.New("use game.DefineComponent, or spawn in the reactor of an event")

// Spawn asks for a new entity. A predictor leaves out the components that only the server has.
func (st *Stepper) Spawn(components []any) {
	const op = "Spawn"
	s := &st.scope
	st.mustHaveRoom(op)
	var entity spawn
	for n, value := range components {
		t := reflect.TypeOf(value)
		if t == nil {
			s.Must(op, 0, "", fmt.Errorf("%w: component %d is nil", core.ErrValue, n+1))
		}
		if st.scope.lacks(t) {
			continue
		}
		h := s.use(op, t, Component, false)
		switch c := h.component; {
		case c.Base() != nil:
			s.Must(op, 0, c.Name(), core.ErrDerived)
		case c.Protected():
			s.Must(op, 0, c.Name(), fmt.Errorf("%w; %w", core.ErrTrait, errStepSpawnsTrait))
		}
		own := s.copyIn(op, h, 0, addressOf(value))
		h.component.Complete(own)
		entity.components = append(entity.components, h.component)
		entity.values = append(entity.values, own)
	}
	s.Must(op, 0, "", core.Compatible(entity.components))
	st.spawns = append(st.spawns, entity)
}

// worldDraft is a [core.Draft] with no changes, whose Target allocates nothing.
type worldDraft struct{ *overlay.Overlay }

func (d worldDraft) Target(r *core.Relation, source Entity) Entity {
	if !d.World.Alive(source) {
		return 0
	}
	if target := r.Target(source.Index()); target != 0 {
		return d.World.EntityAt(target)
	}
	return 0
}

// stepDraft is the world as the running step reads it, for working out poses.
type stepDraft struct {
	worldDraft
	stepper *Stepper
}

func (d *stepDraft) Alive(e Entity) bool { return d.stepper.alive(e) }

func (d *stepDraft) Value(c *core.Component, e Entity) mem.Ptr { return d.stepper.value(c, e) }
