package protocol_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/mirror"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

var update = flag.Bool("update", false, "rewrite testdata/vectors.json")

type object = map[string]any

// vector is a message. Values are as codec.Schema.AppendJSON writes them, and a patch is keyed by leaf.
// An edit is only named, and shows in Mirror.
type vector struct {
	Name    string `json:"name"`
	Hex     string `json:"hex"`
	Decoded object `json:"decoded"`
	// Mirror is what a client has after a frame.
	Mirror object `json:"mirror,omitempty"`
}

type vectors struct {
	Server []vector `json:"server"`
	Client []vector `json:"client"`
	// Edits is like Server, for a client of another game that has asked for edits.
	Edits []vector `json:"edits"`
	// Control has the messages of real-time play: the client's, which have a "kind" of "control" or "inputs",
	// and the server's, from a welcome on.
	Control []vector `json:"control"`
}

// TestVectors checks that the encoders write the bytes of the vectors, and that the decoders read them
// as the vectors say. web/test/vectors.test.ts does so for the TypeScript client.
func TestVectors(t *testing.T) {
	got := vectors{Server: record(t, harbour(t), story), Edits: record(t, cargoGame(t), editsStory)}
	for _, call := range calls {
		read, err := protocol.ReadCall(call.Append(nil))
		must(t, err)
		decoded := describeCall(read)
		got.Client = append(got.Client, vector{Name: decoded["kind"].(string), Hex: hex.EncodeToString(call.Append(nil)), Decoded: decoded})
	}
	got.Control = controlVectors(t)
	text := fmt.Appendf(nil, `{"server": %s, "client": %s, "edits": %s, "control": %s}`+"\n",
		lines(t, got.Server), lines(t, got.Client), lines(t, got.Edits), lines(t, got.Control))
	if *update {
		must(t, os.WriteFile("testdata/vectors.json", text, 0o644))
	}
	stored, err := os.ReadFile("testdata/vectors.json")
	var have, want any
	must(t, err, json.Unmarshal(stored, &want), json.Unmarshal(text, &have))
	if diff := cmp.Diff(want, have); diff != "" {
		t.Errorf("the protocol has changed (-vectors +code):\n%s", diff)
	}
}

// record returns a vector for each message of a story.
func record(t *testing.T, g *rules.Game, tell func(*testing.T, *rules.Game, func(string, []byte))) (list []vector) {
	d := decoder{t: t, mirror: mirror.New(g, "north", core.Config{OnError: func(err error) { t.Error(err) }})}
	tell(t, g, func(name string, message []byte) {
		v := vector{Name: name, Hex: hex.EncodeToString(message), Decoded: d.message(message)}
		if message[0] == protocol.Frame || message[0] == protocol.Controlled {
			v.Mirror = d.state()
		}
		list = append(list, v)
	})
	return list
}

// lines gives each part of a vector a line.
func lines(t *testing.T, list []vector) []byte {
	text, err := json.Marshal(list)
	must(t, err)
	for _, field := range []string{"hex", "decoded", "mirror"} {
		text = bytes.ReplaceAll(text, []byte(`,"`+field+`":`), []byte(",\n  \""+field+`":`))
	}
	return append([]byte("[\n"), bytes.ReplaceAll(text[1:], []byte(`},{"name":"`), []byte("},\n{\"name\":\""))...)
}

