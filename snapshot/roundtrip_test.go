package snapshot_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

type Manifest struct {
	List  ids
	Ranks map[ecs.Entity]int
	Next  *ecs.Entity
}

// scattered returns a world whose types have random numbers and whose free slots lie
// between residents.
func scattered(t *testing.T, random *rand.Rand) *ecs.World {
	w := newWorld(t)
	registrations := []func(){
		func() { ecs.Of[Name](w) }, func() { ecs.Of[Manifest](w) }, func() { ecs.Of[Crew](w) },
		func() { ecs.Of[Holder](w) }, func() { ecs.RelationOf[Guards](w) }, func() { transform.Of(w) },
	}
	for _, i := range random.Perm(len(registrations)) {
		registrations[i]()
	}
	residents := make(ids, 60)
	for i := range residents {
		residents[i] = w.Spawn(Name("resident"))
	}
	for _, i := range random.Perm(60)[:40] {
		must(t, w.Destroy(residents[i]))
	}
	return w
}

func plant(t *testing.T, w *ecs.World, random *rand.Rand) (roots ids) {
	all := make(ids, 1+random.IntN(150))
	for n, i := range random.Perm(len(all)) {
		all[i] = w.Spawn(Name(fmt.Sprint(n)))
	}
	pick := func() ecs.Entity { return all[random.IntN(len(all))] }
	for i, e := range all {
		if i == 0 || random.IntN(12) == 0 {
			roots = append(roots, e)
		} else {
			must(t, w.SetParent(e, all[random.IntN(i)]))
		}
		for range random.IntN(6) {
			if err := []func() error{
				func() error { return w.SetKey(e, fmt.Sprint("key", i)) },
				func() error { return ecs.Of[Crew](w).Set(e, Crew{}) },
				func() error { return ecs.Of[Holder](w).Set(e, Holder{pick()}) },
				func() error {
					return ecs.Of[Manifest](w).Set(e, Manifest{ids{pick(), 0, pick()}, map[ecs.Entity]int{pick(): i}, new(pick())})
				},
				func() error { return ecs.RelationOf[Guards](w).Set(e, pick(), Guards{pick()}) },
				func() error { return ecs.Of[transform.Local](w).Set(e, transform.At(random.Float64(), 1, 2)) },
				func() error { return transform.Of(w).Attach(e, pick(), transform.KeepLocal) },
			}[random.IntN(7)](); !errors.Is(err, ecs.ErrCycle) {
				must(t, err)
			}
		}
	}
	return roots
}

// forest describes trees in order, with names in place of ids.
func forest(w *ecs.World, roots ids) (lines []string) {
	transform.Of(w).Propagate()
	names := func(entities ...ecs.Entity) (list []Name) {
		for _, e := range entities {
			list = append(list, first(ecs.Of[Name](w).Get(e)))
		}
		return list
	}
	guards, queue := ecs.RelationOf[Guards](w), slices.Clone(roots)
	for n := 0; n < len(queue); n++ {
		e := queue[n]
		children := first(w.Children(e))
		queue = append(queue, children...)
		line := fmt.Sprintln(names(e), first(w.Key(e)), first(w.Components(e)), names(children...),
			names(ecs.RelationOf[transform.AttachedTo](w).Targets(e)...), first(ecs.Of[transform.WorldPose](w).Get(e)))
		for _, target := range guards.Targets(e) {
			line += fmt.Sprint(names(target, first(guards.Get(e, target)).Relief))
		}
		if h, ok := ecs.Of[Holder](w).Get(e); ok {
			line += fmt.Sprint(names(h.Value.(ecs.Entity)))
		}
		m, _ := ecs.Of[Manifest](w).Get(e)
		for ranked, rank := range m.Ranks {
			line += fmt.Sprint(names(m.List...), names(ranked, *m.Next), rank)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestThereAndBackGivesAnEqualForest(t *testing.T) {
	for seed := uint64(0); seed < 100 && !t.Failed(); seed++ {
		random := rand.New(rand.NewPCG(seed, 0))
		here, there := scattered(t, random), scattered(t, random)
		empty := [][]string{describe(here), describe(there)}
		roots := plant(t, here, random)
		want := forest(here, roots)
		for leg, worlds := range [][2]*ecs.World{{here, there}, {there, here}} {
			moved, err := snapshot.Move(worlds[0], worlds[1], roots, snapshot.RefuseExternal())
			must(t, err)
			roots = moved.Roots()
			equal(t, fmt.Sprintf("seed %d, leg %d: the forest", seed, leg), forest(worlds[1], roots), want)
			equal(t, "what stays", describe(worlds[0]), empty[leg])
		}
	}
}

// A step that took quadratic time would not finish.
func TestAChainAMillionDeep(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20)) // a walk that recursed would overflow
	n := million()
	from, to, e := newWorld(t), ecs.NewWorld(ecs.OnError(func(err error) { refused(t, err, errInjected) })), make(ids, n)
	must(t, ecs.NewSpawner1[transform.Local](from).SpawnBatch(e, []transform.Local{transform.At(1, 0, 0)}))
	attached := ecs.RelationOf[transform.AttachedTo](from)
	for i, child := range e[1:] {
		if err := errors.Join(from.SetParent(child, e[i]), attached.Add(child, e[i])); err != nil {
			t.Fatal(err)
		}
	}
	must(t, ecs.Of[Target](from).Set(e[0], Target{e[n-1]}), ecs.Of[Body](from).Set(e[n-1], Body{}))
	transform.Of(to)
	ecs.Of[Target](to)
	check := func(what string, w *ecs.World, root ecs.Entity) {
		leaf, depth := first(ecs.Of[Target](w).Get(root)).Entity, 0
		for at := leaf; at != 0; at, _ = w.Parent(at) {
			depth++
		}
		equal(t, what+": depth", depth, n)
		equal(t, what+": leaf", first(transform.Of(w).Pose(leaf)).Translation(), geom.XY(float64(n), 0))
	}

	var early, late error // in silence, and once hooks have run
	snapshot.SetPolicy[Body](from, snapshot.Custom[Body, int]{
		Capture:     func(snapshot.Site, *Body) (int, error) { return 0, nil },
		Materialize: func(snapshot.Site, int) (Body, error) { return Body{}, early },
	})
	ecs.Of[Body](to).OnAdd(func(ecs.Entity, *Body) {
		if late != nil {
			panic(late)
		}
	})
	early = errInjected
	refused(t, second(snapshot.Transfer(from, to, e)), errInjected)
	early, late = nil, errInjected
	refused(t, second(snapshot.Move(from, to, e[:1])), errInjected)
	equal(t, "entities after failures", []int{from.Len(), to.Len()}, []int{n, 0})
	late = nil

	for _, way := range ways {
		if way.name == "Move" {
			continue
		}
		w := map[bool]*ecs.World{true: from, false: to}[way.name == "Clone"]
		result, err := way.carry(from, to, e)
		must(t, err)
		check(way.name, w, result.Entity(e[0]))
		must(t, w.Destroy(result.Entity(e[0])))
	}
	there, err := snapshot.Move(from, to, e[:1])
	must(t, err)
	// On the way back every entity loses its spatial parent, and keeps its pose.
	back, err := snapshot.Move(to, from, there.Roots(), snapshot.Relations(), snapshot.Components(ecs.Of[transform.Local](to), ecs.Of[Target](to)))
	must(t, err)
	check("there and back", from, back.Roots()[0])
	equal(t, "entities at the end", []int{from.Len(), to.Len()}, []int{n, 0})
}
