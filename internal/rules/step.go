package rules

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/spell"
)

// This file has the definitions of inputs and steps, and the checks that New makes of them.

// Step is a function of game.Control or game.Simulate.
type Step struct {
	// Go is the input of a Control. For a Simulate it is the component whose holders get the step.
	Go        reflect.Type
	Simulates bool
	Predicts  []reflect.Type
	// Run gets the address of the input, which is nil for a Simulate.
	Run func(s *Scope, e Entity, input mem.Ptr)

	plugin *Plugin
	name   string // of the input or the component
	number int    // its position in Game.steps
}

// label names a step as the user has written it.
func (s *Step) label() string {
	if s.Simulates {
		return "game.Simulate[" + spell.Type(s.Go) + "]"
	}
	return "game.Control of " + spell.Type(s.Go)
}

// InputProgress is the private component of a controlled entity that says which input it has consumed last.
type InputProgress struct{ Stream, Consumed uint64 }

// The names of the components that only a game with inputs has, without the prefix of [Builtin].
const (
	ControllerName    = "Controller"
	InputProgressName = "InputProgress"
)

// DefinesInput reports whether a plugin, which may be nil, defines an input.
func DefinesInput(p *Plugin) bool {
	return p != nil && slices.ContainsFunc(p.Definitions, func(d Definition) bool { return d.Kind == Input })
}

// NewInput encodes an input.
func (g *Game) NewInput(input any) (record.Value, error) {
	return g.newPayload(input, Input, protocol.MaxInputSize)
}

// InputOf returns the definition of an input.
func (g *Game) InputOf(t reflect.Type) (*Definition, error) { return g.find(nil, t, Input) }

// HasSteps reports whether the game has any Control or Simulate.
func (g *Game) HasSteps() bool { return len(g.steps) > 0 }

// checkInput returns an error unless the schema of a prepared definition suits an input.
func (d *Definition) checkInput() error {
	if d.Type.Schema.HasEntities() {
		return errors.New("it holds an entity, whose id would mean nothing after a handoff; send a direction or a key, or use a command")
	}
	if least := d.Type.Schema.Least(); least > protocol.MaxInputSize {
		return fmt.Errorf("it takes at least %d bytes, and the limit is %d; use smaller fields, or a command", least, protocol.MaxInputSize)
	}
	return nil
}

// linkSteps gives each Control of a plugin to its input.
func (l *linker) linkSteps(p *Plugin) {
	for _, step := range p.Steps {
		step.plugin, step.number = p, len(l.steps)
		l.steps = append(l.steps, &step)
		if step.Simulates {
			l.Simulations = append(l.Simulations, &step)
			continue
		}
		switch d, err := l.find(p, step.Go, Input); {
		case err != nil && l.byType[step.Go] == nil:
			l.problem(p, "%s: %w; call game.DefineInput", step.label(), err)
		case err != nil:
			l.problem(p, "%s: %w", step.label(), err)
		case d.step != nil:
			l.problem(p, "the input %s has two steps; call one from the other", d.Name)
		default:
			step.name, d.step = d.Name, &step
		}
	}
}

// checkSteps checks the types that steps name against a world that has been set up, and fills Predicted.
func (l *linker) checkSteps(e *Engine) {
	for _, step := range l.steps {
		if step.Simulates {
			h, err := e.componentFor(step.plugin, step.Go)
			if err != nil {
				l.problem(step.plugin, "%s: %w", step.label(), err)
			} else {
				step.name = h.kind.Name()
			}
		}
		for _, t := range step.Predicts {
			for _, err := range l.predictionProblems(e, step, t) {
				l.problem(step.plugin, "%s predicts %s: %w", step.label(), spell.Type(t), err)
			}
		}
	}
	for _, r := range l.Replicated {
		if slices.ContainsFunc(l.steps, func(s *Step) bool { return !s.Simulates && slices.Contains(s.Predicts, r.Go) }) {
			l.Predicted = append(l.Predicted, r)
		}
	}
}

// componentFor returns the handle of a component that a plugin may use.
func (e *Engine) componentFor(p *Plugin, t reflect.Type) (*handle, error) {
	h, err := e.handleOf(t)
	switch d := e.Game.byType[t]; {
	case err != nil:
		return nil, err
	case h.component == nil:
		return nil, fmt.Errorf("%w: it is no component; a step works on the components of one entity", core.ErrValue)
	case d != nil && !p.mayUse(d):
		return nil, notNeeded(d)
	}
	return h, nil
}

func (l *linker) predictionProblems(e *Engine, step *Step, t reflect.Type) (problems []error) {
	h, err := e.componentFor(step.plugin, t)
	switch {
	case err != nil:
		return []error{err}
	case h.component.Base() != nil:
		return []error{fmt.Errorf("%w; predict %s", core.ErrDerived, spell.Type(h.component.Base().Type().Go))}
	case h.component.Protected():
		return []error{fmt.Errorf("%w; use game.DefineComponent, or emit an event whose reactor writes it", core.ErrTrait)}
	}
	where := "its definition"
	if l.byType[t] == nil {
		where = "game.Configure[" + spell.Type(t) + "]"
	}
	if l.FindReplicated(t) == nil {
		problems = append(problems, fmt.Errorf("clients are not sent it; give game.Replicated() to %s", where))
	}
	if l.Durability(t) == Logged {
		problems = append(problems, fmt.Errorf("it is logged, so every input would be; give game.Checkpointed() or game.Transient() to %s", where))
	}
	for _, rival := range h.component.Excludes() {
		if other := rival.Type().Go; !slices.Contains(step.Predicts, other) {
			problems = append(problems, fmt.Errorf("setting it removes %s, which is in its group; add %s", rival.Name(), declaration("Predicts", other)))
		}
	}
	return problems
}
