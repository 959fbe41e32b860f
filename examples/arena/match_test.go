//go:build !js

package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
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

// border is where the town ends in the east.
const border = 2 * shared.CellSize

var start, lootAt = geom.XY(36, 36), geom.XY(27, 45)

// match is a player in a game that has a potion, and one target which circles the heroes' start.
type match struct {
	t     *testing.T
	host  *host.Host
	open  func() *browsertest.Tab
	tab   *browsertest.Tab
	beams chan shared.Beamed
}

func seedMatch(w *ecs.World, cell game.Cell) error {
	if cell.Sector == server.Town {
		w.Spawn(shared.Monster{}, shared.Health{Left: 1e6, Full: 1e6}, spatial.Sphere{Radius: 0.5}, transform.At(40, 36, 0))
		w.Spawn(shared.Loot{Kind: shared.Potion}, transform.Local{Position: lootAt})
	}
	return server.SeedScenery(w, cell)
}

// circling moves the town's monsters round the hero's start at 6 units a second, which is its own width in 170 ms.
func circling() schedule.Module {
	return schedule.Module{Name: "circling", Setup: func(s *schedule.Schedule) {
		targets := ecs.NewQuery1[transform.Local](s.World(), ecs.With[shared.Monster]())
		s.Add("circle").Run(func(tick schedule.Tick) {
			if game.SectorOf(s.World()).Name() != server.Town {
				return
			}
			for _, row := range targets.All() {
				row.Get().Position = start.Add(geom.Heading(1.5 * tick.Time.Seconds()).Rotate(geom.XY(4, 0)))
			}
		})
	}}
}

func startMatch(t *testing.T, browser *browsertest.Browser, p *game.Plugin, predictor ...web.Option) *match {
	m := &match{t: t, beams: make(chan shared.Beamed, 1000)}
	game.Load(p, circling())
	game.Locatable(p, func(game.Player, string) bool { return false }) // a refusal serves to time a round trip
	g, err := server.Game(p, seedMatch)
	check(t, err)
	onEvent := func(e host.Event) {
		if beam, ok := e.Payload.(shared.Beamed); ok {
			m.beams <- beam
		}
	}
	h, err := host.Start(t.Context(), host.Config{Game: g, Interval: shared.Tick, FrameInterval: frameInterval, OnEvent: onEvent})
	check(t, err)
	t.Cleanup(func() { check(t, h.Close(context.Background())) })
	m.host = h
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

	m.open = func() *browsertest.Tab { return browser.Open("http://" + link.Addr()) }
	m = m.join()

	// The game can be played before the predictor has come. A key that is tapped counts for one tick.
	m.tapUntil("KeyS", `arena.scene.mine?.y > 36`)
	if predictor != nil {
		m.tab.Wait(`arena.me.prediction === "loading"`)
		servePredictor()
		m.tab.Wait(`arena.me.prediction === "on"`)
	}
	return m
}

// join returns a further player of the same game.
func (m *match) join() *match {
	player := *m
	player.tab = m.open()
	player.tab.Do(chromedp.EmulateViewport(480, 320)) // it draws with no GPU
	player.tab.Wait(`arena.me.status === "active" && arena.scene.mine`)
	return &player
}

func (m *match) sector() string { return browsertest.Eval[string](m.tab, "arena.me.place.sector") }

// moveTo has the server put the hero somewhere, and waits until it is drawn there.
func (m *match) moveTo(at geom.Vec3) {
	m.rest() // or inputs that are on their way would move it on
	key := "hero/" + browsertest.Eval[string](m.tab, "arena.client.session.player")
	for moved := false; !moved; {
		place, _ := m.host.Locate(key)
		check(m.t, m.host.Do(m.t.Context(), place.Sector, func(w *ecs.World) error {
			var hero ecs.Entity
			if hero, moved = w.Lookup(key); moved {
				ecs.Of[transform.Local](w).Mut(hero).Position = at
			}
			return nil
		}))
	}
	m.tab.Wait(fmt.Sprintf(`Math.hypot(arena.scene.mine?.x - %g, arena.scene.mine?.y - %g) < 0.02 && arena.me.place.sector === "arena-%d-%d"`,
		at.X, at.Y, int(at.X/shared.CellSize), int(at.Y/shared.CellSize)))
}

