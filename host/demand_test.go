//go:build !js

package host_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/schedule"
)

// withPlots declares the sectors whose names start with "plot". Each is seeded with an entity whose key is its name.
func withPlots(g *game.Game, family rules.SectorFamily) *game.Game {
	family.Has = func(name string) bool { return strings.HasPrefix(name, "plot") }
	family.Seed = func(w *ecs.World, name string) error { return w.SetKey(w.Spawn(), name) }
	inner := rules.Open(g)
	inner.Families = append(inner.Families, &family)
	return g
}

func stateOf(h *host.Host, name string) host.SectorState {
	for _, status := range h.Sectors() {
		if status.Name == name {
			return status.State
		}
	}
	return "missing"
}

func TestAnOfferMakesADeclaredSector(t *testing.T) {
	t.Run("manual", func(t *testing.T) {
		s := handoffStart(t, host.Config{Game: withPlots(handoffGame(t), rules.SectorFamily{})})
		s.launch("home", "ship")
		s.send("home", "ship", "plot7")
		s.settle()
		s.crash()
		s.located("ship", "plot7")
		s.located("plot7", "plot7")
	})
	bubble(t, "live", func(t *testing.T) {
		direct := func(m handoff.Message, deliver func(handoff.Message)) { deliver(m) }
		s := handoffNew(t, host.Config{Game: withPlots(handoffGame(t), rules.SectorFamily{})}, direct)
		s.launch("plot1", "ship")
		s.send("plot1", "ship", "plot2")
		pass(100 * time.Millisecond) // too short for a repeat
		s.located("ship", "plot2")
		s.located("plot2", "plot2")
	})
}

func TestClusterMakesADeclaredSectorOnce(t *testing.T) {
	r := newRing(t, patient)
	g := withPlots(handoffGame(t), rules.SectorFamily{})
	sites := []*site{r.join("a", g), r.join("b", g)}
	for n, s := range sites {
		key := fmt.Sprint("ship", n)
		s.do(fmt.Sprint("plot", n), func(w *ecs.World) error {
			ship := w.Spawn(handoffHull{})
			game.SectorOf(w).Handoff(ship, "plot-shared")
			return w.SetKey(ship, key)
		})
	}
	for _, key := range []string{"ship0", "ship1", "plot-shared"} {
		eventually(t, key+" is in the new sector", func() bool {
			at, _ := sites[0].Locate(key)
			return at == host.Location{Sector: "plot-shared"}
		})
	}
}

func TestPlayersNeitherMakeNorLearnOfDeclaredSectors(t *testing.T) {
	t.Parallel()
	s := openTown(t, host.Config{Game: withPlots(till(t), rules.SectorFamily{})})
	_, err := s.AsPlayer(t.Context(), "ada", protocol.Call{Sector: "plot1", ID: 1}, Pay{N: 1})
	failsWith(t, err, host.ErrNoSector)
	same(t, "the state after a player's call", stateOf(s.Host, "plot1"), "missing")
	s.insist("plot1", "ada", 1, Pay{N: 1})
	same(t, "the listed sectors", s.dial("ada", host.HandlerConfig{}).Sectors(), []string{town})

	for n := range 300 {
		succeed(t, s.Add(t.Context(), fmt.Sprint(n), nil))
	}
	same(t, "how many are listed", len(s.dial("bob", host.HandlerConfig{}).Sectors()), 256)
}

func TestAWakeMakesAndLoadsWhatACallMayNot(t *testing.T) {
	bubble(t, "explicit and hidden", func(t *testing.T) {
		s := startHost(t, host.Config{Game: withPlots(till(t), rules.SectorFamily{Explicit: true, Hidden: true})})
		failsWith(t, s.Do(t.Context(), "plot", nil), host.ErrNoSector)
		for range 2 {
			s.WakeSector("plot")
			s.WakeSector("undeclared")
			pass(50 * time.Second)
			same(t, "the state after a wake", stateOf(s.Host, "plot"), host.Running)
			pass(time.Minute)
			same(t, "the sectors", s.Sectors(), []host.SectorStatus{{Name: "plot", State: host.Unloaded}})
		}
		_, err := s.AsPlayer(t.Context(), "ada", protocol.Call{Sector: "plot", ID: 1}, Pay{N: 1})
		failsWith(t, err, host.ErrNoSector)
	})
}

