//go:build !js

package host_test

import (
	"context"
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/store"
)

// These tests speak the protocol themselves, so that no client makes up for what a host gets wrong.

type (
	// lapInput carries its own number. Each twentieth crosses to the other sector, and each seventh drops a marker.
	lapInput struct{ N uint32 }
	// lapRunner has a digest of its inputs, which depends on their order.
	lapRunner struct{ Count, Digest uint32 }
	lapMarker struct{ N uint32 }
	lapEnded  struct {
		Runner ecs.Entity
		N      uint32
	}
	lapsDone struct{ Count int }
)

func (lapEnded) Audience() game.Audience { return game.Everyone() }

func (r lapRunner) after(n uint32) lapRunner { return lapRunner{r.Count + 1, r.Digest*31 + n} }

var lapSectors = []string{"west", "east"}

func laps(t *testing.T, extras ...func(*game.Plugin)) *game.Game {
	p := game.NewPlugin("laps", "1.0.0")
	for _, extra := range extras {
		extra(p)
	}
	game.DefineInput[lapInput](p, "Input")
	game.DefineComponent[lapRunner](p, "Runner", game.Checkpointed(), game.Replicated())
	game.DefineComponent[lapMarker](p, "Marker", game.Checkpointed(), game.Replicated())
	game.DefineTrait[lapsDone](p, "Done")
	game.DefineEvent[lapEnded](p, "Ended")
	game.Control(p, func(s *game.Step, e ecs.Entity, in lapInput) {
		if in.N == 0 {
			return
		}
		runner, _ := game.Get[lapRunner](s, e)
		game.Set(s, e, runner.after(in.N))
		if in.N%7 == 0 {
			s.Spawn(lapMarker(in))
		}
		if in.N%20 == 0 {
			s.Emit(lapEnded{e, in.N})
		}
	}, game.Predicts[lapRunner]())
	game.React(p, "cross", func(r *game.Reaction, e lapEnded) error {
		done, _ := game.Get[lapsDone](r, e.Runner)
		game.Set(r, e.Runner, lapsDone{done.Count + 1})
		r.Handoff(e.Runner, lapSectors[e.N/20%2])
		return nil
	}, game.Writes[lapsDone]())
	return gameOf(t, p)
}

func (s *site) addLaps() {
	succeed(s.t, s.Add(s.t.Context(), "west", func(w *ecs.World) error {
		w.Spawn(game.Controller{Player: "ada"}, lapRunner{})
		return nil
	}), s.Add(s.t.Context(), "east", nil))
}

// joystick is Ada's socket.
type joystick struct {
	t        testing.TB
	ctx      context.Context
	socket   *websocket.Conn
	manifest []*protocol.Type
}

func (s *site) joystick() *joystick {
	server := httptest.NewServer(s.Handler(host.HandlerConfig{Authenticate: func(*http.Request, string) (game.Player, error) {
		return game.Player{ID: "ada"}, nil
	}}))
	s.t.Cleanup(server.Close)
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	s.t.Cleanup(cancel)
	socket, _, err := websocket.Dial(ctx, server.URL, &websocket.DialOptions{Subprotocols: []string{protocol.Subprotocol}})
	succeed(s.t, err)
	s.t.Cleanup(func() { _ = socket.CloseNow() })
	j := &joystick{t: s.t, ctx: ctx, socket: socket}
	j.write(protocol.Call{Kind: protocol.Hello}.Append(nil))
	j.manifest = protocol.ReadWelcome(j.await(protocol.Welcome)).Manifest
	return j
}

func (j *joystick) write(message []byte) {
	j.t.Helper()
	succeed(j.t, j.socket.Write(j.ctx, websocket.MessageBinary, message))
}

// await returns the rest of the next message of a kind.
func (j *joystick) await(kind byte) *wire.Reader {
	j.t.Helper()
	for {
		_, data, err := j.socket.Read(j.ctx)
		succeed(j.t, err)
		if data[0] == kind {
			return wire.NewReader(data[1:])
		}
	}
}

