package host_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/transform"
)

// handoffHarbour is the ship "ada", with edges of every kind to and from its neighbours.
type handoffHarbour struct{ ship, gun, dock, buoy, drone, barge, ghost ecs.Entity }

func (h handoffHarbour) all() []ecs.Entity {
	return []ecs.Entity{h.ship, h.gun, h.dock, h.buoy, h.drone, h.barge, h.ghost}
}

func (s *handoffSea) harbour() (h handoffHarbour, picture []string) {
	s.do("home", func(w *ecs.World) {
		h.dock, h.buoy, h.drone = w.Spawn(transform.At(100, 0, 0)), w.Spawn(handoffHull{}), w.Spawn(transform.At(0, 0, 2))
		h.barge, h.ghost = w.Spawn(handoffHull{}), w.Spawn(handoffHull{})
		h.ship, h.gun = s.ship(w, "ada")
		ecs.Of[handoffHull](w).Mut(h.ship).Friend = h.buoy
		ecs.Of[handoffHull](w).Mut(h.buoy).Friend = h.ship
		space, sees, aims := transform.Of(w), ecs.RelationOf[handoffSees](w), ecs.RelationOf[handoffAims](w)
		bound, leads := ecs.RelationOf[handoffBound](w), ecs.RelationOf[handoffLeads](w)
		sockets := ecs.Of[transform.Sockets](w)
		s.ok(
			w.SetKey(h.dock, "dock"), w.SetKey(h.drone, "drone"), w.SetKey(h.barge, "barge"),
			sockets.Set(h.dock, transform.Sockets{"berth": transform.At(0, 10, 0)}), sockets.Set(h.ship, transform.Sockets{"pad": transform.At(0, 0, 4)}),
			ecs.RelationOf[handoffOwns](w).Add(h.dock, h.ship),
			space.AttachToSocket(h.ship, h.dock, "berth", transform.KeepLocal), space.AttachToSocket(h.drone, h.ship, "pad", transform.KeepLocal),
			sees.Set(h.gun, h.buoy, handoffSees{1}), sees.Set(h.gun, h.ship, handoffSees{2}), sees.Set(h.buoy, h.gun, handoffSees{3}), sees.Set(h.buoy, h.ship, handoffSees{4}),
			aims.Set(h.ship, h.buoy, handoffAims{h.gun}), aims.Set(h.buoy, h.ship, handoffAims{h.drone}),
			bound.Add(h.ghost, h.gun), bound.Add(h.ghost, h.ship), bound.Add(h.gun, h.dock), ecs.RelationOf[handoffTowed](w).Add(h.barge, h.ship),
			leads.Add(h.buoy, h.ship), leads.Add(h.ship, h.barge), ecs.RelationOf[handoffPicks](w).Add(h.buoy, h.gun),
		)
		picture = handoffPicture(w, h.all()...)
	})
	return h, picture
}

func (s *handoffSea) standsAt(w *ecs.World, e ecs.Entity, x, y, z float64) {
	s.t.Helper()
	pose, err := transform.Of(w).Pose(e)
	s.ok(err)
	handoffEqual(s.t, fmt.Sprint("the position of ", e), pose.Translation(), geom.Vec3{X: x, Y: y, Z: z})
}

// handoffInterruptions runs a test with each thing that may happen to a source while it waits.
func handoffInterruptions(t *testing.T, config host.Config, test func(t *testing.T, s *handoffSea, interrupt func())) {
	for name, interrupt := range map[string]func(*handoffSea){
		"running":   func(*handoffSea) {},
		"crashed":   (*handoffSea).crash,
		"restarted": (*handoffSea).restart,
		"unloaded":  func(s *handoffSea) { handoffMust(s.t, s.Unload(s.t.Context(), "home")) },
	} {
		t.Run(name, func(t *testing.T) {
			s := handoffStart(t, config)
			test(t, s, func() { interrupt(s) })
		})
	}
}

