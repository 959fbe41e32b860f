package save_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/testkit/ecstest"
	"github.com/orrery/orrery/save"
	"github.com/orrery/orrery/snapshot"
)

type adrift struct{}

func worldWithTags(t *testing.T, options ...ecs.TypeOption) *ecs.World {
	w := ecstest.NewWorld(t)
	ecs.Of[Docked](w, options...)
	ecs.Of[Mass](w)
	ecs.Of[adrift](w, options...)
	return w
}

// tagInBatches builds a tree of 151 by calls for many entities, of which 100 are docked and 50 adrift.
func tagInBatches(t *testing.T, w *ecs.World) (root ecs.Entity) {
	root, e := w.Spawn(), make([]ecs.Entity, 200)
	masses := make([]Mass, len(e))
	for n := range masses {
		masses[n] = Mass(n)
	}
	ecstest.Must(t, w.SpawnBatch(e, masses, []Docked{}))
	for n := range e {
		ecstest.Must(t, w.SetParent(e[n], root))
		if n%2 == 0 {
			ecstest.Must(t, ecs.Of[adrift](w).Set(e[n], adrift{}))
		}
	}
	ecstest.Must(t, ecs.RemoveAll[Docked](ecs.NewQuery(w, ecs.With[adrift]())))
	for n := 0; n < len(e); n += 4 {
		ecstest.Must(t, ecs.Of[Docked](w).Set(e[n], Docked{}))
	}
	ecstest.Must(t, ecs.DestroyAll(ecs.NewQuery(w, ecs.With[adrift](), ecs.With[Docked]())))
	ecstest.Must(t, ecs.SetAll(ecs.NewQuery(w, ecs.With[adrift]()), Mass(-1)))
	return root
}

func TestAFileIsTheSameWhetherOrNotItsTagsAreSparse(t *testing.T) {
	bytesOf := func(f *save.File, err error) []byte {
		var out bytes.Buffer
		ecstest.Must(t, err)
		ecstest.Must(t, f.Write(&out))
		return out.Bytes()
	}
	read := func(data []byte) *save.File {
		f, err := save.Read(bytes.NewReader(data))
		ecstest.Must(t, err)
		return f
	}
	var saves, prefabs [][]byte
	for _, options := range [][]ecs.TypeOption{nil, {ecs.Sparse()}} {
		w := worldWithTags(t, options...)
		tree, err := snapshot.Capture(w, []ecs.Entity{tagInBatches(t, w)})
		ecstest.Must(t, err)
		saves, prefabs = append(saves, bytesOf(save.Capture(w))), append(prefabs, bytesOf(save.FromSnapshot(w, tree)))

		loaded, restored := worldWithTags(t, options...), worldWithTags(t, options...)
		_, err = read(saves[0]).Load(loaded)
		ecstest.Must(t, err)
		saves = append(saves, bytesOf(save.Capture(loaded)))
		tree, _, err = read(prefabs[0]).Snapshot(restored)
		ecstest.Must(t, err)
		_, err = tree.Restore(restored)
		ecstest.Must(t, err)
		for _, w := range []*ecs.World{w, loaded, restored} {
			got := []int{w.Len(), ecs.NewQuery(w, ecs.With[Docked]()).Count(), ecs.NewQuery(w, ecs.With[adrift]()).Count()}
			if want := []int{151, 100, 50}; !slices.Equal(got, want) {
				t.Errorf("all, the docked and those adrift number %v, want %v", got, want)
			}
		}
	}
	if len(slices.CompactFunc(saves, bytes.Equal)) != 1 || !bytes.Equal(prefabs[0], prefabs[1]) {
		t.Error("the bytes differ")
	}
}
