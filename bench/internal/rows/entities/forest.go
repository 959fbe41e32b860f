package entities

import (
	"runtime"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
)

// SpawnForest spawns and links the forest, node by node.
//
//go:noinline
func SpawnForest(w *World, p Population) error {
	for root := 0; root < len(p.IDs); root += input.TreeSize {
		for k, parent := range &input.ParentInTree {
			i := root + k
			e, err := w.spawner.Spawn(p.Positions[i], p.Velocities[i])
			if err != nil {
				return err
			}
			p.IDs[i] = e
			if parent != input.NoParent {
				if err := w.SetParent(e, p.IDs[root+parent]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// SumForest adds the size of the world and each of ids, with its parent or, for a root,
// its whole tree. So it follows the links in both directions.
func (w *World) SumForest(sum *trial.Checksum, ids []ecs.Entity) {
	sum.AddCount(w.Len())
	for _, e := range ids {
		w.sumEntity(sum, e)
		if !w.Alive(e) {
			continue
		}
		if parent := must.Get(w.Parent(e)); parent != 0 {
			w.sumEntity(sum, parent)
		} else {
			sum.Add(w.treeSum(e))
		}
	}
}

// treeSum does not depend on the order of siblings, which the two sides keep differently.
func (w *World) treeSum(e ecs.Entity) uint64 {
	var sum trial.Checksum
	for _, child := range must.Get(w.Children(e)) {
		sum += trial.Checksum(w.treeSum(child))
	}
	w.sumEntity(&sum, e)
	return uint64(sum)
}

func forestBuildRound(s *trial.Sample, p Population) {
	w := WarmWorld(SpawnForest, p)
	s.Time(func() { must.Do(SpawnForest(w, p)) })
	w.SumForest(&s.Sum, p.IDs)
}

func forestBytesRound(s *trial.Sample, p Population) {
	before := trial.LiveHeap()
	w := FilledWorld(SpawnForest, p)
	s.Cost = trial.LiveHeap() - before
	runtime.KeepAlive(w)
	runtime.KeepAlive(p)
}

type link struct{ child, parent ecs.Entity }

//go:noinline
func reparentEach(w *ecs.World, links []link) error {
	for _, l := range links {
		if err := w.SetParent(l.child, l.parent); err != nil {
			return err
		}
	}
	return nil
}

// reparentRound asks for no cycle, since the baseline would not refuse one.
func reparentRound(s *trial.Sample, p Population) {
	r := input.SeedReparent
	relinks := input.ForestShape(len(p.IDs)).Reparent(&r, input.ReparentCount(len(p.IDs)))
	links := make([]link, len(relinks))
	w := FilledWorld(SpawnForest, p)
	for i, l := range relinks {
		links[i] = link{p.IDs[l.Node], p.IDs[l.To]}
	}
	s.Time(func() { must.Do(reparentEach(w.World, links)) })
	w.SumForest(&s.Sum, p.IDs)
}

func cascadeRound(s *trial.Sample, p Population) {
	w := FilledWorld(SpawnForest, p)
	for _, half := range input.Halves(input.Roots(p.IDs)) {
		s.Time(func() { must.Do(destroyEach(w.World, half)) })
		w.SumForest(&s.Sum, p.IDs)
	}
}
