package replicator_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

type (
	// A cloaked entity is for its owner, a misty one for those nearby, and a veiled one for all while it is lifted.
	cloaked struct{}
	misty   struct{}
	veiled  struct{ Lifted bool }
	// survey asks for all that the player saw.
	survey struct{}
)

const (
	seenTick    = 50 * time.Millisecond
	seenHistory = 6 // ticks
)

// lookout is a sector in which Ada has a sight at the origin.
type lookout struct {
	*gametest.Scenario
	t *testing.T
	// change is called in each tick.
	change func(*ecs.World)
}

var lookingAda = game.Player{ID: "ada"}

func newLookout(t *testing.T, poseViewers ...game.Viewers) *lookout {
	l := &lookout{t: t, change: func(*ecs.World) {}}
	p := game.NewPlugin("lookout", "1.0.0")
	game.Load(p, spatial.Module(spatial.History(seenHistory*seenTick)), schedule.Module{Name: "change", Setup: func(s *schedule.Schedule) {
		s.Add("change").Run(func(schedule.Tick) { l.change(s.World()) })
	}})
	game.Configure[transform.Local](p, game.Replicated(poseViewers...))
	game.DefineComponent[cloaked](p, "Cloaked")
	game.DefineComponent[misty](p, "Misty")
	game.DefineComponent[veiled](p, "Veiled")
	game.Restrict[cloaked](p, game.ItsOwner())
	game.Restrict[misty](p, game.Nearby())
	game.Restrict[veiled](p, game.Where(func(c *game.Check, e ecs.Entity) bool {
		v, _ := game.Get[veiled](c, e)
		return v.Lifted
	}))
	game.DefineRequest[survey, string](p, "Survey")
	game.Answer(p, func(c *game.Check, _ survey) (string, error) { return fmt.Sprint(allIn(c.SpaceAsSeen())), nil })
	g, err := game.New(p)
	if err != nil {
		t.Fatal(err)
	}
	l.Scenario = gametest.New(t, g)
	return l
}

func allIn(v spatial.View) (found []ecs.Entity) {
	for _, hit := range v.Within(nil, geom.Vec3{}, math.Inf(1)) {
		found = append(found, hit.Entity)
	}
	slices.Sort(found)
	return found
}

func (l *lookout) rewind(ticks int) {
	w := (*core.World)(l.World())
	rules.EngineOf(w).SetViewTime("ada", w.Clock().Time-time.Duration(ticks)*seenTick)
}

// expect checks what a request and a system find, some ticks back.
func (l *lookout) expect(ticks int, want ...ecs.Entity) {
	l.t.Helper()
	l.rewind(ticks)
	got, err := game.ReplyOf[string](l.Request(lookingAda, survey{}).Result)
	bySystem := allIn(game.SectorOf(l.World()).SpaceAsSeenBy("ada"))
	if err != nil || got != fmt.Sprint(want) || !slices.Equal(bySystem, want) {
		l.t.Fatalf("%d ticks back a check finds %s and a system %v, want %v (%v)", ticks, got, bySystem, want, err)
	}
}

func toggle[T any](w *ecs.World, e ecs.Entity, value T) error {
	if ecs.Of[T](w).Has(e) {
		return ecs.Of[T](w).Remove(e)
	}
	return ecs.Of[T](w).Set(e, value)
}

// inSight is the model of what Ada sees.
func inSight(w *ecs.World, e ecs.Entity, parents map[ecs.Entity]ecs.Entity, privatePoses bool) bool {
	isNear := func(e ecs.Entity) bool {
		local, _ := ecs.Of[transform.Local](w).Get(e)
		return local.Position.X < 10
	}
	isHers := func(e ecs.Entity) bool { return ecs.Of[game.Owner](w).Has(e) || ecs.Of[game.Owner](w).Has(parents[e]) }
	if privatePoses && !isHers(e) && !isNear(e) {
		return false
	}
	for ; e != 0; e = parents[e] {
		veil, isVeiled := ecs.Of[veiled](w).Get(e)
		if ecs.Of[cloaked](w).Has(e) && !isHers(e) || ecs.Of[misty](w).Has(e) && !isNear(e) || isVeiled && !veil.Lifted {
			return false
		}
	}
	return true
}

