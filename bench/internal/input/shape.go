package input

import "slices"

// The forest's nodes are numbered tree by tree: a root, 3 children, 6 grandchildren.
const (
	TreeSize = 10
	NoParent = -1
)

// ParentInTree holds the parent of each node of one tree.
var ParentInTree = [TreeSize]int{NoParent, 0, 0, 0, 1, 1, 2, 2, 3, 3}

// A Shape holds the number of each node's parent.
type Shape []int32

// ForestShape returns the forest of so many nodes.
func ForestShape(size int) Shape {
	s := make(Shape, size)
	for i := range s {
		s[i] = NoParent
		if k := i % TreeSize; k != 0 {
			s[i] = int32(i - k + ParentInTree[k])
		}
	}
	return s
}

// A Relink takes a node from one parent to another.
type Relink struct{ Node, From, To int }

// Reparent gives count random nodes each a random parent, drawing again where that
// would close a cycle, and returns what it did.
func (s Shape) Reparent(r *Random, count int) []Relink {
	done := make([]Relink, 0, count)
	for len(done) < count {
		node, parent := r.Below(len(s)), r.Below(len(s))
		above := parent
		for above != NoParent && above != node {
			above = int(s[above])
		}
		if above == NoParent {
			done = append(done, Relink{node, int(s[node]), parent})
			s[node] = int32(parent)
		}
	}
	return done
}

// ReparentCount is how many nodes of the forest the reparent row gives a new parent.
func ReparentCount(size int) int { return size / 10 }

// Undo takes back what [Shape.Reparent] did.
func (s Shape) Undo(relinks []Relink) {
	for _, l := range slices.Backward(relinks) {
		s[l.Node] = int32(l.From)
	}
}

// Roots returns the ids of the forest's roots, given those of all its nodes.
func Roots[ID any](ids []ID) []ID {
	roots := make([]ID, len(ids)/TreeSize)
	for i := range roots {
		roots[i] = ids[i*TreeSize]
	}
	return roots
}
