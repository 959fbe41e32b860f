package scene

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/value/jsontree"
	"github.com/orrery/orrery/internal/world/core"
)

// maxTreeDepth is how many levels of entities a file can hold. Each nests twice.
const maxTreeDepth = jsontree.MaxDepth/2 - 1

// outline is the shape of the trees that are being written, and gives their paths.
type outline struct {
	world   *core.World
	top     entry // its id is the parent that the roots share, or zero
	entries map[ecs.Entity]*entry
}

// entry is an entity in an outline.
type entry struct {
	id       ecs.Entity
	parent   *entry
	children []*entry
	depth    int
	step     string // from its parent
}

// addTrees adds the roots and their descendants, breadth first.
func (o *outline) addTrees(roots []ecs.Entity) error {
	childOf := o.world.ChildOf()
	for i, root := range roots {
		parent, err := (*ecs.World)(o.world).Parent(root)
		if err != nil {
			return &ecs.Error{Op: writeOp, Entity: root, Err: ecs.ErrDead}
		}
		if i == 0 {
			o.top.id = parent
		} else if parent != o.top.id {
			o.top.id = 0
		}
	}
	names := o.world.FindComponent(reflect.TypeFor[hierarchy.Name]())
	if cargo.Of(o.world).Forbids(reflect.TypeFor[hierarchy.Name]()) {
		names = nil // they are not written, so no path can use them
	}
	for pending, children := []*entry{&o.top}, slices.Clone(roots); len(pending) > 0; pending = pending[1:] {
		parent, ranks := pending[0], map[hierarchy.Name]int{}
		if parent != &o.top {
			children = childOf.AppendSourceIDs(children[:0], parent.id.Index())
		}
		for _, id := range children {
			if err := o.checkChild(id, parent); err != nil {
				return &ecs.Error{Op: writeOp, Entity: id, Err: err}
			}
			var name hierarchy.Name
			if names != nil && core.Find[hierarchy.Name](names, id) != nil {
				name = *core.Find[hierarchy.Name](names, id)
			}
			e := &entry{id: id, parent: parent, depth: parent.depth + 1, step: formatStep(string(name), ranks[name])}
			ranks[name]++
			o.entries[id] = e
			parent.children = append(parent.children, e)
			pending = append(pending, e)
		}
	}
	return nil
}

// checkChild returns an error unless an entity can be listed under parent.
func (o *outline) checkChild(id ecs.Entity, parent *entry) error {
	childOf := o.world.ChildOf()
	switch {
	case parent.depth == maxTreeDepth:
		return fmt.Errorf("its depth is %w of %d levels", ErrLimit, maxTreeDepth)
	case o.entries[id] == nil:
		return nil
	case parent != &o.top && childOf.Reaches(parent.id.Index(), id.Index()):
		return ecs.ErrCycle
	}
	return cargo.ErrOverlap
}

// parentIsImplied reports whether the place of e in the file says who its parent is. It does
// not for roots that have different parents.
func (o *outline) parentIsImplied(e *entry) bool { return e.parent.id != 0 }

// path returns how one entry refers to an entity, or "" if that is dead. Within one
// tree it is relative, so that the text of a subtree can be moved.
func (o *outline) path(from *entry, id ecs.Entity) (string, error) {
	to := o.entries[id]
	switch {
	case to != nil:
	case !o.world.Alive(id):
		return "", nil
	case id == o.top.id:
		return "/", nil
	case o.world.Key(id) != "":
		return "#" + o.world.Key(id), nil
	default:
		return "", fmt.Errorf("%w: %v; give that a key, or write it too", cargo.ErrExternal, id)
	}
	var up, down []string
	for from != to {
		if from.depth >= to.depth {
			from, up = from.parent, append(up, "..")
		} else {
			to, down = to.parent, append(down, to.step)
		}
	}
	slices.Reverse(down)
	switch {
	case to == &o.top:
		return "/" + strings.Join(down, "/"), nil
	case up == nil && (down == nil || down[0][0] == '#'):
		up = []string{"."}
	}
	return strings.Join(append(up, down...), "/"), nil
}
