package poses

import (
	"runtime"
	"slices"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/rows/entities"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// A change is what happens to the forest before a timed pass. Its relinks are undone
// after the pass, so that every round starts from the same shape.
type change struct {
	all     bool  // every node shifts
	shifted []int // these nodes shift
	relinks []input.Relink
}

// shift is how far a node moves along X.
const shift = 0.125

// A changer draws a change, and applies its relinks to the shape.
type changer func(*input.Random, input.Shape) change

func changeAll(*input.Random, input.Shape) change { return change{all: true} }

func changeFewRoots(r *input.Random, s input.Shape) change {
	roots := make([]int, len(s)/input.TreeSize)
	for i := range roots {
		roots[i] = i * input.TreeSize
	}
	input.Shuffle(r, roots)
	return change{shifted: roots[:max(1, len(roots)/100)]}
}

func changeAllAndReparent(r *input.Random, s input.Shape) change {
	return change{all: true, relinks: s.Reparent(r, len(s)/100)}
}

func randomPoses(size int) []transform.Local {
	r := input.SeedPoses
	vector := func() geom.Vec3 { return geom.Vec3{X: r.Signed(), Y: r.Signed(), Z: r.Signed()} }
	poses := make([]transform.Local, size)
	for i := range poses {
		poses[i] = transform.Local{
			Position: vector(),
			Rotation: geom.AxisAngle(vector(), 3*r.Signed()),
			Scale:    vector().Scale(0.5).Add(geom.Vec3{X: 1, Y: 1, Z: 1}),
		}
	}
	return poses
}

func addMatrix(sum *trial.Checksum, m *geom.Affine) {
	for i := range m {
		sum.AddFloats(m[i][:]...)
	}
}

// A posedForest is the forest with a Local on each node, which is attached to its parent.
type posedForest struct {
	ids      []ecs.Entity
	space    *transform.Space
	locals   ecs.Component[transform.Local]
	poses    ecs.Component[transform.WorldPose]
	attached ecs.Relation[transform.AttachedTo]
	query    *ecs.Query1[transform.Local]
}

func posedForestOf(w *ecs.World, ids []ecs.Entity) *posedForest {
	return &posedForest{
		ids:      ids,
		space:    transform.Of(w),
		locals:   ecs.Of[transform.Local](w),
		poses:    ecs.Of[transform.WorldPose](w),
		attached: ecs.RelationOf[transform.AttachedTo](w),
		query:    ecs.NewQuery1[transform.Local](w),
	}
}

func newPosedForest(s input.Shape) *posedForest {
	var f *posedForest
	poses := randomPoses(len(s))
	entities.FilledWorld(func(w *entities.World, p entities.Population) error {
		f = posedForestOf(w.World, p.IDs)
		must.Do(entities.SpawnForest(w, p))
		for i, e := range p.IDs {
			must.Do(f.locals.Set(e, poses[i]))
			f.attach(i, int(s[i]))
		}
		f.space.Propagate()
		return nil
	}, entities.NewPopulation(len(s)))
	runtime.GC()
	return f
}

func (f *posedForest) attach(node, parent int) {
	if parent == input.NoParent {
		must.Do(f.attached.RemoveAll(f.ids[node]))
	} else {
		must.Do(f.attached.Add(f.ids[node], f.ids[parent]))
	}
}

func (f *posedForest) apply(c change) {
	if c.all {
		for _, row := range f.query.All() {
			row.Get().Position.X += shift
		}
	}
	for _, node := range c.shifted {
		f.locals.Mut(f.ids[node]).Position.X += shift
	}
	for _, l := range c.relinks {
		f.attach(l.Node, l.To)
	}
}

func (f *posedForest) sum(sum *trial.Checksum) {
	for _, e := range f.ids {
		pose, _ := f.poses.Get(e)
		addMatrix(sum, &pose.Affine)
	}
}

// propagating times one pass of propagation after each change that is drawn.
func propagating(draw changer) trial.Setup {
	return func(size int) trial.Round {
		parents, r := input.ForestShape(size), input.SeedChanges
		f := newPosedForest(parents)
		return func(s *trial.Sample) {
			c := draw(&r, parents)
			f.apply(c)
			s.Time(func() { f.space.Propagate() })
			f.sum(&s.Sum)
			parents.Undo(c.relinks)
			for _, l := range slices.Backward(c.relinks) {
				f.attach(l.Node, l.From)
			}
			f.space.Propagate()
		}
	}
}

// fullPassBaseline is the baseline of a row that is compared with propagate. Its time is
// Orrery's for a pass with everything changed, in a world of its own. That pass has
// another result, so the checksum comes from a plain recompute of the row's changes.
func fullPassBaseline(draw changer) trial.Setup {
	return func(size int) trial.Round {
		full := newPosedForest(input.ForestShape(size))
		plain, r := newFlatForest(size), input.SeedChanges
		return func(s *trial.Sample) {
			full.apply(change{all: true})
			s.Time(func() { full.space.Propagate() })

			c := draw(&r, plain.parents)
			plain.shift(c)
			for node := range size {
				pose := plain.recompute(node)
				addMatrix(&s.Sum, &pose)
			}
			plain.parents.Undo(c.relinks)
		}
	}
}
