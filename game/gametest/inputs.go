package gametest

import (
	"slices"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/inputs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// sender is a player who has been given inputs or a lag.
type sender struct {
	player string
	queue  []record.Value
	lag    time.Duration
	// last is the type of the last input that has been sent, or nil.
	last *rules.Definition
}

func (s *Scenario) senderOf(player game.Player) *sender {
	s.t.Helper()
	at := slices.IndexFunc(s.senders, func(from *sender) bool { return from.player == player.ID })
	if at < 0 {
		s.Watch(player)
		at, s.senders = len(s.senders), append(s.senders, &sender{player: player.ID})
	}
	return s.senders[at]
}

// Input queues inputs for the entity that has the player's [game.Controller]. Each [Scenario.Tick] applies one, and fails
// the test if there is no such entity. In a tick with none queued, the entity gets the zero input.
//
// The player watches the sector from the first call of Input or Lag. SpaceAsSeen finds nothing that was restricted before then.
func (s *Scenario) Input(player game.Player, inputs ...any) *Scenario {
	s.t.Helper()
	from := s.senderOf(player)
	for _, input := range inputs {
		value, err := s.engine.Game.NewInput(input)
		s.must("the input", err)
		from.queue = append(from.queue, value)
	}
	return s
}

// Lag has a player's client draw the world as it was some time before the last tick, for the inputs that are applied from
// here on. That is what SpaceAsSeen then finds, as far as the game's history reaches.
func (s *Scenario) Lag(player game.Player, lag time.Duration) *Scenario {
	s.t.Helper()
	if lag < 0 {
		s.t.Fatalf("the lag is %v, and cannot be negative", lag)
	}
	s.senderOf(player).lag = lag
	return s
}

// sendInputs gives the sector each player's input for the next tick.
func (s *Scenario) sendInputs() {
	s.t.Helper()
	var all sector.Inputs
	// Each is the first of a stream, so that none waits for another.
	s.streams++
	for _, from := range s.senders {
		in := inputs.Input{Position: inputs.Position{Stream: s.streams, Number: 1}}
		if len(from.queue) > 0 {
			from.last, in.Value = s.engine.Game.Defined(from.queue[0].Type.Name), from.queue[0].Data
			from.queue = from.queue[1:]
			if !s.hasController(from.player) {
				s.t.Fatalf("player %q has an input, and no entity has their game.Controller", from.player)
			}
		}
		if from.last == nil {
			continue
		}
		in.Type = from.last.Position
		if from.lag > 0 {
			in.ViewTime = protocol.ViewTime(s.engine.World.Clock().Time - from.lag)
		}
		all.List = append(all.List, sector.PlayerInput{Player: from.player, Input: in})
	}
	if len(all.List) > 0 {
		s.step(&all)
	}
}

func (s *Scenario) hasController(player string) bool {
	controllers := core.ComponentOf[game.Controller](s.engine.World)
	for e := range controllers.Holders {
		if mem.As[game.Controller](controllers.Get(e)).Player == player {
			return true
		}
	}
	return false
}
