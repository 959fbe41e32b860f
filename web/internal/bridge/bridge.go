// Package bridge answers the calls that the TypeScript client makes of its predictor, from web/src/control/module.ts.
// It is plain Go, so that a test can compare a native build with the WebAssembly module.
//
// A call is a byte that names it, and then its fields, in the primitives of the wire protocol. Times are float64
// milliseconds. A reply starts with a string that says what has failed, and has its fields only if that is empty.
//
//	Call       Fields                                   Reply
//	welcome    message                                  why the types do not fit, or "" and a list of step hashes
//	receive    now, message                             positions of the events that were given as effects
//	forget     sector
//	reconcile  now, sector, stream, enabled, teleport   progress
//	stop
//	step       type, number, value, seen, at, until     progress
//	bodies                                              for each: serial, sector, entity, gone, values, types that it lacks
//	pose       serial, now                              whether it has one, and its ten floats
//
// Progress is the new effects, the count of corrections, and the type and field of the last one.
// Values and effects are a position in the server's manifest and bytes, with the server's ids.
package bridge

import (
	"errors"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/replication/predict"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
)

// Version rises whenever the bytes of the calls change.
const Version = 1

// The first bytes of the calls.
const (
	callWelcome = iota + 1
	callReceive
	callForget
	callReconcile
	callStop
	callStep
	callBodies
	callPose
)

// Bridge is a predictor and its mirrors.
type Bridge struct {
	game      *rules.Game
	predictor *predict.Predictor
	// manifest is the server's, and positions has the place in it of each type.
	manifest  []*protocol.Type
	positions map[typeName]int
	sectors   map[string]*sector
	// home is the mirror that the predictor was last reconciled with, or nil.
	home *mirror.Mirror
}

type typeName struct {
	kind protocol.Kind
	name string
}

type sector struct {
	mirror *mirror.Mirror
	// state is the last in which the sector had the player's entity, or nil.
	state *protocol.ControlState
}

// New returns a bridge that waits for a welcome.
func New(g *rules.Game) *Bridge {
	b := &Bridge{game: g, predictor: predict.New(g, time.Second), sectors: map[string]*sector{}}
	b.predictor.Report = func(err error) { log.Printf("a step has failed, and has had no effect: %v", err) }
	return b
}

// Call returns the reply to a call. It keeps parts of the call, so the caller must not write to that again.
func (b *Bridge) Call(call []byte) []byte {
	r := wire.NewReader(call)
	reply, err := b.dispatch(r, wire.AppendString(nil, ""))
	if err = errors.Join(err, r.End()); err != nil {
		return Failure(err)
	}
	return reply
}

// Failure returns the reply that reports an error.
func Failure(err error) []byte { return wire.AppendString(nil, err.Error()) }

func (b *Bridge) dispatch(r *wire.Reader, reply []byte) ([]byte, error) {
	switch kind := r.Byte(); kind {
	case callWelcome:
		return b.welcome(r.Bytes(), reply)
	case callReceive:
		return b.receive(readTime(r), r.Bytes(), reply)
	case callForget:
		b.forget(r.Text())
		return reply, nil
	case callReconcile:
		return b.reconcile(r, reply)
	case callStop:
		b.predictor.Stop()
		return reply, nil
	case callStep:
		return b.step(r, reply)
	case callBodies:
		return b.appendBodies(reply), nil
	case callPose:
		return b.appendPose(reply, r.Uvarint(), readTime(r)), nil
	default:
		return nil, fmt.Errorf("%d is no call", kind)
	}
}

func readFloat(r *wire.Reader) float64 { return math.Float64frombits(r.Fixed(8)) }

func readTime(r *wire.Reader) time.Duration {
	return time.Duration(math.Round(readFloat(r) * float64(time.Millisecond)))
}