func (m *match) tap(code string) {
	const script = `for (const type of ["keydown", "keyup"]) dispatchEvent(new KeyboardEvent(type, { code: %q }))`
	browsertest.Eval[chromedp.Void](m.tab, fmt.Sprintf(script, code))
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
		for (let still = 0, last; still < 10; last = arena.scene.mine) {
			await new Promise(requestAnimationFrame);
			const { me: { place }, client, scene: { mine } } = arena;
			const pose = place && client.mirror(place.sector).pose(place.entity);
			const agreed = pose && mine && Math.hypot(mine.x - pose[0][3], mine.y - pose[1][3]) < 0.015;
			still = agreed && mine.x === last?.x && mine.y === last.y ? still + 1 : 0;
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

// corrections returns how many an action causes.
func (m *match) corrections(action func()) int {
	m.rest()
	before := browsertest.Eval[int](m.tab, "arena.me.corrections")
	action()
	m.rest()
	return browsertest.Eval[int](m.tab, "arena.me.corrections") - before
}

// runOverABorder runs back and forth over the town's eastern border.
func (m *match) runOverABorder(times int) {
	for range times {
		code, beyond := "KeyD", "arena-2-1"
		if m.sector() == beyond {
			code, beyond = "KeyA", server.Town
		}
		release := m.hold(code)
		m.tab.Wait(fmt.Sprintf(`arena.me.place.sector === %q`, beyond))
		release()
	}
}

// cross returns how many corrections some crossings cause.
func (m *match) cross(times int) int {
	m.moveTo(geom.XY(border-2, 36))
	corrections := m.corrections(func() { m.runOverABorder(times) })
	m.tab.Wait(`arena.me.prediction === "on"`)
	m.t.Logf("%d crossings, %d corrections", times, corrections)
	return corrections
}

// slideOverABorder runs into a wall that belongs to the next cell, and along it into that. It returns the corrections.
func (m *match) slideOverABorder() int {
	m.moveTo(geom.XY(26, 31))
	return m.corrections(func() {
		defer m.hold("KeyW")()
		m.tab.Wait(`arena.scene.mine.y < 29.51`)
		m.rest()
		m.tab.Wait(`Math.abs(arena.scene.mine.y - 29.5) < 0.01`)
		defer m.hold("KeyA")()
		m.tab.Wait(`arena.me.place.sector === "arena-0-1"`)
	})
}

// aim keeps the mouse on a figure as it is drawn, for as long as the page's variable aiming is true.
func (m *match) aim(figure string) {
	browsertest.Eval[bool](m.tab, `new Promise((resolve) => {
		window.aiming = true;
		requestAnimationFrame(function aim() {
			const { x: clientX, y: clientY } = arena.camera.project(`+figure+` ?? { x: 0, y: 0 });
			dispatchEvent(new PointerEvent("pointermove", { pointerType: "mouse", clientX, clientY }));
			if (aiming) requestAnimationFrame(aim);
			resolve(true);
		});
	})`)
}

// tapUntil taps a key until a condition holds. On a busy machine one tap may not do: a server that has had no input for
// 250 ms skips those that have piled up. The taps are far apart, so that there is seldom one too many.
func (m *match) tapUntil(code, condition string) {
	const maxTaps = 10
	holdsSoon := fmt.Sprintf(`(async () => {
		const holds = () => %s;
		for (let frames = 0; frames < 120 && !holds(); frames++) await new Promise(requestAnimationFrame);
		return holds();
	})()`, condition)
	for tap := range maxTaps {
		m.tap(code)
		if browsertest.Eval[bool](m.tab, holdsSoon) {
			return
		}
		m.t.Logf("tap %d of %s has had no effect", tap+1, code)
	}
	m.t.Fatalf("%d taps of %s have not led to %s", maxTaps, code, condition)
}

// shoot fires some beams at the target, and returns how many the server counts as hits.
func (m *match) shoot(shots int) (hits int) {
	m.rest()
	m.aim("arena.scene.monsters[0]")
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
