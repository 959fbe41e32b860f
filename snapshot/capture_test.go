package snapshot_test

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

type carrier = func(...snapshot.Option) (snapshot.Result, error)

func TestCopiesPointAtCopiesAndShareNoMemory(t *testing.T) {
	eachWay(t, func(t *testing.T, p trip, carry carrier) {
		list := ids{p.pilot, p.dock}
		must(t, ecs.Of[Holder](p.from).Set(p.ship, Holder{list}), ecs.RelationOf[Guards](p.from).Add(p.pilot, p.dock))
		refused(t, second(carry(snapshot.RefuseExternal())), snapshot.ErrExternal, p.dock.String())
		r, err := carry()
		must(t, err)
		equal(t, "original", list, ids{p.pilot, p.dock})
		clear(list)
		ship := r.Entity(p.ship)
		equal(t, "field", first(ecs.Of[Holder](p.to).Get(ship)), Holder{ids{r.Entity(p.pilot), 0}})
		equal(t, "siblings", first(p.to.Children(ship)), ids{r.Entity(p.pilot), r.Entity(p.gunner)})
		equal(t, "Len and Dropped", []int{r.Len(), r.Dropped()}, []int{3, 2})
		for source, e := range r.All() {
			equal(t, "All", e, r.Entity(source))
		}
		equal(t, "has a key", second(p.to.Key(ship)), slices.Contains([]string{"Move", "Transfer"}, path.Base(t.Name())))
	})
}

func TestASnapshotOutlivesItsSourceAndServesManyGoroutines(t *testing.T) {
	p := newTrip(t)
	stock := map[string]ids{"crew": {p.pilot}}
	must(t, ecs.Of[Holder](p.from).Set(p.ship, Holder{stock}), ecs.RelationOf[Guards](p.from).Set(p.ship, p.pilot, Guards{p.gunner}))
	must(t, ecs.Of[Manifest](p.from).Set(p.ship, Manifest{List: ids{p.gunner}}))
	snapshot.SetPolicy[Manifest](p.from, snapshot.Custom[Manifest, ids]{
		Capture:     func(_ snapshot.Site, m *Manifest) (ids, error) { return m.List, nil },
		Materialize: func(_ snapshot.Site, list ids) (Manifest, error) { return Manifest{List: list}, nil },
	})
	before := describe(p.from)
	prefab, err := snapshot.Capture(p.from, ids{p.ship})
	must(t, err)
	equal(t, "source", describe(p.from), before)
	equal(t, "Len", prefab.Len(), 3)
	clear(stock)
	clear(ecs.Of[Manifest](p.from).Mut(p.ship).List)
	must(t, p.from.Clear())

	var group sync.WaitGroup
	for range 4 {
		w := newTrip(t).to
		ecs.Of[Manifest](w)
		group.Go(func() {
			for range 50 {
				r, err := prefab.Restore(w)
				equal(t, "error", err, nil)
				ship, pilot, gunner := r.Entity(p.ship), r.Entity(p.pilot), r.Entity(p.gunner)
				stock, list := first(ecs.Of[Holder](w).Get(ship)).Value.(map[string]ids), first(ecs.Of[Manifest](w).Get(ship)).List
				equal(t, "references", ids{stock["crew"][0], list[0], first(ecs.RelationOf[Guards](w).Get(ship, pilot)).Relief}, ids{pilot, gunner, gunner})
				clear(stock["crew"])
				clear(list)
			}
			equal(t, "entities", w.Len(), 151)
		})
	}
	group.Wait()
}

func TestAllowLists(t *testing.T) {
	eachWay(t, func(t *testing.T, p trip, carry carrier) {
		target, guards := ecs.Of[Target](p.from), ecs.RelationOf[Guards](p.from)
		must(t, target.Set(p.ship, Target{p.dock}), guards.Add(p.ship, p.pilot), guards.Add(p.ship, p.dock))
		refused(t, second(carry(snapshot.Components(guards))), ecs.ErrUnknown, "Guards")
		refused(t, second(carry(snapshot.Relations(target))), ecs.ErrUnknown, "Target")
		snapshot.SetPolicy[Target](p.from, snapshot.Never)
		refused(t, second(carry(snapshot.Components(target))), snapshot.ErrForbidden, "Target")
		snapshot.SetPolicy[Target](p.from, snapshot.Deep)
		r, err := carry(snapshot.Components(ecs.Of[Name](p.from)), snapshot.Relations(ecs.RelationOf[ecs.ChildOf](p.from)), snapshot.RefuseExternal())
		must(t, err)
		ship := r.Entity(p.ship)
		equal(t, "components", first(p.to.Components(ship)), []string{"Name"})
		equal(t, "edges and children", []int{ecs.RelationOf[Guards](p.to).TargetCount(ship), len(first(p.to.Children(ship)))}, []int{0, 2})
	})
}

