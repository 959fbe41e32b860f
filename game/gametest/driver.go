package gametest

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
)

// This file drives the scenario's machine. It has no store, so each batch counts as durable at once.

func (s *Scenario) start(name string, g *rules.Game) {
	s.t.Helper()
	config := &sector.Config{
		Name: name, Game: g, Memory: &sector.Memory{}, Monitor: monitor{s}, ListEvents: true, Intercept: s.intercept,
		Entropy: rand.NewChaCha8([32]byte{}), Limits: sector.Limits{Interval: time.Second, KeepResults: 1}, TrustViewTimes: true,
		Listings: &rules.Listings{},
	}
	var err error
	s.stepping = true
	s.machine, err = sector.Seed(config, sector.Time{Game: s.now}, nil, nil)
	s.must("setting up", cmp.Or(s.failure, err))
	s.engine = s.machine.Engine()
	s.step(sector.Start{})
}

// step runs an input, and returns its events. Any failure fails the test.
func (s *Scenario) step(input sector.Input) (events []game.Event) {
	s.t.Helper()
	now := sector.Time{Game: s.now}
	s.stepping = true
	err := s.machine.Step(now, input)
	if err == nil {
		err = s.machine.Step(now, sector.Seal{})
	}
	s.stepping = false
	s.must("the sector", cmp.Or(s.failure, err))
	for _, batch := range s.machine.TakeBatches() {
		for _, tx := range batch.Transactions {
			for _, e := range tx.Emitted {
				events = append(events, s.payload(e.Value))
			}
		}
		for _, frame := range batch.Frames {
			s.receive(frame)
		}
		for _, removal := range batch.Removals {
			s.removed = append(s.removed, Removal(removal))
		}
		s.must("the sector", s.machine.Step(now, sector.Durable(batch.Sequence)))
	}
	return events
}

// catchUp has the machine take in the time, and whatever the test has done to the world since the last step.
func (s *Scenario) catchUp() []game.Event {
	s.t.Helper()
	return s.step(&sector.Edit{Func: func(*ecs.World) error { return nil }})
}

func (s *Scenario) payload(v record.Value) game.Event {
	s.t.Helper()
	payload, err := s.engine.Game.Payload(v)
	s.must("reading an event back", err)
	return payload.(game.Event)
}

// intercept lists a handoff or a message.
func (s *Scenario) intercept(effect rules.Effect) {
	if effect.Kind == rules.ErasePlayer {
		s.removed = append(s.removed, Removal{effect.To, sector.Erased})
		return
	}
	if effect.Kind == rules.SendTo {
		s.sent = append(s.sent, Message{Key: effect.To, Root: effect.Root, Event: s.payload(effect.Event.Value)})
		return
	}
	if s.interceptInstances(effect) {
		return
	}
	what, m := "a handoff", Message{To: effect.To, Root: effect.Root}
	if effect.Kind == rules.Send {
		what, m.Event = "the message "+effect.Event.Definition.Name, s.payload(effect.Event.Value)
	}
	if m.To == "" || m.To == s.engine.Sector {
		s.fail(fmt.Errorf("%s goes to %q, and must go to another sector; gametest.Named names this one, which is %q", what, m.To, s.engine.Sector))
	}
	s.sent = append(s.sent, m)
}

// fail fails the test, as soon as the machine has returned.
func (s *Scenario) fail(err error) {
	s.t.Helper()
	s.failure = cmp.Or(s.failure, err)
	if !s.stepping {
		s.t.Fatalf("%v", err)
	}
}

// monitor fails the test for what a host would warn of. A command's failure is in its outcome, and a bad input is no fault of the game.
type monitor struct{ scenario *Scenario }

func (m monitor) Warn(what string, err error) {
	if what != sector.CommandFailed && what != sector.BadInput {
		m.scenario.fail(fmt.Errorf("%s: %w", what, err))
	}
}

func (monitor) Log(slog.Level, string, ...any) {}
func (monitor) CountCommand(game.Status)       {}
func (monitor) CountHandoff(byte)              {}
func (monitor) CountPanic(string)              {}
func (monitor) ShowFaults(sector.Faults)       {}
