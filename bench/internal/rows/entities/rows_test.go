package entities

import (
	"errors"
	"slices"
	"testing"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/trial"
)

func TestWrongWorkIsADisagreement(t *testing.T) {
	const size = 2000
	nothing := iterating(SpawnEach, func(*motionQuery) {})
	for name, sides := range map[string][2]trial.Setup{
		"iterate":       {nothing, IterateSlices},
		"iterate-large": {Iterate, IterateLargeSlices},
		"parallel":      {nothing, OneWorker},
		"related":       {IterateForest, RelatedByIndex},
		"projection":    {IterateForest, ProjectionByIndex},
	} {
		if _, err := trial.Best(5, sides[0](size), sides[1](size)); !errors.Is(err, trial.ErrDisagree) {
			t.Errorf("%s: got %v, want a disagreement", name, err)
		}
	}
}

func TestSortedListMergesTheChangedWithTheRest(t *testing.T) {
	positions := []input.Position{{X: 1}, {X: 2}, {X: 3}, {X: 4}}
	list := sortedList{order: []keyed{{1, 0}, {2, 1}, {3, 2}, {4, 3}}}
	positions[0].X, positions[3].X = 2.5, 0
	list.visitInOrder(positions)
	if want := []keyed{{0, 3}, {2, 1}, {2.5, 0}, {3, 2}}; !slices.Equal(list.order, want) {
		t.Errorf("the order is %v, want %v", list.order, want)
	}
}
