package controller_test

import (
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/transform"
)

func TestControlPassesToAnotherEntityWithoutGliding(t *testing.T) {
	for _, name := range []string{"beside it", "in its place", "in another sector"} {
		t.Run(name, func(t *testing.T) {
			r, c := play(t, "east")
			spawn := func(w *ecs.World) error {
				w.Spawn(game.Controller{Player: "ada"}, transform.At(0, 100, 0), Trail{}, Legs{speed})
				return nil
			}
			want := 2
			if name == "in another sector" {
				r.edit("east", spawn)
				r.run(200 * time.Millisecond)
			}
			r.editHero(func(w *ecs.World, e ecs.Entity) error {
				must(t, ecs.Of[game.Controller](w).Remove(e))
				if name == "in its place" {
					want = 1
					must(t, w.Destroy(e))
				}
				if name == "in another sector" {
					return nil
				}
				return spawn(w)
			})
			r.run(time.Second, func() {
				for _, at := range drawn[Trail](c) {
					if at.Y != 0 && at.Y != 100 {
						t.Fatalf("at %v an entity is drawn at %v", r.now, at)
					}
				}
			})
			if heroes := drawn[Trail](c); len(heroes) != want {
				t.Errorf("%v are drawn", heroes)
			}
			c.expectCorrections(0)
		})
	}
}

func TestAComponentIsDrawnAsSoonAsItIsPredictedToComeOrGo(t *testing.T) {
	r, c := play(t)
	for _, duck := range []bool{true, false} {
		c.next.Duck = duck
		r.run(tick + grain)
		r.run(time.Second, func() {
			if got := drawn[Ducking](c); len(got) > 1 || (len(got) == 1) != duck {
				t.Fatalf("at %v, with Duck %v, %v are ducking", r.now, duck, got)
			}
		})
	}
	c.expectCorrections(0)
}

func TestASpawnStaysPredictedAcrossABorder(t *testing.T) {
	for _, news := range [][2]string{{"east", ""}, {"east", "west"}, {"east", "east"}, {"closed", ""}} {
		t.Run(news[0]+", late "+news[1], func(t *testing.T) {
			r, c := play(t, "east")
			c.lateNews[news[1]] = 60 * time.Millisecond
			r.run(2 * time.Second)
			c.next.Throw = true
			r.run(15 * tick)
			r.edit("west", func(w *ecs.World) error {
				for bolt := range ecs.NewQuery1[Bolt](w).All() {
					game.SectorOf(w).Handoff(bolt, news[0])
				}
				return nil
			})
			const reach = (boltLife - 5) * boltSpeed * float64(tick) / float64(time.Second)
			if got := flight(r, c); got < reach || len(c.Predictor.Spawns()) != 0 {
				t.Errorf("it flies %v of %v, and leaves %d spawns", got, reach, len(c.Predictor.Spawns()))
			}
		})
	}
}

func TestASpawnThatLeavesForAnUnwatchedSectorIsForgotten(t *testing.T) {
	r, c := play(t)
	c.next.Throw = true
	r.run(10 * tick)
	r.edit("west", func(w *ecs.World) error {
		for bolt := range ecs.NewQuery1[Bolt](w).All() {
			game.SectorOf(w).Handoff(bolt, "east")
		}
		return nil
	})
	flight(r, c)
	if len(c.Predictor.Spawns()) != 0 {
		t.Errorf("%d spawns are left", len(c.Predictor.Spawns()))
	}
}

func TestAStepThatPanicsIsReportedOnceAndCorrectsNothing(t *testing.T) {
	r, c := play(t)
	var reports []error
	r.tripping, c.Predictor.Report = true, func(err error) { reports = append(reports, err) }
	c.next.Trip, c.next.Fire, c.next.Throw = true, true, true
	r.run(3 * tick)
	c.next.Trip = false
	r.run(time.Second, c.glide(1.2))
	if len(reports) != 1 || !strings.Contains(reports[0].Error(), "tripped") || len(c.shots)+len(drawn[Bolt](c)) != 0 {
		t.Errorf("the reports are %v, and the effects %v", reports, c.shots)
	}
	c.expectCorrections(0)
}
