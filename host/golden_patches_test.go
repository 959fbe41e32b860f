package host_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/store/sqlite"
)

// Like goldenFolder, it is never written again. Its log is whole, and has every kind of patch after its checkpoint.
const patchesFolder = "testdata/format2-patches"

// The types of a wharf.
type (
	wharfItem struct{ Kind, Count int }
	wharfHold struct {
		Items []wharfItem
		Tags  map[string]int
	}
	wharfPose struct {
		Docked  bool
		X, Y, Z float64
	}
	wharfRank struct{ Rank int }
	wharfLog  struct{ Lines []string }
)

func wharfTypes(p *game.Plugin) {
	game.DefineComponent[wharfHold](p, "Hold")
	game.DefineComponent[wharfPose](p, "Pose")
	game.DefineRelation[wharfRank](p, "Rank")
	game.DefineResource[wharfLog](p, "Log")
}

func fullHold(items int) wharfHold {
	hold := wharfHold{Tags: map[string]int{}}
	for n := range items {
		hold.Items = append(hold.Items, wharfItem{n * 7919, n%13 + 1})
		hold.Tags[fmt.Sprint("tag ", n)] = n
	}
	return hold
}

// wharfSeed makes the entity "wharf", with so many items, tags and members.
func wharfSeed(size int) func(*ecs.World) error {
	return func(w *ecs.World) error {
		wharf := w.Spawn(fullHold(size), wharfPose{Z: 3})
		for n := range size {
			w.Report(ecs.RelationOf[wharfRank](w).Set(wharf, w.Spawn(), wharfRank{n}))
		}
		return w.SetKey(wharf, "wharf")
	}
}

func membersOf(w *ecs.World) []ecs.Entity {
	return ecs.RelationOf[wharfRank](w).Targets(byKey(w, "wharf"))
}

func patchesConfig(t *testing.T, dir string) host.Config {
	return host.Config{Game: till(t, wharfTypes), Store: openFolder(t, dir), Manual: true, RandomSeed: 6, Interval: time.Second, CheckpointEvery: time.Hour}
}

func writePatchesFolder(t *testing.T) {
	dir := t.TempDir()
	s := startHost(t, patchesConfig(t, dir))
	succeed(t, s.Add(t.Context(), town, wharfSeed(100)))
	s.give("ada", 1, Alarm{After: 20 * time.Second, Tag: "first"}, game.Applied)
	succeed(t, s.Unload(t.Context(), town))
	s.look(func(w *ecs.World) {
		ecs.Of[wharfHold](w).Mut(byKey(w, "wharf"))
		ecs.Of[wharfPose](w).Mut(byKey(w, "wharf")).X = 1
		ecs.ResourceOf[wharfLog](w).Set(wharfLog{[]string{"the wharf has opened its doors to all comers"}})
	})
	s.give("ada", 2, Alarm{After: 20 * time.Second, Tag: "second"}, game.Applied)
	s.look(func(w *ecs.World) {
		wharf, members, ranks := byKey(w, "wharf"), membersOf(w), ecs.RelationOf[wharfRank](w)
		hold, pose := ecs.Of[wharfHold](w).Mut(wharf), ecs.Of[wharfPose](w).Mut(wharf)
		hold.Items = slices.Insert(slices.Delete(hold.Items, 10, 11), 80, wharfItem{-1, -1})
		hold.Tags["tag 50"] = -50
		delete(hold.Tags, "tag 7")
		pose.Docked, pose.Y = true, 2
		ecs.ResourceOf[wharfLog](w).Set(wharfLog{[]string{"the wharf has opened its doors to all comers", "and shut them"}})
		succeed(t, w.Destroy(members[0]), ranks.Remove(wharf, members[1]), ranks.Set(wharf, members[1], wharfRank{-1}), ranks.Set(wharf, members[2], wharfRank{-2}))
	})
	succeed(t, sqlite.Backup(t.Context(), dir, patchesFolder))
}

func TestGoldenPatches(t *testing.T) {
	if _, err := os.Stat(patchesFolder); *writeGolden && errors.Is(err, os.ErrNotExist) {
		writePatchesFolder(t)
	}
	ctx, dir := t.Context(), t.TempDir()
	succeed(t, os.CopyFS(dir, os.DirFS(patchesFolder)))
	config := patchesConfig(t, dir)
	state, patched := verified(t, config.Store), map[string]bool{}
	for rec, err := range (&history.Log{Store: config.Store, Sector: town}).Records(ctx, state.Checkpoint.Sequence+1, state.Sequence, nil) {
		succeed(t, err)
		for _, entry := range rec.Entries {
			for _, column := range entry.Change.Columns {
				if column.Type.Role != change.Relation && len(column.Patches.Indexes) > 0 {
					patched[column.Type.Name] = true
					continue
				}
				for edit := range column.EdgeEdits() {
					patched[fmt.Sprint("edge ", edit.Action)] = true
				}
			}
		}
	}
	same(t, "whether it has a checkpoint", state.Checkpoint.Sequence > 0, true)
	same(t, "the patches", slices.Sorted(maps.Keys(patched)), []string{"edge 0", "edge 1", "edge 2", "till.Hold", "till.Log", "till.Pose"})
	_, err := host.Replay(ctx, config.Game, config.Store, town)
	succeed(t, err)

	s, hold := startHost(t, config), fullHold(100)
	hold.Items = slices.Insert(slices.Delete(hold.Items, 10, 11), 80, wharfItem{-1, -1})
	hold.Tags["tag 50"] = -50
	delete(hold.Tags, "tag 7")
	same(t, "the hold", valueOf[wharfHold](s, "wharf"), hold)
	same(t, "the pose", valueOf[wharfPose](s, "wharf"), wharfPose{true, 1, 2, 3})
	s.look(func(w *ecs.World) {
		log, _ := ecs.ResourceOf[wharfLog](w).Get()
		same(t, "the lines", log.Lines, []string{"the wharf has opened its doors to all comers", "and shut them"})
		want := []string{"4v0 {-2}"}
		for n := 3; n < 100; n++ {
			want = append(want, fmt.Sprintf("%dv0 {%d}", n+2, n))
		}
		same(t, "the members", fmt.Sprint(edgesOf[wharfRank](w, byKey(w, "wharf"))), fmt.Sprint(append(want, "3v0 {-1}")))
	})
	s.ticks(21)
	same(t, "the rings", valueOf[Account](s, "ada").Rung, 2)
}
