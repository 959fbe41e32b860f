package rules

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/orrery/orrery/internal/world/core"
)

// Effect is something that rules ask of a host.
type Effect struct {
	Kind  EffectKind
	Event Emitted
	At    time.Time
	// Since is when a timer was set, and Every how often it repeats, or zero.
	Since  time.Time
	Every  time.Duration
	Timer  uint64
	Root   Entity
	To     string
	Reason string
}

// EffectKind is what an Effect asks for.
type EffectKind uint8

// The kinds, with the fields that they use.
const (
	Emit         EffectKind = iota // Event
	EmitAt                         // Event, At, Since, Every, Timer
	Cancel                         // Timer
	Handoff                        // Root, To
	Send                           // Event, To
	RemovePlayer                   // To, which is a player, and Reason
	SendTo                         // Event, and To, which is a key, or else Root
	ErasePlayer                    // To, which is a player
	OpenSector                     // Event, which is the parameters, and To
	JoinSector                     // Event and Root
	Publish                        // Event
	CloseSector                    // none
	EmitEvery                      // Event and Every. AddEffect turns it into an EmitAt, so no host gets one.
)

// leastInterval keeps a repeating timer from taking all of its sector's time.
const leastInterval = time.Millisecond

// complete checks an effect that a plugin, or for nil a system, asks for at some time. It encodes the event if
// the effect takes one, and gives a timer the id after lastTimer.
func (f *Effect) complete(g *Game, p *Plugin, event any, now time.Time, lastTimer *uint64) (err error) {
	if f.Kind == EmitEvery {
		if f.Every < leastInterval {
			return fmt.Errorf("%w: the interval is %v, and must be at least %v", core.ErrValue, f.Every, leastInterval)
		}
		f.Kind, f.At = EmitAt, now.Add(f.Every)
	}
	if f.Kind == ErasePlayer && (f.To == "" || strings.ContainsFunc(f.To, unicode.IsControl)) {
		return fmt.Errorf("%w: %.200q is no player's id", core.ErrValue, f.To)
	}
	if f.Kind != Emit && f.Kind != EmitAt && f.Kind != Send && f.Kind != SendTo {
		return nil
	}
	f.Event, err = g.NewEvent(p, event)
	switch {
	case err != nil:
		return err
	case f.Kind != Emit && f.Event.Definition.Durability == Transient:
		return fmt.Errorf("%s would have to be stored: %w", f.Event.Definition.Name, ErrTransient)
	case f.Kind == EmitAt:
		*lastTimer++
		f.Timer, f.Since = *lastTimer, now
	}
	return nil
}

// AddEffect asks something of the host, for when the transaction has committed. It returns the id of a new timer.
func (s *Scope) AddEffect(op string, effect Effect, event any) (timer uint64) {
	s.mustBeServer(op)
	s.mustBeDurable(op)
	s.mustHaveRoom(op)
	s.Must(op, 0, "", effect.complete(s.tx.engine.Game, s.plugin, event, s.tx.At, &s.tx.timers))
	s.tx.effects = append(s.tx.effects, effect)
	return effect.Timer
}

var errNoGame = fmt.Errorf("%w: the world is no sector of a game", ErrUndeclared)

// AddEffect is Scope.AddEffect for a system, which has no transaction. It reports a failure to the world.
func (e *Engine) AddEffect(op string, effect Effect, event any) (timer uint64) {
	e.World.MustNotBeFrozen()
	err := errNoGame
	if e.Game != nil {
		err = effect.complete(e.Game, nil, event, e.Now, &e.Timers)
	}
	if err != nil {
		e.World.Report(&core.Error{Op: op, Entity: effect.Root, Err: err})
		return 0
	}
	e.Effects = append(e.Effects, effect)
	return effect.Timer
}
