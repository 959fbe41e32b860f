package predict

import (
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/search"
	"github.com/orrery/orrery/internal/world/spatial"
)

// Input is one that has been sampled.
type Input struct {
	// Number is one more than that of the stream's last.
	Number uint64
	Type   *rules.Definition
	// Value is encoded. The predictor keeps it.
	Value []byte
	// Seen is the time that the player was being shown, by the clock of the sector that has the entity.
	Seen time.Duration
	// At is when it was due, and Until when the next is. Its step is drawn over that span.
	At, Until time.Duration
}

// A pendingInput is one that the server has not consumed, and what is expected to follow from it.
type pendingInput struct {
	Input
	expected expectation
}

// Predictor predicts the player's entity, and what its steps spawn.
type Predictor struct {
	// Tick is the length of the server's.
	Tick time.Duration
	// Teleport, unless it is zero, is how far a step or a correction may move an entity and still be drawn gradually.
	Teleport float64
	// Report, if it is set, is given the first failure of a step. A step that fails has no effect, as on the server.
	Report func(error)

	game                 *rules.Game
	steppers             map[*mirror.Mirror]*rules.Stepper
	disabled, mismatched bool
	reported             bool
	serials              uint64

	// stream is 0 while the predictor is stopped. Its inputs up to consumed have led to confirmed, and pending has the rest.
	stream, consumed uint64
	confirmed        expectation
	pending          []pendingInput
	// trusted is the first input whose outcome can be foreseen. The server may skip those that waited while it had the entity stopped.
	trusted uint64
	// home is the mirror of the last Reconcile, homeTime its sector's time then, and lead how many inputs were pending.
	home     *mirror.Mirror
	homeTime time.Duration
	lead     int
	// here has the mirrors whose last state has had the entity.
	here       map[*mirror.Mirror]bool
	neighbours neighbourhood

	// hero is nil while nothing is predicted. parent is what it was attached to at the last Reconcile.
	hero   *Body
	parent ecs.Entity
	// travelled means that the hero has left its mirror since then, so that it may be back under another id.
	travelled bool
	spawns    []*spawn
	effects

	corrections    int
	lastCorrection Correction
}

// New returns a predictor that is enabled and stopped.
func New(g *rules.Game, tick time.Duration) *Predictor {
	return &Predictor{Tick: tick, game: g, steppers: map[*mirror.Mirror]*rules.Stepper{}, here: map[*mirror.Mirror]bool{}}
}

// SetEnabled switches prediction off at once, or on from the next Reconcile.
func (p *Predictor) SetEnabled(on bool) {
	p.disabled = !on
	if !on {
		p.dropBodies()
	}
}

// Enabled reports whether prediction is switched on.
func (p *Predictor) Enabled() bool { return !p.disabled }

// Mismatched reports whether, at the last Reconcile, the server's steps were not the game's. Nothing is then predicted.
func (p *Predictor) Mismatched() bool { return p.mismatched }

// Hero returns the player's entity, or nil while that is not predicted.
func (p *Predictor) Hero() *Body { return p.hero }

// Find returns what is predicted of one of a mirror's entities, or nil.
func (p *Predictor) Find(m *mirror.Mirror, e ecs.Entity) *Body {
	if p.hero != nil && p.hero.Entity == e && p.hero.Mirror == m {
		return p.hero
	}
	for _, s := range p.spawns {
		if s.Entity == e && s.Mirror == m && e != 0 {
			return &s.Body
		}
	}
	return nil
}

// Stop ends the stream, and with it all predictions. The effects that have been given are remembered.
func (p *Predictor) Stop() {
	p.startStream(0)
	p.dropBodies()
	p.home = nil
}

func (p *Predictor) startStream(stream uint64) {
	p.stream, p.consumed, p.trusted, p.confirmed, p.pending = stream, 0, 1, expectation{}, nil
	p.spawns = slices.DeleteFunc(p.spawns, func(s *spawn) bool { return s.Entity == 0 })
	for _, s := range p.spawns {
		s.input = 0 // the numbers start again
	}
}

