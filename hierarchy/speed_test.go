package hierarchy_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
)

// BenchmarkSpawnAndDestroy shows what one handler costs the other entities.
func BenchmarkSpawnAndDestroy(b *testing.B) {
	for _, kind := range []string{"OnEvery", "On"} {
		b.Run(kind, func(b *testing.B) {
			w := ecs.NewWorld()
			hits, handle := hierarchy.EventsOf[hit](hierarchy.Of(w)), record(nil, "", hierarchy.Stop)
			if kind == "On" {
				must(hits.On(w.Spawn(), handle))
			} else {
				hits.OnEvery(handle)
			}
			spawner := ecs.NewSpawner1[hit](w)
			for b.Loop() {
				check(w.Destroy(must(spawner.Spawn(hit{}))))
			}
		})
	}
}
