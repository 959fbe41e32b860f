package main

import (
	"math"
	"testing"
	"time"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

// A stopwatch keeps the best time of each named stage, for each entity.
type stopwatch struct {
	b    *testing.B
	best map[string]float64
}

func (s stopwatch) time(stage string, entities int, work func()) {
	start := time.Now()
	work()
	each := float64(time.Since(start)) / float64(entities)
	if best, ok := s.best[stage]; !ok || each < best {
		s.best[stage] = each
	}
}

func (s stopwatch) must(err error) {
	if err != nil {
		s.b.Fatal(err)
	}
}

// tenfold reports each stage's cost at 1,000,000 entities over its cost at 100,000.
func tenfold(b *testing.B, stages func(s stopwatch, from, to *ecs.World, ids []ecs.Entity)) {
	var watches [2]stopwatch
	for b.Loop() {
		for n, size := range []int{100_000, 1_000_000} {
			if watches[n].b == nil {
				watches[n] = stopwatch{b, map[string]float64{}}
			}
			from, to, ids := ecs.NewWorld(), ecs.NewWorld(), make([]ecs.Entity, size)
			schedule.Of(from).Load(transform.Module())
			schedule.Of(to).Load(transform.Module())
			for range 3 { // the first time warms the worlds
				watches[n].must(ecs.NewSpawner1[transform.Local](from).SpawnBatch(ids, []transform.Local{transform.At(1, 0, 0)}))
				stages(watches[n], from, to, ids)
				watches[n].must(from.Clear())
				watches[n].must(to.Clear())
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for stage, small := range watches[0].best {
		b.ReportMetric(watches[1].best[stage]/math.Max(small, 1e-9), stage)
	}
}

func BenchmarkTenfoldFamily(b *testing.B) {
	tenfold(b, func(s stopwatch, w, _ *ecs.World, ids []ecs.Entity) {
		adopt := func() {
			for _, child := range ids[1:] {
				s.must(w.SetParent(child, ids[0]))
			}
		}
		s.time("link", len(ids), adopt)
		s.time("unlink", len(ids), func() {
			childOf := ecs.RelationOf[ecs.ChildOf](w)
			for _, child := range ids[1:] {
				s.must(childOf.Remove(child, ids[0]))
			}
		})
		adopt()
		s.time("destroy", len(ids), func() { s.must(w.Destroy(ids[0])) })
	})
}

func BenchmarkTenfoldChain(b *testing.B) {
	tenfold(b, func(s stopwatch, from, to *ecs.World, ids []ecs.Entity) {
		s.time("link", len(ids), func() {
			attached := ecs.RelationOf[transform.AttachedTo](from)
			for n, child := range ids[1:] {
				s.must(from.SetParent(child, ids[n]))
				s.must(attached.Add(child, ids[n]))
			}
		})
		s.time("walk", len(ids), func() {
			count := 0
			for range hierarchy.Of(from).Descendants(ids[0]) {
				count++
			}
			if count != len(ids)-1 {
				b.Fatalf("the walk met %d of %d", count, len(ids)-1)
			}
		})
		s.time("propagate", len(ids), func() { s.must(schedule.Of(from).Step(time.Second)) })
		var moved snapshot.Result
		s.time("move", len(ids), func() {
			var err error
			moved, err = snapshot.Move(from, to, ids[:1])
			s.must(err)
		})
		s.time("destroy", len(ids), func() { s.must(to.Destroy(moved.Roots()[0])) })
	})
}

// The same 100 trees of ten are worked on, whatever else the world holds.
func BenchmarkTenfoldWorldAroundSubtrees(b *testing.B) {
	const worked = 100 * input.TreeSize
	tenfold(b, func(s stopwatch, from, to *ecs.World, ids []ecs.Entity) {
		for n, e := range ids {
			if parent := input.ParentInTree[n%input.TreeSize]; parent != input.NoParent {
				s.must(from.SetParent(e, ids[n-n%input.TreeSize+parent]))
				s.must(ecs.RelationOf[transform.AttachedTo](from).Add(e, ids[n-n%input.TreeSize+parent]))
			}
		}
		s.must(schedule.Of(from).Step(time.Second))
		each := func(stage string, first int, work func(root ecs.Entity) error) {
			s.time(stage, worked, func() {
				for _, root := range input.Roots(ids[first : first+worked]) {
					s.must(work(root))
				}
				s.must(schedule.Of(from).Step(time.Second))
			})
		}
		each("propagate", 0, func(root ecs.Entity) error { return ecs.Of[transform.Local](from).Set(root, transform.At(2, 0, 0)) })
		each("capture", 0, func(root ecs.Entity) error {
			_, err := snapshot.Capture(from, []ecs.Entity{root})
			return err
		})
		each("move", 0, func(root ecs.Entity) error {
			_, err := snapshot.Move(from, to, []ecs.Entity{root})
			return err
		})
		each("destroy", worked, from.Destroy)
	})
}
