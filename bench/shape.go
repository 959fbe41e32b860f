package main

// The forest's nodes are numbered tree by tree: a root, 3 children, 6 grandchildren.
const (
	treeSize = 10
	noParent = -1
)

var parentInTree = [treeSize]int{noParent, 0, 0, 0, 1, 1, 2, 2, 3, 3}

// A shape holds the number of each node's parent.
type shape []int32

func forestShape(size int) shape {
	s := make(shape, size)
	for i := range s {
		s[i] = noParent
		if k := i % treeSize; k != 0 {
			s[i] = int32(i - k + parentInTree[k])
		}
	}
	return s
}

// A relink takes a node from one parent to another.
type relink struct{ node, from, to int }

// reparent gives count random nodes each a random parent, drawing again where that
// would close a cycle, and returns what it did.
func (s shape) reparent(r *random, count int) []relink {
	done := make([]relink, 0, count)
	for len(done) < count {
		node, parent := r.below(len(s)), r.below(len(s))
		above := parent
		for above != noParent && above != node {
			above = int(s[above])
		}
		if above == noParent {
			done = append(done, relink{node, int(s[node]), parent})
			s[node] = int32(parent)
		}
	}
	return done
}
