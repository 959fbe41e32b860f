package modeltest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
)

const (
	defaultSeeds = 24
	shortSeeds   = 4
	defaultSteps = 300
)

var (
	seedCount = flag.Uint64("seeds", 0, "how many seeds to run in each mode; 0 means a few")
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	stepCount = flag.Int("steps", defaultSteps, "how many outermost steps to take with each seed")
	logLength = flag.Int("calls", 40, "how many of the latest calls a failure prints")
)

// mode says what listens to the worlds. The engine takes its fast paths only
// where nothing does.
type mode struct {
	name                             string
	watchers, hooksFirst, hooksLater bool
}

func TestWorldsFollowTheModel(t *testing.T) {
	seeds := *seedCount
	if seeds == 0 {
		if seeds = defaultSeeds; testing.Short() {
			seeds = shortSeeds
		}
	}
	modes := []mode{
		{name: "bare"},
		{name: "watched", watchers: true},
		{name: "hooked", watchers: true, hooksFirst: true},
		{name: "mixed", hooksLater: true},
	}
	seen, ran := map[outcome]int{}, 0
	for i, mode := range modes {
		t.Run(mode.name, func(t *testing.T) {
			ran++
			for seed := *firstSeed; seed < *firstSeed+seeds; seed++ {
				r := &run{t: t, mode: mode, seed: seed, random: rand.New(rand.NewPCG(seed, uint64(i))), seen: seen}
				r.play()
			}
		})
	}
	if t.Failed() || ran < len(modes) || seeds < defaultSeeds || *stepCount < defaultSteps {
		return
	}
	for _, o := range rareOutcomes {
		if seen[o] == 0 {
			t.Errorf("no %s ended in %v, so the test has lost its reach; adjust the weights", o.call, o.cause)
		}
	}
}

// outcome is how a call ended.
type outcome struct {
	call  string
	cause error
}

// rareOutcomes are those that a careless change to the weights could lose.
var rareOutcomes = []outcome{
	{"Move", nil}, {"Move", ecs.ErrCycle}, {"Move", ecs.ErrEntityLimit}, {"Move", ecs.ErrKeyInUse},
	{"Move", ecs.ErrUnknown}, {"Move", snapshot.ErrExternal}, {"Move", snapshot.ErrOverlap}, {"Move", errCursed},
	{"handler", ecs.ErrDead}, {"handler", ecs.ErrCycle}, {"handler", ecs.ErrKeyInUse}, {"handler", errCursed},
	{"Clear", nil}, {"Clear", ecs.ErrDeferred}, {"SpawnAt", nil}, {"SpawnAt", ecs.ErrIDInUse},
	{"Spawner", ecs.ErrEntityLimit}, {"SetParent", ecs.ErrCycle}, {"Relation.Add", ecs.ErrCycle},
}

// run is the play of one seed.
type run struct {
	t      *testing.T
	mode   mode
	seed   uint64
	random *rand.Rand
	worlds [2]*world
	deck   []func(*world) // each operation, as many times as its weight
	serial int            // makes values differ
	depth  int            // of nested steps
	log    []call
	seen   map[outcome]int
}

// call is a line of the log. It is formatted only on a failure.
type call struct {
	world  string
	depth  int
	format string
	args   []any
}

// shuffleDeck scales each weight at random. A seed that lacks some operations
// and abounds in others reaches states that an even mix would not.
func (r *run) shuffleDeck() {
	for _, op := range []struct {
		weight int
		do     func(*world)
	}{
		{10, (*world).spawn}, {8, (*world).spawnTyped}, {1, (*world).spawnUnsuitable},
		{2, (*world).allocateID}, {2, (*world).reserveIDs}, {2, (*world).releaseID}, {5, (*world).spawnAt},
		{10, (*world).destroy},
		{3, (*world).spawnBatch}, {4, (*world).setAll}, {3, (*world).removeAll}, {2, (*world).destroyAll},
		{14, (*world).set}, {6, (*world).mut}, {3, (*world).modified}, {8, (*world).remove},
		{6, (*world).setKey}, {2, (*world).inspect},
		{18, (*world).link}, {4, (*world).relink}, {2, (*world).growTree}, {6, (*world).setParent},
		{6, (*world).unlink}, {2, (*world).mutEdge},
		{8, (*world).watch}, {6, (*world).checkOrder}, {2, (*world).addHooks},
		{10, (*world).loop}, {7, (*world).deferSteps}, {10, (*world).propagate}, {12, (*world).move},
	} {
		for range op.weight * oneOf(r, 0, 1, 1, 1, 2, 2, 4) {
			r.deck = append(r.deck, op.do)
		}
	}
	r.deck = append(r.deck, (*world).clear)
}

func (r *run) play() {
	defer func() {
		if value := recover(); value != nil {
			r.failf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	r.shuffleDeck()
	r.worlds = [2]*world{newWorld(r, "A", kindCount), newWorld(r, "B", kindNative)}
	for range *stepCount {
		oneOf(r, r.worlds[:]...).step()
	}
	for _, w := range r.worlds {
		w.propagate()
		w.compare()
		w.clear()
		w.compare()
	}
}

// step does one random operation, which may take further steps inside it.
func (w *world) step() {
	if w.depth > 3 {
		return
	}
	if w.oneIn(10) {
		w = w.other()
	}
	w.depth++
	oneOf(w.run, w.deck...)(w)
	w.compare()
	w.depth--
}

func (w *world) other() *world {
	if w == w.worlds[0] {
		return w.worlds[1]
	}
	return w.worlds[0]
}

func (w *world) logf(format string, args ...any) {
	w.log = append(w.log, call{w.name, w.depth, format, args})
}

// failf ends the test. What goes wrong while it unwinds is only a consequence.
func (r *run) failf(format string, args ...any) {
	if r.t.Failed() {
		r.t.FailNow()
	}
	var calls strings.Builder
	for _, c := range r.log[max(0, len(r.log)-*logLength):] {
		fmt.Fprintf(&calls, "%s: %s%.160s\n", c.world, strings.Repeat("  ", c.depth), fmt.Sprintf(c.format, c.args...))
	}
	r.t.Fatalf("seed %d: %s\nthe latest of %d calls:\n%sto repeat: go test ./internal/testkit/modeltest -run %s -seed %d -seeds 1 -steps %d",
		r.seed, fmt.Sprintf(format, args...), len(r.log), &calls, r.t.Name(), r.seed, *stepCount)
}