func TestARewoundSearchFindsJustWhatHasStayedInSight(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		privatePoses, random := seed%2 == 1, rand.New(rand.NewPCG(seed, 1))
		var viewers []game.Viewers
		if privatePoses {
			viewers = []game.Viewers{game.ItsOwner(), game.Nearby()}
		}
		l := newLookout(t, viewers...)
		var all []ecs.Entity
		parents := map[ecs.Entity]ecs.Entity{}
		l.Seed(func(w *ecs.World) error {
			all = append(all, w.Spawn(transform.At(0, 0, 0), game.Owner{Player: "ada"}, game.Sight{Range: 10}))
			for range 40 {
				parent, child := w.Spawn(transform.At(1, 0, 0)), w.Spawn(transform.At(1, 0, 0))
				all, parents[child] = append(all, parent, child), parent
				if err := ecs.RelationOf[ecs.ChildOf](w).Set(child, parent, ecs.ChildOf{}); err != nil {
					return err
				}
			}
			return nil
		})
		l.Watch(lookingAda)
		for range seenHistory + 1 {
			l.Tick(seenTick)
		}
		l.change = func(w *ecs.World) {
			for range 8 {
				e := all[1+random.IntN(len(all)-1)]
				err := []func() error{
					func() error { return toggle(w, e, cloaked{}) },
					func() error { return toggle(w, e, misty{}) },
					func() error { return toggle(w, e, veiled{random.IntN(2) == 0}) },
					func() error { return toggle(w, e, game.Owner{Player: "ada"}) },
					func() error {
						return ecs.Of[transform.Local](w).Set(e, transform.At(float64(1+random.IntN(2)*50), 0, 0))
					},
				}[random.IntN(5)]()
				if err != nil {
					t.Error(err)
				}
			}
		}
		// hiddenAt has the last tick after which each entity was out of sight.
		hiddenAt := map[ecs.Entity]int{}
		for tick := 100; tick < 160; tick++ {
			l.Tick(seenTick)
			back := random.IntN(seenHistory + 3)
			var want []ecs.Entity
			for _, e := range all {
				if !inSight(l.World(), e, parents, privatePoses) {
					hiddenAt[e] = tick
				}
				if hiddenAt[e] < tick-min(back, seenHistory) {
					want = append(want, e)
				}
			}
			l.expect(back, want...)
		}
	}
}

func TestAPlayerWhoHasJustComeSawOnlyWhatWasPublic(t *testing.T) {
	l := newLookout(t)
	var open, hers, revealed ecs.Entity
	l.Seed(func(w *ecs.World) error {
		open, hers = w.Spawn(transform.At(0, 0, 0)), w.Spawn(transform.At(0, 0, 0), cloaked{}, game.Owner{Player: "ada"})
		revealed = w.Spawn(transform.At(0, 0, 0), cloaked{})
		return nil
	})
	l.Watch(game.Player{ID: "bo"})
	for range 3 {
		l.Tick(seenTick)
	}
	l.expect(0) // she does not watch
	l.change = func(w *ecs.World) { _ = ecs.Of[cloaked](w).Remove(revealed) }
	l.Tick(seenTick)
	l.Watch(lookingAda)
	l.Tick(seenTick)
	l.expect(0, open, hers, revealed)
	l.expect(2, open)
}

func TestWhatHasBeenHiddenSinceTheLastFrameIsNotFound(t *testing.T) {
	l := newLookout(t)
	var parent, child ecs.Entity
	l.Seed(func(w *ecs.World) error {
		parent, child = w.Spawn(transform.At(0, 0, 0)), w.Spawn(transform.At(0, 0, 0))
		return ecs.RelationOf[ecs.ChildOf](w).Set(child, parent, ecs.ChildOf{})
	})
	l.Watch(lookingAda)
	l.Tick(seenTick)
	l.expect(0, parent, child)
	var found []ecs.Entity
	l.change = func(w *ecs.World) { found = allIn(game.SectorOf(w).SpaceAsSeenBy("ada")) }
	if err := ecs.Of[cloaked](l.World()).Set(parent, cloaked{}); err != nil {
		t.Fatal(err)
	}
	l.Tick(seenTick)
	if found != nil {
		t.Errorf("it has found %v", found)
	}
}
