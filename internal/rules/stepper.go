package rules

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/gotype"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/search"
)

// Present is the view time of a player who is not drawing the past.
const Present = time.Duration(math.MaxInt64)

// Subject is the entity that a step is for.
type Subject struct {
	// Entity is alive, in a sector. For a predictor it may be any id, or zero.
	Entity Entity
	// Body is for a predictor, and gets the step's writes. A type of which it knows nothing is read from the world.
	Body *Body
	// Player gave the input, while their client was drawing the time Seen of the world's clock, which may be [Present].
	Player string
	Seen   time.Duration
}

// Outcome is what a step has done. It is good until the stepper's next step.
type Outcome struct {
	// Changed means that a value differs from before, or that anything was emitted, spawned or destroyed.
	Changed bool
	// Emitted has events that nothing has reacted to yet. See [Engine.ReactFor].
	Emitted []Emitted
	// Spawned has the new entities in a sector. A predictor gets Bodies instead, which it may keep.
	Spawned   []Entity
	Bodies    []*Body
	Destroyed bool
	// BadInput is why the step was given the zero input in place of the one that was sent, or nil.
	BadInput error
}

// Stepper runs steps in one world. A step writes to the stepper, which passes that on once the step has returned. So
// one that fails leaves no trace. For plain types a step that only reads and writes allocates nothing.
type Stepper struct {
	// Delta is the length of a tick.
	Delta time.Duration

	engine *Engine
	// predicts means that steps write to bodies, and never to the world.
	predicts bool
	// madeUp is set only for the trials of the step hash.
	madeUp *madeUp
	// rounder and rounded give a sector's steps the values and the index that a client has. Either may be nil.
	rounder *rounder
	rounded *search.Index

	states []stepState // by Step.number
	// tx never has a change. The scope reads edges and keys through it.
	tx    Tx
	scope Scope
	draft stepDraft
	// isOther and isSeen are those methods, which would otherwise be allocated for each search.
	isOther, isSeen func(Entity) bool

	// These are about the step that is running.
	state   *stepState
	subject Subject
	outcome Outcome
	spawns  []spawn

	reader   wire.Reader
	holders  []Entity
	was, now []byte
}

// stepState is what a stepper keeps for one step.
type stepState struct {
	*Step
	// writes has an item for each predicted type.
	writes []stepWrite
	// readable has the components that the step has been allowed to read.
	readable []*handle
	// marker is the component of a Simulate.
	marker *core.Component

	// The rest is for a Control. checker points to input, if that has the method.
	input     mem.Ptr
	inputType *mem.Type
	inputForm *gotype.Type
	checker   interface{ Check() error }
}

// stepWrite is what the running step has done to one of its entity's components.
type stepWrite struct {
	*handle
	replicated       *ReplicatedType
	value            mem.Ptr
	written, removed bool
}

// result returns the address of the value that has been written, which is nil for a removal.
func (w *stepWrite) result() mem.Ptr {
	if w.removed {
		return mem.Ptr{}
	}
	return w.value
}

// spawn is an entity that the running step has asked for.
type spawn struct {
	components []*core.Component
	values     []mem.Ptr
}

// NewStepper returns the stepper of a sector, whose steps change the world. Make it once, before the first tick,
// as the history that its steps search starts here.
func (e *Engine) NewStepper() *Stepper {
	st := e.newStepper()
	if e.Game.HasSteps() {
		st.rounder = newRounder(e)
		st.rounded = st.rounder.newIndex()
	}
	return st
}

// RoundedIndex returns the spatial index that steps search, or nil if that is the world's own.
func (st *Stepper) RoundedIndex() *search.Index { return st.rounded }

// NewBodyStepper returns the stepper of a predictor, whose steps read a mirror and change only their subject's body.
func (e *Engine) NewBodyStepper() *Stepper {
	st := e.newStepper()
	st.predicts = true
	return st
}

func (e *Engine) newStepper() *Stepper {
	st := &Stepper{engine: e}
	st.tx.engine, st.tx.World = e, e.World
	st.scope.stepper = st
	st.draft = stepDraft{worldDraft{&st.tx.Overlay}, st}
	st.isOther, st.isSeen = st.other, st.seen
	for _, step := range e.Game.steps {
		st.states = append(st.states, e.newStepState(step))
	}
	return st
}

