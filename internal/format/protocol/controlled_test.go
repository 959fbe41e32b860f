package protocol_test

import (
	"encoding/hex"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

var controlCalls = []protocol.Call{
	{Kind: protocol.Control, Sector: "north", On: true},
	{Kind: protocol.Control, Sector: "north"},
}

var inputMessages = []protocol.InputsMessage{
	{Sector: "north", Stream: 1, Type: 3, First: 1, Inputs: []protocol.Input{{Value: []byte{1}}}},
	{Sector: "south", Stream: protocol.MaxNumber, Type: 130, First: 1 << 40, Inputs: []protocol.Input{
		{ViewTime: protocol.ViewTime(0), Value: []byte{}},
		{ViewTime: protocol.ViewTime(1000 * time.Hour), Value: []byte{0, 255}},
	}},
}

// controlStory gives say each message that a server sends to a player who controls a ship.
func controlStory(t *testing.T, g *rules.Game, say func(name string, message []byte)) {
	var sent [][]byte
	story(t, g, func(_ string, message []byte) { sent = append(sent, message) })
	say("welcome", sent[0])
	position := func(name string) int {
		return slices.IndexFunc(g.Manifest, func(t *protocol.Type) bool { return t.Name == name })
	}
	exact := func(name string, value mem.Ptr) protocol.ExactValue {
		at := slices.IndexFunc(g.Replicated, func(r *rules.ReplicatedType) bool { return r.Name == name })
		data, err := g.Replicated[at].Encoder.Append(nil, value)
		must(t, err)
		return protocol.ExactValue{Type: position(name), Value: data}
	}
	tell := func(name string, s protocol.ControlState, frame []byte) {
		s.StepHash = math.MaxUint32
		say(name, append(protocol.AppendControlled(nil, "north", s.Append(nil)), frame...))
	}
	ship, hull := entity.New(1, 0), Hull{Heat: 1.3, Name: "Åsa"}
	hull.At.X = 12.3456
	values := []protocol.ExactValue{exact("sea.Hull", mem.PtrOf(&hull)), exact("sea.Flag", mem.PtrOf(&Flag{}))}
	here := protocol.ControlState{Status: protocol.ControlHere, Tick: 100, Time: 5 * time.Second, Entity: ship, Slack: -3, Stopped: true, Values: values}
	tell("a stopped entity with no stream, and a snapshot", here, sent[1])

	here.Tick, here.Time, here.Stream, here.Consumed, here.Slack, here.Stopped = 200, 10*time.Second, 1<<40, 300, 2, false
	here.Emitted = []protocol.Emitted{{Input: 299, Position: 0}, {Input: 300, Position: 1}}
	here.Spawned = []protocol.Spawned{{Input: 299}, {Input: 300, Entity: entity.New(2, 0)}}
	tell("steps that have emitted and spawned", here, sent[2])

	here.Tick, here.Time, here.Consumed, here.Slack, here.Emitted, here.Spawned = 201, 10050*time.Millisecond, 301, 0, nil, nil
	tell("a state with no frame", here, nil)
	tell("an entity that has left", protocol.ControlState{Status: protocol.ControlLeft, Tick: 202, Time: 10100 * time.Millisecond, Stream: 1 << 40, Consumed: 302, To: "south"}, nil)
	tell("nothing to control", protocol.ControlState{Tick: 500, Time: 25 * time.Second}, nil)
}

func controlVectors(t *testing.T) []vector {
	list := record(t, harbour(t), controlStory)
	for _, call := range controlCalls {
		read, err := protocol.ReadCall(call.Append(nil))
		must(t, err)
		list = append(list, vector{Name: "control", Hex: hex.EncodeToString(call.Append(nil)), Decoded: describeCall(read)})
	}
	for _, m := range inputMessages {
		var read protocol.InputsMessage
		must(t, read.Read(m.Append(nil)))
		list = append(list, vector{Name: "inputs", Hex: hex.EncodeToString(m.Append(nil)), Decoded: object{
			"kind": "inputs", "sector": read.Sector, "stream": read.Stream, "type": read.Type, "first": read.First,
			"inputs": each(read.Inputs, func(in protocol.Input) any {
				return object{"viewTime": in.ViewTime, "value": hex.EncodeToString(in.Value)}
			}),
		}})
	}
	return list
}

func (d *decoder) controlled(m *protocol.ControlledMessage) object {
	s := m.State
	o := object{
		"kind": "controlled", "sector": m.Sector, "status": []string{"none", "here", "left"}[s.Status], "stepHash": s.StepHash,
		"tick": s.Tick, "time": s.Time.Microseconds(), "stream": s.Stream, "consumed": s.Consumed,
		"to": s.To, "entity": uint64(s.Entity), "slack": s.Slack, "stopped": s.Stopped,
		"values": each(s.Values, func(v protocol.ExactValue) any {
			return object{"type": d.manifest[v.Type].Name, "value": d.value(d.manifest[v.Type].Schema, v.Value)}
		}),
		"emitted": each(s.Emitted, func(e protocol.Emitted) any { return object{"input": e.Input, "position": e.Position} }),
		"spawned": each(s.Spawned, func(e protocol.Spawned) any { return object{"input": e.Input, "entity": uint64(e.Entity)} }),
	}
	if m.Frame != nil {
		o["frame"] = d.frame(m.Frame)
	}
	return o
}

func TestInputsPastALimitAreRefused(t *testing.T) {
	for want, m := range map[string]protocol.InputsMessage{
		"numbered from 1":     {Stream: 0, First: 1},
		"inputs are numbered": {Stream: 1, First: 0},
		"the limit is 256":    {Stream: 1, First: 1, Inputs: []protocol.Input{{Value: make([]byte, protocol.MaxInputSize+1)}}},
		"257":                 {Stream: 1, First: 1, Inputs: make([]protocol.Input, protocol.MaxInputs+1)},
	} {
		err := new(protocol.InputsMessage).Read(m.Append(nil))
		if !errors.Is(err, wire.ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReadingInputsAllocatesNothing(t *testing.T) {
	var m protocol.InputsMessage
	data := inputMessages[1].Append(nil)
	if n := testing.AllocsPerRun(10, func() { must(t, m.Read(data)) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzInputs(f *testing.F) {
	for _, m := range inputMessages {
		data := m.Append(nil)
		f.Add(data)
		f.Add(data[:len(data)-1])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var m, again protocol.InputsMessage
		if err := m.Read(data); err != nil {
			if !errors.Is(err, wire.ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		err := again.Read(m.Append(nil))
		if err != nil || !reflect.DeepEqual(again, m) || m.First+uint64(len(m.Inputs)) > protocol.MaxNumber {
			t.Fatalf("%+v comes back as %+v, %v", m, again, err)
		}
	})
}

func FuzzControlled(f *testing.F) {
	manifest := harbour(f).Manifest
	for _, v := range storedVectors(f).Control {
		if data, _ := hex.DecodeString(v.Hex); v.Decoded["kind"] == "controlled" {
			f.Add(data[1:])
			f.Add(data[1 : len(data)-1])
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := wire.NewReader(data)
		m := protocol.ReadControlled(r, manifest)
		if err := r.End(); err != nil {
			if !errors.Is(err, wire.ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		for _, e := range m.State.Emitted {
			_ = m.Frame.Events[e.Position] // it must not panic
		}
		m.State.Emitted = nil
		r = wire.NewReader(protocol.AppendControlled(nil, m.Sector, m.State.Append(nil))[1:])
		again := protocol.ReadControlled(r, manifest)
		if r.End() != nil || !reflect.DeepEqual(again.State, m.State) {
			t.Fatalf("%+v comes back as %+v, %v", m.State, again.State, r.End())
		}
	})
}
