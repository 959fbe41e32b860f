//go:build !js

package main

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/testkit/browsertest"
	"github.com/orrery/orrery/transform"
	"github.com/orrery/orrery/web"
)

var whole = flag.Bool("whole", false, "build the predictor and play with it, and show that each check fails in a game that lacks what it checks")

// TestPlayThroughASlowLink plays in Chromium with a round trip of 100 ms, give or take 20. Without -whole it only
// has two players meet at a border, with no predictor.
func TestPlayThroughASlowLink(t *testing.T) {
	t.Parallel()
	browser := browsertest.Start(t)
	if !*whole {
		m := startMatch(t, browser, shared.Plugin())
		meetAtABorder(m, m.join(), 1)
		m.runByTouch()
		return
	}

	const presses, crossings, shots = 20, 10, 20
	predictor := web.PredictorFrom(t.Context(), shared.Plugin)
	m := startMatch(t, browser, shared.Plugin(), predictor)
	if hits := m.shoot(shots); hits < shots-1 {
		t.Errorf("%d of %d beams have hit", hits, shots)
	}
	if frames := m.framesUntilKeysShow(presses); slices.Max(frames) > 2 {
		t.Errorf("keys have shown after these numbers of frames: %v", frames)
	}
	if corrections := m.cross(crossings); corrections != 0 {
		t.Errorf("%d crossings have caused %d corrections, the last of %s", crossings, corrections, browsertest.Eval[string](m.tab, "JSON.stringify(arena.me.lastCorrection)"))
	}
	if corrections := m.slideOverABorder(); corrections != 0 {
		t.Errorf("a wall of the next cell has caused %d corrections", corrections)
	}
	m.moveTo(start)
	m.runByTouch()
	other := m.join()
	meetAtABorder(m, other, 6)
	lootAndDescend(m, other)
	other.tab.Close()

	m.moveTo(start)
	m.tab.Click("#lag")
	const roundTrip = `(async (start) => { await arena.client.locate("nobody").catch(() => {}); return performance.now() - start })(performance.now())`
	if took := browsertest.Eval[float64](m.tab, roundTrip); took < 270 {
		t.Errorf("with the page's lag added to the link's, a round trip takes only %g ms", took)
	}
	m.tab.Click("#lag")
	m.tab.Click("#predict")
	m.tab.WaitText("#status", "Waiting for the server")
	if frames := m.framesUntilKeysShow(3); slices.Min(frames) <= 2 {
		t.Errorf("without prediction, keys have shown after these numbers of frames: %v", frames)
	}
	m.tab.Close()

	faulty := shared.PluginWithRewind(time.Nanosecond)
	game.React(faulty, "nudge", func(r *game.Reaction, e game.Arrived) error {
		pose, _ := game.Get[transform.Local](r, e.Root)
		pose.Position.Y += 0.001
		game.Set(r, e.Root, pose)
		return nil
	}, game.Writes[transform.Local]())
	m = startMatch(t, browser, faulty, predictor)
	if hits := m.shoot(5); hits > 1 {
		t.Errorf("with no rewind, %d of 5 beams have hit", hits)
	}
	if m.cross(2) == 0 {
		t.Error("a hero that is nudged as it arrives has not been corrected")
	}
}