func (j *joystick) state() *protocol.ControlledMessage {
	j.t.Helper()
	r := j.await(protocol.Controlled)
	m := protocol.ReadControlled(r, j.manifest)
	succeed(j.t, r.End())
	return m
}

func (j *joystick) control(sector string) {
	j.t.Helper()
	j.write(protocol.Call{Kind: protocol.Control, Sector: sector, On: true}.Append(nil))
	j.write(protocol.Call{Kind: protocol.Watch, Sector: sector}.Append(nil))
	m := j.state()
	for m.Sector != sector {
		m = j.state()
	}
	if m.Frame == nil || !m.Frame.Snapshot {
		j.t.Fatalf("the first state of %s has no snapshot", sector)
	}
}

func (j *joystick) message(sector string, first, last uint32) *protocol.InputsMessage {
	m := &protocol.InputsMessage{Sector: sector, Stream: 1, First: uint64(first)}
	m.Type = slices.IndexFunc(j.manifest, func(t *protocol.Type) bool { return t.Name == "laps.Input" })
	for n := first; n <= last; n++ {
		m.Inputs = append(m.Inputs, protocol.Input{Value: binary.LittleEndian.AppendUint32(nil, n)})
	}
	return m
}

func (j *joystick) send(sector string, first, last uint32) {
	j.write(j.message(sector, first, last).Append(nil))
}

// catchUp returns once the host has read all that was sent.
func (j *joystick) catchUp() {
	j.write(protocol.Call{Kind: protocol.Locate, ID: 1}.Append(nil))
	j.await(protocol.Answer)
}

// expectRunner waits for the state that has consumed the inputs up to a number, and checks that it has had each once, in order.
func (j *joystick) expectRunner(last uint32) (emitted, spawned []uint64) {
	j.t.Helper()
	var want lapRunner
	for n := range last {
		want = want.after(n + 1)
	}
	for {
		s := j.state().State
		for _, e := range s.Emitted {
			emitted = append(emitted, e.Input)
		}
		for _, e := range s.Spawned {
			spawned = append(spawned, e.Input)
		}
		if s.Status == protocol.ControlHere && s.Consumed == uint64(last) {
			value := s.Values[0].Value
			same(j.t, "the runner", lapRunner{binary.LittleEndian.Uint32(value), binary.LittleEndian.Uint32(value[4:])}, want)
			slices.Sort(emitted)
			slices.Sort(spawned)
			return emitted, spawned
		}
	}
}

func TestInputsCrossHostsThroughARelay(t *testing.T) {
	r, g := newRing(t, patient), laps(t)
	join := func(name string) *site {
		return startHost(t, host.Config{Name: name, Game: g, Store: r.connect(), Interval: 5 * time.Millisecond, FrameInterval: 10 * time.Millisecond})
	}
	a := join("a")
	a.addLaps()
	b := join("b")
	for _, s := range []*site{a, b} {
		s.sees(map[string]int{"a": 1, "b": 1})
	}
	far := a
	if slices.ContainsFunc(a.Sectors(), func(s host.SectorStatus) bool { return s.Name == "west" && s.Host == "a" }) {
		far = b
	}
	j := far.joystick()
	j.control("east")
	j.control("west")
	// They are sent once, to the first sector, so that only forwarding can take them across three times.
	j.send("west", 1, 70)
	emitted, spawned := j.expectRunner(70)
	for len(emitted) < 3 { // the other sector's states may come later
		for _, e := range j.state().State.Emitted {
			emitted = append(emitted, e.Input)
		}
	}
	slices.Sort(emitted)
	same(t, "the inputs that have emitted", emitted, []uint64{20, 40, 60})
	same(t, "the last input that has spawned", spawned[len(spawned)-1], 70)
}

