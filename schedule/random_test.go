package schedule_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/schedule"
)

var seeds = flag.Int("seeds", 100, "how many random worlds to compare with brute force")

// TestRandomChangesMatchBruteForce photographs a world after every change, and
// works out from the pictures alone what each system, order and grouping must give.
func TestRandomChangesMatchBruteForce(t *testing.T) {
	n := *seeds
	if testing.Short() {
		n /= 6
	}
	for seed := 0; seed < n && !t.Failed(); seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			s := newStory(t, seed)
			for i := 0; i < 250 && !t.Failed(); i++ {
				s.act()
				s.verify()
			}
		})
	}
}

// story is a world under random changes.
type story struct {
	*rand.Rand
	t          *testing.T
	w          *ecs.World
	schedule   *schedule.Schedule
	components []componentHandle
	relations  []relationHandle
	// hooked means that hooks take pictures too, which an operation of several
	// steps needs. Worlds without hooks take the engine's faster paths.
	hooked        bool
	shieldIsGauge bool
	factions      ecs.Entity // the parent of the targets of Serves

	cast        []ecs.Entity // all that may be alive, and some dead
	now, atRest picture
	moment      int // counts the pictures
	counter     int // makes each written value and each name new

	stuns map[ecs.Entity]int // see figure

	spies []*spy
	// The next spy may share the filter and the kind of query that the newest has.
	lastCondition condition
	lastQuery     int
	views         []view
}

func newStory(t *testing.T, seed int) *story {
	s := &story{Rand: rand.New(rand.NewPCG(uint64(seed), 3)), t: t, hooked: seed%2 == 1}
	w := ecs.NewWorld(ecs.OnError(s.tolerate))
	s.w, s.schedule = w, schedule.Of(w)
	state := ecs.ExclusiveIn("state")
	s.components = []componentHandle{
		number[Hull](w), number[Shield](w), tag[Docked](w), tag[Stunned](w, ecs.Sparse()),
		tag[Idle](w, state), number[Busy](w, state), tag[Resting](w, state, ecs.Sparse()),
	}
	s.stuns = map[ecs.Entity]int{}
	s.components[stunned].inner.Watch(&core.Watcher{Only: core.Replaced, Notify: func(change core.Change) { s.stuns[change.Entity]++ }})
	s.relations = []relationHandle{
		relation[ecs.ChildOf](w), relation[Likes](w), relation[Follows](w, ecs.Exclusive()), relation[Needs](w, ecs.DestroySources()),
	}
	ecs.Implement[Gauge, Hull](w)
	s.factions = w.Spawn()
	s.cast = append(s.cast, s.factions)
	if s.hooked {
		s.relations = append(s.relations, relation[Serves](w, ecs.OneOf(s.factions)),
			relation[Wields](w, ecs.Exclusive(), ecs.OwnsTargets()), relation[Carries](w, ecs.OwnsTargets()))
		for _, r := range s.relations {
			r.hook(s.observe)
		}
		ecs.Of[Mortal](w).OnRemove(func(ecs.Entity, *Mortal) { s.observe() })
	}
	s.observe()
	for range 4 {
		s.addSpy()
		s.addView()
	}
	return s
}

// tolerate fails the test on any error that a random change cannot cause.
func (s *story) tolerate(err error) {
	if err != nil && !errors.Is(err, ecs.ErrDead) && !errors.Is(err, ecs.ErrRule) && !errors.Is(err, ecs.ErrCycle) {
		s.t.Errorf("unexpected error: %v", err)
	}
}

func (s *story) chance(n int) bool { return s.IntN(n) == 0 }

func (s *story) anyone() ecs.Entity { return s.cast[s.IntN(len(s.cast))] }

func (s *story) fresh() int {
	s.counter += 1 + s.IntN(3)
	return s.counter
}

func (s *story) observe() {
	before := s.now
	s.now = s.photograph()
	s.moment++
	for _, spy := range s.spies {
		spy.observe(before, s.now)
	}
}

