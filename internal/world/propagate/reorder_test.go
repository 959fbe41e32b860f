package propagate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/testkit/ecstest"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/kernel"
	"github.com/orrery/orrery/internal/world/mem"
)

type (
	attachedTo struct{}
	offset     struct{ X float64 }
	socket     struct{}
	// label and odd say whose row they are in. One holds a pointer, and the other has an awkward size.
	label string
	odd   [23]byte
)

func oddOf(e ecs.Entity) (o odd) {
	copy(o[:], fmt.Sprintf("%023d", uint64(e)*0x9e3779b97f4a7c15))
	return o
}

// game is a world with a pass, set up as package transform does it, and a seeded player.
type game struct {
	*ecs.World
	*rand.Rand
	t        *testing.T
	pass     *Pass
	stale    core.Watcher
	local    ecs.Component[kernel.Pose]
	attached ecs.Relation[attachedTo]
	e        []ecs.Entity
}

func newGame(t *testing.T, seed uint64, size int) *game {
	g := &game{World: ecstest.NewWorld(t), Rand: rand.New(rand.NewPCG(seed, 1)), t: t}
	w := (*core.World)(g.World)
	in := Inputs{
		Local: core.ComponentOf[kernel.Pose](w), Pose: core.ComponentOf[geom.Affine](w), Attached: core.RelationOf[attachedTo](w),
		Offset: core.ComponentOf[offset](w), Socket: core.ComponentOf[socket](w), Frame: g.frame, Stale: &g.stale.Touched,
	}
	in.Pose.Derive(in.Local, mem.PtrOf(new(geom.Identity())))
	in.Attached.Declare(core.Exclusive | core.Acyclic)
	in.Local.Watch(&g.stale)
	in.Offset.Watch(&g.stale)
	in.Attached.Watch(&g.stale)
	g.pass, g.local, g.attached = New(in), ecs.Of[kernel.Pose](g.World), ecs.RelationOf[attachedTo](g.World)
	for n := range size {
		g.e = append(g.e, g.spawn())
		if n%10 > 0 {
			ecstest.Must(t, g.attached.Add(g.e[n], g.e[n-1-g.IntN(n%10)]))
		}
	}
	return g
}

func (g *game) frame(e ecs.Entity, parent geom.Affine) geom.Affine {
	o, _ := ecs.Of[offset](g.World).Get(e)
	parent[0][3] += o.X
	return parent
}

func (g *game) somewhere() kernel.Pose {
	at := geom.Vec3{X: g.NormFloat64(), Y: g.NormFloat64(), Z: 1}
	return kernel.Pose{Position: at, Rotation: geom.AxisAngle(at, at.X), Scale: geom.Vec3{X: 1, Y: 1.01, Z: 1}}
}

// spawn puts an entity in one of three tables.
func (g *game) spawn() ecs.Entity {
	e := g.Spawn(g.somewhere())
	switch g.IntN(3) {
	case 0:
		ecstest.Must(g.t, ecs.Of[label](g.World).Set(e, label(strconv.Itoa(int(e.Index())))))
	case 1:
		ecstest.Must(g.t, ecs.Of[odd](g.World).Set(e, oddOf(e)))
	}
	return e
}

// age makes some structural changes. Those that would close a cycle are left out.
func (g *game) age(changes int) {
	for range changes {
		n, other := g.IntN(len(g.e)), g.e[g.IntN(len(g.e))]
		var err error
		switch kind := g.IntN(20); {
		case kind == 0:
			err = g.local.Remove(g.e[n])
		case kind == 1:
			err = g.local.Set(g.e[n], g.somewhere())
		case kind == 2:
			err = ecs.Of[offset](g.World).Set(g.e[n], offset{g.Float64()})
		case kind < 5:
			err = g.attached.RemoveAll(g.e[n])
		case kind == 5:
			err = g.Destroy(g.e[n])
			g.e[n] = g.Spawn()
		case kind < 12:
			err = g.Destroy(g.e[n])
			g.e[n] = g.spawn()
			fallthrough
		default:
			if g.Alive(other) && !core.TreeOf(g.pass.Attached).Reaches(other.Index(), g.e[n].Index()) {
				ecstest.Must(g.t, g.attached.Add(g.e[n], other))
			}
		}
		ecstest.Must(g.t, err)
	}
}