func TestInputsReachAHostOfAnotherRelease(t *testing.T) {
	r := newRing(t, patient)
	old := startHost(t, host.Config{Name: "old", Game: laps(t), Store: r.connect(), Interval: 5 * time.Millisecond})
	succeed(t, old.Add(t.Context(), "west", func(w *ecs.World) error {
		w.Spawn(game.Controller{Player: "ada"}, lapRunner{})
		return nil
	}))
	near := old.joystick()
	near.control("west")
	// A further command moves the input to another place in the manifest.
	type wave struct{}
	other := r.join("other", laps(t, func(p *game.Plugin) { game.DefineCommand[wave](p, "Wave") }))
	other.sees(map[string]int{"old": 1})
	far := other.joystick()
	if far.message("", 1, 0).Type == near.message("", 1, 0).Type {
		t.Fatal("the two releases number the input alike")
	}
	far.send("west", 1, 10)
	near.expectRunner(10)
}

func TestAManualHostTakesInputsInItsSteps(t *testing.T) {
	t.Parallel()
	g, data := laps(t), store.NewMemory()
	s := startHost(t, host.Config{Game: g, Store: data, Manual: true})
	s.addLaps()
	j := s.joystick()
	j.control("west")
	j.control("east")
	j.send("west", 1, 30)
	j.catchUp()
	// The handoff takes two steps, and the runner has no step as it arrives.
	for range 30 + 2 {
		succeed(t, s.Step(t.Context()))
	}
	j.expectRunner(30)

	succeed(t, s.Settle(t.Context()))
	for _, sector := range lapSectors {
		events, err := host.Replay(t.Context(), g, copyOf(t, data), sector)
		if err != nil || events == 0 {
			t.Errorf("the replay of %s has gone through %d events: %v", sector, events, err)
		}
	}
}

func TestAnInputWakesAnIdleSectorAndLoadsNone(t *testing.T) {
	t.Parallel()
	s := startHost(t, host.Config{Game: laps(t), Interval: 20 * time.Millisecond})
	s.addLaps()
	j := s.joystick()
	j.control("west")
	j.send("west", 1, 3)
	j.expectRunner(3)
	for !j.state().State.Stopped {
		continue
	}
	time.Sleep(60 * time.Millisecond) // for it to fall idle
	j.send("west", 4, 5)
	j.expectRunner(5)

	succeed(t, s.Unload(t.Context(), "west"))
	j.send("west", 6, 6)
	j.send("nowhere", 6, 6)
	j.catchUp()
	same(t, "the state", s.Sectors()[1].State, host.Unloaded)
	j.control("west")
	j.send("west", 5, 7)
	j.expectRunner(7)
}

func TestInputsThatNoClientSendsCloseTheConnection(t *testing.T) {
	t.Parallel()
	s := startHost(t, host.Config{Game: laps(t), Manual: true})
	s.addLaps()
	for name, damage := range map[string]func(*protocol.InputsMessage){
		"another kind of type": func(m *protocol.InputsMessage) { m.Type++ },
		"no type":              func(m *protocol.InputsMessage) { m.Type = 999 },
		"a short value":        func(m *protocol.InputsMessage) { m.Inputs[1].Value = []byte{1} },
		"no stream":            func(m *protocol.InputsMessage) { m.Stream = 0 },
	} {
		j := s.joystick()
		m := j.message("west", 1, 2)
		damage(m)
		j.write(m.Append(nil))
		var err error
		for err == nil {
			_, _, err = j.socket.Read(j.ctx)
		}
		same(t, "the close code for "+name, websocket.CloseStatus(err), protocol.CloseMalformed)
	}
}

func TestAFullMessageOfInputsCountsAsMany(t *testing.T) {
	t.Parallel()
	s := startHost(t, host.Config{Game: laps(t), Manual: true})
	s.addLaps()
	j := s.joystick()
	began := time.Now()
	// These count as 255 messages, which is 55 past the burst. No machine can be so slow as to fail this.
	for range 15 {
		j.send("west", 1, protocol.MaxInputs)
	}
	j.catchUp()
	if took := time.Since(began); took < 200*time.Millisecond {
		t.Errorf("they are all taken in %v", took)
	}
}
