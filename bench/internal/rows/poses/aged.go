package poses

import (
	"runtime"
	"slices"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/transform"
)

// ageInTicks is how long the aged world has been played in before the first round.
const ageInTicks = 200

// A history is the forest as a game changes it, in plain slices. Both sides draw the same one.
// A node keeps its depth, and one that is destroyed is spawned again with its subtree, so the
// forest keeps its size while its trees come to differ.
type history struct {
	flatForest
	random input.Random
}

// A tick is what happens to the forest between two passes, besides every pose changing.
type tick struct {
	replaced []int // these nodes are destroyed and spawned again
	relinks  []input.Relink
}

func newHistory(size int) *history { return &history{newFlatForest(size), input.SeedChanges} }

// next replaces one node in 200, and gives as many a new parent.
func (h *history) next() (t tick) {
	size := len(h.parents)
	for range max(1, size/200) {
		t.replaced = append(t.replaced, h.random.Below(size))
	}
	for len(t.relinks) < len(t.replaced) {
		node, parent := h.random.Below(size), h.random.Below(size)
		if depth(node) == depth(parent)+1 {
			t.relinks = append(t.relinks, input.Relink{Node: node, From: int(h.parents[node]), To: parent})
			h.parents[node] = int32(parent)
		}
	}
	return t
}

func depth(node int) (levels int) {
	for k := node % input.TreeSize; k != 0; k = input.ParentInTree[k] {
		levels++
	}
	return levels
}

// A playedWorld holds the forest of a history.
type playedWorld struct {
	posedForest
	history *history
	world   *ecs.World
	spawner *ecs.Spawner1[transform.Local]
	nodes   map[ecs.Entity]int // the inverse of ids
}

// newPlayedWorld spawns the forest as it stands, tree by tree and parents first.
func newPlayedWorld(h *history) *playedWorld {
	world := ecs.NewWorld()
	w := &playedWorld{
		posedForest: *posedForestOf(world, make([]ecs.Entity, len(h.parents))),
		history:     h,
		world:       world,
		spawner:     ecs.NewSpawner1[transform.Local](world),
		nodes:       make(map[ecs.Entity]int, len(h.parents)),
	}
	children := make([][]int, len(h.parents))
	for node, parent := range h.parents {
		if parent != input.NoParent {
			children[parent] = append(children[parent], node)
		}
	}
	for root := 0; root < len(h.parents); root += input.TreeSize {
		for queue := []int{root}; len(queue) > 0; queue = queue[1:] {
			w.spawn(queue[0])
			queue = append(queue, children[queue[0]]...)
		}
	}
	w.space.Propagate()
	return w
}

func (w *playedWorld) spawn(node int) {
	delete(w.nodes, w.ids[node])
	w.ids[node] = must.Get(w.spawner.Spawn(w.history.locals[node]))
	w.nodes[w.ids[node]] = node
	if parent := int(w.history.parents[node]); parent != input.NoParent {
		w.link(node, parent)
	}
}

func (w *playedWorld) link(node, parent int) {
	must.Do(w.world.SetParent(w.ids[node], w.ids[parent]))
	w.attach(node, parent)
}

// play carries out the history's next tick, and its pass.
func (w *playedWorld) play() {
	t := w.history.next()
	for _, l := range t.relinks {
		w.link(l.Node, l.To)
	}
	var subtrees [][]ecs.Entity
	for _, node := range t.replaced {
		if !w.world.Alive(w.ids[node]) {
			continue
		}
		subtree := []ecs.Entity{w.ids[node]}
		for i := 0; i < len(subtree); i++ {
			subtree = must.Get(w.world.AppendChildren(subtree, subtree[i]))
		}
		subtrees = append(subtrees, subtree)
		must.Do(w.world.Destroy(w.ids[node]))
	}
	for _, subtree := range slices.Backward(subtrees) { // a later one may hold the parent of an earlier one
		for _, e := range subtree {
			w.spawn(w.nodes[e])
		}
	}
	w.shiftAll()
	w.space.Propagate()
}

func (w *playedWorld) shiftAll() {
	w.history.shift(change{all: true})
	w.apply(change{all: true})
}

func (w *playedWorld) timePass(s *trial.Sample) {
	w.shiftAll()
	s.Time(func() { w.space.Propagate() })
	w.sum(&s.Sum)
}

// Aged times a pass with every pose changed, in a world that has been played in. Play goes on for a tick
// before each round, so the world gets no rest in which to put itself in order.
func Aged(size int) trial.Round {
	w := newPlayedWorld(newHistory(size))
	for range ageInTicks {
		w.play()
	}
	return func(s *trial.Sample) {
		runtime.GC()
		w.play()
		w.timePass(s)
	}
}

// Fresh is the baseline of [Aged]: in each round, a new world with the same trees and poses.
func Fresh(size int) trial.Round {
	h := newHistory(size)
	for range ageInTicks {
		h.next()
		h.shift(change{all: true})
	}
	return func(s *trial.Sample) {
		h.next()
		w := newPlayedWorld(h)
		runtime.GC()
		w.shiftAll()
		w.space.Propagate()
		w.timePass(s)
	}
}