func TestAlongAnotherRelation(t *testing.T) {
	p := newTrip(t)
	guards, along := ecs.RelationOf[Guards](p.from), snapshot.Along[Guards]()
	must(t, guards.Add(p.pilot, p.gunner), guards.Add(p.gunner, p.dock))
	r, err := snapshot.Clone(p.from, ids{p.gunner}, along, snapshot.Relations())
	must(t, err)
	equal(t, "Len and Dropped", []int{r.Len(), r.Dropped()}, []int{2, 0})
	equal(t, "sources", guards.Sources(r.Roots()[0]), ids{r.Entity(p.pilot)})

	must(t, guards.Add(p.pilot, p.ship))
	refused(t, second(snapshot.Capture(p.from, ids{p.gunner, p.ship}, along)), snapshot.ErrOverlap)
	must(t, guards.Add(p.gunner, p.pilot))
	refused(t, second(snapshot.Capture(p.from, ids{p.gunner}, along)), ecs.ErrCycle)
	must(t, guards.Remove(p.gunner, p.pilot))
	r, err = snapshot.Move(p.from, p.to, ids{p.gunner}, along)
	must(t, err)
	equal(t, "alive in the source", []bool{p.from.Alive(p.gunner), p.from.Alive(p.pilot), p.from.Alive(p.ship)}, []bool{false, false, true})
	equal(t, "Dropped: two owners and a guard", r.Dropped(), 3)
}

func TestARootThatLosesItsSpatialParentKeepsItsPose(t *testing.T) {
	eachWay(t, func(t *testing.T, p trip, carry carrier) {
		space, local := transform.Of(p.from), ecs.Of[transform.Local](p.from)
		stretched, turned := transform.At(9, 0, 0), transform.At(0, 3, 0)
		stretched.Scale.X, turned.Rotation = 4, geom.Heading(0.7)
		must(t, local.Set(p.dock, stretched), local.Set(p.ship, turned), local.Set(p.pilot, turned), local.Set(p.gunner, turned))
		must(t, ecs.Of[transform.Sockets](p.from).Set(p.dock, transform.Sockets{"berth": turned}))
		must(t, space.AttachToSocket(p.ship, p.dock, "berth", transform.KeepLocal), space.Attach(p.pilot, p.ship, transform.KeepLocal))
		must(t, space.Attach(p.gunner, p.dock, transform.KeepLocal), ecs.Of[Crew](p.from).Set(p.gunner, Crew{}))
		want := map[ecs.Entity][16]float64{}
		for _, e := range (ids{p.ship, p.pilot, p.gunner}) {
			want[e] = first(space.Pose(e)).ColumnMajor()
		}
		space, crew := transform.Of(p.to), ecs.Of[Crew](p.to)
		r, err := carry()
		must(t, err)
		space.Propagate()
		for source, e := range r.All() {
			for i, x := range first(ecs.Of[transform.WorldPose](p.to).Get(e)).ColumnMajor() {
				if d := x - want[source][i]; !(d*d < 1e-24) {
					t.Errorf("number %d of the pose of %v is off by %v", i, source, d)
				}
			}
			equal(t, "has a socket, and its tag", []bool{ecs.Of[transform.Socket](p.to).Has(e), crew.Has(e)}, []bool{false, source == p.gunner})
		}
	})
}

func TestPolicies(t *testing.T) {
	type Pipe struct {
		To   ecs.Entity
		Data chan int
	}
	eachWay(t, func(t *testing.T, p trip, carry carrier) {
		pipe, arrived := Pipe{p.pilot, make(chan int)}, ecs.Of[Pipe](p.to)
		must(t, ecs.Of[Pipe](p.from).Set(p.ship, pipe), ecs.RelationOf[Guards](p.from).Add(p.ship, p.dock), ecs.Of[Crew](p.from).Set(p.ship, Crew{}))
		refused(t, second(carry()), snapshot.ErrUncopyable, "Pipe.Data", "a channel", `orrery:"shared"`, "policy")
		snapshot.SetPolicy[Pipe](p.from, snapshot.Shallow)
		snapshot.SetPolicy[Name](p.from, snapshot.Never)
		snapshot.SetPolicy[Guards](p.from, snapshot.Never)
		tags, crew := 0, ecs.Of[Crew](p.to)
		snapshot.SetPolicy[Crew](p.from, snapshot.Custom[Crew, struct{}]{
			Capture:     func(snapshot.Site, *Crew) (struct{}, error) { return struct{}{}, nil },
			Materialize: func(snapshot.Site, struct{}) (Crew, error) { tags++; return Crew{}, nil },
		})
		r, err := carry(snapshot.RefuseExternal())
		must(t, err)
		ship := r.Entity(p.ship)
		equal(t, "shallow copy", first(arrived.Get(ship)), Pipe{r.Entity(p.pilot), pipe.Data})
		equal(t, "has a name, and the tag", []bool{ecs.Of[Name](p.to).Has(ship), crew.Has(ship), tags == 1}, []bool{false, true, true})
	})
}

