package save_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/snapshot"
)

type (
	roster struct{ Crew []ecs.Entity }
	beacon struct{ To ecs.Entity }
	pinned struct {
		To ecs.Entity `orrery:"shared"`
	}
	manifest struct {
		Owner ecs.Entity
		Items []string
	}
)

func (b beacon) MarshalText() ([]byte, error) { return fmt.Append(nil, uint64(b.To)), nil }

func (b *beacon) UnmarshalText(text []byte) error {
	_, err := fmt.Sscan(string(text), (*uint64)(&b.To))
	return err
}

func TestAPrefabRefusesEntitiesThatItCannotRename(t *testing.T) {
	for want, value := range map[string]any{
		"roster.Crew[], which is behind":           roster{},
		"beacon.To, which is inside a marshaler's": beacon{},
		"pinned.To, which is under a field tagged": pinned{},
	} {
		w := ecs.NewWorld()
		snapshot.SetPolicy[roster](w, snapshot.Shallow)
		s, err := snapshot.Capture(w, []ecs.Entity{w.Spawn(value)})
		ok(t, err)
		snapshot.SetPolicy[roster](w, snapshot.Deep) // the snapshot keeps the old one
		_, err = save.FromSnapshot(w, s)
		fails(t, err, save.ErrUnstorable, want)
		saved(t, w) // a world keeps its ids
	}
}

func TestAPrefabIsNotReadWithAPolicyThatWouldNotRenameIt(t *testing.T) {
	w := ecs.NewWorld()
	file := opened(t, savedPrefab(t, w, w.Spawn(roster{})))
	snapshot.SetPolicy[roster](w, snapshot.Shallow)
	_, _, err := file.Snapshot(w)
	fails(t, err, save.ErrMismatch, "roster.Crew[]")
}

func TestAShallowPrefabRenamesTheEntitiesInTheValueItself(t *testing.T) {
	w := ecs.NewWorld()
	snapshot.SetPolicy[manifest](w, snapshot.Shallow)
	e := w.Spawn()
	ok(t, ecs.Of[manifest](w).Set(e, manifest{e, []string{"ore"}}))
	copied := restore(t, w, savedPrefab(t, w, e)).Entity(e)
	same(t, manifest{copied, []string{"ore"}}, get[manifest](w, copied))
}
