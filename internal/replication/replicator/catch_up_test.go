package replicator_test

import (
	"bytes"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/testkit/arena"
)

// Nobody sees the spy for a while, so its rows are let go. They are loaded again while the snapshot is being written.
func TestASlicedSnapshotLacksWhatAnEntityHasGainedSinceItWasHidden(t *testing.T) {
	s := arena.NewSector(t, arena.NoPredicates)
	var spy ecs.Entity
	for range 1000 {
		spy = s.World.Spawn(arena.Stats{})
	}
	s.Frame()
	s.Planner.Slice = 100
	ada := s.Join("ada")
	s.Frame()
	arena.Must(t, ecs.Of[arena.Secret](s.World).Set(spy, arena.Secret{}))
	s.Frame()
	s.Frame()
	arena.Must(t, ecs.Of[arena.Label](s.World).Set(spy, arena.Label{Text: "the password"}))
	s.Frame()
	s.Join("gil", "gm")
	for !ada.Viewer.IsCurrent() {
		if s.Frame(); bytes.Contains(ada.Bytes, []byte("the password")) {
			t.Error("the snapshot has a value that the player has never seen")
		}
	}
}