func (p *Predictor) dropBodies() {
	p.hero, p.spawns, p.confirmed = nil, nil, expectation{}
	for i := range p.pending {
		p.pending[i].expected = expectation{}
	}
}

// Forget is told that a mirror follows its sector no more.
func (p *Predictor) Forget(m *mirror.Mirror) {
	if m == p.home {
		p.dropBodies()
		p.home = nil
	}
	p.spawns = slices.DeleteFunc(p.spawns, func(s *spawn) bool { return s.Mirror == m })
	delete(p.steppers, m)
	delete(p.here, m)
	p.neighbours.forget(m)
}

// Receive takes a message that has been applied to its mirror. Its frame or its state may be nil. It returns the
// positions of those of the frame's events that have been given as effects already.
func (p *Predictor) Receive(now time.Duration, m *mirror.Mirror, frame *protocol.FrameMessage, state *protocol.ControlState) (repeats []int) {
	if frame != nil {
		recordSpace(m, frame)
		p.noteNeighbour(now, m, frame.Time)
		repeats = p.confirmEffects(m, frame, state)
	} else if state != nil {
		p.noteNeighbour(now, m, state.Time)
	}
	p.here[m] = state != nil && state.Status == protocol.ControlHere
	if state != nil && state.Stream == p.stream && p.hero != nil {
		p.confirmSpawns(m, state.Spawned)
	}
	if frame != nil {
		p.followSpawns(now, m, frame.Moves)
	}
	if m == p.home && state != nil && showsTravel(frame, state) {
		p.travelled = true
	}
	if m != p.home || !p.here[m] { // or else Reconcile follows
		p.reloadSpawns(now, m)
	}
	return repeats
}

// showsTravel reports whether a message has the player's entity leave or arrive.
func showsTravel(frame *protocol.FrameMessage, state *protocol.ControlState) bool {
	arrives := func(move protocol.Move) bool { return move.Kind == protocol.Arrived && move.Root == state.Entity }
	return state.Status == protocol.ControlLeft || frame != nil && slices.ContainsFunc(frame.Moves, arrives)
}

// recordSpace brings a mirror's spatial index, if the game has one, to a frame.
func recordSpace(m *mirror.Mirror, frame *protocol.FrameMessage) {
	if index := search.Find(m.Engine.World); index != nil {
		if frame.Snapshot {
			index.Forget()
		}
		index.Record(0, frame.Time)
	}
}

// Reconcile goes by a state in which a mirror has the player's entity. It compares that with what was predicted, takes its
// values, and replays the inputs that it has not consumed. stream is the one that inputs are being added to: a new one drops
// the pending inputs. It fails if a value is damaged, and nothing is then predicted until the next call.
func (p *Predictor) Reconcile(now time.Duration, m *mirror.Mirror, manifest []*protocol.Type, state *protocol.ControlState, stream uint64) error {
	if stream != p.stream {
		p.startStream(stream)
	}
	moved := p.home != nil && m != p.home
	if moved {
		for i := range p.pending {
			p.pending[i].Seen += state.Time - p.homeTime
		}
	}
	p.home, p.homeTime, p.mismatched = m, state.Time, p.mismatched && state.StepHash == 0 || !p.game.Matches(state.StepHash)
	expected, trusted := p.consume(state)
	if p.disabled || p.mismatched {
		p.dropBodies()
		return nil
	}
	e := m.ID(state.Entity)
	handedOff := (moved || p.travelled) && state.Stream == stream
	p.travelled = false
	if p.hero == nil || (moved || e != p.hero.Entity) && !handedOff { // it is another entity
		p.hero, trusted = &Body{Serial: p.nextSerial()}, false
	}
	hero := p.hero
	hero.Mirror, hero.Entity, hero.Gone = m, e, false
	if m.Has(e) {
		hero.load()
	}
	if err := p.takeValues(manifest, state.Values); err != nil {
		p.dropBodies()
		return err
	}
	p.confirmed = p.expect(expectation{})
	if trusted {
		p.compare(state.Consumed, expected, p.confirmed, moved)
	}
	if moved && expected.values != nil { // the game may have given it the new sector's coordinates
		hero.shift(p.confirmed.position.Sub(expected.position))
	}
	p.replay(now)
	p.easeHero(now, moved)
	return nil
}

