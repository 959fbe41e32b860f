package protocol_test

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
)

type (
	// Hull has more than eight leaves, and empty parts between them.
	Hull struct {
		At     struct{ X, Y float64 }
		Nil    struct{}
		Heat   float32
		Plates [3]int8
		Sound  bool
		Serial int64
		Name   string
		End    [0]int8
	}
	Cargo struct {
		Target ecs.Entity
		Crew   []ecs.Entity
		Grudge map[ecs.Entity]uint16
		Stock  map[string]int32
		Code   []byte
		Spare  *uint32
		Long   [17]uint8
	}
	Flag    struct{}
	Cloaked struct{}
	Tows    struct{ Length float32 }
	Weather struct{ Wind int16 }
	Hailed  struct {
		From, To ecs.Entity
		Text     string
	}
	Beeped struct{}
	// Signalled is not in the manifest, as only one value of it is for players.
	Signalled struct{ Code string }
	Hail      struct{ Text string }
	Census    struct{}
)

func (Hailed) Audience() game.Audience { return game.Everyone() }
func (Beeped) Audience() game.Audience { return game.Everyone() }

func (s Signalled) Audience() game.Audience {
	if s.Code == "mayday" {
		return game.Everyone()
	}
	return game.ServerOnly()
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func harbour(t testing.TB) *rules.Game {
	p := game.NewPlugin("sea", "1.0.0")
	game.ReplicateKeys(p)
	game.DefineComponent[Hull](p, "Hull", game.Replicated(), game.Quantized("At", 0.01), game.Quantized("Heat", 0.5))
	game.DefineComponent[Cargo](p, "Cargo", game.Replicated())
	game.DefineComponent[Flag](p, "Flag", game.Replicated())
	game.DefineComponent[Cloaked](p, "Cloaked")
	game.Restrict[Cloaked](p, game.WithRole("gm"))
	game.DefineRelation[Tows](p, "Tows", game.Replicated())
	game.DefineResource[Weather](p, "Weather", game.Replicated())
	game.DefineEvent[Hailed](p, "Hailed")
	game.DefineEvent[Beeped](p, "Beeped", game.Transient())
	game.DefineEvent[Signalled](p, "Signalled")
	game.DefineCommand[Hail](p, "Hail")
	game.DefineRequest[Census, int32](p, "Census")
	g, err := game.New(p)
	must(t, err)
	return rules.Open(g)
}

// story gives say each message that a server sends to one player.
func story(t *testing.T, g *rules.Game, say func(name string, message []byte)) {
	welcome := protocol.WelcomeMessage{
		Player: "ada", Roles: []string{"pilot"}, Interval: 50 * time.Millisecond, Clock: 1798e12, Sectors: []string{"north", "south"},
		Surfaces: []protocol.Surface{{Name: "sea.chart", Layout: string(game.Stack)}}, Manifest: g.Manifest,
	}
	say("welcome", welcome.Append(nil))
	frames(t, g, say)
	reply, err := g.NewCommand(Hail{"ahoy"})
	must(t, err)
	say("applied, with a reply", protocol.Outcome{ID: protocol.MaxNumber, Status: protocol.Applied, Schema: reply.Type.Schema.Append(nil), Value: reply.Data}.Append(nil, protocol.Result))
	say("rejected", protocol.Outcome{ID: 2, Status: protocol.Rejected, Reason: "no wind"}.Append(nil, protocol.Result))
	say("failed", protocol.Outcome{ID: 3, Status: protocol.Failed, Reason: "the server has failed"}.Append(nil, protocol.Result))
	say("unknown", protocol.Outcome{ID: 4, Status: protocol.Unknown}.Append(nil, protocol.Result))
	say("moved", protocol.Outcome{ID: 5, Status: protocol.Moved, Reason: "south"}.Append(nil, protocol.Result))
	say("unavailable", protocol.Outcome{ID: 6, Status: protocol.Unavailable}.Append(nil, protocol.Result))
	say("answered", protocol.Outcome{ID: 7, Status: protocol.Applied, Schema: g.AnswerSchema("sea.Census").Append(nil), Value: []byte{3, 0, 0, 0}}.Append(nil, protocol.Answer))
	say("unwatched", protocol.AppendUnwatched(nil, "north", true, "restarting"))
	say("heartbeat", []byte{protocol.Heartbeat})
	say("roles", wire.AppendStrings([]byte{protocol.Roles}, []string{"gm", "pilot"}))
	say("stale", protocol.Outcome{ID: 8, Status: protocol.Stale, Reason: "1125899906842624"}.Append(nil, protocol.Result))
	say("login", wire.AppendUvarint([]byte{protocol.Login}, 1<<50))
	say("part", protocol.AppendPart(nil, []byte{protocol.Heartbeat}, true))
	say("expiring", []byte{protocol.Expiring})
}

func seenByAll(m protocol.Move) replicator.Move {
	return replicator.Move{Move: m, SeenThere: replicator.Observers{Anyone: true}}
}

func frames(t *testing.T, g *rules.Game, say func(string, []byte)) {
	w := ecs.NewWorld()
	engine := g.Install((*core.World)(w), "north")
	planner, viewer := replicator.New(engine, func(err error) { t.Error(err) }), &replicator.Viewer{}
	frame := func(name string) {
		tick := engine.World.Clock().Tick + 100
		engine.World.SetClock(core.Clock{Tick: tick, Time: time.Duration(tick) * 50 * time.Millisecond})
		planner.Advance()
		say(name, slices.Concat(planner.Frame(viewer)))
	}
	emit := func(event game.Event, number uint64) {
		e, err := g.NewEvent(nil, event)
		must(t, err)
		e.Number, engine.Events = number, max(engine.Events, number)
		planner.AfterCommit(e)
	}
	hulls, tows, weather := ecs.Of[Hull](w), ecs.RelationOf[Tows](w), ecs.ResourceOf[Weather](w)

	hull := Hull{Heat: 1.3, Plates: [3]int8{-1, 0, 127}, Sound: true, Serial: -1 << 40, Name: "Åsa <b>"}
	hull.At.X, hull.At.Y = 12.3456, -0.07
	ship, boat, ghost := w.Spawn(hull, Flag{}), w.Spawn(Flag{}), w.Spawn(Hull{Name: "ghost"}, Cloaked{})
	cargo := Cargo{ghost, []ecs.Entity{boat, ghost}, map[ecs.Entity]uint16{ghost: 9, ship: 65535}, map[string]int32{"tea": -2}, []byte{0, 255}, nil, [17]uint8{16: 1}}
	must(t, ecs.Of[Cargo](w).Set(ship, cargo), w.SetParent(boat, ship), w.SetKey(ship, "ship/ada"), tows.Set(ship, ghost, Tows{2.5}), tows.Set(ship, boat, Tows{8}))
	weather.Set(Weather{-300})
	frame("a snapshot that masks a hidden entity")

	hulls.Mut(ship).At.X, hulls.Mut(ship).Name, ecs.Of[Cargo](w).Mut(ship).Spare = 13, "Bo", new(uint32(7))
	emit(Hailed{ghost, ship, "boo"}, 1)
	emit(Beeped{}, 0)
	frame("patches and events")

	hulls.Mut(ship).At.Y, hulls.Mut(ship).Heat = 1e300, float32(math.Inf(-1))
	frame("floats that cannot be quantised")

	must(t, ecs.Of[Cloaked](w).Remove(ghost))
	frame("references that come into sight")

	must(t, w.Destroy(boat), ecs.Of[Flag](w).Remove(ship), w.SetKey(ship, ""), w.SetKey(ghost, "ship/ada"))
	heir := w.Spawn(Flag{})
	weather.Remove()
	planner.Move(seenByAll(protocol.Move{Kind: protocol.Departed, Root: boat, Sector: "south"}))
	planner.Move(seenByAll(protocol.Move{Kind: protocol.Completed, Root: boat, Sector: "south", There: protocol.MaxNumber}))
	planner.Move(seenByAll(protocol.Move{Kind: protocol.Arrived, Root: heir, Sector: "south", There: ship}))
	frame("losses, moves and a slot that is used again")

	must(t, w.Destroy(ghost), w.SetParent(ship, heir))
	viewer = &replicator.Viewer{Resume: 99}
	frame("a second snapshot, with a gap")

	emit(Signalled{"mayday"}, 2)
	frame("an event in an envelope")
}
