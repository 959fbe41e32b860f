package gametest

import (
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/results"
)

// T is the part of testing.T that a scenario needs. Its Fatalf must not return.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// maxAtOnce is how much may happen with no time passing, before it counts as an endless loop.
const maxAtOnce = 100_000

// Scenario is one sector of a game, run by the same code as in a host. Its time starts at the Unix epoch, and its
// random numbers are the same in every run. Systems run only in [Scenario.Tick], and no tree or message leaves.
type Scenario struct {
	t       T
	machine *sector.Machine
	engine  *rules.Engine
	now     time.Time
	// commands counts those that have been given, so that each has an id of its own.
	commands uint64
	// ids has what NewID has given, which is reserved until a given event spawns it.
	ids     []ecs.Entity
	sent    []Message
	removed []Removal
	// published is what an instance is listed with.
	published any
	// senders has the players who give inputs, and streams counts the ticks for which they have been sent.
	senders []*sender
	streams uint64
	// stepping is set while the machine runs. failure is then the first thing that has gone wrong in it.
	stepping bool
	failure  error
}

// Message is an event that the rules have sent to another sector or, with no Event, a tree. One with Parameters is a
// call of game.OpenSector or, with a Root and no To, of game.JoinSector.
type Message struct {
	To    string
	Event game.Event
	Root  ecs.Entity
	// Key, or else Root, takes the place of To in a message to an entity that is not here. One to an entity that is here
	// is delivered, and not listed.
	Key        string
	Parameters any
}

// Removal is a call of RemovePlayer, or of ErasePlayer with the reason "the player has been erased".
type Removal struct{ Player, Reason string }

// Option is a setting of a scenario. The zero Option sets nothing.
type Option struct{ apply func(*settings) }

type settings struct {
	sector     string
	parameters any
}

// Named gives the sector a name other than "test".
func Named(sector string) Option { return Option{func(s *settings) { s.sector = sector }} }

// New returns an empty scenario. Any failure in its world fails the test.
func New(t T, g *game.Game, options ...Option) *Scenario {
	t.Helper()
	set := settings{sector: "test"}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&set)
		}
	}
	if g == nil {
		t.Fatalf("the game is nil; give what game.New returns")
	}
	if set.sector == "" {
		t.Fatalf("the sector's name is empty")
	}
	s := &Scenario{t: t, now: time.Unix(0, 0).UTC()}
	if set.parameters != nil {
		s.startInstance(set, rules.Open(g))
	} else {
		s.start(set.sector, rules.Open(g))
	}
	return s
}

// World returns the world, to look at.
func (s *Scenario) World() *ecs.World { return (*ecs.World)(s.engine.World) }

// Seed calls a sector's seed function, which may write traits.
func (s *Scenario) Seed(seed func(*ecs.World) error) *Scenario {
	s.t.Helper()
	edit := &sector.Edit{Func: func(w *ecs.World) (err error) {
		s.engine.World.Unprotected(func() { err = seed(w) })
		return err
	}}
	s.step(edit)
	s.must("the seed", edit.Err)
	return s
}

// NewID returns an id for a given event to carry, at which its reactor can spawn.
func (s *Scenario) NewID() ecs.Entity {
	s.t.Helper()
	e, err := s.World().AllocateID()
	s.must("NewID", err)
	s.ids = append(s.ids, e)
	return e
}

func (s *Scenario) must(what string, err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%s has failed: %v", what, err)
	}
}

// Given runs events through their reactors, each as a transaction that must succeed. The
// events that reactors emit follow by themselves, so leave those out.
func (s *Scenario) Given(events ...game.Event) *Scenario {
	s.t.Helper()
	s.catchUp()
	for _, event := range events {
		emitted, err := s.engine.Game.NewEvent(nil, event)
		s.must("a given event", err)
		var carried []ecs.Entity
		s.ids = slices.DeleteFunc(s.ids, func(e ecs.Entity) bool {
			if rules.Carries(emitted.Value, e) {
				carried = append(carried, e)
			}
			return slices.Contains(carried, e)
		})
		emit := &sector.Emit{Event: emitted, IDs: carried}
		s.step(emit)
		s.must("the event "+emitted.Definition.Name, emit.Err)
	}
	return s
}

