package scene

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/transform"
)

// Scene is a list of nodes that form one or more trees. It is depth first: a node
// comes before its children, and siblings keep the file's order.
//
// A Scene never changes and belongs to no world, so goroutines may share it. The
// zero Scene is empty.
type Scene struct {
	// These have an element for each node.
	indexes []int // in the file
	parents []int // an earlier position in this list, or -1
	locals  []transform.Local
	names   []hierarchy.Name

	offsets []optional[transform.Offset]
	bounds  []optional[transform.Bounds]
	extras  []optional[Extras]
}

// optional is a component that only some nodes have.
type optional[T any] struct {
	node  int // a position in the Scene
	value T
}

// Node tells how the file knows one node of a [Scene].
type Node struct {
	// Index is the node's index in the file, which need not be its position in
	// the Scene.
	Index int
	// Parent is the Index of the node's parent, or -1 for a root.
	Parent int
	// Name may be empty, and need not be unique.
	Name string
}

// Len returns the number of nodes, which is how many entities Spawn makes.
func (s *Scene) Len() int { return len(s.indexes) }

// Node returns the node at position i, from 0 to Len-1, in constant time.
func (s *Scene) Node(i int) Node {
	node := Node{Index: s.indexes[i], Parent: -1, Name: string(s.names[i])}
	if parent := s.parents[i]; parent >= 0 {
		node.Parent = s.indexes[parent]
	}
	return node
}

// Extras is a component: the JSON value that the file's author attached to a
// node, such as Blender's custom properties, without insignificant white space.
// Decode it with encoding/json.
type Extras string

// Register registers in w every type that [Scene.Spawn] may use. Spawn does so
// itself; call Register on a world that gets its nodes another way, such as the
// destination of snapshot.Move. Calling it again changes nothing.
func Register(w *ecs.World) {
	transform.Of(w)
	ecs.Of[hierarchy.Name](w)
	ecs.Of[Extras](w)
}
