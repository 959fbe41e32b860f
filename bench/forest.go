package main

import (
	"errors"
	"runtime"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
)

//go:noinline
func spawnForest(w *world, p population) error {
	for root := 0; root < len(p.ids); root += treeSize {
		for k, parent := range &parentInTree {
			i := root + k
			e, err := w.spawner.Spawn(p.positions[i], p.velocities[i])
			if err != nil {
				return err
			}
			p.ids[i] = e
			if parent != noParent {
				if err := w.SetParent(e, p.ids[root+parent]); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func rootsOf(ids []ecs.Entity) []ecs.Entity {
	roots := make([]ecs.Entity, len(ids)/treeSize)
	for i := range roots {
		roots[i] = ids[i*treeSize]
	}
	return roots
}

// sumForest adds the size of the world and each of ids, with its parent or, for a root,
// its whole tree. So it follows the links in both directions.
func (w *world) sumForest(sum *checksum, ids []ecs.Entity) error {
	sum.addCount(w.Len())
	for _, e := range ids {
		w.sumEntity(sum, e)
		if !w.Alive(e) {
			continue
		}
		parent, err := w.Parent(e)
		if err != nil {
			return err
		}
		if parent != 0 {
			w.sumEntity(sum, parent)
			continue
		}
		tree, err := w.treeSum(e)
		if err != nil {
			return err
		}
		sum.add(tree)
	}
	return nil
}

// treeSum does not depend on the order of siblings, which the two sides keep differently.
func (w *world) treeSum(e ecs.Entity) (uint64, error) {
	children, err := w.Children(e)
	if err != nil {
		return 0, err
	}
	var below uint64
	for _, child := range children {
		tree, err := w.treeSum(child)
		if err != nil {
			return 0, err
		}
		below += tree
	}
	sum := checksum(below)
	w.sumEntity(&sum, e)
	return uint64(sum), nil
}

func forestBuildRound(s *sample, p population) error {
	w, err := warmWorld(spawnForest, p)
	if err != nil {
		return err
	}
	if err := s.try(func() error { return spawnForest(w, p) }); err != nil {
		return err
	}
	return w.sumForest(&s.sum, p.ids)
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // what a sync.Pool holds outlives one collection
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func forestBytesRound(s *sample, p population) error {
	before := liveHeap()
	w, err := filledWorld(spawnForest, p)
	if err != nil {
		return err
	}
	s.cost = liveHeap() - before
	runtime.KeepAlive(w)
	runtime.KeepAlive(p)
	return nil
}

type adoption struct{ child, parent ecs.Entity }

func reparentCount(size int) int { return size / 10 }

//go:noinline
func reparentEach(w *ecs.World, adoptions []adoption) error {
	for _, a := range adoptions {
		if err := w.SetParent(a.child, a.parent); err != nil {
			return err
		}
	}
	return nil
}

// reparentRound asks for no cycle, since the baseline would not refuse one.
func reparentRound(s *sample, p population) error {
	r := seedReparent
	relinks := forestShape(len(p.ids)).reparent(&r, reparentCount(len(p.ids)))
	adoptions := make([]adoption, len(relinks))
	w, err := filledWorld(spawnForest, p)
	if err != nil {
		return err
	}
	for i, l := range relinks {
		adoptions[i] = adoption{p.ids[l.node], p.ids[l.to]}
	}
	if err := s.try(func() error { return reparentEach(w.World, adoptions) }); err != nil {
		return err
	}
	return w.sumForest(&s.sum, p.ids)
}

func cascadeRound(s *sample, p population) error {
	w, err := filledWorld(spawnForest, p)
	if err != nil {
		return err
	}
	for _, half := range halves(rootsOf(p.ids)) {
		if err := s.try(func() error { return destroyEach(w.World, half) }); err != nil {
			return err
		}
		if err := w.sumForest(&s.sum, p.ids); err != nil {
			return err
		}
	}
	return nil
}

// moveEach replaces each of roots with what it became.
//
//go:noinline
func moveEach(from, to *ecs.World, roots []ecs.Entity) error {
	for i, root := range roots {
		moved, err := snapshot.Move(from, to, []ecs.Entity{root})
		if err != nil {
			return err
		}
		roots[i] = moved.Entity(root)
	}
	return nil
}

func moveRound(s *sample, p population) error {
	to, err := warmWorld(spawnForest, p)
	if err != nil {
		return err
	}
	from, err := filledWorld(spawnForest, p)
	if err != nil {
		return err
	}
	roots := rootsOf(p.ids)
	if err := s.try(func() error { return moveEach(from.World, to.World, roots) }); err != nil {
		return err
	}
	return errors.Join(from.sumForest(&s.sum, p.ids), to.sumForest(&s.sum, roots))
}