func describeCall(c protocol.Call) object {
	o := map[byte]object{
		protocol.Hello:   {"kind": "hello", "token": c.Token},
		protocol.Watch:   {"kind": "watch", "sector": c.Sector, "resume": c.Resume},
		protocol.Unwatch: {"kind": "unwatch", "sector": c.Sector},
		protocol.Command: {"kind": "command", "id": c.ID, "sector": c.Sector, "key": c.Key, "type": c.Type, "value": hex.EncodeToString(c.Value)},
		protocol.Request: {"kind": "request", "id": c.ID, "sector": c.Sector, "key": c.Key, "type": c.Type, "value": hex.EncodeToString(c.Value)},
		protocol.Locate:  {"kind": "locate", "id": c.ID, "key": c.Key},
		protocol.Control: {"kind": "control", "sector": c.Sector, "on": c.On},
		protocol.Renew:   {"kind": "renew", "token": c.Token},
	}[c.Kind]
	if c.Client != "" {
		o["client"], o["since"] = c.Client, c.Since
	}
	if c.Edits {
		o["edits"] = true
	}
	if c.Session != 0 {
		o["session"], o["after"] = c.Session, c.After
	}
	return o
}

type decoder struct {
	t        *testing.T
	manifest []*protocol.Type
	mirror   *mirror.Mirror
}

func each[T any](list []T, f func(T) any) []any {
	all := []any{}
	for _, item := range list {
		all = append(all, f(item))
	}
	return all
}

func (d *decoder) value(schema *codec.Schema, data []byte) json.RawMessage {
	r := wire.NewReader(data)
	text := schema.AppendJSON(nil, r)
	must(d.t, r.End())
	return text
}

func (d *decoder) message(data []byte) (o object) {
	r := wire.NewReader(data)
	switch kind := r.Byte(); kind {
	case protocol.Welcome:
		o = d.welcome(protocol.ReadWelcome(r))
	case protocol.Frame:
		o = d.frame(protocol.ReadFrame(r, d.manifest))
	case protocol.Controlled:
		o = d.controlled(protocol.ReadControlled(r, d.manifest))
	case protocol.Result, protocol.Answer:
		outcome := protocol.ReadOutcome(r)
		o = object{
			"kind": []string{"result", "answer"}[kind-protocol.Result], "id": outcome.ID, "reason": outcome.Reason,
			"status": []string{"", "applied", "rejected", "failed", "unknown", "moved", "unavailable", "stale"}[outcome.Status],
		}
		if outcome.Schema != nil {
			schema, err := codec.ParseSchema(outcome.Schema)
			must(d.t, err)
			o["payload"] = d.value(schema, outcome.Value)
		}
	case protocol.Unwatched:
		o = object{"kind": "unwatched", "sector": r.Text(), "again": r.Bool(), "reason": r.Text()}
	case protocol.Heartbeat:
		o = object{"kind": "heartbeat"}
	case protocol.Login:
		o = object{"kind": "login", "since": r.Uvarint()}
	case protocol.Part:
		piece, last := protocol.ReadPart(r)
		o = object{"kind": "part", "last": last, "piece": hex.EncodeToString(piece)}
	case protocol.Expiring:
		o = object{"kind": "expiring"}
	case protocol.Roles:
		o = object{"kind": "roles", "roles": r.Strings()}
	}
	must(d.t, r.End())
	return o
}

func (d *decoder) welcome(g *protocol.WelcomeMessage) object {
	d.manifest = g.Manifest
	must(d.t, mirror.Fits(d.mirror.Engine.Game, g.Manifest))
	return object{
		"kind": "welcome", "player": g.Player, "roles": g.Roles, "tickNanos": g.Interval, "clockMicros": g.Clock, "sectors": g.Sectors,
		"surfaces": each(g.Surfaces, func(s protocol.Surface) any { return object{"name": s.Name, "layout": s.Layout} }),
		"manifest": each(g.Manifest, func(t *protocol.Type) any {
			kind := []string{"", "component", "relation", "resource", "key", "event", "command", "request"}[t.Kind]
			return object{"kind": kind, "name": t.Name, "fingerprint": t.Fingerprint(), "steps": each(t.Leaves, func(l protocol.Leaf) any { return l.Step })}
		}),
	}
}

