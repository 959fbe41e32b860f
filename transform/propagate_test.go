package transform_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

func TestEachStaleEntityIsComputedOnce(t *testing.T) {
	var r *rig
	move := func(positions ...int) func() error {
		return func() error {
			for _, i := range positions {
				r.local.Mut(r.e[i]).Position.X++
			}
			return nil
		}
	}
	for name, c := range map[string]struct {
		change func() error
		want   int
	}{
		"nothing":                 {move(), 0},
		"leaf":                    {move(0), 1},
		"root three above a leaf": {move(3), 5},
		"middle":                  {move(2), 3},
		"leaf and its root":       {move(0, 3, 0), 5},
		"two branches":            {move(1, 4), 3},
		"everything":              {move(0, 1, 2, 3, 4, 5, 6), 7},
		"Set":                     {func() error { return r.local.Set(r.e[5], somePose(9)) }, 2},
		"detach":                  {func() error { return r.attached.RemoveAll(r.e[2]) }, 3},
		"reattach":                {func() error { return r.attached.Add(r.e[1], r.e[6]) }, 2},
		"attach to the same":      {func() error { return r.attached.Add(r.e[1], r.e[2]) }, 0},
		"parent dies":             {func() error { return r.Destroy(r.e[2]) }, 2},
		"stale leaf dies":         {func() error { return errors.Join(move(0)(), r.Destroy(r.e[0])) }, 0},
		"parent loses Local":      {func() error { return r.local.Remove(r.e[2]) }, 2},
		"Offset comes":            {func() error { return r.offset.Set(r.e[1], transform.Offset{Affine: shear}) }, 2},
		"Offset changes":          {func() error { r.offset.Mut(r.e[5]).Affine[0][3]++; return nil }, 2},
		"Offset goes":             {func() error { return r.offset.Remove(r.e[5]) }, 2},
		"other component":         {func() error { return ecs.Of[transform.Bounds](r.World).Set(r.e[3], transform.Bounds{}) }, 0},
		"ownership":               {func() error { return r.SetParent(r.e[3], r.e[6]) }, 0},
		"spawn":                   {func() error { return r.attached.Add(r.Spawn(somePose(9)), r.e[0]) }, 1},
		"Clear":                   {func() error { return errors.Join(move(3)(), r.Clear()) }, 0},
		"query that writes one": {func() error {
			for e, row := range ecs.NewQuery1[transform.Local](r.World).All() {
				if e == r.e[1] {
					row.Get().Scale.Z = 3
				}
			}
			return nil
		}, 2},
	} {
		for _, observed := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/observed=%t", name, observed), func(t *testing.T) {
				// Two trees: 3-2-1-0 with 3-4, whose parents follow their children, and 5-6.
				r = newRig(t, 1, 2, 3, -1, 3, -1, 5)
				must(t, r.offset.Set(r.e[5], transform.Offset{Affine: shear}))
				r.space.Propagate()
				if observed {
					r.pose.Watch()
				}
				must(t, c.change())
				equal(t, "computed", r.space.Propagate(), c.want)
				r.checkPoses(t)
				equal(t, "computed by the next pass", r.space.Propagate(), 0)
			})
		}
	}
}

func TestIncrementalPosesEqualAFullRecompute(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parents := make([]int, 400)
	for i := range parents {
		parents[i] = random.IntN(i+1) - 1
	}
	r := newRig(t, parents...)
	for round := range 100 {
		if round == 50 {
			r.pose.Watch()
		}
		for range 1 + random.IntN(20) {
			i := random.IntN(len(r.e))
			switch e := r.e[i]; random.IntN(8) {
			case 0:
				must(t, r.local.Remove(e))
			case 1:
				must(t, r.offset.Set(e, transform.Offset{Affine: shear}))
			case 2:
				must(t, r.offset.Remove(e))
			case 3:
				must(t, r.Destroy(e))
				r.e[i] = r.Spawn(somePose(round))
			case 4, 5:
				if err := r.attached.Add(e, r.e[random.IntN(len(r.e))]); !errors.Is(err, ecs.ErrCycle) {
					must(t, err)
				}
			default:
				must(t, r.local.Set(e, somePose(round)))
			}
		}
		r.space.Propagate()
		if r.checkPoses(t); t.Failed() {
			t.Fatalf("in round %d", round)
		}
	}
}

