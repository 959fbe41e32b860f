package host_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

func TestHandoffRequestsResolveInOrder(t *testing.T) {
	s := handoffStart(t, host.Config{})
	s.do("home", func(w *ecs.World) {
		ship, gun := s.ship(w, "ada")
		dead, a, b := w.Spawn(), w.Spawn(), w.Spawn()
		parent, sector := ecs.RelationOf[ecs.ChildOf](w), game.SectorOf(w)
		sector.Handoff(ship, "fat")
		sector.Handoff(ship, "home")
		sector.Handoff(dead, "far")
		sector.Handoff(0, "far")
		sector.Handoff(a, "far")
		sector.Handoff(ship, "far")
		sector.Handoff(ship, "shut")
		sector.Handoff(gun, "shut")
		s.ok(w.Destroy(dead), parent.Add(a, b), parent.Add(b, a))
	})
	s.settle()
	dead := "Stayed: " + ecs.ErrDead.Error()
	s.expect("home", `Stayed: did you mean "far"`, "Stayed: is this sector", dead, dead, "Stayed: "+ecs.ErrCycle.Error(),
		"Departed", "Stayed: left already", "Stayed: left already", "Completed")
	s.expect("far", "Arrived")
	s.expect("shut")
}

func TestHandoffRefusals(t *testing.T) {
	s := handoffStart(t, host.Config{EntityLimit: 4, Game: handoffGame(t, func(p *game.Plugin) {
		game.AdmitTree(p, func(c *game.Check, root ecs.Entity, from string) error {
			hull, _ := game.Get[handoffHull](c, root)
			if key, _ := c.Key(hull.Gun); key != hull.Name+"/gun" || from != "home" {
				t.Errorf("Admit sees %+v with the gun %q, from %q", hull, key, from)
			}
			if hull.Name == "bomb" {
				panic("bang")
			}
			return nil
		})
	})})
	refused := func(key, reason string, entities int) {
		t.Helper()
		ship, _ := s.launch("home", key)
		s.send("home", key, "far")
		s.settle()
		s.expect("home", "Departed", "Returned: "+reason)
		s.expect("far", "Refused: "+reason)
		s.do("home", func(w *ecs.World) { s.ok(w.Destroy(ship)) })
		s.do("far", func(w *ecs.World) { handoffEqual(t, "entities", w.Len(), entities) })
	}
	refused("bomb", "bang", 0)
	s.do("far", func(w *ecs.World) { s.ok(w.SetKey(w.Spawn(), "ada/gun")) })
	refused("ada", ecs.ErrKeyInUse.Error(), 1)
	s.launch("far", "native")
	refused("bob", ecs.ErrEntityLimit.Error(), 3)
}

func TestHandoffTimeOutAsksForARefusal(t *testing.T) {
	for _, arrived := range []bool{false, true} {
		s := handoffStart(t, handoffStormConfig(1))
		s.launch("home", "ada")
		s.send("home", "ada", "far")
		first := s.intercept()
		if arrived {
			s.HandoffPost(first...)
			s.step(1)
		}
		for range 40 {
			s.HandoffIntercept()
			s.step(1)
		}
		s.expect("home", "Departed")
		s.settle()
		s.HandoffPost(first...)
		s.settle()
		if arrived {
			s.expect("home", "Completed")
			s.expect("far", "Arrived")
		} else {
			s.expect("home", "Returned: timed out")
			s.expect("far", "Refused: timed out")
		}
	}
}

func TestHandoffBackHomeBeforeTheVerdict(t *testing.T) {
	s := handoffStart(t, host.Config{})
	s.launch("home", "ada")
	s.send("home", "ada", "far")
	s.HandoffPost(s.intercept()...)
	s.step(1)
	s.intercept() // the verdict
	s.send("far", "ada", "home")
	s.settle()
	s.expect("home", "Departed", "Completed", "Arrived")
	s.expect("far", "Arrived", "Departed", "Completed")
}