// Visit makes a player's avatar in this sector, as at their first visit, unless it is here. It returns the root.
func (s *Scenario) Visit(player string) ecs.Entity {
	s.t.Helper()
	s.catchUp()
	visit := &sector.MakeAvatar{Player: player}
	s.step(visit)
	s.must("making an avatar", visit.Err)
	return s.engine.World.Lookup(s.engine.Game.Avatars.Key(player))
}

// When gives a command.
func (s *Scenario) When(player game.Player, command any) *Outcome {
	s.t.Helper()
	s.catchUp()
	payload, err := s.engine.Game.NewCommand(command)
	s.must("the command", err)
	s.commands++
	c := &sector.Command{
		Call: sector.Call{Player: player, Payload: payload},
		ID:   results.ID{Issuer: results.Issuer{Source: results.FromSubmit, Player: player.ID}, Number: s.commands},
	}
	events := s.step(c)
	return s.outcome(c.Result, events...)
}

// Request makes a request. game.ReplyOf gives the answer in the outcome's result.
func (s *Scenario) Request(player game.Player, request any) *Outcome {
	s.t.Helper()
	s.catchUp()
	payload, err := s.engine.Game.NewRequest(request)
	s.must("the request", err)
	r := &sector.Request{Call: sector.Call{Player: player, Payload: payload}}
	s.step(r)
	return s.outcome(r.Result)
}

// AdmitPlayer asks the functions of [game.AdmitPlayer] whether a player may watch. A refusal is
// Rejected. Nobody joins: for that, give [game.Joined] to [Scenario.Given].
func (s *Scenario) AdmitPlayer(player game.Player) *Outcome {
	s.t.Helper()
	s.catchUp()
	return s.verdict(s.machine.AdmitPlayer(player))
}

// AdmitTree asks the functions of [game.AdmitTree] about a tree of this world, as if it had come
// from another sector. A refusal is Rejected, and the tree stays either way.
func (s *Scenario) AdmitTree(root ecs.Entity, from string) *Outcome {
	s.t.Helper()
	s.catchUp()
	if !s.World().Alive(root) {
		s.t.Fatalf("the root %v is not alive", root)
	}
	return s.verdict(s.engine.AdmitTree(root, from))
}

func (s *Scenario) verdict(err error) *Outcome {
	if err != nil {
		return s.outcome(results.Of(nil, err))
	}
	return s.outcome(game.Result{Status: game.Applied})
}

func (s *Scenario) outcome(result game.Result, events ...game.Event) *Outcome {
	return &Outcome{t: s.t, game: s.engine.Game, Result: result, Events: events}
}

// Tick is [Scenario.Wait] followed by one tick of that length. The outcome also has the events of
// the steps and the systems.
func (s *Scenario) Tick(d time.Duration) *Outcome {
	s.t.Helper()
	outcome := s.Wait(d)
	s.sendInputs()
	outcome.Events = append(outcome.Events, s.step(&sector.Tick{Delta: d})...)
	return outcome
}

// Wait lets time pass, and emits the scheduled events as they come due. No system runs.
func (s *Scenario) Wait(d time.Duration) *Outcome {
	s.t.Helper()
	if d < 0 {
		s.t.Fatalf("time cannot go back by %v", -d)
	}
	events, end := s.catchUp(), s.now.Add(d)
	for atOnce := 0; ; atOnce++ {
		due := s.machine.NextTimer()
		if due.IsZero() || due.After(end) {
			break
		}
		if due.After(s.now) {
			s.now, atOnce = due, 0
		}
		if atOnce > maxAtOnce {
			s.t.Fatalf("scheduled events keep coming due at %v", s.now)
		}
		events = append(events, s.step(&sector.FireTimers{})...)
	}
	s.now = end
	s.catchUp()
	return s.outcome(game.Result{Status: game.Applied}, events...)
}

// Sent returns the messages and handoffs that have been asked for, in order. One to no sector, or
// to this one, fails the test instead.
func (s *Scenario) Sent() []Message { return slices.Clone(s.sent) }

// Removed returns the players whom the rules have removed, in order.
func (s *Scenario) Removed() []Removal { return slices.Clone(s.removed) }