// move changes one pose in so many.
func (g *game) move(share int) {
	for n := g.IntN(share); n < len(g.e); n += share {
		if pose := g.local.Mut(g.e[n]); pose != nil {
			pose.Position.Z++
		}
	}
}

func (g *game) propagate() int {
	computed, _ := g.pass.Run(nil)
	g.pass.Reorder(computed)
	return computed
}

// recompute returns a pose by its definition.
func (g *game) recompute(e ecs.Entity) geom.Affine {
	l, ok := g.local.Get(e)
	if !ok {
		return geom.Identity()
	}
	parent, _ := g.attached.Target(e)
	return g.frame(e, g.recompute(parent)).Mul(geom.Compose(l.Position, l.Rotation, l.Scale))
}

// due counts the poses at or below a stale entity.
func (g *game) due() (n int) {
	for _, e := range g.e {
		at := e
		for at != 0 && !g.stale.Touched.Has(at.Index()) {
			at, _ = g.attached.Target(at)
		}
		if at != 0 && g.local.Has(e) {
			n++
		}
	}
	return n
}

func (g *game) checkValues() {
	g.t.Helper()
	ecstest.Must(g.t, g.pass.world.Check())
	poses, labels, odds := ecs.Of[geom.Affine](g.World), ecs.Of[label](g.World), ecs.Of[odd](g.World)
	for _, e := range g.e {
		if pose, ok := poses.Get(e); ok && pose != g.recompute(e) {
			g.t.Fatalf("the pose of %v is %v, want %v", e, pose, g.recompute(e))
		}
		if l, ok := labels.Get(e); ok && string(l) != strconv.Itoa(int(e.Index())) {
			g.t.Fatalf("%v has the label %s", e, l)
		}
		if o, ok := odds.Get(e); ok && o != oddOf(e) {
			g.t.Fatalf("%v has another's bytes", e)
		}
	}
}

// checkOrder verifies the invariants of the order, which must be up to date.
func (g *game) checkOrder() {
	g.t.Helper()
	o, tree := &g.pass.order, core.TreeOf(g.pass.Attached)
	for _, steps := range [][]kernel.Step{o.front, o.back[o.taken:]} {
		for n := range steps {
			if i := steps[n].Self.Slot; i != 0 && o.step(i) != &steps[n] {
				g.t.Fatalf("slot %d has a step that is not at its position", i)
			}
		}
	}
	for _, e := range g.e {
		i, parent := e.Index(), tree.Target(e.Index())
		switch step := o.step(i); {
		case parent == 0 && !g.local.Has(e):
		case step == nil:
			g.t.Fatalf("%v has no step", e)
		case o.late.Has(i):
			if step.Parent.Slot != 0 || g.pass.round.running {
				g.t.Fatalf("%v is late, but has a parent or is in a round", e)
			}
		case step.Parent.Slot != parent || !o.precedes(parent, i):
			g.t.Fatalf("the step of %v does not follow that of its parent", e)
		}
	}
}

// rows lists the entities table by table.
func (g *game) rows() (entities []ecs.Entity) {
	for table := range core.TableCount(g.pass.world) {
		entities = append(entities, core.EntitiesOf(g.pass.world, table)...)
	}
	return entities
}

// scatter goes through each tree depth first, and returns the share of its entities whose row is not near
// that of the last one in the same table.
func (g *game) scatter() float64 {
	slots, nodes := core.IndexOf(g.pass.world).Slots(), core.TreeOf(g.pass.Attached).Nodes()
	far := 0
	for _, root := range g.e {
		last := map[uint32]uint32{}
		for stack := []uint32{root.Index()}; len(stack) > 0 && nodes[root.Index()].Target == 0; {
			i := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			row, seen := last[slots[i].Table]
			if seen && slots[i].Row-row+nearRows > 2*nearRows && core.ColumnOf(g.pass.Local, slots[i].Table) != nil {
				far++
			}
			last[slots[i].Table] = slots[i].Row
			for child := nodes[i].First; child != 0; child = nodes[child].Next {
				stack = append(stack, child)
			}
		}
	}
	return float64(far) / float64(len(g.e))
}

