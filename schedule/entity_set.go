package schedule

import (
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/mem"
)

// entitySet is a set that holds at most one entity of each slot, the last to be added. The zero value is empty.
type entitySet struct {
	bySlot []ecs.Entity
	used   []uint32 // the slots that have been filled since the last clear
}

func (s *entitySet) has(e ecs.Entity) bool {
	return len(s.used) > 0 && int(e.Index()) < len(s.bySlot) && s.bySlot[e.Index()] == e
}

func (s *entitySet) add(e ecs.Entity) {
	s.bySlot = mem.Extend(s.bySlot, int(e.Index())+1)
	s.bySlot[e.Index()] = e
	s.used = append(s.used, e.Index())
}

// remove reports whether e was in the set.
func (s *entitySet) remove(e ecs.Entity) bool {
	if !s.has(e) {
		return false
	}
	s.bySlot[e.Index()] = 0
	return true
}

func (s *entitySet) clear() {
	for _, i := range s.used {
		s.bySlot[i] = 0
	}
	s.used = s.used[:0]
}