func TestHandoffOfTwinsThatSwapPlacesEnds(t *testing.T) {
	s := handoffStart(t, host.Config{})
	s.launch("home", "ada")
	s.launch("far", "ada")
	s.send("home", "ada", "far")
	s.send("far", "ada", "home")
	s.settle()
	s.expect("home", "Departed", "Refused", "Returned")
	s.expect("far", "Departed", "Refused", "Returned")
}

func TestHandoffReasonsAndAdjustment(t *testing.T) {
	heard := map[string]*[]string{"home": {}, "far": {}, "shut": {}}
	s := handoffStart(t, host.Config{Game: handoffGame(t, func(p *game.Plugin) {
		game.React(p, "Place", func(r *game.Reaction, e game.Arrived) error {
			game.Set(r, e.Root, transform.At(-50, 0, 0))
			return nil
		}, game.Writes[transform.Local]())
		game.Load(p, schedule.Module{Name: "witness", Setup: func(plan *schedule.Schedule) {
			w := plan.World()
			hear := func(what string, e ecs.Entity) {
				if local, ok := ecs.Of[transform.Local](w).Get(e); ok && what == "enter" {
					what = fmt.Sprint("enter at ", local.Position.X)
				}
				log := heard[game.SectorOf(w).Name()]
				*log = append(*log, fmt.Sprint(what, " ", w.Reason()))
			}
			ecs.Of[handoffHull](w).OnAdd(func(e ecs.Entity, _ *handoffHull) { hear("add", e) })
			ecs.Of[handoffHull](w).OnRemove(func(e ecs.Entity, _ *handoffHull) { hear("remove", e) })
			schedule.Match(plan.Add("witness"), ecs.NewQuery1[handoffHull](w)).
				Enter(func(e ecs.Entity, _ ecs.Row1[handoffHull]) { hear("enter", e) }).
				Exit(func(e ecs.Entity, _ ecs.Row1[handoffHull]) { hear("exit", e) })
		}})
	})})
	s.launch("home", "ada")
	s.step(1)
	s.send("home", "ada", "shut")
	s.step(6)
	s.send("home", "ada", "far")
	s.step(6)
	s.do("far", func(*ecs.World) {})
	s.crash()
	s.step(1)
	handoffEqual(t, "what is heard", heard, map[string]*[]string{
		"home": {"add ordinary", "enter at 1 ordinary", "remove departing", "exit departing", "add arriving", "enter at 1 arriving", "remove departing", "exit departing"},
		"far":  {"add arriving", "enter at -50 arriving", "add loading", "enter at -50 loading"},
		"shut": {},
	})
}

type (
	// handoffBody and handoffRope hold a place in their world's handoffPhysics.
	handoffBody    struct{ Handle int }
	handoffRope    struct{ Handle int }
	handoffPhysics struct{ Values []int }
	handoffGlow    struct{ On bool }
)

func handoffPolicy[T ~struct{ Handle int }]() snapshot.Custom[T, int] {
	physics := func(at snapshot.Site) *handoffPhysics { return ecs.ResourceOf[handoffPhysics](at.World).Mut() }
	return snapshot.Custom[T, int]{
		Capture: func(at snapshot.Site, v *T) (int, error) { return physics(at).Values[handoffBody(*v).Handle], nil },
		Materialize: func(at snapshot.Site, value int) (T, error) {
			physics(at).Values = append(physics(at).Values, value)
			return T{len(physics(at).Values) - 1}, nil
		},
		Release: func(at snapshot.Site, v *T) { physics(at).Values[handoffBody(*v).Handle] = -1 },
	}
}