func TestAnAgingWorldKeepsItsPosesAndIsRepeatable(t *testing.T) {
	play := func(seed uint64, checked bool) (rows []ecs.Entity, inRound, late int) {
		g := newGame(t, seed, []int{70, 300, 1000}[seed%3])
		for tick := range 100 {
			g.age(g.IntN([]int{2, 3, 10, len(g.e) / 4}[g.IntN(2+2*(tick/10%5/4))])) // calm, with a storm now and then
			g.move([]int{1, 3, 50, 500}[g.IntN(4)])
			due, computed := g.due(), 0
			if g.IntN(2) == 0 {
				computed = g.propagate()
			} else {
				g.Defer(func() {
					before := g.rows()
					computed = g.propagate()
					if !slices.Equal(g.rows(), before) {
						t.Fatal("rows have moved while the world is deferred")
					}
				})
			}
			if computed != due || !g.stale.Touched.IsEmpty() {
				t.Fatalf("seed %d: %d poses were computed, want %d and nothing left stale", seed, computed, due)
			}
			if checked {
				g.checkValues()
				g.checkOrder()
			}
			inRound, late = inRound+min(len(g.pass.order.front), 1), late+g.pass.order.late.Len()
			if g.IntN(4) == 0 { // changes that are applied between a run and its reordering
				g.Defer(func() {
					n := g.IntN(len(g.e))
					ecstest.Must(t, g.Destroy(g.e[n]), g.attached.RemoveAll(g.e[(n+1)%len(g.e)]))
					g.e[n] = g.Spawn(g.somewhere())
					g.propagate()
				})
			}
		}
		return g.rows(), inRound, late
	}
	for seed := range uint64(6) {
		rows, inRound, late := play(seed, true)
		if again, _, _ := play(seed, false); !slices.Equal(rows, again) {
			t.Errorf("seed %d: the same calls have given another order of rows", seed)
		}
		if inRound == 0 || late == 0 {
			t.Errorf("seed %d: %d passes ended in a round, and %d entities were late", seed, inRound, late)
		}
	}
}

func TestRowsReturnToTreeOrderALittleAtATime(t *testing.T) {
	const size = 5000
	g := newGame(t, 1, size)
	tick := func(changes int) {
		g.age(changes)
		g.move(1)
		before := g.rows()
		g.propagate()
		moved := 0
		for n, e := range g.rows() {
			if e != before[n] {
				moved++
			}
		}
		if most := 2 * (minBudget + g.pass.order.len()/maxShare); moved > most {
			t.Fatalf("a pass has moved %d rows, want at most %d", moved, most)
		}
	}
	g.age(3 * size)
	if scatter := g.scatter(); scatter < 0.2 {
		t.Fatalf("ageing has scattered only %.2f of the rows", scatter)
	}
	for range 12 {
		tick(0)
	}
	if scatter := g.scatter(); scatter > 0.01 || g.pass.round.running {
		t.Errorf("after a rest, %.2f of the rows are scattered, or a round is still running", scatter)
	}
	for range 100 {
		tick(size / 100)
	}
	if scatter := g.scatter(); scatter > 0.1 || g.pass.order.len() > 3*size/2 {
		t.Errorf("under churn, %.2f of the rows are scattered, and there are %d steps", scatter, g.pass.order.len())
	}
	g.checkValues()
}

func TestAWorldInOrderMovesNoRows(t *testing.T) {
	g := newGame(t, 2, 1000)
	before := g.rows()
	for range 20 {
		g.move(1)
		g.propagate()
	}
	if !slices.Equal(g.rows(), before) || g.pass.round.running {
		t.Error("rows have moved, or a round is running")
	}
}

func TestReorderingDoesNotAllocate(t *testing.T) {
	g := newGame(t, 3, 1000)
	rounds := 0
	inSystem := func() { g.propagate() }
	ticks := func() {
		for range 100 {
			for range 20 {
				ecstest.Must(t, g.attached.Add(g.e[10*g.IntN(100)+9], g.e[10*g.IntN(100)]))
			}
			g.move(1)
			side := g.pass.order.backSide
			g.Defer(inSystem)
			rounds += int(side ^ g.pass.order.backSide)
		}
	}
	ticks()
	ticks()
	if allocations := testing.AllocsPerRun(3, ticks); allocations > 0 || rounds < 12 {
		t.Errorf("%v allocations in 100 ticks, and %d rounds in all", allocations, rounds)
	}
}
