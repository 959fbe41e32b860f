package host_test

import (
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/schedule"
)

// nudgingAtLoad has a hook write through its pointer, which no watcher hears of.
var nudgingAtLoad = module("nudge", func(_ *schedule.Schedule, w *ecs.World) {
	ecs.Of[Drift](w).OnAdd(func(_ ecs.Entity, d *Drift) { d.X++ })
})

func TestARestartCheckpointsOnlyWhatHasChanged(t *testing.T) {
	type (
		weather struct{ Wind int }
		owes    struct{ Coins int }
	)
	// furnished has every kind of stored thing, and a hook that only looks.
	furnished := func(p *game.Plugin) {
		game.DefineResource[weather](p, "Weather")
		game.DefineRelation[owes](p, "Owes")
		module("look", func(_ *schedule.Schedule, w *ecs.World) {
			ecs.Of[Note](w).OnAdd(func(ecs.Entity, *Note) {})
		})(p)
	}
	open := func(t *testing.T, extra func(*game.Plugin)) *site {
		s := openTown(t, host.Config{Game: till(t, furnished, extra)})
		s.pay("ada", 1, 2)
		s.look(func(w *ecs.World) {
			ada, child := byKey(w, "ada"), w.Spawn(Note{"hello"})
			ecs.ResourceOf[weather](w).Set(weather{3})
			succeed(t, w.SetParent(child, ada), ecs.RelationOf[owes](w).Set(ada, child, owes{5}), ecs.RelationOf[owes](w).Set(ada, ada, owes{6}))
		})
		return s
	}
	nothing := func(*game.Plugin) {}

	bubble(t, "none after a stop, however long it runs idle", func(t *testing.T) {
		s := open(t, nothing)
		succeed(t, s.Close(t.Context()))
		before := checkpointsIn(t, s.config.Store)
		s = startHost(t, s.config)
		pass(time.Minute)
		succeed(t, s.Close(t.Context()))
		same(t, "the checkpoints", checkpointsIn(t, s.config.Store), before)
		same(t, "the account", valueOf[Account](startHost(t, s.config), "ada"), accountAfter(2))
	})
	bubble(t, "after a crash, none until it is due", func(t *testing.T) {
		s := open(t, nothing).crashed()
		pass(9 * time.Second)
		same(t, "the checkpoints at first", len(checkpointsIn(t, s.config.Store)), 0)
		pass(2 * time.Second)
		same(t, "the checkpoints later", len(checkpointsIn(t, s.config.Store)), 1)
	})
	for name, write := range map[string]func(w *ecs.World, e ecs.Entity, n *Note){
		"its value":         func(_ *ecs.World, _ ecs.Entity, n *Note) { n.Text = "jello" },
		"another entity":    func(w *ecs.World, _ ecs.Entity, _ *Note) { ecs.Of[Drift](w).Mut(byKey(w, "ada")).X++ },
		"an edge":           func(w *ecs.World, e ecs.Entity, _ *Note) { ecs.RelationOf[owes](w).Mut(byKey(w, "ada"), e).Coins++ },
		"a resource":        func(w *ecs.World, _ ecs.Entity, _ *Note) { ecs.ResourceOf[weather](w).Set(weather{4}) },
		"a resource's lack": func(w *ecs.World, _ ecs.Entity, _ *Note) { ecs.ResourceOf[weather](w).Remove() },
	} {
		bubble(t, "one if a hook writes "+name, func(t *testing.T) {
			s := open(t, module("write", func(_ *schedule.Schedule, w *ecs.World) {
				ecs.Of[Note](w).OnAdd(func(e ecs.Entity, n *Note) {
					if w.Reason() == ecs.Loading {
						write(w, e, n)
					}
				})
			})).crashed()
			same(t, "the checkpoints", len(checkpointsIn(t, s.config.Store)), 1)
		})
	}
	bubble(t, "one if a type has changed whose values have all gone", func(t *testing.T) {
		type (
			narrow struct{ A int }
			wide   struct{ A, B int }
		)
		s := open(t, func(p *game.Plugin) { game.DefineComponent[narrow](p, "Box") })
		s.look(func(w *ecs.World) { succeed(t, ecs.Of[narrow](w).Set(byKey(w, "ada"), narrow{1})) })
		s.look(func(w *ecs.World) { succeed(t, ecs.Of[narrow](w).Remove(byKey(w, "ada"))) })
		s.config.Game = till(t, furnished, func(p *game.Plugin) { game.DefineComponent[wide](p, "Box") })
		s = s.crashed()
		s.look(func(w *ecs.World) { succeed(t, ecs.Of[wide](w).Set(byKey(w, "ada"), wide{2, 3})) })
		same(t, "the box", valueOf[wide](s.crashed(), "ada"), wide{2, 3})
	})
}

func TestWritesOfHooksThatALoadHasQueuedAreLogged(t *testing.T) {
	type (
		stock struct{ Counts []int }
		woken struct{}
	)
	bubble(t, "", func(t *testing.T) {
		defined := func(p *game.Plugin) {
			game.DefineComponent[stock](p, "Stock")
			game.DefineComponent[woken](p, "Woken", game.Transient())
		}
		s := openTown(t, host.Config{Game: till(t, defined)})
		s.look(func(w *ecs.World) { succeed(t, w.SetKey(w.Spawn(stock{[]int{1}}), "shop")) })

		s.config.Game = till(t, defined, module("wake", func(_ *schedule.Schedule, w *ecs.World) {
			ecs.Of[stock](w).OnAdd(func(e ecs.Entity, _ *stock) { w.Report(ecs.Of[woken](w).Set(e, woken{})) })
			ecs.Of[woken](w).OnAdd(func(e ecs.Entity, _ *woken) {
				copied, _ := ecs.Of[stock](w).Get(e)
				copied.Counts[0]++
			})
		}))
		s = s.crashed()
		same(t, "the stock", valueOf[stock](s, "shop"), stock{[]int{2}})
		s.config.Game = till(t, defined)
		same(t, "the stock after a crash", valueOf[stock](s.crashed(), "shop"), stock{[]int{2}})
	})
}

func TestALogThatIsSmallButSlowToApplyBringsACheckpointForward(t *testing.T) {
	text := strings.Repeat("a", 8<<20)
	for name, c := range map[string]struct {
		times int // is a little over half of what it takes
		edit  func(w *ecs.World, n int)
	}{
		"compressed": {5, func(w *ecs.World, _ int) { w.Spawn(Note{text}) }},
		"spliced": {130, func(w *ecs.World, n int) {
			ecs.Of[Note](w).Mut(byKey(w, "book")).Text = text[:len(text)-n]
		}},
	} {
		bubble(t, name, func(t *testing.T) {
			s := openTown(t, host.Config{CheckpointEvery: time.Hour})
			s.look(func(w *ecs.World) { succeed(t, w.SetKey(w.Spawn(Note{}), "book")) })
			for checkpoints := range 2 {
				s = s.crashed()
				for n := range c.times {
					s.look(func(w *ecs.World) { c.edit(w, n) })
				}
				pass(time.Second)
				same(t, "the checkpoints", len(checkpointsIn(t, s.config.Store)), checkpoints)
			}
		})
	}
}
