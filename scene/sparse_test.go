package scene_test

import (
	"bytes"
	"testing"
	"testing/fstest"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/testkit/ecstest"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/transform"
)

func TestAScenesTagsMayBeSparse(t *testing.T) {
	world := func(options ...ecs.TypeOption) *ecs.World {
		w := ecstest.NewWorld(t)
		scene.Register(w)
		ecs.Of[Docked](w, options...)
		ecs.Of[Moving](w, options...)
		return w
	}
	text := func(w *ecs.World) string {
		var out bytes.Buffer
		ecstest.Must(t, scene.WriteWorld(&out, w))
		return out.String()
	}
	build := func(w *ecs.World) string {
		ecstest.Must(t, w.SpawnBatch(make([]ecs.Entity, 1), []transform.Local{transform.At(1, 0, 0)}))
		ecstest.Must(t, w.SpawnBatch(make([]ecs.Entity, 2), []transform.Local{transform.At(2, 0, 0)}, []Docked{}))
		ecstest.Must(t, ecs.SetAll(ecs.NewQuery(w, ecs.Without[Docked]()), Moving{}))
		w.Spawn(transform.At(3, 0, 0), Docked{}, Moving{})
		return text(w)
	}
	want := build(world())
	if got := build(world(ecs.Sparse())); got != want {
		t.Fatalf("with sparse tags the scene is\n%s\nwant\n%s", got, want)
	}
	s, err := scene.ReadFile(fstest.MapFS{"tags.json": {Data: []byte(want)}}, "tags.json")
	ecstest.Must(t, err)
	w := world(ecs.Sparse())
	spawn(t, s, w, 0)
	docked, moving := ecs.NewQuery(w, ecs.With[Docked]()).Count(), ecs.NewQuery(w, ecs.With[Moving]()).Count()
	if got := text(w); got != want || docked != 3 || moving != 2 {
		t.Errorf("%d are docked and %d moving, want 3 and 2, and the spawned scene is\n%s\nwant\n%s", docked, moving, got, want)
	}
}