func TestHandoffHoldsIDsKeysAndCapacity(t *testing.T) {
	handoffInterruptions(t, host.Config{EntityLimit: 3}, func(t *testing.T, s *handoffSea, interrupt func()) {
		ship, gun := s.launch("home", "ada")
		s.send("home", "ada", "far")
		interrupt()
		s.do("home", func(w *ecs.World) {
			handoffEqual(t, "in transit", []bool{w.InTransit(ship), w.InTransit(gun), w.KeyInTransit("ada"), w.KeyInTransit("ada/gun")}, []bool{true, true, true, true})
			handoffEqual(t, "here", []bool{w.Alive(ship), handoffFind(w, "ada") != 0, w.Len() > 0}, []bool{false, false, false})
			s.ok(w.Clear())
			other := w.Spawn(handoffHull{})
			_, full := w.AllocateID()
			for want, got := range map[error]error{
				ecs.ErrEntityLimit: full, ecs.ErrKeyInUse: w.SetKey(other, "ada/gun"), ecs.ErrIDInUse: w.SpawnAt(ship),
				ecs.ErrNotReserved: w.ReleaseID(gun), ecs.ErrDead: w.Destroy(ship),
			} {
				if !errors.Is(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
			}
		})
		s.settle()
		interrupt()
		s.do("home", func(w *ecs.World) {
			handoffEqual(t, "in transit", w.InTransit(ship) || w.KeyInTransit("ada"), false)
			if next, nextGun := s.ship(w, "ada"); next == ship || nextGun == gun || next == 0 {
				t.Errorf("%v and %v are followed by %v and %v", ship, gun, next, nextGun)
			}
		})
	})
}

func TestHandoffReturnRestoresEverything(t *testing.T) {
	handoffInterruptions(t, host.Config{}, func(t *testing.T, s *handoffSea, interrupt func()) {
		h, before := s.harbour()
		for range 2 {
			s.send("home", "ada", "shut")
			interrupt()
			s.do("home", func(w *ecs.World) {
				handoffEqual(t, "outsiders", w.Len(), 5)
				s.standsAt(w, h.drone, 101, 10, 6)
			})
			s.settle()
			interrupt()
			s.expect("home", "Departed", "Returned: keep out")
			s.expect("shut", "Refused: keep out")
			s.do("home", func(w *ecs.World) { handoffEqual(t, "the harbour", handoffPicture(w, h.all()...), before) })
			s.do("shut", func(w *ecs.World) { handoffEqual(t, "what is left of it", w.Len(), 0) })
		}
	})
}

func TestHandoffCompletionCleansUp(t *testing.T) {
	handoffInterruptions(t, host.Config{}, func(t *testing.T, s *handoffSea, interrupt func()) {
		h, _ := s.harbour()
		s.launch("far", "native") // so that the old ids mean something there
		s.launch("far", "other")
		var loyal, fickle ecs.Entity
		s.do("home", func(w *ecs.World) {
			loyal, fickle = w.Spawn(), w.Spawn()
			s.ok(w.SetParent(loyal, h.barge), ecs.RelationOf[handoffTowed](w).Add(fickle, h.ship))
		})
		s.send("home", "ada", "far")
		s.do("home", func(w *ecs.World) { s.ok(ecs.RelationOf[handoffTowed](w).Add(fickle, h.dock)) })
		interrupt()
		s.settle()
		s.expect("home", "Departed", "Completed")
		s.do("home", func(w *ecs.World) {
			handoffEqual(t, "bound to it", w.Alive(h.barge) || w.Alive(h.ghost) || w.Alive(loyal), false)
			handoffEqual(t, "the others", w.Len(), 4)
		})
		s.do("far", func(w *ecs.World) {
			ship, gun := handoffFind(w, "ada"), handoffFind(w, "ada/gun")
			hull, _ := ecs.Of[handoffHull](w).Get(ship)
			handoffEqual(t, "the hull", hull, handoffHull{Name: "ada", Gun: gun})
			handoffEqual(t, "what the gun sees", ecs.RelationOf[handoffSees](w).Targets(gun), []ecs.Entity{ship})
			handoffEqual(t, "in a socket", ecs.Of[transform.Socket](w).Has(ship), false)
			handoffEqual(t, "entities", w.Len(), 6)
			s.standsAt(w, gun, 101, 11, 0)
		})
	})
}

func TestHandoffArrivalLeavesOutsidersBehind(t *testing.T) {
	s := handoffStart(t, host.Config{})
	h, _ := s.harbour()
	s.do("home", func(w *ecs.World) { s.ok(transform.Of(w).Detach(h.ship, transform.KeepWorld)) }) // so one form of it serves
	s.launch("far", "native")
	s.send("home", "ada", "far")
	s.settle()
	s.do("far", func(w *ecs.World) {
		hull, _ := ecs.Of[handoffHull](w).Get(handoffFind(w, "ada"))
		handoffEqual(t, "the hull", hull, handoffHull{Name: "ada", Gun: handoffFind(w, "ada/gun")})
		handoffEqual(t, "entities", w.Len(), 4)
		s.standsAt(w, hull.Gun, 101, 11, 0)
	})
}

func TestHandoffReturnToAChangedWorld(t *testing.T) {
	s := handoffStart(t, host.Config{})
	h, _ := s.harbour()
	s.send("home", "ada", "shut")
	s.do("home", func(w *ecs.World) {
		s.ok(w.Destroy(h.dock), ecs.RelationOf[handoffAims](w).Add(h.buoy, h.barge), ecs.RelationOf[handoffLeads](w).Add(h.barge, h.buoy))
		s.ok(ecs.Of[transform.Local](w).Set(h.drone, transform.At(7, 7, 7)))
		w.Spawn() // in the dock's slot
	})
	s.settle()
	s.crash()
	s.do("home", func(w *ecs.World) {
		handoffEqual(t, "its parents", ecs.RelationOf[ecs.ChildOf](w).TargetCount(h.ship), 0)
		handoffEqual(t, "in a socket", ecs.Of[transform.Socket](w).Has(h.ship), false)
		s.standsAt(w, h.gun, 101, 11, 0)
		s.standsAt(w, h.drone, 7, 7, 7)
		handoffEqual(t, "what carries the drone", ecs.RelationOf[transform.AttachedTo](w).Targets(h.drone), []ecs.Entity{h.ship})
		handoffEqual(t, "a newer exclusive edge", ecs.RelationOf[handoffAims](w).Targets(h.buoy), []ecs.Entity{h.barge})
		leads := ecs.RelationOf[handoffLeads](w)
		handoffEqual(t, "the edges of a cycle", []bool{leads.Has(h.ship, h.barge), leads.Has(h.buoy, h.ship)}, []bool{true, false})
	})
}

func TestHandoffKeepsEdgesBetweenTreesInTransit(t *testing.T) {
	for _, order := range [][]string{{"ada", "dock", "drone", "barge"}, {"barge", "drone", "ada", "dock"}, {"ada/gun", "drone", "ada", "barge"}} {
		for _, reversed := range []bool{false, true} {
			t.Run(fmt.Sprint(order, reversed), func(t *testing.T) {
				s := handoffStart(t, host.Config{})
				h, before := s.harbour()
				s.do("home", func(w *ecs.World) {
					// These edges ask for a parent, which may be away when they come back.
					s.ok(ecs.RelationOf[handoffPicks](w).RemoveAll(h.buoy))
					before = handoffPicture(w, h.all()...)
					for _, key := range order {
						game.SectorOf(w).Handoff(handoffFind(w, key), "shut")
					}
				})
				s.HandoffPost(s.intercept()...)
				s.step(1)
				verdicts := s.intercept()
				handoffEqual(t, "verdicts", len(verdicts), len(order))
				for n := range verdicts {
					if reversed {
						n = len(verdicts) - 1 - n
					}
					s.HandoffPost(verdicts[n])
					s.step(1)
					s.restart()
				}
				s.do("home", func(w *ecs.World) { handoffEqual(t, "the harbour", handoffPicture(w, h.all()...), before) })
				handoffEqual(t, "pending edges", len(s.stored("home").Ledger.Under("edges/")), 0)
			})
		}
	}
}

func TestHandoffReturnedTreeOutlivesAParentThatHasGone(t *testing.T) {
	s := handoffStart(t, host.Config{})
	_, gun := s.launch("home", "ada")
	s.send("home", "ada/gun", "shut")
	s.step(1)
	s.send("home", "ada", "far")
	s.settle()
	s.expect("home", "Departed", "Departed", "Returned", "Completed")
	s.do("home", func(w *ecs.World) { s.standsAt(w, gun, 1, 1, 0) })
	handoffEqual(t, "pending edges", len(s.stored("home").Ledger.Under("edges/")), 0)
}

func TestHandoffKeepsItsIDsFromAHookThatSpawns(t *testing.T) {
	s := handoffStart(t, host.Config{Game: handoffGame(t, func(p *game.Plugin) {
		game.Load(p, schedule.Module{Name: "busy", Setup: func(s *schedule.Schedule) {
			w := s.World()
			// It runs as the drone is compensated, just after the tree has gone.
			ecs.Of[transform.Local](w).OnSet(func(ecs.Entity, *transform.Local) {
				if w.Reason() == ecs.Departing {
					w.Spawn()
				}
			})
		}})
	})})
	h, before := s.harbour()
	s.send("home", "ada", "shut")
	s.settle()
	s.do("home", func(w *ecs.World) {
		handoffEqual(t, "the harbour", handoffPicture(w, h.all()...), before)
		handoffEqual(t, "entities", w.Len(), 8)
	})
}
