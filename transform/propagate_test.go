package transform_test

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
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

	must(t, ecs.Of[transform.Bounds](r.World).Set(e[n-1], transform.Bounds{}))
	leaf := geom.XY(float64(n), 2)
	equal(t, "bounds", first(r.space.Bounds(e[0])), geom.Box{Min: leaf, Max: leaf})
	refused(t, r.space.Reparent(e[0], e[n-1], transform.KeepWorld), ecs.ErrCycle)
	refused(t, r.space.AttachToSocket(r.Spawn(), e[0], "hand", transform.KeepLocal), transform.ErrNoSocket)

	// One destroy orphans half of the chain, each entity from another depth.
	owner := r.Spawn()
	for i := 0; i < n; i += 2 {
		if err := r.SetParent(e[i], owner); err != nil {
			t.Fatal(err)
		}
	}
	must(t, r.Destroy(owner))
	equal(t, "computed orphans", r.space.Propagate(), n/2)
	equal(t, "orphaned leaf", first(r.pose.Get(e[n-1])).Translation(), leaf)
}

func TestChainAMillionDeepInSlotOrder(t *testing.T) {
	r, e := newRig(t), make([]ecs.Entity, million())
	must(t, ecs.NewSpawner1[transform.Local](r.World).SpawnBatch(e, []transform.Local{transform.At(1, 0, 0)}))
	for i, child := range e[1:] {
		if err := r.space.Reparent(child, e[i], transform.KeepLocal); err != nil {
			t.Fatal(err)
		}
	}
	n := len(e)
	equal(t, "computed", r.space.Propagate(), n)
	must(t, r.space.Reparent(e[n/2], e[0], transform.KeepWorld), r.space.SetPose(e[n-2], geom.Identity()))
	equal(t, "computed from the middle", r.space.Propagate(), n/2)
	equal(t, "kept", first(r.pose.Get(e[n-3])).Translation(), geom.XY(float64(n-2), 0))
	equal(t, "leaf", first(r.pose.Get(e[n-1])).Translation(), geom.XY(1, 0))
}

func TestAPassInsideAHookOrALoopThatWrites(t *testing.T) {
	r := newRig(t, -1)
	for _, row := range ecs.NewQuery1[transform.Local](r.World).All() {
		old := *row.Get()
		row.Get().Position.X++
		equal(t, "computed in the loop", r.space.Propagate(), 1)
		*row.Get() = old
	}
	equal(t, "computed after it", r.space.Propagate(), 1)

	r.local.OnSet(func(_ ecs.Entity, l *transform.Local) {
		r.space.Propagate()
		l.Position.X = 0
	})
	r.Spawn(transform.At(5, 0, 0))
	equal(t, "computed after the hook", r.space.Propagate(), 1)
	r.checkPoses(t)
}

func TestAWorkerCannotPropagate(t *testing.T) {
	r := newRig(t, -1)
	defer func() { equal(t, "panicked", strings.Contains(fmt.Sprint(recover()), "Worker.Queue"), true) }()
	ecs.Parallel(ecs.NewQuery(r.World), 2, func(*ecs.Worker, ecs.Entity, struct{}) { r.space.Propagate() })
}
