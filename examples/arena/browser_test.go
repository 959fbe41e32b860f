//go:build !js

package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/server"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/lag"
	"github.com/orrery/orrery/internal/testkit/browsertest"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
	"github.com/orrery/orrery/web"
)

var whole = flag.Bool("whole", false, "build the predictor and play with it, and show that each check fails in a game that lacks what it checks")

// TestPlayThroughASlowLink plays in Chromium with a round trip of 100 ms, give or take 20. Without -whole it only
// runs and shoots, with no predictor.
func TestPlayThroughASlowLink(t *testing.T) {
	t.Parallel()
	browser := browsertest.Start(t)
	if !*whole {
		m := startMatch(t, browser, shared.Plugin())
		if m.shoot(3) == 0 {
			t.Error("no beam has hit")
		}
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
	m.runByTouch()
	m.tab.Do(chromedp.EmulateViewport(1280, 800))
	m.rest()
	m.tab.Screenshot("arena")
	m.tab.Do(chromedp.EmulateViewport(390, 800))
	m.rest()
	m.tab.Screenshot("arena-phone")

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

// match is one player, alone with a target that circles the hero's start.
type match struct {
	t     *testing.T
	tab   *browsertest.Tab
	beams chan shared.Beamed
}

// circling moves every monster round the hero's start at 6 units a second, which is its own width in 170 ms.
func circling() schedule.Module {
	return schedule.Module{Name: "circling", Setup: func(s *schedule.Schedule) {
		targets := ecs.NewQuery1[transform.Local](s.World(), ecs.With[shared.Monster]())
		s.Add("circle").Run(func(tick schedule.Tick) {
			for _, row := range targets.All() {
				row.Get().Position = geom.XY(-3, -2).Add(geom.Heading(1.5 * tick.Time.Seconds()).Rotate(geom.XY(4, 0)))
			}
		})
	}}
}

func startMatch(t *testing.T, browser *browsertest.Browser, p *game.Plugin, predictor ...web.Option) *match {
	m := &match{t: t, beams: make(chan shared.Beamed, 1000)}
	game.Load(p, circling())
	game.Locatable(p, func(game.Player, string) bool { return false }) // a refusal serves to time a round trip
	g, err := server.Game(p)
	check(t, err)
	onEvent := func(e host.Event) {
		if beam, ok := e.Payload.(shared.Beamed); ok {
			m.beams <- beam
		}
	}
	h, err := host.Start(t.Context(), host.Config{Game: g, Interval: shared.Tick, FrameInterval: frameInterval, OnEvent: onEvent})
	check(t, err)
	t.Cleanup(func() { check(t, h.Close(context.Background())) })
	for _, sector := range server.Sectors {
		check(t, h.Add(t.Context(), sector, func(w *ecs.World) error {
			server.SeedWalls(w)
			if sector == server.Lobby {
				w.Spawn(shared.Monster{}, shared.Health{Left: 1e6, Full: 1e6}, spatial.Sphere{Radius: 0.5}, transform.At(1, -2, 0))
			}
			return nil
		}))
	}
	handler := routes(g, h, predictor...)
	withheld, servePredictor := context.WithCancel(t.Context())
	defer servePredictor()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".wasm") {
			<-withheld.Done()
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	link, err := lag.Listen(site.Listener.Addr().String(), lag.Delay{RoundTrip: 100 * time.Millisecond, Jitter: 20 * time.Millisecond}, 1)
	check(t, err)
	t.Cleanup(link.Close)

	m.tab = browser.Open("http://" + link.Addr())
	m.tab.Do(chromedp.EmulateViewport(480, 320)) // it draws with no GPU

	// The game can be played before the predictor has come. A key that is tapped counts for one tick.
	m.tab.Wait(`arena.me.status === "active" && arena.scene.mine`)
	browsertest.Eval[chromedp.Void](m.tab, `for (const type of ["keydown", "keyup"]) dispatchEvent(new KeyboardEvent(type, { code: "KeyS" }))`)
	m.tab.Wait(`arena.scene.mine.y > -2`)
	if predictor != nil {
		m.tab.Wait(`arena.me.prediction === "loading"`)
		servePredictor()
		m.tab.Wait(`arena.me.prediction === "on"`)
	}
	return m
}

func call[P any](m *match, command cdp.Command[P, cdp.Empty], parameters P) {
	m.tab.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, command, parameters)
		return err
	}))
}

