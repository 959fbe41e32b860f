package scene

import (
	"github.com/orrery/orrery/internal/value/jsontree"
	"github.com/orrery/orrery/transform"
)

// The names of the types that the format has fields or rules for.
const (
	localName      = "transform.Local"
	nameName       = "hierarchy.Name"
	socketsName    = "transform.Sockets"
	socketName     = "transform.Socket"
	offsetName     = "transform.Offset"
	boundsName     = "transform.Bounds"
	extrasName     = "scene.Extras"
	attachedToName = "transform.AttachedTo"
	childOfName    = "ChildOf"
)

// node describes an entity that Spawn makes. The top of a scene is a node too, which stands for the
// parent that it is spawned under.
type node struct {
	parent *node // nil for the top
	// children keeps the removed ones, so that no path changes its meaning.
	children []*node
	// byName finds the first `indexed` children.
	byName  map[string][]*node
	indexed int
	removed bool
	// position is in the Scene, and index is what Node reports. The top has -1.
	position, index int

	name       string
	named      bool
	key        *mention
	local      transform.Local
	noPose     bool     // a file has removed its transform.Local
	socket     *mention // if its "socket" is still to be checked
	components []component
	relations  []relation
}

// component is a value that has not been decoded yet. It is a base that the reader has made, if
// any, with the JSON of each file that sets the component laid over it, the most deeply included first.
type component struct {
	name   string
	at     place // of its name, if a file wrote that
	base   any
	layers []layer
}

// layer is one file's JSON for a component, with the scope that its paths are resolved in.
type layer struct {
	value *jsontree.Value
	scope *scope
}

// relation is the edges that a node has of one relation.
type relation struct {
	name  string
	at    place
	scope *scope
	edges []edgeSpec
	// targets has the end of each edge, once the scene is whole.
	targets []target
}

// scope is one use of a scene file.
type scope struct {
	*source
	// top is the entity that includes it.
	top *node
	// keys has the keys as this file wrote them, which an outer one may change.
	keys  map[string]*node
	outer *scope
}

func (n *node) addChild() *node {
	child := &node{parent: n, local: transform.At(0, 0, 0)}
	n.children = append(n.children, child)
	return child
}

// childrenNamed returns the children that have the given name.
func (n *node) childrenNamed(name string) []*node {
	if n.byName == nil {
		n.byName = map[string][]*node{}
	}
	for ; n.indexed < len(n.children); n.indexed++ {
		child := n.children[n.indexed]
		n.byName[child.name] = append(n.byName[child.name], child)
	}
	return n.byName[name]
}

// remove takes n and its subtree out of the scene.
func (n *node) remove() {
	for pending := []*node{n}; len(pending) > 0; pending = pending[1:] {
		if n := pending[0]; !n.removed {
			n.removed = true
			pending = append(pending, n.children...)
		}
	}
}

func (n *node) relation(name string) *relation {
	for i := range n.relations {
		if n.relations[i].name == name {
			return &n.relations[i]
		}
	}
	return nil
}

// attachedTo returns what n is attached to, or nil if that is no node.
func (n *node) attachedTo() *node {
	switch r := n.relation(attachedToName); {
	case r == nil:
		return n.parent
	case len(r.targets) == 0:
		return nil
	default:
		return r.targets[0].node
	}
}

func (n *node) sockets() transform.Sockets {
	for _, c := range n.components {
		if sockets, ok := c.base.(transform.Sockets); ok {
			return sockets
		}
	}
	return nil
}
