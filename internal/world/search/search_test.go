package search_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/search"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// Package spatial tests the searches. These are the parts that only the engine uses.

func newIndex(history time.Duration) (*ecs.World, *search.Index) {
	w := ecs.NewWorld()
	x := (*search.Index)(spatial.Of(w))
	x.KeepHistory(history)
	return w, x
}

// expectAlongX compares the X of all that a view has, in its order.
func expectAlongX(t *testing.T, view search.View, want ...float64) {
	t.Helper()
	var got []float64
	for _, hit := range search.Within(view, nil, geom.Vec3{}, math.Inf(1), nil) {
		got = append(got, hit.Point.X)
	}
	if !slices.Equal(got, want) {
		t.Errorf("found %v, want %v", got, want)
	}
}

func TestANarrowedViewIsSortedAndEnds(t *testing.T) {
	w, x := newIndex(0)
	hidden := w.Spawn(transform.At(0, 0, 0))
	for _, at := range []float64{3, 1, -1, -2} {
		w.Spawn(transform.At(at, 0, 0))
	}
	x.Update()
	var lease search.Lease
	view := x.Now().Where(func(e ecs.Entity) bool { return e != hidden }).Sorted().During(&lease)
	expectAlongX(t, view, 1, -1, -2, 3)
	lease.End()
	expectAlongX(t, view.During(&lease), 1, -1, -2, 3)
	defer func() {
		if recover() == nil {
			t.Error("a search of a dead view has not panicked")
		}
	}()
	expectAlongX(t, view, 1, -1, -2, 3)
}

func TestMomentsCanBeRecordedWithoutAClock(t *testing.T) {
	w, x := newIndex(time.Second)
	rounded := x.Variant(func(_ ecs.Entity, b search.Body) search.Body {
		b.Pose[0][3] = math.Round(b.Pose[0][3])
		return b
	})
	e := w.Spawn(transform.At(0.25, 0, 0))
	x.Forget()
	x.Record(0, time.Minute)
	ecs.Of[transform.Local](w).Mut(e).Position.X = 4.25
	x.Record(0, time.Minute+100*time.Millisecond)
	expectAlongX(t, x.At(0), 0.25)
	expectAlongX(t, x.At(time.Minute+25*time.Millisecond), 1.25)
	expectAlongX(t, rounded.At(time.Minute+25*time.Millisecond), 1)
	x.Record(0, time.Second)
	expectAlongX(t, x.At(0), 4.25)
	if err := w.Destroy(e); err != nil {
		t.Fatal(err)
	}
	expectAlongX(t, rounded.Now())
}

func TestTheHistoryCostsWhatHasLatelyChanged(t *testing.T) {
	w, x := newIndex(time.Second)
	for range 100 {
		w.Spawn(transform.At(0, 0, 0))
	}
	mover := w.Spawn(transform.At(0, 0, 0))
	for n := range 3000 {
		ecs.Of[transform.Local](w).Mut(mover).Position.X++
		x.Record(0, time.Duration(n+1))
	}
	if moves, paths, _ := x.HistorySize(); moves != 1024 || paths != 1 {
		t.Errorf("after very short ticks there are %d moves and %d paths", moves, paths)
	}
	x.Record(0, 2*time.Second)
	if moves, paths, room := x.HistorySize(); moves != 0 || paths != 0 || room > 16 {
		t.Errorf("after a rest there are %d moves, %d paths and room for %d moves", moves, paths, room)
	}
}
