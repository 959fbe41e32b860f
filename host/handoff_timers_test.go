package host_test

import (
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/store"
)

func TestATreeTakesItsTimers(t *testing.T) {
	for name, interrupt := range map[string]func(*handoffSea){"calmly": func(*handoffSea) {}, "over a crash": (*handoffSea).crash} {
		t.Run(name, func(t *testing.T) {
			s := timerSea(t)
			s.launch("far", "other") // so that the ids differ
			buoy, _ := s.launch("home", "buoy")
			s.do("home", func(w *ecs.World) {
				ship, gun := s.ship(w, "ada")
				dead := w.Spawn()
				// It leaves with what is asked for later in the same call, too.
				game.SectorOf(w).Handoff(ship, "far")
				dueIn(w, 10, timerDue{"members", ship, gun})
				dueIn(w, 11, timerDue{"a dead outsider", ship, dead})
				dueIn(w, 13, timerDue{"a living outsider", buoy, ship})
				dueIn(w, 14, timerDue{Reason: "nobody"})
				held := timerBuff{dueIn(w, 12, timerDue{"held", ship, buoy}), map[string][]game.Timer{"x": {0, dueIn(w, 15, timerDue{Reason: "deep"})}}}
				s.ok(ecs.Of[timerBuff](w).Set(gun, held), w.Destroy(dead))
			})
			interrupt(s)
			s.step(3)
			interrupt(s)
			s.settle()
			s.forget()
			s.step(20)
			s.expect("home", "Due: a living outsider", "Due: nobody")
			s.expect("far", "Due: members", "Due: a dead outsider", "Due: held", "Due: deep")
			var gun ecs.Entity
			s.do("far", func(w *ecs.World) { gun = handoffFind(w, "ada/gun") })
			handoffEqual(t, "the marks", s.marks("far", "ada"), []timerMark{
				{"members", 10 * time.Second, gun}, {"a dead outsider", 11 * time.Second, 0}, {"held", 12 * time.Second, 0},
			})
			s.mustReplay()
		})
	}
}

func TestAHandleCancelsOnlyItsOwnTimer(t *testing.T) {
	s := timerSea(t)
	s.do("far", func(w *ecs.World) { dueIn(w, 10, timerDue{Reason: "a stranger's"}) })
	s.do("home", func(w *ecs.World) {
		ship, _ := s.ship(w, "ada")
		s.ok(ecs.Of[timerBuff](w).Set(ship, timerBuff{Ends: dueIn(w, 10, timerDue{Reason: "ada's"})}))
		game.SectorOf(w).Handoff(ship, "far")
	})
	s.settle()
	s.do("far", func(w *ecs.World) {
		buff, _ := ecs.Of[timerBuff](w).Get(handoffFind(w, "ada"))
		game.SectorOf(w).Cancel(buff.Ends)
	})
	s.forget()
	s.step(20)
	s.expect("home")
	s.expect("far", "Due: a stranger's")
}

func TestATimerWaitsForTheOutcomeOfAHandoff(t *testing.T) {
	for to, ends := range map[string]string{"far": "far", "shut": "home"} {
		t.Run(to, func(t *testing.T) {
			s := timerSea(t)
			buoy, _ := s.launch("home", "buoy")
			ship, gun := s.launch("home", "ada")
			s.do("home", func(w *ecs.World) {
				dueIn(w, 1, timerDue{Reason: "early", Who: ship})
				dueIn(w, 1, timerDue{"shared", buoy, ship})
				game.SectorOf(w).Handoff(ship, to)
			})
			s.do("home", func(w *ecs.World) { dueIn(w, 2, timerDue{"set meanwhile", ship, gun}) })
			s.intercept()
			s.intercept()
			s.crash()
			s.step(1)
			handoffEqual(t, "the marks meanwhile", s.marks("home", "buoy"), nil)
			s.settle()
			s.step(2)
			s.do(ends, func(w *ecs.World) { gun = handoffFind(w, "ada/gun") })
			handoffEqual(t, "the ship's marks", s.marks(ends, "ada"), []timerMark{{"early", time.Second, 0}, {"set meanwhile", 2 * time.Second, gun}})
			handoffEqual(t, "the buoy's marks", s.marks("home", "buoy"), []timerMark{{"shared", time.Second, ship}})
			s.mustReplay()
		})
	}
}

