package game

import (
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/mem"
)

// DefineInput publishes an input: a small value that a client samples once a tick, such as the keys that are held.
// Inputs are applied in order, at most one a tick, and are never logged. [Control] says what they do.
//
// An input may take up to 256 bytes, and may hold no entity. Its zero value must mean that nothing is pressed. Its
// numbers must be finite and its strings UTF-8, and if it has a method Check() error, that must accept it. One that
// breaks those three rules counts as the zero value. A player can send any other, so limit a speed in the step.
// No option applies to an input.
func DefineInput[I any](p *Plugin, name string, options ...Option) {
	define[I, any](p, rules.Input, name, options, nil)
}

// Controller is a component that has an entity get a player's inputs. If a sector has several for one player, that with
// the lowest id gets them. It is not replicated, and exists only in a game that has an input. It gives no right to see
// anything, so add an [Owner] where that is needed.
type Controller struct {
	// Player is the player's id.
	Player string
}

// defineControl adds to the plugin "orrery" what a game with inputs needs. Other games store nothing for it.
func defineControl(p *Plugin) {
	DefineComponent[Controller](p, rules.ControllerName)
	DefineComponent[rules.InputProgress](p, rules.InputProgressName, Checkpointed())
}

// Prediction is a component that a step may write. The zero Prediction declares nothing.
type Prediction struct{ component reflect.Type }

// Predicts lets a step [Set] and [Remove] a component of its own entity. That must be [Replicated], and [Checkpointed] or
// [Transient], and cannot be a trait. For a step of [Control], the player is sent its exact value, however it is [Quantized].
func Predicts[T any]() Prediction { return Prediction{reflect.TypeFor[T]()} }

// Control gives an input its step, which applies one input to the entity that has the player's [Controller].
//
// The server runs it before the systems of a tick. If the player's inputs stop coming, it soon gets the zero input in each
// tick. The player's client runs it at once, to predict, and again whenever it replays the inputs that the server has yet
// to apply. So call Control in the plugin that clients share, and see [Step] for what the function may do.
func Control[I any](p *Plugin, step func(s *Step, e ecs.Entity, input I), predicts ...Prediction) {
	p.rules.Require(step != nil, "game.Control is given no function")
	addStep(p, predicts, rules.Step{Go: reflect.TypeFor[I](), Run: func(s *rules.Scope, e ecs.Entity, input mem.Ptr) {
		step(stepOf(s), e, *mem.As[I](input))
	}})
}

// Simulate adds a step with no input, for each entity that has the component T, such as a projectile.
//
// The server runs it in each tick, lowest id first, after the steps of [Control] and before the systems. So what those have
// spawned moves in the same tick. A client runs it for the entities that its own player's steps have spawned, and does
// not predict the events that it emits.
func Simulate[T any](p *Plugin, step func(s *Step, e ecs.Entity), predicts ...Prediction) {
	p.rules.Require(step != nil, "game.Simulate is given no function")
	addStep(p, predicts, rules.Step{Go: reflect.TypeFor[T](), Simulates: true, Run: func(s *rules.Scope, e ecs.Entity, _ mem.Ptr) {
		step(stepOf(s), e)
	}})
}

func addStep(p *Plugin, predicts []Prediction, step rules.Step) {
	for _, prediction := range predicts {
		if t := prediction.component; t != nil && !slices.Contains(step.Predicts, t) {
			step.Predicts = append(step.Predicts, t)
		}
	}
	p.rules.Steps = append(p.rules.Steps, step)
}

// Step is the [Editor] of a function of [Control] or [Simulate]. It reads whatever its plugin may use, with no
// declaration, and sees its own writes. It can [Set] and [Remove] only what it [Predicts], on its own entity. For any other
// change it emits an event.
//
// The world changes, and hooks run, when the function returns. A value that is set to what it was is no change. A step that
// panics or makes a mistake leaves no trace: its input is used up, the host logs a warning, and the sector goes on.
//
// A client predicts rightly if the step depends only on its input, [Step.Delta] and what that client is sent. So count
// ticks in a predicted component instead of reading Now, and keep nothing in a variable outside the function, which
// sectors also run at the same time. What is not replicated is missing on a client. On the server, [Quantized] values that
// are not the entity's predicted ones are read rounded, as clients have them, and so are the places that searches find.
//
// [New] calls steps with made-up inputs, values and neighbors, to make a hash by which a client tells that it has the server's steps.
type Step struct {
	view
	_ [0]int // so that no other view can be converted to one
}

// stepOf returns the Step of a scope, which serves for every step of its sector.
func stepOf(s *rules.Scope) *Step {
	if s.Wrapper == nil {
		s.Wrapper = &Step{view: view{s}}
	}
	return s.Wrapper.(*Step)
}

func (s *Step) edits() {}

// Delta returns the length of a tick.
func (s *Step) Delta() time.Duration { return s.s.Stepper().Delta }

// Emit emits an event after the step, as a transaction of its own, whose reactors run on the server alone. If they
// fail, the step's writes stay. For a step of [Control] the player is the cause, the event is a fact exactly once for its
// input, and the player's client has it at once, as an effect.
func (s *Step) Emit(event Event) { s.s.Stepper().Emit(event) }

// Spawn makes an entity with some components, none of them a trait, when the step returns. It gives no id, as a client
// cannot know that. A client shows what its step of [Control] has spawned at once, until it becomes the server's entity
// or turns out not to exist.
func (s *Step) Spawn(components ...any) { s.s.Stepper().Spawn(components) }

// Destroy removes the step's own entity. Its subtree, and whatever else dies with it, goes when the step returns.
func (s *Step) Destroy(e ecs.Entity) { s.s.Stepper().Destroy(e) }
