package view_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/transform"
)

var (
	seeds  = flag.Uint64("seeds", 4, "how many seeds TestViewIsOnePlace plays")
	update = flag.Bool("update", false, "rewrite testdata/trace.json")
)

// A body must be in the view once it has been well within sight for settleTicks, and gone once it has been well out of it.
// After a break that holds from switchTicks on, as the view first waits for all its snapshots.
const settleTicks, switchTicks, slack = 24, 40, 6 * speed

// checker holds a player's view to the distances on the map.
type checker struct {
	*player
	// near and far count the ticks for which each body has been so, and connected those for which the player has been.
	near, far []int
	connected int
	// ids has the id of each body and of its part, while it is bound to stay.
	ids map[int32][2]ecs.Entity
	// drawn has where each of those was last drawn, from the avatar.
	drawn            map[int32]geom.Vec3
	crossings, exits int
}

func newChecker(w *world) *checker {
	c := &checker{player: newPlayer(w), near: make([]int, len(w.positions)), far: make([]int, len(w.positions))}
	c.ids, c.drawn = map[int32][2]ecs.Entity{}, map[int32]geom.Vec3{}
	c.onHeard = func(u protocol.Update) {
		if u.Outlook != nil {
			c.crossings += len(u.Outlook.Arrivals)
		}
		c.checkStructure()
	}
	ecs.Of[Body](c.client.world()).OnRemove(func(_ ecs.Entity, body *Body) {
		c.exits++
		if _, stays := c.ids[body.N]; stays {
			c.fail("body %d leaves the view", body.N)
		}
	})
	return c
}

func (c *checker) fail(format string, args ...any) {
	c.t.Helper()
	c.t.Fatalf("tick %d: %s", c.world.ticks, fmt.Sprintf(format, args...))
}

// checkStructure returns the ids of each body and its part.
func (c *checker) checkStructure() map[int32][2]ecs.Entity {
	w, found := c.client.world(), map[int32][2]ecs.Entity{}
	for _, e := range c.view.Merged.Engine.World.Entities() {
		body, isBody := ecs.Of[Body](w).Get(e)
		part, isPart := ecs.Of[Part](w).Get(e)
		ids := found[body.N+part.N]
		switch {
		case isBody && ids[0] == 0:
			ids[0] = e
		case isPart && ids[1] == 0:
			ids[1] = e
		default:
			c.fail("%v is a secret, or a second body or part %d", e, body.N+part.N)
		}
		found[body.N+part.N] = ids
	}
	for n, ids := range found {
		part, _ := ecs.Of[Part](w).Get(ids[1])
		if parent, _ := w.Parent(ids[1]); ids[0] == 0 || part.Whole != ids[0] || parent != ids[0] {
			c.fail("body %d is %v, and its part %v names %v and is a child of %v", n, ids[0], ids[1], part.Whole, parent)
		}
	}
	return found
}

func (c *checker) distance(n int) float64 {
	return c.world.between(c.world.positions[0], c.world.positions[n]).Length()
}

func (c *checker) check() {
	count := func(ticks *int, holds bool) {
		*ticks++
		if !holds {
			*ticks = 0
		}
	}
	count(&c.connected, c.online)
	found, steady := c.checkStructure(), c.connected > switchTicks
	for i := range c.near {
		n := int32(i)
		count(&c.near[i], c.distance(i) < sightRange-slack)
		count(&c.far[i], c.distance(i) > 1.05*sightRange+slack)
		ids, stays := c.ids[n]
		switch {
		case c.near[i] == 0:
			delete(c.ids, n)
		case stays && ids != found[n]:
			c.fail("body %d and its part were %v, and are %v", n, ids, found[n])
		case steady && c.near[i] > settleTicks && found[n][0] == 0:
			c.fail("body %d is missing", n)
		case steady && c.near[i] > settleTicks:
			c.ids[n] = found[n]
		}
		if steady && c.far[i] > settleTicks && found[n][0] != 0 {
			c.fail("body %d is in the view, and out of sight", n)
		}
	}
	if ids, stays := c.ids[0]; stays && c.view.Avatar() != ids[0] {
		c.fail("the avatar is %v, and not %v", c.view.Avatar(), ids[0])
	}
	c.checkDrawing()
}

// checkDrawing has each body drawn once and without a jump, as seen from the avatar.
func (c *checker) checkDrawing() {
	at := map[int32]geom.Vec3{}
	for b := range c.scene.Bodies(c.now, reflect.TypeFor[Body]()) {
		n := mem.As[Body](b.Value).N
		if _, twice := at[n]; twice {
			c.fail("body %d is drawn twice", n)
		}
		at[n] = b.Pose.Translation()
	}
	last := c.drawn
	c.drawn = map[int32]geom.Vec3{}
	for n := range c.ids {
		position, drawn := at[n]
		if drawn && c.connected <= switchTicks {
			continue
		}
		c.drawn[n] = position.Sub(at[0])
		// A sector's frames stall for up to eight ticks, and both bodies then catch up.
		if before, known := last[n]; !drawn || known && c.drawn[n].Sub(before).Length() > 20*speed {
			c.fail("body %d is drawn (%v) at %v from the avatar, after %v", n, drawn, c.drawn[n], before)
		}
	}
}