func TestACancellationFollowsATimer(t *testing.T) {
	for name, travel := range map[string]func(s *handoffSea){
		"in transit":    func(s *handoffSea) { s.send("home", "ada", "far") },
		"on its return": func(s *handoffSea) { s.send("home", "ada", "shut") },
		"two sectors on": func(s *handoffSea) {
			handoffMust(s.t, s.Add(s.t.Context(), "further", nil))
			s.send("home", "ada", "far")
			s.settle()
			s.send("far", "ada", "further")
			s.settle()
			s.restart()
		},
		"back again": func(s *handoffSea) {
			s.send("home", "ada", "far")
			s.settle()
			s.send("far", "ada", "home")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := timerSea(t)
			ship, _ := s.launch("home", "ada")
			var once, repeating game.Timer
			s.do("home", func(w *ecs.World) {
				once = dueIn(w, 20, timerDue{Reason: "cancelled", Who: ship})
				repeating = game.SectorOf(w).EmitEvery(20*time.Second, timerDue{Reason: "cancelled too", Who: ship})
				dueIn(w, 20, timerDue{Reason: "kept", Who: ship})
			})
			travel(s)
			s.do("home", func(w *ecs.World) {
				game.SectorOf(w).Cancel(once)
				game.SectorOf(w).Cancel(repeating)
			})
			s.crash()
			s.step(30)
			at, _ := s.Locate("ada")
			handoffEqual(t, "the marks", s.marks(at.Sector, "ada"), []timerMark{{"kept", 20 * time.Second, 0}})
		})
	}
}

func TestATreeWithNoKeyThatOvertakesItsVerdictKeepsItsTimer(t *testing.T) {
	s := timerSea(t, func(p *game.Plugin) {
		game.React(p, "Turn", func(r *game.Reaction, e game.Arrived) error {
			if e.From == "home" {
				r.Handoff(e.Root, "home")
			}
			return nil
		})
	})
	s.do("home", func(w *ecs.World) {
		e := w.Spawn()
		dueIn(w, 30, timerDue{Reason: "once", Who: e})
		game.SectorOf(w).Handoff(e, "far")
	})
	s.HandoffPost(s.intercept()[:1]...)
	s.step(1)
	for _, m := range s.intercept() {
		if m.Verdict == nil && m.To == "home" {
			s.HandoffPost(m)
		}
	}
	s.step(1)
	s.settle()
	s.forget()
	s.step(40)
	s.expect("home", "Due: once")
	s.expect("far")
}

func TestASectorRefusesATreeWithATimerThatItCannotFire(t *testing.T) {
	s, older := timerSea(t), handoffStart(t, host.Config{Store: store.NewMemory()})
	s.do("home", func(w *ecs.World) {
		ship, _ := s.ship(w, "ada")
		dueIn(w, 10, timerDue{Who: ship})
		game.SectorOf(w).Handoff(ship, "far")
	})
	older.HandoffPost(s.intercept()...)
	older.step(1)
	older.expect("far", "Refused: sea.Due")
	older.located("ada", "nowhere")
}

func TestATimerFollowsATreeThatHasGoneOn(t *testing.T) {
	for _, crash := range []bool{false, true} {
		s := timerSea(t)
		handoffMust(t, s.Add(t.Context(), "further", nil))
		_, gun := s.launch("home", "ada")
		s.send("home", "ada", "far")
		s.do("home", func(w *ecs.World) { dueIn(w, 50, timerDue{Reason: "late", Who: gun}) })
		// The tree goes on to a third sector before the first hears anything.
		withoutHome := func() {
			for range 4 {
				s.HandoffPost(slices.DeleteFunc(s.intercept(), func(m handoff.Message) bool { return m.To == "home" })...)
				s.step(1)
			}
		}
		withoutHome()
		s.send("far", "ada", "further")
		withoutHome()
		s.do("far", func(*ecs.World) {})
		handoffEqual(t, "the trails", len(s.stored("far").Ledger.Under("trail/")), 1)
		if crash {
			s.crash()
		}
		s.step(60)
		handoffEqual(t, "the marks", s.marks("further", "ada/gun"), []timerMark{{"late", 50 * time.Second, 0}})
	}
}

// relay delivers the mail that keep picks, and loses the rest, for some steps.
func (s *handoffSea) relay(steps int, keep func(handoff.Message) bool) {
	for range steps {
		s.HandoffPost(slices.DeleteFunc(s.HandoffIntercept(), func(m handoff.Message) bool { return !keep(m) })...)
		s.step(1)
	}
}