// hold presses a key, and returns the function that lets go of it.
func (m *match) hold(code string) (release func()) {
	call(m, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Code: code})
	return func() { call(m, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyUp", Code: code}) }
}

// rest waits until the hero is drawn where the server has it, and has been for ten frames.
func (m *match) rest() {
	browsertest.Eval[bool](m.tab, `(async () => {
		for (let still = 0, last; still < 10; last = arena.scene.mine?.x) {
			await new Promise(requestAnimationFrame);
			const { me: { place }, client, scene: { mine } } = arena;
			const x = place && client.mirror(place.sector).pose(place.entity)?.[0][3];
			still = mine?.x === last && Math.abs(last - x) < 0.01 ? still + 1 : 0;
		}
		return true;
	})()`)
}

// framesUntilKeysShow returns, for each press, the number of the first frame after it in which the hero has moved that way.
func (m *match) framesUntilKeysShow(presses int) (frames []int) {
	for press := range presses {
		m.rest()
		browsertest.Eval[chromedp.Void](m.tab, `void (window.shown = new Promise((resolve) => addEventListener("keydown", async ({ code }) => {
			const from = arena.scene.mine.x, way = code === "KeyD" ? 1 : -1;
			let frames = 0;
			for (; !((arena.scene.mine?.x - from) * way > 0.001); frames++) await new Promise(requestAnimationFrame);
			resolve(frames);
		}, { once: true })))`)
		release := m.hold([]string{"KeyA", "KeyD"}[press%2])
		frames = append(frames, browsertest.Eval[int](m.tab, "shown"))
		release()
	}
	m.t.Logf("frames until a key shows: %v", frames)
	return frames
}

// cross runs back and forth over a border, and returns how many corrections that has caused.
func (m *match) cross(times int) int {
	m.rest()
	before := browsertest.Eval[int](m.tab, "arena.me.corrections")
	for range times {
		code, beyond := "KeyD", "north-east"
		if browsertest.Eval[string](m.tab, "arena.me.place.sector") == beyond {
			code, beyond = "KeyA", "north-west"
		}
		release := m.hold(code)
		m.tab.Wait(fmt.Sprintf(`arena.me.place.sector === %q && arena.me.prediction === "on"`, beyond))
		release()
	}
	m.rest()
	corrections := browsertest.Eval[int](m.tab, "arena.me.corrections") - before
	m.t.Logf("%d crossings, %d corrections", times, corrections)
	return corrections
}

// shoot keeps the mouse on the target as it is drawn, fires some beams, and returns how many the server counts as hits.
func (m *match) shoot(shots int) (hits int) {
	m.rest()
	browsertest.Eval[bool](m.tab, `new Promise((resolve) => {
		window.aiming = true;
		requestAnimationFrame(function aim() {
			const { x: clientX, y: clientY } = arena.camera.project(arena.scene.monsters[0]);
			dispatchEvent(new PointerEvent("pointermove", { pointerType: "mouse", clientX, clientY }));
			if (aiming) requestAnimationFrame(aim);
			resolve(true);
		});
	})`)
	release := m.hold("Space")
	for range shots {
		select {
		case beam := <-m.beams:
			if beam.Target != 0 {
				hits++
			}
		case <-time.After(time.Minute):
			m.t.Fatal("no beam has been fired")
		}
	}
	release()
	browsertest.Eval[bool](m.tab, "aiming = false")
	m.t.Logf("%d of %d beams have hit", hits, shots)
	return hits
}

// runByTouch drags a thumb up the left of the screen.
func (m *match) runByTouch() {
	from := browsertest.Eval[float64](m.tab, "arena.scene.mine.y")
	touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
		call(m, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)})
	}
	touch("touchStart", &input.TouchPoint{X: 60, Y: 240})
	touch("touchMove", &input.TouchPoint{X: 60, Y: 200})
	m.tab.Wait(fmt.Sprintf("arena.scene.mine.y < %g", from-0.5))
	touch("touchEnd")
}
