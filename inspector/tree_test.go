package inspector_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/schedule"
)

func names(list reply) string {
	var all []string
	for _, r := range list.Rows {
		all = append(all, strings.Repeat("-", r.Depth)+r.Name)
	}
	return fmt.Sprintf("%d: %s", list.Total, strings.Join(all, ", "))
}

func TestPagesOfTheTreeEqualAWalk(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 1))
		var want []row
		var open []string
		r := start(t, host.Config{Manual: true}, func(w *ecs.World) error {
			all := []ecs.Entity{w.Spawn()}
			for range 300 {
				all = append(all, w.Spawn())
				_ = w.SetParent(all[random.IntN(len(all))], all[random.IntN(len(all))]) // a cycle or a dead end is refused
				if random.IntN(20) == 0 {
					_ = w.Destroy(all[random.IntN(len(all))]) // it may be dead already
				}
			}
			tree := hierarchy.Of(w)
			for _, root := range slices.Sorted(ecs.NewQuery(w, ecs.Not(ecs.Related[ecs.ChildOf]())).All()) {
				if err := tree.Walk(root, func(e ecs.Entity, depth int) hierarchy.Flow {
					want = append(want, row{label: label{ID: e.String()}, Depth: depth, Children: tree.ChildCount(e)})
					if random.IntN(4) == 0 {
						return hierarchy.Skip
					}
					open = append(open, e.String())
					return hierarchy.Continue
				}); err != nil {
					return err
				}
			}
			return nil
		})
		var got []row
		for offset := 0; offset < len(want)+37; offset += 37 {
			page := r.get("entities", "open", strings.Join(open, " "), "offset", strconv.Itoa(offset), "limit", "37")
			expect(t, page.Total, strconv.Itoa(len(want)))
			got = append(got, page.Rows...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d:\ngot  %v\nwant %v", seed, got, want)
		}
	}
}

func TestCyclesAndChainsAreShown(t *testing.T) {
	var a, b, c, deepest ecs.Entity
	r := start(t, host.Config{Manual: true}, nil)
	r.do(func(w *ecs.World) error {
		a, b, c = w.Spawn(hierarchy.Name("a")), w.Spawn(hierarchy.Name("b")), w.Spawn(hierarchy.Name("c"))
		deepest = w.Spawn(hierarchy.Name("chain"))
		for range 2000 {
			next := w.Spawn()
			if err := w.SetParent(next, deepest); err != nil {
				return err
			}
			deepest = next
		}
		childOf := ecs.RelationOf[ecs.ChildOf](w)
		return errors.Join(childOf.Add(a, b), childOf.Add(b, a), childOf.Add(c, b))
	})
	list := r.get("entities", "reveal", c.String(), "open", c.String()+" 4000000000v0")
	expect(t, names(list), "4: a, -b, --c, chain")
	expect(t, []any{list.Index, list.Path, list.Rows[0].Cycle, list.Rows[1].Cycle}, fmt.Sprintf("[2 [%v %v] true false]", a, b))
	expect(t, r.get("entities", "reveal", deepest.String()).Index, "-1")
}

func TestSearchAndQuery(t *testing.T) {
	r := start(t, host.Config{Manual: true}, fleet(3))
	for _, c := range [][3]string{
		{" ROCK ", "", "3: Rock 0, Rock 1, Rock 2"},
		{"flagsh", "", "1: Meridian"},
		{"#" + r.id("Kestrel"), "", "1: Kestrel"},
		{"<script>", "", "1: " + hostile + `\u202e`},
		{"", "space.Position, !space.Ship", "1: Bow turret"},
		{"", "space.Escorts(@flagship) | @belt", "2: Belt, Kestrel"},
		{"2", "ChildOf(@belt)", "1: Rock 2"},
		{"nothing", "", "0: "},
	} {
		expect(t, names(r.get("entities", "search", c[0], "query", c[1])), c[2])
	}
	fault := r.ask(http.StatusBadRequest, "entities", "query", "space.Ship,\n !space.Rok")
	expect(t, []any{fault.Line, fault.Column, fault.Error}, `[2 3 no component or relation is named "space.Rok"; did you mean "space.Rock"?]`)
}

func TestAHugeFamilyIsPagedAndLetsTheSectorTick(t *testing.T) {
	r := start(t, host.Config{Interval: time.Millisecond}, fleet(100_000))
	belt := r.id("Belt")
	expect(t, names(r.get("entities", "open", belt, "offset", "99999", "limit", "3")), "100004: -Rock 99998, -Rock 99999, Meridian")
	expect(t, names(r.get("entities", "search", "rock 9999", "offset", "9")), "11: Rock 99998, Rock 99999")
	children := r.get("entity", "id", belt).Relations[0]
	expect(t, []any{children.Name, children.Total, len(children.Edges)}, "[ChildOf 100000 50]")

	// Two rocks, far apart, swap names in every tick, so in any one moment exactly one is marked.
	// A scan that finds both or neither has let a tick in.
	var ticks atomic.Int64
	r.do(func(w *ecs.World) error {
		parent, _ := w.Lookup("belt")
		rocks, err := w.Children(parent)
		name := ecs.Of[hierarchy.Name](w)
		first, last := rocks[0], rocks[len(rocks)-1]
		*name.Mut(first) = "marked"
		schedule.Of(w).Add("swap").Run(func(schedule.Tick) {
			a, b := name.Mut(first), name.Mut(last)
			*a, *b = *b, *a
			ticks.Add(1)
		})
		return err
	})
	for range 200 {
		if r.get("entities", "search", "marked").Total != 1 {
			return
		}
	}
	t.Errorf("none of %d ticks ran during a scan", ticks.Load())
}
