package schedule_test

import (
	"cmp"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

func shields(p *schedule.Projected[ecs.Row1[Shield]]) (sum int) {
	for _, row := range p.All() {
		sum += int(*row.Get())
	}
	return sum
}

func TestTicksDoNotAllocate(t *testing.T) {
	g := newGame(t)
	ship := g.w.Spawn(Shield(1))
	spawner := ecs.NewSpawner1[Hull](g.w)
	turrets := make([]ecs.Entity, 200)
	build := func(i int) (err error) {
		if turrets[i], err = spawner.Spawn(Hull(i)); err != nil {
			return err
		}
		return g.w.SetParent(turrets[i], ship)
	}
	for i := range turrets {
		must(t, build(i))
	}

	var heard struct{ enter, update, exit, each, event int }
	m := schedule.Match(g.Add("turrets"), ecs.NewQuery1[Hull](g.w, ecs.Related[ecs.ChildOf](ecs.With[Shield]()),
		ecs.ParentsFirst[ecs.ChildOf](), ecs.OrderBy(func(a, b *Hull) int { return cmp.Compare(*a, *b) })))
	parent := schedule.Project(m, ecs.NewProjection1[Shield](g.w, ecs.FirstTarget[ecs.ChildOf]()))
	m.Enter(func(ecs.Entity, hullRow) { heard.enter += shields(parent) })
	m.Exit(func(ecs.Entity, hullRow) { heard.exit += shields(parent) })
	schedule.OnUpdate[Hull](m, func(ecs.Entity, hullRow) { heard.update += shields(parent) })
	m.Each(func(schedule.Tick, ecs.Entity, hullRow) { heard.each++ })
	events := schedule.EventsOf[int](g.w)
	events.Handle("count", func(n int) { heard.event += n })
	g.Add("slow", schedule.On(schedule.EveryNth(3))).Run(func(schedule.Tick) {})

	traffic := g.Add("traffic", schedule.In(schedule.Load)).Run(func(schedule.Tick) {
		for i := range 20 {
			must(t, g.w.Destroy(turrets[i]), build(i), g.hull.Set(turrets[i+50], Hull(heard.each%97+i)))
			events.Emit(1)
		}
		brief, err := spawner.Spawn(0)
		must(t, err, g.w.SetParent(brief, ship), g.w.Destroy(brief))
	})
	r := g.runner()
	ticks := func() {
		for range 10 {
			must(t, r.Step())
		}
	}
	// One run, as AllocsPerRun rounds its average down.
	equal(t, "allocations in steady ticks", testing.AllocsPerRun(1, ticks), 0)
	traffic.Disable()
	ecs.GroupByTarget[ecs.ChildOf](g.w)
	equal(t, "allocations in idle ticks", testing.AllocsPerRun(1, ticks), 0)
	same(t, "what was heard", []int{heard.enter, heard.update, heard.exit, heard.each, heard.event}, 580, 400, 380, 8000, 400)
}