// consume drops the inputs that a state has used up. It returns what was expected of the state, and whether that should have come true.
func (p *Predictor) consume(state *protocol.ControlState) (expected expectation, trusted bool) {
	own := state.Stream == p.stream
	if own {
		expected = p.confirmed
		used := 0
		for used < len(p.pending) && p.pending[used].Number <= state.Consumed {
			expected = p.pending[used].expected
			used++
		}
		p.consumed, p.pending = state.Consumed, slices.Delete(p.pending, 0, used)
	}
	p.lead = len(p.pending)
	if state.Stopped {
		p.trusted = p.consumed + uint64(len(p.pending)) + 1
	}
	return expected, own && expected.values != nil && p.consumed >= p.trusted
}

// replay runs the pending inputs on the hero, which has the server's values.
func (p *Predictor) replay(now time.Duration) {
	p.beginReplay()
	for i := range p.pending {
		p.run(&p.pending[i], len(p.pending)-i)
	}
	p.endReplay(now)
	p.reloadSpawns(now, p.home)
}

// easeHero draws the hero's new pose, gradually unless that is relative to another parent.
func (p *Predictor) easeHero(now time.Duration, moved bool) {
	w := p.home.Engine.World
	var parent ecs.Entity
	if attached := spatial.Of(w).Attached; attached != nil && p.home.Has(p.hero.Entity) {
		parent = w.Structure(nil).Target(attached, p.hero.Entity)
	}
	if parent == p.parent || moved && parent != 0 && p.parent != 0 {
		p.hero.revised(now, p.Teleport)
	} else {
		p.hero.jump()
	}
	p.parent = parent
}

// Step takes the stream's next input, and predicts one tick.
func (p *Predictor) Step(in Input) {
	if p.stream == 0 {
		return
	}
	p.pending = append(p.pending, pendingInput{Input: in})
	if p.hero == nil {
		return
	}
	p.run(&p.pending[len(p.pending)-1], 0)
	p.hero.stepped(&in, p.Teleport)
	p.spawns = slices.DeleteFunc(p.spawns, func(s *spawn) bool { return s.away && in.At > s.awaitedUntil })
	for _, s := range p.spawns {
		p.simulate(&s.Body, 1)
		s.stepped(&in, p.Teleport)
	}
}

// run gives the hero the step of an input, and advances what that spawns by some ticks.
func (p *Predictor) run(in *pendingInput, ticks int) {
	if !p.hero.Gone {
		subject := rules.Subject{Entity: p.hero.Entity, Body: &p.hero.values, Seen: in.Seen}
		outcome, err := p.stepper(p.home).Control(subject, in.Type, in.Value)
		p.report(err)
		p.hero.Gone = outcome.Destroyed
		p.confine(p.hero)
		p.offerEffects(p.stream, in.Number, outcome.Emitted)
		for ordinal, values := range slices.Clone(outcome.Bodies) { // a further step reuses the outcome
			p.predictSpawn(in.Number, ordinal, values, ticks)
		}
	}
	in.expected = p.expect(in.expected)
}

func (p *Predictor) stepper(m *mirror.Mirror) *rules.Stepper {
	st := p.steppers[m]
	if st == nil {
		st = m.Engine.NewBodyStepper()
		p.steppers[m] = st
	}
	st.Delta = p.Tick
	p.neighbours.lend(m)
	return st
}

func (p *Predictor) report(err error) {
	if err != nil && !p.reported && p.Report != nil {
		p.reported = true
		p.Report(err)
	}
}

func (p *Predictor) nextSerial() uint64 {
	p.serials++
	return p.serials
}
