package game

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/spell"
)

// The causes of a failed transaction, for errors.Is, besides those of package ecs.
var (
	// ErrUndeclared means that a type is used that no plugin defines, that belongs to a
	// plugin that this one does not need, or that the reactor has not declared.
	ErrUndeclared = rules.ErrUndeclared
	// ErrTransient means that a transient event has tried to change what is stored.
	ErrTransient = rules.ErrTransient
	// ErrCascade means that a transaction has more than 10,000 events and requests.
	ErrCascade = rules.ErrCascade
)

// Game is a set of plugins that fit together. It never changes, so sectors share it.
type Game rules.Sealed[*rules.Game]

func (g *Game) rules() *rules.Game { return (*rules.Sealed[*rules.Game])(g).Open() }

// New makes a game. Its error lists everything that is wrong: missing and cyclic
// dependencies, versions that do not match, names and types that are defined twice, fills
// of unknown slots, types that cannot be stored, and modules that cannot be set up.
//
// Reactors of one event run plugin by plugin, each after those that it needs and
// otherwise in the order given here.
func New(plugins ...*Plugin) (*Game, error) {
	all := []*rules.Plugin{builtin().rules()}
	for _, p := range plugins {
		if p == nil {
			all = append(all, nil)
			continue
		}
		all = append(all, p.rules())
	}
	g, err := rules.New(all)
	if err != nil {
		return nil, err
	}
	return (*Game)(rules.Seal(g)), nil
}

// Surface is a named place in a user interface, which views fill. Its fields are Name, with
// its plugin's prefix, and Layout.
type Surface = rules.Surface

// The layouts of a surface.
const (
	// One shows the view with the highest priority.
	One = rules.One
	// Stack shows every view, highest priority first.
	Stack = rules.Stack
	// PerEntity shows, for each entity, the best view whose traits it has.
	PerEntity = rules.PerEntity
)

// Surfaces returns the surfaces of all the plugins.
func (g *Game) Surfaces() []Surface { return slices.Clone(g.rules().Surfaces) }

// Fills returns what the slot of type T has been filled with, in the order of the plugins.
// Every sector gets the same values, so they must not be changed. It panics if there is no
// such slot.
func Fills[T any](g *Game) []T {
	fills, ok := g.rules().Fills(reflect.TypeFor[T]())
	if !ok {
		panic(fmt.Sprintf("game: %s is no slot; define it with game.DefineSlot", spell.Type(reflect.TypeFor[T]())))
	}
	values := make([]T, len(fills))
	for i, fill := range fills {
		values[i], _ = fill.(T) // a nil interface stays nil
	}
	return values
}
