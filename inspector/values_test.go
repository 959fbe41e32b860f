package inspector_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/host"
)

type ring struct{ next *ring }

type touchy int

func (touchy) String() string { panic("a method was called") }

type locked struct {
	sync.Mutex
	Counts map[int]int
}

func TestAnyValueIsShown(t *testing.T) {
	loop, list, table := &ring{}, []any{nil}, map[string]any{}
	loop.next, list[0], table["me"] = loop, list, table
	var self any
	self = &self
	twice := new(7)
	r := start(t, host.Config{Manual: true}, nil)
	show := func(v any) value {
		var e ecs.Entity
		r.do(func(w *ecs.World) error { e = w.Spawn(Anything{v}); return nil })
		return r.get("entity", "id", e.String()).Components[0].Parts[0]
	}
	for _, c := range []struct {
		value any
		want  string
	}{
		{nil, "nil"},
		{[]float32{float32(math.NaN()), float32(math.Inf(-1)), 0.1}, "[0:NaN 1:-Inf 2:0.1]"},
		{uint64(math.MaxUint64), "18446744073709551615"},
		{struct{ _, X int }{X: 1}, "[X:1]"},
		{1 + 2i, "(1+2i)"},
		{loop, "[next:cycle]"},
		{list, "[0:cycle]"},
		{table, `["me":cycle]`},
		{self, "cycle"},
		{[2]*int{twice, twice}, "[0:7 1:7]"},
		{map[int]bool{10: true, 9: false}, "[9:false 10:true]"},
		{map[float64]int{math.NaN(): 1}, "[NaN:1]"},
		{map[Position]string{{1, 2}: "é\xff\n"}, `[[1 2]:é\xff\n]`},
		{struct {
			c     chan int
			f     func()
			e     ecs.Entity
			wait  time.Duration
			inner any
		}{make(chan int), func() {}, 0, time.Second, touchy(3)}, "[c:chan int f:func() e:none wait:1s inner:3]"},
		{time.Unix(0, 0).UTC(), "1970-01-01T00:00:00Z"},
		{&locked{}, "inspector_test.locked is shared between goroutines, and not read"},
		{ecs.NewWorld(), "*ecs.World"},
		{strings.Repeat("x", 1<<20), strings.Repeat("x", 1024) + "…"},
	} {
		expect(t, show(c.value), "Value:"+c.want)
	}

	// This has 100 to the 20th paths.
	var wide any = 1
	for range 20 {
		level := make([]any, 100)
		for i := range level {
			level[i] = wide
		}
		wide = level
	}
	big := map[int]int{}
	for i := range 10_000 {
		big[i] = i
	}
	if size := len(show(wide).String()); size > 20_000 {
		t.Errorf("a huge value takes %d bytes", size)
	}
	expect(t, []int{show(big).More, show(make([]byte, 1<<20)).More}, fmt.Sprint([]int{9900, 1<<20 - 100}))
}

func TestComponentsRelationsAndTimesAreLive(t *testing.T) {
	r := start(t, host.Config{Manual: true}, fleet(0))
	must(t, r.Step(t.Context()), r.Step(t.Context()))
	id := r.id("Meridian")
	ship := r.get("entity", "id", id)
	expect(t, ship.Components, fmt.Sprintf(`[hierarchy.Name:Meridian space.Position:[X:2.5 Y:40] space.Ship:[Fuel:NaN Target:%s Cargo:["%s":1 "ore":12]]]`, r.id("Belt"), hostile))
	var edges []string
	for _, list := range append(ship.Relations, r.get("entity", "id", r.id("Kestrel")).Relations...) {
		edges = append(edges, fmt.Sprintln(list.Name, list.Incoming, list.Edges[0].Name, list.Edges[0].Data))
	}
	expect(t, strings.Join(edges, ""), "ChildOf true Bow turret <nil>\nspace.Escorts true Kestrel :[Distance:30]\nspace.Escorts false Meridian :[Distance:30]\n")
	figures := r.get("sector")
	expect(t, []any{figures.Tick, figures.Entities, figures.Systems[0]}, "[2 5 {space.fly 2}]")

	must(t, r.Add(t.Context(), "beta", nil))
	r.handOff("flagship", "beta")
	expect(t, r.ask(http.StatusNotFound, "entity", "id", id).Error, id+" is in transit to another sector: entity is not alive")
}
