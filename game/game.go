package game

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/rules"
)

// The causes of a failed transaction, for errors.Is, besides those of package ecs.
var (
	// ErrUndeclared means that a type is used that no plugin defines, that belongs to a
	// plugin that this one does not need, or that the reactor has not declared.
	ErrUndeclared = rules.ErrUndeclared
	// ErrTransient means that a transient event has tried to change what is stored.
	ErrTransient = rules.ErrTransient
	// ErrCascade means that a transaction has more than 10,000 events, timers, messages and the like.
	ErrCascade = rules.ErrCascade
	// ErrGhost means that a reactor has tried to change a ghost.
	ErrGhost = rules.ErrGhost
)

// Game is a set of plugins that fit together. It never changes, so sectors share it.
type Game struct{ sealedGame }

type sealedGame = rules.Sealed[*rules.Game]

// New makes a game. Its error lists everything that is wrong: missing and cyclic
// dependencies, versions that do not match, names and types that are defined twice, fills
// of unknown slots, options that do not apply, types that cannot be stored or predicted, and modules that
// cannot be set up.
//
// Reactors of one event run plugin by plugin, each after those that it needs and
// otherwise in the order given here.
func New(plugins ...*Plugin) (*Game, error) {
	all := []*rules.Plugin{builtin().rules}
	for _, p := range plugins {
		all = append(all, cmp.Or(p, &Plugin{}).rules) // rules.New reports a nil one
	}
	if slices.ContainsFunc(all, rules.DefinesInput) {
		defineControl(&Plugin{all[0]})
	}
	if slices.ContainsFunc(all, rules.DeclaresAvatars) {
		DefineEvent[avatarWanted](&Plugin{all[0]}, "AvatarWanted")
	}
	if slices.ContainsFunc(all, func(p *rules.Plugin) bool { return rules.MayClose(p, reflect.TypeFor[Closing]()) }) {
		DefineEvent[Closing](&Plugin{all[0]}, rules.ClosingName) // other games store nothing for it
	}
	g, err := rules.New(all)
	if err != nil {
		return nil, err
	}
	return rules.Seal(&Game{}, g), nil
}