func TestWhatCannotBeCopiedIsNamed(t *testing.T) {
	type Inner struct{ Calls []func() }
	type Script struct{ Parts map[string]Inner }
	type Log struct{ Buffer *bytes.Buffer }
	w := newWorld(t)
	for path, value := range map[string]any{"Script.Parts[].Calls[]": Script{}, "Log.Buffer": Log{}, "Holder.Value.(func())": Holder{func() {}}} {
		refused(t, second(snapshot.Capture(w, ids{w.Spawn(value)})), snapshot.ErrUncopyable, path, `orrery:"skip"`)
	}
}

func TestATypeDefinedAsEntityIsNotRenamed(t *testing.T) {
	type Aim ecs.Entity
	w := newWorld(t)
	e := w.Spawn()
	must(t, ecs.Of[Aim](w).Set(e, Aim(e)))
	equal(t, "aim", first(ecs.Of[Aim](w).Get(first(snapshot.Clone(w, ids{e})).Entity(e))), Aim(e))
}

func TestASnapshotKeepsItsMaterializer(t *testing.T) {
	w := newWorld(t)
	e := w.Spawn(Body{})
	var snapshots []*snapshot.Snapshot
	for n := range 2 {
		snapshot.SetPolicy[Body](w, snapshot.Custom[Body, int]{
			Capture:     func(snapshot.Site, *Body) (int, error) { return 0, nil },
			Materialize: func(snapshot.Site, int) (Body, error) { return Body{n + 1}, nil },
		})
		snapshots = append(snapshots, first(snapshot.Capture(w, ids{e})))
	}
	snapshot.SetPolicy[Body](w, snapshot.Deep)
	for n, s := range snapshots {
		equal(t, "body", first(ecs.Of[Body](w).Get(first(s.Restore(w)).Entity(e))), Body{n + 1})
	}
}

func (n *Name) String() string { return string(*n) }

func TestArrivalsAreHeardOfOnceEach(t *testing.T) {
	eachWay(t, func(t *testing.T, p trip, carry carrier) {
		must(t, ecs.RelationOf[Guards](p.from).Set(p.pilot, p.gunner, Guards{p.ship}))
		heard, s, name := map[string]int{}, schedule.Of(p.to), ecs.Of[Name](p.to)
		ecs.Implement[fmt.Stringer, Name](p.to)
		name.OnAdd(func(ecs.Entity, *Name) { heard["add"]++ })
		name.OnSet(func(ecs.Entity, *Name) { heard["set"]++ })
		ecs.RelationOf[ecs.ChildOf](p.to).OnAdd(func(_, _ ecs.Entity, _ *ecs.ChildOf) { heard["child"]++ })
		ecs.RelationOf[Guards](p.to).OnAdd(func(_, _ ecs.Entity, g *Guards) {
			heard[fmt.Sprint("relief ", first(name.Get(g.Relief)), " after ", heard["child"])]++
		})
		schedule.Match(s.Add("guards"), ecs.NewQuery1[fmt.Stringer](p.to, ecs.Related[Guards](ecs.Related[ecs.ChildOf]()))).
			Enter(func(_ ecs.Entity, row ecs.Row1[fmt.Stringer]) { heard["enter "+(*row.Get()).String()]++ })
		must(t, s.Step(time.Second))
		clear(heard)
		must(t, second(carry()), s.Step(time.Second))
		equal(t, "heard", heard, map[string]int{"add": 3, "set": 3, "child": 2, "relief ship after 2": 1, "enter pilot": 1})
	})
}