func TestATimerCatchesUpHoweverFarItsTreeHasGone(t *testing.T) {
	// With no keys the tree can pass through home, which still has it in transit.
	route := []string{"far", "b", "c", "far", "b", "home", "c", "d"}
	for name, interrupt := range map[string]func(*handoffSea){"calmly": func(*handoffSea) {}, "over crashes": (*handoffSea).crash} {
		t.Run(name, func(t *testing.T) {
			var root ecs.Entity
			s := timerSea(t, func(p *game.Plugin) {
				game.React(p, "Note", func(_ *game.Reaction, e game.Arrived) error { root = e.Root; return nil })
			})
			for _, sector := range []string{"b", "c", "d"} {
				handoffMust(t, s.Add(t.Context(), sector, nil))
			}
			s.do("home", func(w *ecs.World) {
				root = w.Spawn()
				game.SectorOf(w).Handoff(root, "far")
			})
			s.do("home", func(w *ecs.World) { dueIn(w, 500, timerDue{Reason: "late", Who: root}) })
			notTheFirstVerdict := func(m handoff.Message) bool { return m.From != "far" || m.To != "home" }
			s.relay(4, notTheFirstVerdict)
			for n, to := range route[1:] {
				s.do(route[n], func(w *ecs.World) { game.SectorOf(w).Handoff(root, to) })
				s.relay(6, notTheFirstVerdict)
				s.do(route[n], func(*ecs.World) {})
				interrupt(s)
				// A further offer brings the floor, which must not have passed the tree.
				s.do(route[n], func(w *ecs.World) { game.SectorOf(w).Send(to, timerDue{Reason: "floor"}) })
				s.relay(6, notTheFirstVerdict)
			}
			s.do("d", func(w *ecs.World) { s.ok(w.SetKey(root, "ada")) })
			s.relay(3, func(handoff.Message) bool { return true })
			interrupt(s)
			s.settle()
			s.forget()
			s.step(500)
			handoffEqual(t, "the marks", s.marks("d", "ada"), []timerMark{{"late", 500 * time.Second, 0}})
			for _, sector := range []string{"home", "far", "b", "c"} {
				s.expect(sector)
			}
		})
	}
}

func TestACancellationDoesNotCutOffATimerThatFollows(t *testing.T) {
	s := timerSea(t)
	handoffMust(t, s.Add(t.Context(), "further", nil))
	ship, _ := s.launch("home", "ada")
	var packed game.Timer
	s.do("home", func(w *ecs.World) { packed = dueIn(w, 50, timerDue{Reason: "cancelled", Who: ship}) })
	s.send("home", "ada", "far")
	s.do("home", func(w *ecs.World) {
		game.SectorOf(w).Cancel(packed)
		dueIn(w, 50, timerDue{Reason: "late", Who: ship})
	})
	const timersAlone = 5
	notTheTimer := func(m handoff.Message) bool { return len(m.Parcel) == 0 || m.Parcel[0] != timersAlone }
	s.relay(8, notTheTimer)
	s.send("far", "ada", "further")
	s.relay(8, notTheTimer)
	s.step(50)
	handoffEqual(t, "the marks", s.marks("further", "ada"), []timerMark{{"late", 50 * time.Second, 0}})
}

type timerStop struct {
	Who  ecs.Entity
	Beat game.Timer
}

func (timerStop) Audience() game.Audience { return game.ServerOnly() }

func TestATimerTakesTheTimersThatItsEventHolds(t *testing.T) {
	s := timerSea(t, func(p *game.Plugin) {
		game.DefineEvent[timerStop](p, "Stop")
		game.React(p, "Halt", func(r *game.Reaction, e timerStop) error { r.Cancel(e.Beat); return nil })
	})
	ship, _ := s.launch("home", "ada")
	s.do("home", func(w *ecs.World) {
		dueIn(w, 15, timerStop{ship, game.SectorOf(w).EmitEvery(10*time.Second, timerDue{Reason: "beat"})})
	})
	s.send("home", "ada", "far")
	s.settle()
	s.forget()
	s.step(40)
	s.expect("home")
	s.expect("far", "Due: beat", "Stop")
}

func TestAHandleIsNotRewoundWithoutItsTimer(t *testing.T) {
	type fuse struct{ Ends game.Timer }
	bubble(t, "", func(t *testing.T) {
		s := openTown(t, host.Config{Manual: true, Game: till(t, func(p *game.Plugin) { game.DefineComponent[fuse](p, "Fuse", game.Checkpointed()) })})
		s.look(func(w *ecs.World) { s.lay(w, "bomb", fuse{}) })
		var set fuse
		s.look(func(w *ecs.World) {
			set.Ends = dueIn(w, 60, Rang{})
			*ecs.Of[fuse](w).Mut(byKey(w, "bomb")) = set
		})
		same(t, "the handle", valueOf[fuse](s.crashed(), "bomb"), set)
	})
}