// act does one thing from outside any scope.
func (s *story) act() {
	switch n := s.IntN(100); {
	case n < 62:
		s.change()
	case n < 72:
		s.w.Defer(func() {
			for range s.IntN(8) {
				s.change()
			}
		})
	case n < 86:
		s.tick()
	case n < 89:
		s.writeInLoop()
	case n < 93:
		s.spies[s.IntN(len(s.spies))].toggle()
	case n < 96:
		s.spies[0].system.Remove()
		s.spies = s.spies[1:]
		s.addSpy()
	case n < 99:
		s.views[0].close()
		s.views = s.views[1:]
		s.addView()
	default:
		ecs.Implement[Gauge, Shield](s.w)
		s.shieldIsGauge = true
		s.now = s.photograph() // those who leave are captured with the new meaning
		s.observe()
	}
}

func (s *story) tick() {
	s.schedule.HoldChanges(s.chance(4))
	must(s.t, s.schedule.Step(step))
	s.observe()
	for _, spy := range s.spies {
		spy.afterTick()
	}
}

func (s *story) writeInLoop() {
	for _, row := range ecs.NewQuery1[Hull](s.w).All() {
		if s.chance(3) {
			*row.Get() = Hull(s.fresh())
		}
	}
	s.observe()
}

// change makes one random change, and has a picture taken once it is applied.
func (s *story) change() {
	before, err := s.now, s.attempt()
	s.tolerate(err)
	if s.observe(); err != nil && !reflect.DeepEqual(before, s.now) {
		s.t.Errorf("the world changed in spite of %v", err)
	}
	if s.w.Deferred() {
		s.inTurn(s.observe)
	}
}

func (s *story) attempt() error {
	e, other := s.anyone(), s.anyone()
	c, r := s.components[s.IntN(gauge)], s.IntN(len(s.relations))
	edges := s.relations[r].edges
	switch n := s.IntN(100); {
	case n < 30 && len(s.now) < 12 || n < 3:
		if s.chance(3) {
			return s.spawnBatch()
		}
		s.spawn()
	case s.chance(10):
		return s.changeAll()
	case n < 22:
		return c.set(e, s.fresh())
	case n < 25:
		if p := ecs.Of[Shield](s.w).Mut(e); p != nil {
			*p = Shield(s.fresh())
		}
	case n < 38:
		return c.remove(e)
	case n < 76:
		return edges.Add(e, other)
	case n < 80:
		return s.w.SetParent(e, s.factions)
	case n < 92:
		if targets := edges.Targets(e); len(targets) > 0 {
			other = targets[s.IntN(len(targets))]
		}
		return edges.Remove(e, other)
	case n < 94 && s.hooked:
		return edges.RemoveAll(e)
	case e == s.factions:
	case n < 96 && s.hooked:
		return s.schedule.DestroyLater(e)
	default:
		return s.w.Destroy(e)
	}
	return nil
}

// someComponents returns those for a spawn. They may exclude each other.
func (s *story) someComponents() (some []componentHandle) {
	for c, handle := range s.components {
		if s.chance(2) && (c < idle || s.chance(2)) {
			some = append(some, handle)
		}
	}
	return some
}

func (s *story) spawn() {
	values := []any{Mortal{}}
	for _, handle := range s.someComponents() {
		values = append(values, handle.value(s.fresh()))
	}
	if e := s.w.Spawn(values...); e != 0 {
		s.cast = append(s.cast, e)
	}
	s.observe()
}

// verify checks all that must hold outside any scope.
func (s *story) verify() {
	must(s.t, (*core.World)(s.w).Check())
	equal(s.t, "the number of entities", s.w.Len(), len(s.now))
	for e, f := range s.now {
		if truth(f.values[idle] != absent)+truth(f.values[busy] != absent)+f.values[resting] > 1 {
			s.t.Errorf("%v is in two states", e)
		}
		for _, target := range f.targets[serves] {
			same(s.t, "the parent of a target of Serves", s.now[target].targets[childOf], s.factions)
		}
		for _, target := range slices.Concat(f.targets[wields], f.targets[carries]) {
			same(s.t, "the parent of an owned target", s.now[target].targets[childOf], e)
		}
	}
	for e, f := range s.atRest {
		for r := wields; r <= carries; r++ {
			for _, target := range f.targets[r] {
				if s.now[target] != nil && (s.now[e] == nil || !slices.Contains(s.now[e].targets[r], target)) {
					s.t.Errorf("%v has outlived the edge from its owner %v", target, e)
				}
			}
		}
	}
	s.atRest = s.now
	for _, v := range s.views {
		if s.chance(4) { // so that changes pile up in between
			v.verify()
		}
	}
	if len(s.now) > 0 && s.chance(4) {
		s.cast = s.now.entities()
	}
}
