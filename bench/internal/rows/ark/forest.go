package ark

import (
	"runtime"
	"slices"

	"github.com/mlange-42/ark/ecs"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/trial"
)

// The sides of the forest's rows. Ark checks for no cycle.
var (
	ForestBuild = newWorldEachRound(forestBuildRound)
	ForestBytes = newWorldEachRound(forestBytesRound)
	Reparent    = newWorldEachRound(reparentRound)
	Cascade     = newWorldEachRound(cascadeRound)
)

// childOf is on every node. A root's target is the zero entity.
type childOf struct{ ecs.RelationMarker }

//go:noinline
func spawnForest(w *world, p population) {
	for root := 0; root < len(p.ids); root += input.TreeSize {
		for k, above := range &input.ParentInTree {
			var parent ecs.Entity
			if above != input.NoParent {
				parent = p.ids[root+above]
			}
			i := root + k
			p.ids[i] = w.nodes.NewEntity(&p.Positions[i], &p.Velocities[i], &childOf{}, ecs.RelIdx(2, parent))
		}
	}
}

func (w *world) appendChildren(list []ecs.Entity, parent ecs.Entity) []ecs.Entity {
	q := w.children.Query(ecs.RelIdx(0, parent))
	for q.Next() {
		list = append(list, q.Entity())
	}
	return list
}

func (w *world) sumForest(sum *trial.Checksum, ids []ecs.Entity) {
	sum.AddCount(w.count())
	for _, e := range ids {
		w.sumEntity(sum, e)
		if !w.Alive(e) {
			continue
		}
		if parent := w.parents.GetRelation(e); !parent.IsZero() {
			w.sumEntity(sum, parent)
		} else {
			sum.Add(w.treeSum(e))
		}
	}
}

func (w *world) treeSum(e ecs.Entity) uint64 {
	var sum trial.Checksum
	for _, child := range w.appendChildren(nil, e) {
		sum += trial.Checksum(w.treeSum(child))
	}
	w.sumEntity(&sum, e)
	return uint64(sum)
}

func forestBuildRound(s *trial.Sample, p population) {
	w := warmWorld(spawnForest, p)
	s.Time(func() { spawnForest(w, p) })
	w.sumForest(&s.Sum, p.ids)
}

func forestBytesRound(s *trial.Sample, p population) {
	before := trial.LiveHeap()
	w := filledWorld(spawnForest, p)
	s.Cost = trial.LiveHeap() - before
	runtime.KeepAlive(w)
	runtime.KeepAlive(p)
}

type link struct{ child, parent ecs.Entity }

//go:noinline
func reparentEach(parents *ecs.Map[childOf], links []link) {
	for _, l := range links {
		parents.SetRelation(l.child, l.parent)
	}
}

func reparentRound(s *trial.Sample, p population) {
	r := input.SeedReparent
	relinks := input.ForestShape(len(p.ids)).Reparent(&r, input.ReparentCount(len(p.ids)))
	links := make([]link, len(relinks))
	w := filledWorld(spawnForest, p)
	for i, l := range relinks {
		links[i] = link{p.ids[l.Node], p.ids[l.To]}
	}
	s.Time(func() { reparentEach(w.parents, links) })
	w.sumForest(&s.Sum, p.ids)
}

// cascadeEach walks each tree, since Ark leaves a dead parent's children alive. It removes
// children first, so that none is moved to the table of the orphans.
//
//go:noinline
func cascadeEach(w *world, roots []ecs.Entity) {
	var tree []ecs.Entity
	for _, root := range roots {
		tree = append(tree[:0], root)
		for i := 0; i < len(tree); i++ {
			tree = w.appendChildren(tree, tree[i])
		}
		for _, e := range slices.Backward(tree) {
			w.RemoveEntity(e)
		}
	}
}

func cascadeRound(s *trial.Sample, p population) {
	w := filledWorld(spawnForest, p)
	for _, half := range input.Halves(input.Roots(p.ids)) {
		s.Time(func() { cascadeEach(w, half) })
		w.sumForest(&s.Sum, p.ids)
	}
}
