package replicator_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/testkit/arena"
)

// Knows is a relation whose data names no entity, so that a source with many edges has them in a list.
type Knows struct {
	Trust int8
	Note  string
}

func newGuild(t *testing.T) *arena.Sector {
	p := game.NewPlugin("guild", "1.0.0")
	game.DefineComponent[arena.Label](p, "Label", game.Replicated())
	game.DefineComponent[arena.Secret](p, "Secret")
	game.DefineRelation[Knows](p, "Knows", game.Replicated())
	game.Restrict[arena.Secret](p, game.WithRole("gm"))
	return arena.NewSectorOf(t, p)
}

// acquaintances describes, in order, the edges among the entities that are shown.
func acquaintances(w *ecs.World, shown func(ecs.Entity) bool) string {
	var text strings.Builder
	knows := ecs.RelationOf[Knows](w)
	for _, source := range arena.Entities(w) {
		for _, target := range knows.Targets(source) {
			if data, _ := knows.Get(source, target); shown(source) && shown(target) {
				fmt.Fprintln(&text, source, target, data)
			}
		}
	}
	return text.String()
}

func TestLongListsOfEdgesEqualTheFilteredView(t *testing.T) {
	for seed := range max(2, *seeds/6) {
		s, r := newGuild(t), rand.New(rand.NewPCG(uint64(seed), 3))
		s.Slice = 100 * (seed % 2)
		w, knows, secrets := s.World, ecs.RelationOf[Knows](s.World), ecs.Of[arena.Secret](s.World)
		members := make([]ecs.Entity, 110)
		for n := range members {
			members[n] = w.Spawn(arena.Label{})
		}
		s.Join("ada")
		s.Join("gil", "gm")
		s.Join("old").Viewer.Edits = false
		last := map[*arena.Client]string{}
		for round := range 100 {
			reordered := false
			for range r.IntN(1 << r.IntN(4)) {
				at := r.IntN(len(members))
				source, target := members[r.IntN(2)], members[at]
				switch n := r.IntN(40); {
				case knows.TargetCount(source) < 20:
					for _, e := range members[r.IntN(50):] {
						arena.Must(t, knows.Add(source, e))
					}
				case n == 0:
					for _, e := range knows.Targets(source)[r.IntN(20):] {
						arena.Must(t, knows.Remove(source, e))
					}
					reordered = true
				case n == 1: // all but the sources, and perhaps one more
					for _, e := range members[2+r.IntN(2):] {
						arena.Must(t, secrets.Set(e, arena.Secret{}))
					}
				case n == 2: // the oldest become the newest
					for _, e := range knows.Targets(source)[:knows.TargetCount(source)*2/5] {
						arena.Must(t, errors.Join(knows.Remove(source, e), knows.Add(source, e)))
					}
					reordered = true
				case n < 12:
					arena.Must(t, knows.Set(source, target, Knows{int8(r.IntN(2)), "ab"[r.IntN(3):]}))
				case n < 18:
					arena.Must(t, knows.Remove(source, target))
					reordered = true
				case n < 22:
					arena.Must(t, errors.Join(knows.Remove(source, target), knows.Add(source, target)))
					reordered = true
				case n < 26:
					arena.Must(t, w.Destroy(target))
					members[at] = w.Spawn(arena.Label{})
					arena.Must(t, knows.Add(members[r.IntN(2)], members[at]))
				case n < 30:
					arena.Must(t, secrets.Set(target, arena.Secret{}))
				default:
					arena.Must(t, secrets.Remove(target))
				}
			}
			for _, p := range s.Clients {
				p.Viewer.Paused = r.IntN(10) == 0
				if r.IntN(30) == 0 {
					p.Player.Roles = []string{"gm"}[:r.IntN(2)]
				}
			}
			s.Frame()
			arena.Must(t, s.Planner.Check())
			for _, p := range s.Clients {
				if !p.Viewer.IsCurrent() {
					delete(last, p)
					continue
				}
				want := acquaintances(w, func(e ecs.Entity) bool { return p.Player.Is("gm") || !secrets.Has(e) })
				if got := acquaintances(p.World, p.World.Alive); got != want {
					t.Fatalf("seed %d, round %d: %s has\n%swant\n%s", seed, round, p.Player.ID, got, want)
				}
				if was, known := last[p]; known && was == want && !reordered && p.Frame != nil && len(p.Frame.Born)+len(p.Frame.Gone) == 0 {
					t.Fatalf("seed %d, round %d: %s sees no change, and has been sent %x", seed, round, p.Player.ID, p.Bytes)
				}
				last[p] = want
			}
		}
	}
}