func TestHandoffFollowsCopyPolicies(t *testing.T) {
	s := handoffStart(t, host.Config{Game: handoffGame(t, func(p *game.Plugin) {
		game.DefineComponent[handoffGlow](p, "Glow", game.Transient())
		game.Load(p, schedule.Module{Name: "physics", Setup: func(plan *schedule.Schedule) {
			w := plan.World()
			ecs.ResourceOf[handoffPhysics](w).Set(handoffPhysics{})
			ecs.Of[handoffBody](w)
			ecs.RelationOf[handoffRope](w)
			snapshot.SetPolicy[handoffPhysics](w, snapshot.Never)
			snapshot.SetPolicy[handoffBody](w, handoffPolicy[handoffBody]())
			snapshot.SetPolicy[handoffRope](w, handoffPolicy[handoffRope]())
		}})
	})})
	values := func(w *ecs.World) []int { return ecs.ResourceOf[handoffPhysics](w).Mut().Values }
	var ship, post ecs.Entity
	s.do("home", func(w *ecs.World) {
		ecs.ResourceOf[handoffPhysics](w).Set(handoffPhysics{[]int{70, 5}})
		ship, _ = s.ship(w, "ada")
		post = w.Spawn()
		s.ok(w.SetKey(post, "post"), ecs.Of[handoffBody](w).Set(ship, handoffBody{0}), ecs.Of[handoffGlow](w).Set(ship, handoffGlow{true}))
		s.ok(ecs.RelationOf[handoffRope](w).Set(post, ship, handoffRope{1}))
	})
	s.send("home", "ada", "shut")
	s.send("home", "post", "shut")
	s.crash()
	s.settle()
	s.do("shut", func(w *ecs.World) { handoffEqual(t, "a refused body", values(w), []int{-1}) })
	s.do("home", func(w *ecs.World) {
		rope, tied := ecs.RelationOf[handoffRope](w).Get(post, ship)
		handoffEqual(t, "the body and the rope", values(w), []int{70, 5})
		handoffEqual(t, "the rope", []any{rope, tied}, []any{handoffRope{1}, true})
		handoffEqual(t, "a transient component", ecs.Of[handoffGlow](w).Has(ship), false)
	})
	s.send("home", "ada", "far")
	s.settle()
	s.do("far", func(w *ecs.World) { handoffEqual(t, "the body", values(w), []int{70}) })
}

type (
	handoffLitres struct {
		Litres int
		Filler ecs.Entity
	}
	handoffMillilitres struct {
		Millilitres int
		Filler      ecs.Entity
	}
)

func handoffOldGame(t *testing.T) *game.Game {
	return handoffGame(t, func(p *game.Plugin) { game.DefineComponent[handoffLitres](p, "Fuel") })
}

func handoffNewGame(t *testing.T) *game.Game {
	return handoffGame(t, func(p *game.Plugin) {
		game.DefineComponent[handoffMillilitres](p, "Fuel", game.Stored(save.Migrate(1, func(old handoffLitres) (handoffMillilitres, error) {
			return handoffMillilitres{1000 * old.Litres, old.Filler}, nil
		})))
	})
}

func TestHandoffMigratesOnArrivalAndOnReturn(t *testing.T) {
	for to, end := range map[string]string{"far": "far", "shut": "home"} {
		s := handoffStart(t, host.Config{Game: handoffOldGame(t)})
		s.launch("far", "native")
		ship, gun := s.launch("home", "ada")
		s.do("home", func(w *ecs.World) { s.ok(ecs.Of[handoffLitres](w).Set(ship, handoffLitres{3, gun})) })
		s.send("home", "ada", to)
		handoffMust(t, s.Close(t.Context()))

		// A program that could not take the tree back does not start.
		s.config.Game = handoffGame(t)
		if _, err := host.Start(t.Context(), s.config); !errors.Is(err, ecs.ErrUnknown) || !strings.Contains(err.Error(), "sea.Fuel") {
			t.Errorf("a game without the type gives %v", err)
		}
		s.config.Game = handoffNewGame(t)
		s.start()
		s.settle()
		s.do(end, func(w *ecs.World) {
			fuel, _ := ecs.Of[handoffMillilitres](w).Get(handoffFind(w, "ada"))
			handoffEqual(t, "the fuel in "+end, fuel, handoffMillilitres{3000, handoffFind(w, "ada/gun")})
		})
	}
}