// checkAtRest is exact.
func (c *checker) checkAtRest() {
	found := c.checkStructure()
	for n, position := range c.world.positions {
		pose, seen := ecs.Of[transform.Local](c.client.world()).Get(found[int32(n)][0])
		if d := c.distance(n); seen && (d > 1.05*sightRange || pose.Position.Sub(position).Length() > 0.02) || !seen && d <= sightRange {
			c.fail("body %d is at %v, %v away, and the view has it (%v) at %v", n, position, d, seen, pose.Position)
		}
	}
	if len(c.mirrors) > 9 {
		c.fail("it watches %v", slices.Sorted(maps.Keys(c.mirrors)))
	}
}

// A moment is one tick of a trace.
type moment struct {
	// Connection is "broken" or "open" if that is new.
	Connection string   `json:"connection,omitempty"`
	Messages   []string `json:"messages,omitempty"`
	// View has the avatar, and for each entity its id, its body's number, its parent, its Whole and its sector.
	View    string `json:"view"`
	Watched string `json:"watched"`
}

func (c *client) describe(m *moment) {
	w := c.world()
	m.View, m.Watched = fmt.Sprint(uint64(c.view.Avatar())), fmt.Sprint(slices.Sorted(maps.Keys(c.mirrors)))
	for _, e := range slices.Sorted(slices.Values(c.view.Merged.Engine.World.Entities())) {
		body, _ := ecs.Of[Body](w).Get(e)
		part, _ := ecs.Of[Part](w).Get(e)
		parent, _ := w.Parent(e)
		in, _ := c.view.Place(e)
		m.View += fmt.Sprintf(" %d,%d,%d,%d,%s", uint64(e), body.N+part.N, uint64(parent), uint64(part.Whole), in.Sector())
	}
}

// play passes some ticks with a break in every 120, and returns their trace.
func (c *checker) play(ticks int) (trace []moment) {
	w := c.world
	for range ticks {
		w.ticks++
		c.now = w.now()
		c.review()
		var m moment
		if phase := w.ticks % 120; !w.resting && phase == 80 {
			m.Connection = "broken"
			c.setOnline(false)
		} else if !c.online && (phase == 95 || w.resting) {
			m.Connection = "open"
			c.setOnline(true)
		}
		w.advance()
		c.tellOfAvatar()
		c.check()
		m.Messages, c.heard = c.heard, nil
		c.describe(&m)
		trace = append(trace, m)
	}
	return trace
}

func TestViewIsOnePlace(t *testing.T) {
	var crossings, exits, refused int
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := newChecker(newWorld(t, seed, 2+int(seed%3), 10))
			c.play(350)
			c.world.resting = true
			c.play(60)
			c.checkAtRest()
			crossings, exits, refused = crossings+c.crossings, exits+c.exits, refused+c.world.refused
		})
	}
	if min(crossings, exits, refused) < int(*seeds) {
		t.Errorf("only %d entities have crossed in sight, %d have left it, and %d trees were refused", crossings, exits, refused)
	}
}

type trace struct {
	Welcome string   `json:"welcome"`
	Moments []moment `json:"moments"`
}

// TestTrace replays what web/test/view.test.ts does. Each moment has its View and Watched only where they change.
func TestTrace(t *testing.T) {
	const path = "testdata/trace.json"
	w := newWorld(t, 1, 4, 5)
	if *update {
		moments := newChecker(w).play(230)
		for n := len(moments) - 1; n > 0; n-- {
			if m := &moments[n]; m.View == moments[n-1].View && m.Watched == moments[n-1].Watched {
				m.View, m.Watched = "", ""
			}
		}
		welcome := protocol.WelcomeMessage{Player: "ada", Interval: tick, Manifest: w.game.Manifest}
		text, err := json.Marshal(trace{hex.EncodeToString(welcome.Append(nil)), moments})
		must(t, err)
		must(t, os.WriteFile(path, append(bytes.ReplaceAll(text, []byte("},{"), []byte("},\n{")), '\n'), 0o644))
	}
	text, err := os.ReadFile(path)
	must(t, err)
	var stored trace
	must(t, json.Unmarshal(text, &stored))
	c := newClient(t, w.game)
	var want, got moment
	for n, m := range stored.Moments {
		c.now = time.Duration(n+1) * tick
		c.review()
		if m.Connection == "broken" {
			c.view.Break()
		}
		for _, message := range m.Messages {
			data, err := hex.DecodeString(message)
			must(t, err)
			c.receive(data)
		}
		if m.View != "" {
			want = m
		}
		c.describe(&got)
		if got.View != want.View || got.Watched != want.Watched {
			t.Fatalf("at moment %d the view is\n%s %s, and not\n%s %s", n, got.View, got.Watched, want.View, want.Watched)
		}
	}
}