func (e *Engine) newStepState(step *Step) stepState {
	state := stepState{Step: step}
	for _, t := range step.Predicts {
		h, _ := e.handleOf(t) // New has checked it
		state.writes = append(state.writes, stepWrite{handle: h, replicated: e.Game.FindReplicated(t), value: h.kind.Type().New()})
	}
	if step.Simulates {
		state.marker = e.World.FindComponent(step.Go)
		return state
	}
	input := reflect.New(step.Go)
	state.input, state.inputType, state.inputForm = mem.Target(input), mem.TypeOf(step.Go), gotype.Of(step.Go)
	state.checker, _ = input.Interface().(interface{ Check() error })
	return state
}

// BeginTick comes before a sector's first step of each tick. It brings the spatial index up to date, which may run hooks.
// All the steps of the tick then find entities where they are at this moment.
func (st *Stepper) BeginTick(delta time.Duration) {
	st.Delta = delta
	if st.engine.SpaceIsStale() {
		st.engine.UpdateSpace()
	}
}

// Control runs the step of an input. value is in the encoding of the input's type, or is empty for the zero input.
// After an error, which includes a panic, nothing has changed and the outcome is empty. It is never nil.
//
// In a sector the writes are direct changes to the world, which run hooks. If the caller holds no scope, what those
// queue is applied before Control returns.
func (st *Stepper) Control(subject Subject, input *Definition, value []byte) (*Outcome, error) {
	if input.step == nil {
		st.outcome = Outcome{}
		return &st.outcome, fmt.Errorf("the input %s has no step; call game.Control", input.Name)
	}
	return st.run(&st.states[input.step.number], subject, input, value)
}

// Simulate is Control for one of [Game.Simulations].
func (st *Stepper) Simulate(subject Subject, step *Step) (*Outcome, error) {
	return st.run(&st.states[step.number], subject, nil, nil)
}

// Applies reports whether a subject has the component of one of [Game.Simulations].
func (st *Stepper) Applies(subject Subject, step *Step) bool {
	return !subject.value(st.states[step.number].marker).IsNil()
}

// HasSimulated reports whether SimulateAll would run any step.
func (st *Stepper) HasSimulated() bool {
	return slices.ContainsFunc(st.states, func(s stepState) bool { return s.Simulates && s.marker.InUse() })
}

// SimulateAll runs each Simulate for each of a sector's entities that has its component, lowest id first. It calls done
// after every step. That may change the world, and returns false to stop.
func (st *Stepper) SimulateAll(done func(Entity, *Outcome, error) bool) {
	for _, step := range st.engine.Game.Simulations {
		st.holders = st.holders[:0]
		for e := range st.states[step.number].marker.Holders {
			st.holders = append(st.holders, e)
		}
		slices.Sort(st.holders)
		for _, e := range st.holders {
			subject := Subject{Entity: e}
			if !st.Applies(subject, step) {
				continue
			}
			outcome, err := st.Simulate(subject, step)
			if !done(e, outcome, err) {
				return
			}
		}
	}
}

// value returns the address of a component as it was before the step, or nil.
func (s *Subject) value(c *core.Component) mem.Ptr {
	if s.Body != nil {
		if value, known := s.Body.Get(c.Type().Go); known {
			return value
		}
	}
	return c.Get(s.Entity)
}

func (st *Stepper) run(state *stepState, subject Subject, input *Definition, value []byte) (*Outcome, error) {
	st.state, st.subject = state, subject
	st.reset()
	s, activities := &st.scope, st.engine.World.Activities()
	s.tx, s.plugin, s.err, st.tx.At = &st.tx, state.plugin, nil, st.engine.Now
	depth := activities.Push("the step of ", state.name)
	err := persist.Protect(func() error {
		if !st.predicts {
			s.mustBeAlive("Step", subject.Entity, "")
		}
		if input != nil {
			st.takeInput(input, value)
		}
		state.Run(s, subject.Entity, state.input)
		return nil
	})
	activities.Pop(depth)
	s.end()
	err = cmp.Or(s.err, err)
	if err == nil && st.predicts {
		st.commitToBody()
	} else if err == nil {
		err = st.commitToWorld()
	}
	if err != nil {
		st.reset()
		return &st.outcome, fmt.Errorf("the step of %s: %w", state.name, err)
	}
	o := &st.outcome
	o.Changed = o.Changed || o.Destroyed || len(o.Emitted)+len(st.spawns) > 0
	return o, nil
}