// meetAtABorder has two players shoot each other over a border. Then one watches the other cross it.
func meetAtABorder(west, east *match, crossings int) {
	west.moveTo(geom.XY(border-2, 36))
	east.moveTo(geom.XY(border+2, 36))
	const other = `arena.scene.heroes.find((hero) => hero !== arena.scene.mine)`
	for _, m := range []*match{west, east} {
		m.tab.Wait(fmt.Sprintf(`Math.abs(%s?.x - %d) < 2.1`, other, border))
		m.aim(other)
	}
	// A hero that has been put somewhere is drawn there at once, but a beam is judged at the time that all else is drawn at.
	browsertest.Eval[chromedp.Void](west.tab, `new Promise((resolve) => setTimeout(resolve, arena.motion.delay + 50))`)
	west.tapUntil("Space", other+"?.health < 1")
	east.tapUntil("Enter", other+"?.health < 1")
	for _, m := range []*match{west, east} {
		m.tab.Wait(`arena.scene.heroes.length === 2 && arena.scene.heroes.every(({ health }) => health < 1)`)
	}

	browsertest.Eval[chromedp.Void](east.tab, `window.drawn = []; void requestAnimationFrame(function note() {
		drawn.push({ At: arena.scene.at, Drawn: arena.scene.heroes.filter((hero) => hero !== arena.scene.mine) });
		requestAnimationFrame(note);
	})`)
	// A page that has stalled catches up with all that moves, border or not. So a jump beside a stall is measured again.
	const attempts, stall = 3, 100
	side := []string{"<", ">"}[crossings%2]
	for attempt := 1; ; attempt++ {
		west.runOverABorder(crossings)
		east.tab.Wait(fmt.Sprintf(`%[1]s.x %[2]s %[3]d && arena.view.place(%[1]s.id).sector === %[4]q`, other, side, border, west.sector()))
		jump, pause := checkFrames(west.t, browsertest.Eval[[]frame](east.tab, "drawn.splice(0)"))
		if !*whole || jump <= shared.HeroRadius { // without -whole, the test shares the machine
			return
		}
		if pause < stall || attempt == attempts {
			west.t.Errorf("a crossing hero has jumped by %.2f", jump)
			return
		}
	}
}

// frame has the other heroes that a page has drawn at a time, in milliseconds.
type frame struct {
	At    float64
	Drawn []struct{ ID, X float64 }
}

// checkFrames fails unless one running hero is in every frame, under one id. It returns the most that the hero has moved
// further than it can run, and the longest time between two frames.
func checkFrames(t *testing.T, frames []frame) (jump, pause float64) {
	const speed = 8.0 / 1000
	for i, f := range frames {
		if len(f.Drawn) != 1 || f.Drawn[0].ID == 0 || f.Drawn[0].ID != frames[0].Drawn[0].ID {
			t.Fatalf("frame %d of a crossing has %v, and the first %v", i, f.Drawn, frames[0].Drawn)
		}
		if i > 0 {
			last := frames[i-1]
			jump = max(jump, math.Abs(f.Drawn[0].X-last.Drawn[0].X)-speed*(f.At-last.At))
			pause = max(pause, f.At-last.At)
		}
	}
	t.Logf("in %d frames, up to %.0f ms apart, a crossing hero has moved at most %.2f further than it can run", len(frames), pause, jump)
	return jump, pause
}

// lootAndDescend picks an item up, and goes through the page's buttons: the inventory, a party and a dungeon.
func lootAndDescend(m, friend *match) {
	m.moveTo(lootAt)
	m.tab.WaitText("#potion span", "1")
	m.tab.Wait(`arena.scene.loot.length === 0 && arena.scene.mine.health < 1`)
	m.moveTo(geom.XY(35, 41))
	friend.moveTo(geom.XY(37, 41))
	friend.tab.WaitText("#party", "Join")
	friend.tap("KeyF")
	friend.tab.WaitText("#party", "Leave")
	for _, player := range []*match{m, friend} {
		player.tab.Click("#gate")
		player.tab.WaitText("#gate", "Leave the dungeon")
	}
	m.tab.Wait(`arena.scene.heroes.length === 2 && arena.scene.monsters.length === 10 && arena.me.prediction === "on"`)
	m.tab.WaitText("#potion span", "1")
	m.tap("Digit1")
	m.tab.Wait(`arena.scene.mine.health === 1 && document.querySelector("#potion").disabled`)
	m.tap("KeyE")
	m.tab.Wait(`arena.scene.heroes.length === 1 && arena.scene.gate?.Out === false`)
}
