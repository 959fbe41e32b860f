package protocol_test

import (
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/core"
)

type (
	Crate struct {
		Name  string
		Count int32
		Seal  struct{}
	}
	Hold struct {
		Draught float32
		Crates  []Crate
		Labels  map[string][]int32
		Code    []byte
		Bins    [17]int16
		Locker  *Locker
	}
	Locker struct{ Keys []ecs.Entity }
	Tides  []int32
	Trades struct{ Debt, Trips int32 }
)

func cargoGame(t *testing.T) *rules.Game {
	p := game.NewPlugin("cargo", "1.0.0")
	game.DefineComponent[Hold](p, "Hold", game.Replicated(), game.Quantized("Draught", 0.5))
	game.DefineComponent[Flag](p, "Flag", game.Replicated())
	game.DefineComponent[Cloaked](p, "Cloaked")
	game.Restrict[Cloaked](p, game.WithRole("gm"))
	game.DefineRelation[Trades](p, "Trades", game.Replicated())
	game.DefineResource[Tides](p, "Tides", game.Replicated())
	g, err := game.New(p)
	must(t, err)
	return rules.Open(g)
}

// editsStory gives say each message that a server sends to a player who has asked for edits.
func editsStory(t *testing.T, g *rules.Game, say func(name string, message []byte)) {
	welcome := protocol.WelcomeMessage{Player: "ada", Roles: []string{"pilot"}, Interval: 50 * time.Millisecond, Sectors: []string{"north"}, Manifest: g.Manifest}
	say("welcome", welcome.Append(nil))
	w := ecs.NewWorld()
	planner := replicator.New(g.Install((*core.World)(w), "north"), func(err error) { t.Error(err) })
	viewer := &replicator.Viewer{Edits: true}
	frame := func(name string) {
		planner.Advance()
		say(name, slices.Concat(planner.Frame(viewer)))
	}
	holds, trades, tides := ecs.Of[Hold](w), ecs.RelationOf[Trades](w), ecs.ResourceOf[Tides](w)

	ports := []ecs.Entity{w.Spawn(Flag{}), w.Spawn(Flag{}, Cloaked{}), w.Spawn(Flag{}), w.Spawn(Flag{}), w.Spawn(Flag{}), w.Spawn(Flag{})}
	ship := w.Spawn(Hold{
		Crates: []Crate{{Name: "tea"}, {Name: "salt"}, {Name: "rope"}, {Name: "tar"}, {Name: "wool"}},
		Labels: map[string][]int32{"aft": {1, 2, 3, 4, 5}, "bow": {6}, "mid": {7, 8, 9}},
		Code:   []byte("a long enough code"), Locker: &Locker{slices.Clone(ports[:3])},
	})
	for _, port := range ports[:5] {
		must(t, trades.Set(ship, port, Trades{}))
	}
	tides.Set(Tides{1, 2, 3, 4, 5, 6})
	frame("a snapshot, which has no edits")

	hold := holds.Mut(ship)
	hold.Crates[1].Count, hold.Draught, hold.Bins[16], hold.Code[2] = 7, 2.6, -1, 'L'
	tides.Set(Tides{2, 3, 4, 5, 6, 7})
	frame("changed elements beside a quantised float, and a resource that shifts")

	hold = holds.Mut(ship)
	hold.Crates = append(slices.Delete(hold.Crates, 0, 2), Crate{Name: "rum", Count: 1})
	hold.Labels["aft"][4], hold.Labels["keel"] = 50, []int32{10}
	delete(hold.Labels, "bow")
	frame("removals and insertions, and a slice in a map")

	must(t, trades.Remove(ship, ports[0]), trades.Set(ship, ports[3], Trades{Trips: 1}), trades.Set(ship, ports[5], Trades{Debt: 2}))
	frame("an edge removed, one changed and one added")

	must(t, trades.Remove(ship, ports[2]), trades.Set(ship, ports[2], Trades{}), ecs.Of[Cloaked](w).Remove(ports[1]))
	frame("an edge that becomes the newest, and an entity that comes into sight behind a pointer and as the oldest edge")

	hold = holds.Mut(ship)
	hold.Crates[0].Name, hold.Labels, hold.Locker = "cord", map[string][]int32{}, nil
	frame("whole leaves within an edit")
}