func TestParentWithoutLocalIsTheIdentity(t *testing.T) {
	r := newRig(t, -1, -1)
	bare := r.Spawn()
	must(t, r.attached.Add(bare, r.e[0]), r.attached.Add(r.e[1], bare))
	equal(t, "computed", r.space.Propagate(), 1)
	equal(t, "pose", first(r.pose.Get(r.e[1])).Affine, somePose(1).Matrix())
	must(t, r.local.Set(bare, somePose(2)))
	equal(t, "computed once it has a Local", r.space.Propagate(), 2)
	r.checkPoses(t)
}

func TestObserversHearAfterwardsOfPosesThatDiffer(t *testing.T) {
	r := newRig(t, -1, 0, 1, -1, 3)
	watcher := r.pose.Watch()
	var heard []ecs.Entity
	r.pose.OnSet(func(e ecs.Entity, _ *transform.WorldPose) {
		heard = append(heard, e)
		r.checkPoses(t)
	})
	r.local.Mut(r.e[0]).Position.X++
	must(t, r.local.Modified(r.e[3]))
	equal(t, "heard before the pass", len(heard)+len(watcher.Drain(nil)), 0)
	equal(t, "computed", r.space.Propagate(), 5)
	equal(t, "hook", heard, r.e[:3])
	equal(t, "watcher", watcher.Drain(nil), r.e[:3])
}

func TestObserverMayMoveAndDestroy(t *testing.T) {
	r := newRig(t, -1, 0, -1)
	r.pose.OnSet(func(e ecs.Entity, _ *transform.WorldPose) {
		if e == r.e[0] {
			must(t, r.Destroy(r.e[1]), r.local.Set(r.e[2], somePose(9)))
		}
	})
	r.local.Mut(r.e[0]).Position.X++
	equal(t, "two passes", []int{r.space.Propagate(), r.space.Propagate()}, []int{2, 1})
	equal(t, "Len", r.Len(), 2)
	r.checkPoses(t)
}

func TestPropagateDoesNotAllocate(t *testing.T) {
	parents := make([]int, 300)
	for i := range parents {
		parents[i] = (i+2)/3 - 1
	}
	for _, observed := range []bool{false, true} {
		r := newRig(t, parents...)
		if observed {
			r.pose.Watch()
		}
		computed := 0
		equal(t, "allocations", testing.AllocsPerRun(20, func() {
			r.local.Mut(r.e[0]).Position.X++
			computed = r.space.Propagate()
			r.local.Mut(r.e[299]).Position.X++
			computed += r.space.Propagate() + r.space.Propagate()
		}), 0)
		equal(t, "computed", computed, 301)
	}
}

func TestChainAMillionDeep(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20)) // a walk that recursed would overflow
	r, e := newRig(t), make([]ecs.Entity, million())
	must(t, ecs.NewSpawner1[transform.Local](r.World).SpawnBatch(e, []transform.Local{transform.At(1, 0, 0)}))
	slices.Reverse(e) // the pass meets the leaf first
	for i, child := range e[1:] {
		if err := r.attached.Add(child, e[i]); err != nil {
			t.Fatal(err)
		}
	}
	n := len(e)
	equal(t, "computed", r.space.Propagate(), n)
	r.local.Mut(e[n/2]).Position.Y = 2
	equal(t, "computed from the middle", r.space.Propagate(), n/2)
	equal(t, "leaf", first(r.pose.Get(e[n-1])).Translation(), geom.XY(float64(n), 2))
}
