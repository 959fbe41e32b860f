package transform_test

import (
	"math/rand/v2"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/transform"
)

// The trees are spawned from the top down, so each starts as a block unless it is too large.
// Then more and more are spoilt, in each way that there is.
func TestFewChangesInAForestOfBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var parents []int
	for len(parents) < 20_000 {
		root := len(parents)
		parents = append(parents, -1)
		for n := range []int{0, 1, 4, 9, 9, 9, 63, 64}[random.IntN(8)] {
			parents = append(parents, root+max(0, n-random.IntN(3)))
		}
	}
	r := newRig(t, parents...)
	bounds := ecs.Of[transform.Bounds](r.World)
	for round := range 20 {
		stale := map[ecs.Entity]bool{}
		for range 1 + 300*(round%2) { // more than a batch
			e := r.e[random.IntN(len(r.e))]
			r.local.Mut(e).Position.X++
			stale[e] = true
		}
		for range 2 * round {
			a, b := r.e[random.IntN(len(r.e))], r.e[random.IntN(len(r.e))]
			switch parent, _ := r.attached.Target(a); random.IntN(3) {
			case 0:
				must(t, bounds.Set(a, transform.Bounds{})) // it changes table, and another takes its row
			case 1:
				must(t, r.offset.Set(a, transform.Offset{Affine: shear}))
				stale[a] = true
			default:
				if parent != b && r.attached.Add(a, b) == nil { // unless that makes a cycle
					stale[a] = true
				}
			}
		}
		want := 0
		for _, e := range r.e {
			for e != 0 && !stale[e] {
				e, _ = r.attached.Target(e)
			}
			if e != 0 {
				want++
			}
		}
		equal(t, "computed", r.space.Propagate(), want)
		r.checkPoses(t)
	}
}
