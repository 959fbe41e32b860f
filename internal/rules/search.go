package rules

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/search"
)

// This file has the spatial searches of checks, steps and systems.

var (
	errNoIndex   = fmt.Errorf("%w: the game has no spatial index; call game.Load(p, spatial.Module())", ErrUndeclared)
	errNoHistory = fmt.Errorf("%w: the game keeps no history of places; call game.Load(p, spatial.Module(spatial.History(400*time.Millisecond)))", ErrUndeclared)
)

// SetViewTime notes the time of the world's clock that a player's client was drawing at their latest input. It may be [Present].
func (e *Engine) SetViewTime(player string, seen time.Duration) {
	if e.viewTimes == nil {
		e.viewTimes = map[string]time.Duration{}
	}
	e.viewTimes[player] = seen
}

// ForgetViewTime makes a player's view time the present, and frees what SetViewTime has kept.
func (e *Engine) ForgetViewTime(player string) { delete(e.viewTimes, player) }

// SpaceIsStale reports whether the world has a spatial index that UpdateSpace would change.
func (e *Engine) SpaceIsStale() bool { return e.index != nil && e.index.Stale() }

// UpdateSpace brings a stale index up to date. That propagates poses, and so may run hooks.
func (e *Engine) UpdateSpace() { e.index.Update() }

// SpaceHistory returns how far back a search can be rewound. It is zero in a game that keeps no history.
func (e *Engine) SpaceHistory() time.Duration {
	if index := search.Find(e.World); index != nil {
		return index.History()
	}
	return 0
}

func (e *Engine) sees(player string, since time.Duration, id Entity) bool {
	if e.Ghosts != nil && e.IsGhost(id) {
		return e.Ghosts.Seen(player, since, id)
	}
	return e.Sees != nil && e.Sees(player, since, id)
}

// spaceAsSeenBy returns the world as a player saw it at their latest input.
func (e *Engine) spaceAsSeenBy(player string) (search.View, error) {
	if e.SpaceHistory() == 0 {
		return search.View{}, errNoHistory
	}
	seen, known := e.viewTimes[player]
	if !known {
		seen = Present
	}
	index := search.Find(e.World)
	return index.At(seen).Sorted().Where(func(id Entity) bool { return e.sees(player, index.Clamp(seen), id) }), nil
}

// SpaceAsSeenBy is Scope.SpaceAsSeen for a system. It reports a failure to the world, and then finds nothing.
func (e *Engine) SpaceAsSeenBy(player string) search.View {
	e.World.MustNotBeFrozen()
	view, err := search.View{}, errNoGame
	if e.Game != nil {
		view, err = e.spaceAsSeenBy(player)
	}
	if err != nil {
		e.World.Report(&core.Error{Op: "SpaceAsSeenBy", Err: err})
	}
	return view
}

// lendView returns a view that lasts as long as the function runs, and whose filters must name types of the game's.
func (s *Scope) lendView(view search.View) search.View {
	s.lease.Holder = s
	return view.During(&s.lease)
}

// FiltersUnknown implements [search.Holder]. It fails the function, unless that is a predictor's, which lacks the server's types.
func (s *Scope) FiltersUnknown(t reflect.Type) {
	if st := s.Stepper(); st != nil && st.predicts {
		return
	}
	_, err := s.Engine().handleOf(t)
	s.Must("a search's filter", 0, "", cmp.Or(err, fmt.Errorf("%w: %v is no component or relation", core.ErrValue, t)))
}

// Space returns the present, for as long as the function runs.
func (s *Scope) Space() search.View {
	index, st := search.Find(s.Tx().World), s.stepper
	if st != nil && st.madeUp != nil {
		return s.lendView(st.madeUp.space())
	}
	if index == nil {
		s.Must("Space", 0, "", errNoIndex)
	}
	if st != nil {
		return s.lendView(cmp.Or(st.rounded, index).Now().Sorted().Where(st.isOther))
	}
	return s.lendView(index.Now().Sorted())
}

// SpaceAsSeen returns what the player saw, for as long as the function runs.
func (s *Scope) SpaceAsSeen() search.View {
	const op = "SpaceAsSeen"
	if st := s.Stepper(); st != nil {
		return s.lendView(st.spaceAsSeen())
	}
	if s.isPredicate {
		s.Must(op, 0, "", fmt.Errorf("%w: what a player sees cannot depend on what they see; use Space", ErrUndeclared))
	}
	view, err := s.tx.engine.spaceAsSeenBy(s.tx.player.ID)
	s.Must(op, 0, "", err)
	return s.lendView(view)
}

func (st *Stepper) spaceAsSeen() search.View {
	const op = "SpaceAsSeen"
	switch {
	case st.state.Simulates:
		st.scope.Must(op, 0, "", fmt.Errorf("%w: a step of game.Simulate has no player; use Space", ErrUndeclared))
	case st.madeUp != nil:
		return st.madeUp.space()
	case st.engine.SpaceHistory() == 0:
		st.scope.Must(op, 0, "", errNoHistory)
	}
	view := cmp.Or(st.rounded, search.Find(st.engine.World)).At(st.subject.Seen).Sorted()
	if st.predicts { // a mirror has only what its player sees
		return view.Where(st.isOther)
	}
	return view.Where(st.isSeen)
}

// other reports whether an entity is not the step's own. A client's index has that where it was a round trip ago.
func (st *Stepper) other(e Entity) bool { return e != st.subject.Entity }

func (st *Stepper) seen(e Entity) bool {
	return st.other(e) && st.engine.sees(st.subject.Player, search.Find(st.engine.World).Clamp(st.subject.Seen), e)
}