func TestOneOfSeesTheWholeTreeAndGroupsHold(t *testing.T) {
	p := newTrip(t)
	guards := ecs.RelationOf[Guards](p.to, ecs.OneOfKey("ship"))
	name, crew := ecs.Of[Name](p.to, ecs.ExclusiveIn("g")), ecs.Of[Crew](p.to, ecs.ExclusiveIn("g"))
	must(t, ecs.RelationOf[Guards](p.from).Add(p.ship, p.gunner))
	r, err := snapshot.Move(p.from, p.to, ids{p.ship})
	must(t, err)
	ship := r.Roots()[0]
	equal(t, "targets", guards.Targets(ship), ids{r.Entity(p.gunner)})
	must(t, crew.Set(ship, Crew{}))
	equal(t, "has the rival", name.Has(ship), false)
}

func TestOnlyQueueRestoreWorksWhileDeferred(t *testing.T) {
	p := newTrip(t)
	roots := ids{p.ship}
	prefab := first(snapshot.Capture(p.from, roots))
	p.from.Defer(func() {
		for _, err := range []error{
			second(snapshot.Capture(p.from, roots)), second(prefab.Restore(p.from)), second(snapshot.Clone(p.from, roots)),
			second(snapshot.Transfer(p.from, p.to, roots)), second(snapshot.Transfer(p.to, p.from, nil)),
		} {
			refused(t, err, ecs.ErrDeferred)
		}
		r, err := prefab.QueueRestore(p.from)
		roots = r.Roots()
		must(t, err, p.from.SetParent(roots[0], p.dock), ecs.Of[Name](p.from).Set(roots[0], "copy"))
		equal(t, "alive at once", p.from.Alive(roots[0]), false)
	})
	equal(t, "ships", first(p.from.Children(p.dock)), ids{p.ship, roots[0]})
	equal(t, "name", first(ecs.Of[Name](p.from).Get(roots[0])), "copy")
}

func TestNoRootsIsNoWork(t *testing.T) {
	p := newTrip(t)
	must(t, second(snapshot.Move(p.from, p.to, nil)), second(snapshot.Transfer(p.from, p.to, nil)), second(new(snapshot.Snapshot).Restore(p.to)))
	equal(t, "entities", []int{p.from.Len(), p.to.Len()}, []int{4, 1})
}

func TestTransferKeepsIDsAndTakesWhatIsAsked(t *testing.T) {
	for want, options := range map[string]func(*ecs.World) []snapshot.Option{
		"[Name Target]":      func(*ecs.World) []snapshot.Option { return nil },
		"[Crew Name Target]": func(*ecs.World) []snapshot.Option { return []snapshot.Option{snapshot.WithTags()} },
		"[Crew Target]": func(w *ecs.World) []snapshot.Option {
			return []snapshot.Option{snapshot.Components(ecs.Of[Crew](w), ecs.Of[Target](w))}
		},
	} {
		p := newTrip(t)
		far := p.ship + 5000<<21 + 7
		ecs.Of[Crew](p.to)
		must(t, p.from.SpawnAt(far, Name("far"), Crew{}, Body{}, Target{p.pilot}), p.from.SetParent(far, p.ship))
		must(t, ecs.RelationOf[Rope](p.from).Add(far, p.ship), p.to.ReserveIDs(p.ship))
		before := describe(p.from)
		r, err := snapshot.Transfer(p.from, p.to, ids{far, p.ship}, options(p.from)...)
		must(t, err)
		equal(t, "source", describe(p.from), before)
		equal(t, "components", fmt.Sprint(first(p.to.Components(far))), want)
		equal(t, "ids", ids{r.Entity(far), first(p.to.Parent(far)), first(p.to.Lookup("ship"))}, ids{far, p.ship, p.ship})
		equal(t, "cleared", first(ecs.Of[Target](p.to).Get(far)), Target{})
		equal(t, "Dropped and entities", []int{r.Dropped(), p.to.Len()}, []int{2, 3})
		for range 5010 {
			if e := p.to.Spawn(); e.Index() == far.Index() || e.Index() == p.ship.Index() {
				t.Fatalf("a later spawn is %v", e)
			}
		}
		refused(t, second(snapshot.Transfer(p.from, p.to, ids{p.pilot})), ecs.ErrIDInUse)
	}
}

func TestRefuseExternalNamesTheSameOutsiderEveryTime(t *testing.T) {
	type debts map[string]ecs.Entity
	w := ecs.NewWorld()
	owed := debts{}
	var last ecs.Entity
	for _, name := range []string{"ada", "bob", "cy", "di", "ed"} {
		last = w.Spawn()
		owed[name] = last
	}
	root := w.Spawn(owed)
	for range 20 {
		refused(t, second(snapshot.Clone(w, []ecs.Entity{root}, snapshot.RefuseExternal())), snapshot.ErrExternal, last.String())
	}
}