func TestHandoffFromANewerProgramIsRefused(t *testing.T) {
	older, newer := handoffStart(t, host.Config{Game: handoffOldGame(t)}), handoffStart(t, host.Config{Game: handoffNewGame(t)})
	ship, _ := newer.launch("home", "ada")
	newer.do("home", func(w *ecs.World) { newer.ok(ecs.Of[handoffMillilitres](w).Set(ship, handoffMillilitres{})) })
	newer.send("home", "ada", "far")
	older.HandoffPost(newer.intercept()...)
	older.step(1)
	newer.HandoffPost(older.intercept()...)
	newer.settle()
	older.expect("far", "Refused: stored in version 2")
	newer.expect("home", "Departed", "Returned: stored in version 2")
	newer.located("ada", "home")
}

func TestHandoffMessagesArriveOnceOrBounce(t *testing.T) {
	s := handoffStart(t, host.Config{})
	coins := func(sector string) (n int) {
		s.do(sector, func(w *ecs.World) { n = ecs.ResourceOf[handoffPurse](w).Mut().Coins })
		return n
	}
	s.do("home", func(w *ecs.World) {
		for _, remit := range []handoffRemit{{"far", 5}, {"far", 13}, {"nowhere", 100}, {"home", 200}, {"far", 7}} {
			game.SectorOf(w).Emit(remit)
		}
	})
	offers := s.intercept()
	s.HandoffPost(append(offers, offers...)...)
	s.settle()
	s.crash()
	s.HandoffPost(offers...)
	s.settle()
	s.expect("home", "Remit", "Remit", "Remit", "Remit", "Remit", "Bounced: no such sector", "Bounced: is this sector", "Bounced: unlucky")
	s.expect("far", "Payment", "Refused: unlucky", "Payment")
	handoffEqual(t, "coins", []int{coins("home"), coins("far")}, []int{-12, 12})

	s.do("home", func(w *ecs.World) { game.SectorOf(w).Send("far", handoffPayment{13, strings.Repeat("x", 1<<20-16)}) })
	s.settle()
	s.expect("home", "Bounced: unlucky")
	handoffEqual(t, "coins after the largest message has bounced", coins("home"), 1)
}

type handoffLookout struct{ Seen []bool }

func TestHandoffReplayKnowsWhatIsInTransit(t *testing.T) {
	look := func(r *game.Reaction, root ecs.Entity) error {
		tower, _ := r.Lookup("tower")
		lookout, _ := game.Get[handoffLookout](r, tower)
		game.Set(r, tower, handoffLookout{append(lookout.Seen, r.InTransit(root), r.KeyInTransit("ada"))})
		return nil
	}
	s := handoffNew(t, host.Config{Game: handoffGame(t, func(p *game.Plugin) {
		game.DefineTrait[handoffLookout](p, "Lookout")
		writes := game.Writes[handoffLookout]()
		game.React(p, "Out", func(r *game.Reaction, e game.Departed) error { return look(r, e.Root) }, writes)
		game.React(p, "Back", func(r *game.Reaction, e game.Returned) error { return look(r, e.Root) }, writes)
		game.React(p, "Gone", func(r *game.Reaction, e game.Completed) error { return look(r, e.Root) }, writes)
		game.React(p, "Come", func(r *game.Reaction, e game.Arrived) error { return look(r, e.Root) }, writes)
	})}, nil)
	for _, name := range []string{"home", "far", "shut"} {
		handoffMust(t, s.Add(t.Context(), name, func(w *ecs.World) error { return w.SetKey(w.Spawn(), "tower") }))
	}
	s.harbour()
	for _, to := range []string{"shut", "far"} {
		s.send("home", "ada", to)
		s.restart()
		s.settle()
	}
	s.do("home", func(w *ecs.World) {
		lookout, _ := ecs.Of[handoffLookout](w).Get(handoffFind(w, "tower"))
		handoffEqual(t, "in transit", lookout.Seen, []bool{true, true, false, false, true, true, false, false})
	})
	handoffMust(t, s.Close(t.Context()))
	for sector, want := range map[string]int{"home": 4, "far": 1, "shut": 1} {
		events, err := host.Replay(t.Context(), s.config.Game, s.disk, sector)
		handoffMust(t, err)
		handoffEqual(t, "the events replayed in "+sector, events, want)
	}
}
