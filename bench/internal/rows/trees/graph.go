package trees

import (
	"fmt"
	"runtime"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// MoveShipsInGraph is the baseline of [MoveShips].
func MoveShipsInGraph(size int) trial.Round {
	keys := shipKeys(size)
	roots := make([]*node, len(keys))
	return func(s *trial.Sample) {
		to, from := newGraph(size), newGraph(size)
		for n, key := range keys {
			roots[n] = from.buildShip(key)
		}
		runtime.GC()
		s.Time(func() { must.Do(from.moveEach(to, roots)) })
		s.Sum.AddCount(size - len(from.free))
		s.Sum.AddCount(size - len(to.free))
		s.Sum.AddCount(to.added)
		for n, root := range roots {
			if to.byKey[keys[n]] == root {
				s.Sum.Add(root.treeSum(root))
			}
		}
	}
}

// A node has all that an entity of a ship has, as fields.
type node struct {
	local transform.Local
	world geom.Affine
	key   string

	parent, firstChild, nextSibling *node
	attachedTo                      *node

	isPart bool
	ship   *node
	slot   int

	copy *node // set only while its tree is being moved
}

// A graph is a scene graph whose nodes come from a pool of its own.
type graph struct {
	free   []*node
	byKey  map[string]*node
	onAdd  func(*node) // called for each part, once its tree is in place
	added  int         // calls of the hook
	moving []*node     // scratch: the tree that is being moved, parents first
}

func newGraph(capacity int) *graph {
	g := &graph{free: make([]*node, capacity), byKey: make(map[string]*node, capacity/input.TreeSize)}
	g.onAdd = func(*node) { g.added++ }
	pool := make([]node, capacity)
	for i := range pool {
		pool[i].slot = i // touches the page, as in a world that is warm
		g.free[capacity-1-i] = &pool[i]
	}
	return g
}

func (g *graph) take() *node {
	n := g.free[len(g.free)-1]
	g.free = g.free[:len(g.free)-1]
	return n
}

func (g *graph) buildShip(key string) *node {
	var nodes [input.TreeSize]*node
	for slot, above := range input.ParentInTree {
		n := g.take()
		nodes[slot] = n
		*n = node{local: shipPoses[slot], world: geom.Identity()}
		if above != input.NoParent {
			parent := nodes[above]
			n.parent, n.attachedTo = parent, parent
			n.nextSibling, parent.firstChild = parent.firstChild, n
			n.isPart, n.ship, n.slot = true, nodes[0], slot
		}
	}
	nodes[0].key = key
	g.byKey[key] = nodes[0]
	return nodes[0]
}

// moved returns what a node has become, or nil for one outside the tree that is being moved.
func (n *node) moved() *node {
	if n == nil {
		return nil
	}
	return n.copy
}

//go:noinline
func (g *graph) moveEach(to *graph, roots []*node) error {
	for i, root := range roots {
		moved, err := g.move(to, root)
		if err != nil {
			return err
		}
		roots[i] = moved
	}
	return nil
}

// move takes a tree of any shape, whose root has no parent, to another graph.
func (g *graph) move(to *graph, root *node) (*node, error) {
	tree := g.moving[:0]
	tree = append(tree, root)
	for i := 0; i < len(tree); i++ {
		if key := tree[i].key; key != "" && to.byKey[key] != nil {
			return nil, fmt.Errorf("the key %q is in use", key)
		}
		for child := tree[i].firstChild; child != nil; child = child.nextSibling {
			tree = append(tree, child)
		}
	}
	g.moving = tree

	for _, n := range tree {
		c := to.take()
		*c = *n
		n.copy = c
	}
	for _, n := range tree {
		c := n.copy
		c.parent, c.firstChild, c.nextSibling = n.parent.moved(), n.firstChild.moved(), n.nextSibling.moved()
		c.attachedTo, c.ship = n.attachedTo.moved(), n.ship.moved()
		if n.key != "" {
			delete(g.byKey, n.key)
			to.byKey[n.key] = c
		}
	}
	moved := root.copy
	for _, n := range tree {
		if n.isPart {
			to.onAdd(n.copy)
		}
		n.copy = nil
		g.free = append(g.free, n)
	}
	return moved, nil
}

// treeSum gives what shipyard.treeSum does for the same ship.
func (n *node) treeSum(root *node) uint64 {
	var sum trial.Checksum
	for child := n.firstChild; child != nil; child = child.nextSibling {
		if child.ship == root && child.attachedTo == n && child.parent == n {
			sum += trial.Checksum(child.treeSum(root))
		}
	}
	sum.AddFloats(n.local.Position.X, n.local.Position.Y)
	sum.AddCount(n.slot)
	return uint64(sum)
}
