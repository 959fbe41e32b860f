package rules

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/world/spell"
)

// Builtin names the plugin of the engine's own events, which every plugin may use.
const Builtin = "orrery"

// Game is a set of plugins that fit together. It is never written once it is made, so
// sectors on many goroutines share it.
type Game struct {
	// Plugins has each after those that it needs, and otherwise in the order given.
	Plugins     []*Plugin
	Definitions []*Definition
	Surfaces    []protocol.Surface
	// Families has the sectors that are made when they are needed.
	Families []*SectorFamily
	// Stored has the type of each component, relation, resource and event that a log may hold.
	Stored []*change.Type

	// Manifest has every type that is sent to or from players. Replicated has those of them that are state.
	Manifest     []*protocol.Type
	Replicated   []*ReplicatedType
	Restrictions []Restriction
	byPosition   map[int]*Definition

	// Inputs has the inputs, and Simulations the steps of game.Simulate, in the order in which they run.
	Inputs      []*Definition
	Simulations []*Step
	// Predicted has the components that any Control predicts, in the order of the manifest.
	Predicted []*ReplicatedType
	// StepHashes has a hash for each of Inputs, which is never 0, and is the same for two builds that predict it alike.
	StepHashes []uint32
	steps      []*Step

	// Avatars is nil in a game that has none.
	Avatars *Avatars

	// Grid is nil for a game that has none.
	Grid *Grid

	locators   []func(Player, string) bool
	byType     map[reflect.Type]*Definition
	byName     map[string]*Definition
	configured map[reflect.Type]*Definition
}

// mayUse reports whether a plugin may use a definition.
func (p *Plugin) mayUse(d *Definition) bool {
	return d.Plugin == p || d.Plugin.Name == Builtin || slices.ContainsFunc(p.Needs, func(n Need) bool { return n.Name == d.Plugin.Name })
}

// find returns the definition of a type as a plugin sees it, or as the host does for nil.
func (g *Game) find(p *Plugin, t reflect.Type, kind Kind) (*Definition, error) {
	switch d := g.byType[t]; {
	case d == nil || d.Kind != kind:
		return nil, fmt.Errorf("%w: no plugin defines %s as a%s %s", ErrUndeclared, spell.Type(t), map[bool]string{true: "n"}[kind == Event || kind == Input], kind)
	case p != nil && !p.mayUse(d):
		return nil, notNeeded(d)
	default:
		return d, nil
	}
}

// Defined returns what has a name today, or nil.
func (g *Game) Defined(name string) *Definition { return g.byName[name] }

// Named returns the definition that has, or else had, a name.
func (g *Game) Named(name string, kind Kind) (*Definition, error) {
	if d := g.byName[name]; d != nil && d.Kind == kind {
		return d, nil
	}
	for _, d := range g.Definitions {
		if d.Kind == kind && slices.Contains(d.declaration.Was, name) {
			return d, nil
		}
	}
	return nil, fmt.Errorf("%w: the game has no %s %q%s", ErrUndeclared, kind, name, spell.Hint(name, maps.Keys(g.byName)))
}

func notNeeded(d *Definition) error {
	return fmt.Errorf("%w: the %s %s belongs to a plugin that this one does not need; add game.Needs", ErrUndeclared, d.Kind, d.Name)
}

// Durability returns when the values of a type are stored.
func (g *Game) Durability(t reflect.Type) Durability {
	if d := cmp.Or(g.byType[t], g.configured[t]); d != nil {
		return d.Durability
	}
	return Logged
}

// Fills returns what a slot has been filled with, or false if there is no such slot.
func (g *Game) Fills(t reflect.Type) ([]any, bool) {
	d, err := g.find(nil, t, Slot)
	if err != nil {
		return nil, false
	}
	return d.fills, true
}

// Unhandled returns the commands and requests that have no handler, and the inputs that have no step.
func (g *Game) Unhandled() (unhandled []*Definition) {
	for _, d := range g.Definitions {
		if (d.Kind == Command || d.Kind == Request) && d.handler == nil || d.Kind == Input && d.step == nil {
			unhandled = append(unhandled, d)
		}
	}
	return unhandled
}