func (b *Bridge) welcome(message, reply []byte) ([]byte, error) {
	r := wire.NewReader(message)
	if r.Byte() != protocol.Welcome {
		return nil, errors.New("the message is no welcome")
	}
	welcome := protocol.ReadWelcome(r)
	if err := r.End(); err != nil {
		return nil, err
	}
	if err := mirror.Fits(b.game, welcome.Manifest); err != nil {
		return wire.AppendString(reply, err.Error()), nil
	}
	b.predictor.Stop()
	for name := range b.sectors {
		b.forget(name)
	}
	b.predictor.Tick = welcome.Interval
	b.manifest, b.positions = welcome.Manifest, map[typeName]int{}
	for position, t := range b.manifest {
		b.positions[typeName{t.Kind, t.Name}] = position
	}
	reply = wire.AppendUvarint(wire.AppendString(reply, ""), uint64(len(b.game.StepHashes)))
	for _, hash := range b.game.StepHashes {
		reply = wire.AppendUvarint(reply, uint64(hash))
	}
	return reply, nil
}

// readUpdate reads a Frame or a Controlled message. Its frame or its state may be nil.
func (b *Bridge) readUpdate(message []byte) (name string, frame *protocol.FrameMessage, state *protocol.ControlState, err error) {
	r := wire.NewReader(message)
	switch kind := r.Byte(); kind {
	case protocol.Frame:
		frame = protocol.ReadFrame(r, b.manifest)
		name = frame.Sector
	case protocol.Controlled:
		m := protocol.ReadControlled(r, b.manifest)
		name, frame, state = m.Sector, m.Frame, &m.State
	default:
		r.Damaged("message %d is neither a frame nor a state", kind)
	}
	return name, frame, state, r.End()
}

func (b *Bridge) receive(now time.Duration, message, reply []byte) ([]byte, error) {
	name, frame, state, err := b.readUpdate(message)
	if err != nil {
		return nil, err
	}
	s := b.sectors[name]
	if s == nil {
		report := func(err error) { log.Printf("a change to the mirror of %q has failed: %v", name, err) }
		s = &sector{mirror: mirror.New(b.game, name, core.Config{OnError: report})}
		b.sectors[name] = s
	}
	if frame != nil {
		step, err := s.mirror.Prepare(frame)
		if err != nil {
			return nil, fmt.Errorf("a frame of %q: %w", name, err)
		}
		s.mirror.Engine.Now = time.Now().UTC()
		step.Apply()
	}
	if state != nil && state.Status == protocol.ControlHere {
		s.state = state
	}
	return appendPositions(reply, b.predictor.Receive(now, s.mirror, frame, state)), nil
}

func (b *Bridge) forget(name string) {
	if s := b.sectors[name]; s != nil {
		b.predictor.Forget(s.mirror)
		delete(b.sectors, name)
	}
}

func (b *Bridge) reconcile(r *wire.Reader, reply []byte) ([]byte, error) {
	now, name, stream, enabled := readTime(r), r.Text(), r.Uvarint(), r.Bool()
	b.predictor.Teleport = readFloat(r)
	s := b.sectors[name]
	if s == nil || s.state == nil {
		return nil, fmt.Errorf("%q has never had the player's entity", name)
	}
	if enabled != b.predictor.Enabled() {
		b.predictor.SetEnabled(enabled)
	}
	b.home = s.mirror
	if err := b.predictor.Reconcile(now, s.mirror, b.manifest, s.state, stream); err != nil {
		return nil, err
	}
	return b.appendProgress(reply), nil
}

func (b *Bridge) step(r *wire.Reader, reply []byte) ([]byte, error) {
	position := r.Int()
	in := predict.Input{Number: r.Uvarint(), Value: r.Bytes(), Seen: readTime(r), At: readTime(r), Until: readTime(r)}
	if position >= len(b.manifest) || b.home == nil {
		return nil, errors.New("a step needs an input of the manifest, and a state to start from")
	}
	var err error
	if in.Type, err = b.game.Named(b.manifest[position].Name, rules.Input); err != nil {
		return nil, err
	}
	b.predictor.Step(in)
	return b.appendProgress(reply), nil
}