// reset forgets what a step has done.
func (st *Stepper) reset() {
	o := &st.outcome
	*o = Outcome{Emitted: o.Emitted[:0], Spawned: o.Spawned[:0], Bodies: o.Bodies[:0]}
	st.spawns = st.spawns[:0]
	for n := range st.state.writes {
		st.state.writes[n].written = false
	}
}

// takeInput gives the running step its input, or the zero one if the value is empty or bad.
func (st *Stepper) takeInput(d *Definition, value []byte) {
	state := st.state
	state.inputType.Clear(state.input)
	if len(value) == 0 {
		return
	}
	if err := st.decodeInput(d, value); err != nil {
		st.outcome.BadInput = d.blame(err)
		state.inputType.Clear(state.input)
	}
}

func (st *Stepper) decodeInput(d *Definition, value []byte) error {
	state, r := st.state, &st.reader
	if len(value) > protocol.MaxInputSize {
		return fmt.Errorf("%w: it takes %d bytes, and the limit is %d", core.ErrValue, len(value), protocol.MaxInputSize)
	}
	if !state.inputType.Plain { // so that no count in it can drive an allocation
		*r = *wire.NewReader(value)
		d.Type.Schema.Skip(r, 1)
		if err := r.End(); err != nil {
			return err
		}
	}
	*r = *wire.NewReader(value)
	d.decoder.Read(r, state.input)
	if err := r.End(); err != nil {
		return err
	}
	if err := checkPayload(state.inputForm, state.inputType.Value(state.input)); err != nil {
		return err
	}
	if state.checker != nil {
		return state.checker.Check()
	}
	return nil
}

// changes reports whether a write leaves its component other than it was.
func (st *Stepper) changes(w *stepWrite) bool {
	if !w.written {
		return false
	}
	old, t := st.subject.value(w.component), w.kind.Type()
	switch {
	case old.IsNil() || w.removed:
		return old.IsNil() != w.removed
	case !t.Opaque:
		return t.Size > 0 && t.Diff(old, w.value, 1) != 0
	}
	// A predicted type is replicated, and so has an encoding.
	return persist.Protect(func() (err error) {
		st.was, err = w.replicated.Encoder.Append(st.was[:0], old)
		if err == nil {
			st.now, err = w.replicated.Encoder.Append(st.now[:0], w.value)
		}
		return err
	}) != nil || string(st.was) != string(st.now)
}

func (st *Stepper) commitToBody() {
	for n := range st.state.writes {
		w := &st.state.writes[n]
		st.outcome.Changed = st.outcome.Changed || st.changes(w)
		if w.written {
			st.subject.Body.Set(w.kind.Type().Go, w.result())
		}
	}
	for _, spawn := range st.spawns {
		body := &Body{}
		for n, c := range spawn.components {
			body.Set(c.Type().Go, spawn.values[n])
		}
		st.outcome.Bodies = append(st.outcome.Bodies, body)
	}
}

// commitToWorld fails only if the world has no room for the spawns, and has then changed nothing.
func (st *Stepper) commitToWorld() error {
	world, o := st.engine.World, &st.outcome
	for range st.spawns {
		id, err := world.AllocateID()
		if err != nil {
			for _, issued := range o.Spawned {
				world.Index().Unissue(issued.Index())
			}
			return &core.Error{Op: "Spawn", Err: err}
		}
		o.Spawned = append(o.Spawned, id)
	}
	world.Enter()
	for n := range st.state.writes {
		if w := &st.state.writes[n]; st.changes(w) {
			o.Changed = true
			w.component.PutNow(st.subject.Entity, w.result())
		}
	}
	for n, spawn := range st.spawns {
		world.SpawnNow(o.Spawned[n], spawn.components, spawn.values)
	}
	if o.Destroyed {
		world.DestroyNow(st.subject.Entity)
	}
	world.Leave()
	return nil
}
