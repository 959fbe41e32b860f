package cargo

import (
	"slices"

	"github.com/orrery/orrery/internal/world/core"
)

// selection is the entities of one world that are being taken.
type selection struct {
	world *core.World
	// members holds entity indexes: the roots, then the rest breadth first with siblings in id order.
	// Ids are issued in ascending order, so the copies of siblings keep that order.
	members []uint32
	// positions holds, by entity index, one more than the position in members, or 0 for an outsider.
	positions []uint32
	sources   []uint32 // scratch of outsideSources
}

// position returns the position of an entity index in members, or -1.
func (s *selection) position(i uint32) int {
	if int(i) < len(s.positions) {
		return int(s.positions[i]) - 1
	}
	return -1
}

// addTrees selects the trees under the roots, or the roots alone if along is nil. The caller resets the
// selection, even after an error.
func (s *selection) addTrees(op string, along *core.Relation, roots []Entity) error {
	if size := s.world.SlotCount(); len(s.positions) < size {
		s.positions = make([]uint32, size)
	}
	for _, root := range roots {
		if !s.world.Alive(root) {
			return &core.Error{Op: op, Entity: root, Err: core.ErrDead}
		}
		s.members = append(s.members, root.Index())
	}
	members, positions := s.members, s.positions
	for n := 0; n < len(members); n++ {
		i := members[n]
		if positions[i] != 0 {
			s.members = members
			return s.reachedTwice(op, along, i)
		}
		positions[i] = uint32(n + 1)
		if along != nil && along.SourceCount(i) > 0 {
			members = along.AppendSources(members, i)
		}
	}
	s.members = members
	return nil
}

// reachedTwice tells a cycle through the entity at index i from trees that overlap there.
func (s *selection) reachedTwice(op string, along *core.Relation, i uint32) error {
	err := &core.Error{Op: op, Entity: s.world.EntityAt(i), Err: ErrOverlap}
	if along != nil {
		err.Component = along.Name()
		for parent := range along.Targets(i) {
			if along.Reaches(parent, i) {
				err.Err = core.ErrCycle
			}
		}
	}
	return err
}

// addChildren selects the members' descendants by ChildOf, and reports whether any was not selected yet.
// If along destroys its sources, it also selects the trees under those, which would die with them.
func (s *selection) addChildren(along *core.Relation) bool {
	before := len(s.members)
	add := func(r *core.Relation, target uint32) {
		for _, source := range s.outsideSources(r, target) {
			s.members = append(s.members, source)
			s.positions[source] = uint32(len(s.members))
		}
	}
	for n := 0; n < len(s.members); n++ {
		add(s.world.ChildOf(), s.members[n])
		if n >= before && along.Rules()&core.DestroySources != 0 {
			add(along, s.members[n])
		}
	}
	return len(s.members) > before
}

// outsideSources returns the outsiders that have an edge to the entity at index i, until the next call.
func (s *selection) outsideSources(r *core.Relation, i uint32) []uint32 {
	s.sources = s.sources[:0]
	for source := range r.Sources(i) {
		if s.position(source) < 0 {
			s.sources = append(s.sources, source)
		}
	}
	if len(s.sources) > 1 {
		slices.Sort(s.sources)
	}
	return s.sources
}

func (s *selection) reset() {
	for _, i := range s.members {
		s.positions[i] = 0
	}
	s.members = s.members[:0]
}

// Dependents returns the outsiders that would die with the gathered members, whose children must all be members.
func (c *Copier) Dependents() []Entity {
	if !c.gatherer.located.Cascades(c.world) {
		return nil
	}
	g, found := &c.gatherer, map[Entity]bool{}
	g.dying = c.world.Structure(nil).Cascade(append(g.dying[:0], g.batch.IDs...), func(e Entity) bool {
		isNew := g.selection.position(e.Index()) < 0 && !found[e]
		if isNew {
			found[e] = true
		}
		return isNew
	})
	return append([]Entity(nil), g.dying[len(g.batch.IDs):]...)
}