func TestAnIdleSectorUnloadsByItself(t *testing.T) {
	bubble(t, "idle", func(t *testing.T) {
		s := openTown(t, host.Config{})
		s.pay("ada", 1, 1)
		pass(50 * time.Second)
		s.pay("ada", 2, 2)
		pass(50 * time.Second)
		same(t, "the state within a minute of a call", s.state(), host.Running)
		pass(15 * time.Second)
		same(t, "the state after a minute", s.state(), host.Unloaded)
		s = s.restarted()
		same(t, "the state after a restart", s.state(), host.Unloaded)
		succeed(t, s.Peek(t.Context(), town, func(w *ecs.World) error {
			if _, found := w.Lookup("ada"); !found {
				return errors.New("the account is missing")
			}
			return nil
		}))
		pass(6 * time.Second)
		same(t, "the state after a Peek", s.state(), host.Unloaded)
		succeed(t, s.Unload(t.Context(), town))
		failsWith(t, s.Peek(t.Context(), town, func(*ecs.World) error { return nil }), host.ErrUnloaded)
		s.pay("ada", 3, 3)
	})
	type Mood struct{ Level int }
	type Weather struct{ Rain int }
	for name, set := range map[string]func(*ecs.World){
		"component": func(w *ecs.World) { w.Spawn(Mood{1}) },
		"resource":  func(w *ecs.World) { ecs.ResourceOf[Weather](w).Set(Weather{1}) },
	} {
		bubble(t, "with a transient "+name, func(t *testing.T) {
			s := openTown(t, host.Config{Game: till(t, func(p *game.Plugin) {
				game.DefineComponent[Mood](p, "Mood", game.Transient())
				game.DefineResource[Weather](p, "Weather", game.Transient())
			})})
			pass(3 * time.Minute)
			same(t, "the state without a value", s.state(), host.Unloaded)
			s.look(set)
			pass(3 * time.Minute)
			same(t, "the state with one", s.state(), host.Running)
		})
	}
	for name, config := range map[string]host.Config{
		"busy":  {Game: till(t, eachTick(func(*ecs.World, schedule.Tick) {})), Interval: time.Second},
		"never": {UnloadAfter: -1},
	} {
		bubble(t, name, func(t *testing.T) {
			s := openTown(t, config)
			pass(3 * time.Minute)
			same(t, "the state", s.state(), host.Running)
		})
	}
}

func TestASectorThatNeverIdlesPausesAndUnloads(t *testing.T) {
	for _, manual := range []bool{false, true} {
		bubble(t, fmt.Sprint("manual=", manual), func(t *testing.T) {
			var ticks atomic.Int64
			g := till(t, eachTick(func(*ecs.World, schedule.Tick) { ticks.Add(1) }))
			s := startHost(t, host.Config{Game: withPlots(g, rules.SectorFamily{PauseAfter: 10 * time.Second}), Manual: manual, Interval: time.Second})
			for range 2 {
				s.do("plot", func(*ecs.World) error { return nil })
				for range 80 {
					pass(time.Second)
					if manual {
						succeed(t, s.Step(t.Context()))
					}
				}
				if n := ticks.Swap(0); n < 10 || n > 11 {
					t.Errorf("it has ticked %d times in the ten seconds after a call", n)
				}
				same(t, "the state", stateOf(s.Host, "plot"), host.Unloaded)
			}
		})
	}
}

// Listing the sectors allocates in proportion to them, so the bytes that are allocated count that work.
func TestUnloadedSectorsAddNothingToAStepOrAFailedLookup(t *testing.T) {
	s := openTown(t, host.Config{Game: withPlots(till(t), rules.SectorFamily{}), Manual: true})
	cost := func() uint64 {
		least := uint64(math.MaxUint64)
		for range 20 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			succeed(t, s.Step(t.Context()))
			failsWith(t, s.Do(t.Context(), "tawn", nil), host.ErrNoSector, town)
			runtime.ReadMemStats(&after)
			least = min(least, after.TotalAlloc-before.TotalAlloc)
		}
		return least
	}
	alone := cost()
	for n := range 300 {
		name := fmt.Sprint("plot", n)
		succeed(t, s.Add(t.Context(), name, nil), s.Unload(t.Context(), name))
	}
	if crowded := cost(); crowded > alone+1000 {
		t.Errorf("they allocate %d bytes beside 300 unloaded sectors, and %d beside none", crowded, alone)
	}
}
