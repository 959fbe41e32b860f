package predict

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/rules"
)

const (
	// maxSpawns is how many are predicted at once. Further ones show when the server's do.
	maxSpawns = 256
	// spawnPatience is how long a spawn waits for the sector that the hero has left to say whether it has made it.
	spawnPatience = time.Second
	// transitPatience is how long a spawn that has left its sector waits to show in another, and deliveredPatience how long
	// once that has taken it.
	transitPatience   = 2 * time.Second
	deliveredPatience = 250 * time.Millisecond
	// maxSetback is how much of its flight a spawn may lose at a border and still be eased back. A greater difference
	// means that the new sector has coordinates of its own.
	maxSetback = 500 * time.Millisecond
)

// A spawn is an entity that a step of the hero's has asked for, as the nth of that input's.
type spawn struct {
	Body
	input   uint64
	ordinal int
	// stale is set during a replay, until that has spawned it again.
	stale bool
	// away is set while it is between two sectors, where it is kept until awaitedUntil. arrived is set from when it has
	// come into another mirror until it has been loaded from that.
	away, arrived bool
	awaitedUntil  time.Duration
}

// Spawns returns what the hero's steps have spawned, oldest first. One that the server has made stays among them for as
// long as a Simulate applies to it, and a mirror has it or it is on its way from one.
func (p *Predictor) Spawns() []*Body {
	bodies := make([]*Body, len(p.spawns))
	for i, s := range p.spawns {
		bodies[i] = &s.Body
	}
	return bodies
}

// spawnOf returns a spawn, which is new if it was not known, or nil if there is no room.
func (p *Predictor) spawnOf(input uint64, ordinal int) *spawn {
	if at := slices.IndexFunc(p.spawns, func(s *spawn) bool { return s.input == input && s.ordinal == ordinal }); at >= 0 {
		return p.spawns[at]
	}
	if len(p.spawns) == maxSpawns {
		return nil
	}
	s := &spawn{Body: Body{Serial: p.nextSerial()}, input: input, ordinal: ordinal}
	p.spawns = append(p.spawns, s)
	return s
}

// predictSpawn takes what a step has spawned, and advances it by some ticks.
func (p *Predictor) predictSpawn(input uint64, ordinal int, values *rules.Body, ticks int) {
	s := p.spawnOf(input, ordinal)
	if s == nil || s.Entity != 0 {
		return
	}
	s.Mirror, s.values, s.Gone, s.stale = p.home, *values, false, false
	if ticks == 0 {
		s.jump() // it is drawn from where it was spawned
	}
	p.simulate(&s.Body, ticks)
}

// beginReplay sets aside the spawns that the server has not made. Those of the pending inputs may be spawned again.
func (p *Predictor) beginReplay() {
	for _, s := range p.spawns {
		// The sector in which it was predicted may have consumed its input, and have yet to say so.
		awaited := s.input <= p.consumed && s.Mirror != p.home && p.here[s.Mirror] && time.Duration(p.consumed-s.input)*p.Tick < spawnPatience
		s.stale = s.Entity == 0 && !awaited
	}
}

func (p *Predictor) endReplay(now time.Duration) {
	p.spawns = slices.DeleteFunc(p.spawns, func(s *spawn) bool { return s.stale })
	for _, s := range p.spawns {
		if s.Entity == 0 {
			s.revised(now, p.Teleport)
		}
	}
}

// confirmSpawns gives spawns the ids that a sector has given them. reloadSpawns must follow.
func (p *Predictor) confirmSpawns(m *mirror.Mirror, spawned []protocol.Spawned) {
	ordinal := 0
	for i, made := range spawned {
		ordinal++
		if i == 0 || spawned[i-1].Input != made.Input {
			ordinal = 0
		}
		switch s := p.spawnOf(made.Input, ordinal); {
		case s == nil:
		case made.Entity == 0:
			p.spawns = slices.DeleteFunc(p.spawns, func(other *spawn) bool { return other == s })
		default:
			s.Mirror, s.Entity = m, m.ID(made.Entity)
		}
	}
}

// followSpawns has spawns go along with their entities' handoffs, of which either sector may tell first. reloadSpawns must follow.
func (p *Predictor) followSpawns(now time.Duration, m *mirror.Mirror, moves []protocol.Move) {
	for _, move := range moves {
		for _, s := range p.spawns {
			isRoot := s.Mirror == m && s.Entity == m.ID(move.Root)
			switch {
			case s.Entity == 0:
			case move.Kind == protocol.Departed && isRoot:
				s.away, s.awaitedUntil = true, now+transitPatience
			case move.Kind == protocol.Completed && isRoot:
				s.awaitedUntil = min(s.awaitedUntil, now+deliveredPatience)
			case move.Kind == protocol.Returned && isRoot:
				s.away = false
			case move.Kind == protocol.Arrived && s.Mirror.Sector() == move.Sector && s.Entity == s.Mirror.ID(move.There):
				s.Mirror, s.Entity, s.away, s.arrived = m, m.ID(move.Root), false, true
			}
		}
	}
}

// easingLimit returns how far a spawn may be from where it was predicted, and still be drawn gradually. Zero is any distance.
func (p *Predictor) easingLimit(s *spawn) float64 {
	if !s.arrived {
		return p.Teleport
	}
	flight := s.current.Position.Sub(s.previous.Position).Length() * float64(maxSetback) / float64(p.Tick)
	return min(max(flight, math.SmallestNonzeroFloat64), cmp.Or(p.Teleport, math.MaxFloat64))
}

// reloadSpawns predicts the spawns that a mirror has afresh, from its values. They are as far ahead of it as the hero is.
func (p *Predictor) reloadSpawns(now time.Duration, m *mirror.Mirror) {
	p.spawns = slices.DeleteFunc(p.spawns, func(s *spawn) bool {
		if s.Mirror != m || s.Entity == 0 {
			return false
		}
		if !m.Has(s.Entity) {
			return !s.away
		}
		s.load()
		subject := rules.Subject{Entity: s.Entity, Body: &s.values}
		if !slices.ContainsFunc(p.game.Simulations, func(step *rules.Step) bool { return p.stepper(m).Applies(subject, step) }) {
			return true
		}
		p.simulate(&s.Body, p.lead)
		s.revised(now, p.easingLimit(s))
		s.away, s.arrived = false, false
		return false
	})
}

// simulate gives a spawn the Simulate steps of some ticks. What those emit and spawn is left to the server.
func (p *Predictor) simulate(b *Body, ticks int) {
	stepper, subject := p.stepper(b.Mirror), rules.Subject{Entity: b.Entity, Body: &b.values, Seen: rules.Present}
	for range ticks {
		for _, step := range p.game.Simulations {
			if !b.Gone && stepper.Applies(subject, step) {
				outcome, err := stepper.Simulate(subject, step)
				p.report(err)
				b.Gone = outcome.Destroyed
			}
		}
	}
}
