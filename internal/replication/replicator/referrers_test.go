package replicator_test

import (
	"testing"

	"github.com/orrery/orrery/internal/testkit/arena"
)

func TestABirthCostsNothingForTheRowsThatNameAnEarlierEntityOfItsSlot(t *testing.T) {
	const hunters = 3000
	s := arena.NewSector(t, arena.NoPredicates)
	prey := s.World.Spawn(arena.Label{})
	for range hunters {
		s.World.Spawn(arena.Refs{One: prey})
	}
	s.Join("ada")
	s.Frame()
	arena.Must(t, s.World.Destroy(prey))
	s.Frame()
	before := s.Planner.Work()
	if next := s.World.Spawn(arena.Label{}); next.Index() != prey.Index() {
		t.Fatalf("%v has not taken the slot of %v", next, prey)
	}
	s.Frame()
	if work := s.Planner.Work() - before; work > hunters/32 {
		t.Errorf("the birth costs %d units", work)
	}
}