func (d *decoder) frame(f *protocol.FrameMessage) object {
	step, err := d.mirror.Prepare(f)
	must(d.t, err)
	step.Apply()
	index := func(i uint32) any { return i }
	return object{
		"kind": "frame", "sector": f.Sector, "snapshot": f.Snapshot, "gap": f.Gap, "tick": f.Tick, "time": f.Time.Microseconds(), "lastEvent": f.LastEvent,
		"events": each(f.Events, func(e protocol.Event) any {
			return object{"number": e.Number, "type": e.Type.Name, "value": d.value(e.Type.Schema, e.Value)}
		}),
		"moves": each(f.Moves, func(m protocol.Move) any {
			return object{"kind": []string{"", "left", "arrived", "delivered", "returned"}[m.Kind], "entity": uint64(m.Root), "other": m.Sector, "there": uint64(m.There)}
		}),
		"gone": each(f.Gone, index), "born": each(f.Born, func(e core.Entity) any { return uint64(e) }),
		"sections": each(f.Sections, func(s protocol.Section) any {
			return object{"type": s.Type.Name, "lost": each(s.Lost, index), "rows": each(s.Rows, func(row protocol.Row) any { return []any{row.Index, d.row(s.Type, row.Data)} })}
		}),
	}
}

func (d *decoder) row(t *protocol.Type, data []byte) any {
	if t.IsEdit(data) {
		return "edit"
	}
	r := wire.NewReader(data)
	if t.Kind == protocol.KindRelation {
		return each(t.ReadEdges(r), func(e protocol.Edge) any { return []any{uint64(e.Target), d.value(t.Schema, e.Value)} })
	}
	patch, mask := object{}, r.Take((len(t.Leaves)+7)/8)
	for n, leaf := range t.Leaves {
		if mask[n/8]&(1<<(n%8)) != 0 {
			// A type of this leaf alone reads it.
			leaf.Padding = 0
			alone, rest := &protocol.Type{Leaves: []protocol.Leaf{leaf}}, wire.NewReader(append([]byte{1}, data[r.Offset():]...))
			patch[fmt.Sprint(n)] = d.value(leaf.Schema, alone.ApplyPatch(nil, nil, rest))
			r.Take(rest.Offset() - 1)
		}
	}
	return patch
}

// state reads the mirror's world. Resources are under the id 0, and keys under the name "".
func (d *decoder) state() object {
	w, state := d.mirror.Engine.World, object{}
	ids := append([]core.Entity{0}, w.Entities()...)
	for _, e := range ids {
		values := object{}
		for _, r := range d.mirror.Engine.Game.Replicated {
			if value := d.read(r, e); value != nil {
				values[r.Name] = value
			}
		}
		state[fmt.Sprint(uint64(e))] = values
	}
	return state
}

func (d *decoder) read(r *rules.ReplicatedType, e core.Entity) any {
	w := d.mirror.Engine.World
	value := func(p mem.Ptr) any {
		if p.IsNil() {
			return nil
		}
		data, err := r.Encoder.Append(nil, p)
		must(d.t, err)
		return d.value(r.Schema, data)
	}
	switch {
	case r.Kind == protocol.KindResource && e == 0:
		return value(w.RegisterResource(r.Go, "").Get())
	case r.Kind == protocol.KindComponent:
		return value(w.FindComponent(r.Go).Get(e))
	case r.Kind == protocol.KindKey && w.Key(e) != "":
		return w.Key(e)
	case r.Kind == protocol.KindRelation && w.FindRelation(r.Go).TargetCount(e.Index()) > 0:
		var edges []any
		for target := range w.FindRelation(r.Go).Targets(e.Index()) {
			edges = append(edges, []any{uint64(w.EntityAt(target)), value(w.FindRelation(r.Go).Data(e.Index(), target))})
		}
		return edges
	}
	return nil
}

func storedVectors(t testing.TB) (v vectors) {
	stored, err := os.ReadFile("testdata/vectors.json")
	must(t, err, json.Unmarshal(stored, &v))
	return v
}
