//go:build !js

package fleet

import (
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/fleet/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/store/sqlite"
)

// openRelative opens a copy of a folder in format 1, whose positions are relative to their sectors. It is never written
// again. Ann has launched, and 100 ticks have passed. Three ships are in transit, one of them over the seam of the map.
func openRelative(t *testing.T) store.Store {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/relative")))
	data, err := sqlite.Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { must(t, data.Close()) })
	return data
}

func TestRelativePositionsMigrateOnceWhateverTheCrash(t *testing.T) {
	config := Config{Ships: 24, Sectors: 6, Seed: 4}
	for name, refuse := range map[string]bool{"ships arrive": false, "ships return": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var closed atomic.Bool
			blockade := game.NewPlugin("blockade", "1.0.0")
			game.AdmitTree(blockade, func(*game.Check, ecs.Entity, string) error {
				if closed.Load() {
					return errors.New("the border is closed")
				}
				return nil
			})
			plugins := []*game.Plugin{blockade}

			// This fleet has had the same past, on the map throughout.
			twin := start(t, config, Options{Plugins: plugins})
			twin.give("ann", shared.Launch{})
			for range 100 {
				must(t, twin.Host().Step(t.Context()))
			}
			if here := len(twin.courses()); here != 22 {
				t.Fatalf("%d ships are not in transit", here)
			}
			closed.Store(refuse)
			want := twin.fly(0).courses()

			logger := slog.New(slog.NewTextHandler(complaints{t}, &slog.HandlerOptions{Level: slog.LevelWarn}))
			check := func(data store.Store, when int) {
				f := start(t, config, Options{Store: data, Plugins: plugins, Logger: logger}).fly(0)
				got := f.courses()
				for number, w := range want {
					if g := got[number]; g.position.Sub(w.position).Length() > 1e-6 || g.velocity != w.velocity || g.crossings != w.crossings {
						t.Errorf("after %d writes: ship %d is %+v, want %+v", when, number, g, w)
					}
				}
				f.eachShip(func(w *ecs.World, root ecs.Entity) { checkCrew(t, w, root) })
				must(t, f.Close(t.Context()))
			}
			written := &diary{Store: openRelative(t)}
			check(written, 0)
			for survived := written.len(); survived > 0; survived -= 5 {
				left := openRelative(t)
				for _, write := range written.writes[:survived] {
					must(t, write(t.Context(), left))
				}
				check(left, survived)
			}
		})
	}
}
