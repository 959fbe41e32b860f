package gametest

import (
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
)

// Instance makes the sector an instance of the kind that takes the parameters, and seeds it. [Named] then names
// its opener. It closes only if the rules close it, and its players' trees are then in [Scenario.Sent].
func Instance(parameters any) Option { return Option{func(s *settings) { s.parameters = parameters }} }

func (s *Scenario) startInstance(set settings, g *rules.Game) {
	s.t.Helper()
	parameters, err := g.NewEvent(nil, set.parameters)
	if err != nil || parameters.Definition.Sectors == nil {
		s.t.Fatalf("no kind of sector takes %#v; see game.DefineSectorKind", set.parameters)
	}
	s.start(parameters.Definition.Sectors.InstanceName(0), g)
	s.published = set.parameters
	seed := &sector.SeedAs{Parameters: parameters, Opener: set.sector}
	s.step(seed)
	s.must("the seed", seed.Err)
}

// Published returns what an [Instance] is listed with: its parameters, or what it has last given to game.Publish.
func (s *Scenario) Published() any { return s.published }

// Closed reports whether the rules have closed the sector.
func (s *Scenario) Closed() bool { return s.machine.IsClosing() }

// List has game.ListSectors find a further instance, of the kind that takes the published value, and returns its name.
func (s *Scenario) List(players int, published any) (name string) {
	s.t.Helper()
	event, err := s.engine.Game.NewEvent(nil, published)
	if err != nil || event.Definition.Sectors == nil {
		s.t.Fatalf("no kind of sector takes %#v; see game.DefineSectorKind", published)
	}
	kind := event.Definition.Sectors
	name = kind.InstanceName(uint64(len(s.engine.Listings.Of(kind.Name)) + 1))
	s.engine.Listings.Set(name, rules.Listing{Players: players, Published: string(event.Append(nil))}.Encode())
	return name
}

// interceptInstances lists an effect that has parameters, and reports whether it is one.
func (s *Scenario) interceptInstances(effect rules.Effect) bool {
	if effect.Kind != rules.OpenSector && effect.Kind != rules.JoinSector && effect.Kind != rules.Publish {
		return false
	}
	parameters, err := s.engine.Game.Payload(effect.Event.Value)
	s.must("reading parameters back", err)
	if effect.Kind == rules.Publish {
		s.published = parameters
	} else {
		s.sent = append(s.sent, Message{To: effect.To, Root: effect.Root, Parameters: parameters})
	}
	return true
}
