package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

const sweepSlots = 256

// randomSweep has dead entities, a table that the caller computes and two plain ones. Some steps are zero, and some
// have the wrong rows. It returns the poses of all tables.
func randomSweep(seed uint64) (*Sweep, []Step, []geom.Affine) {
	random := rand.New(rand.NewPCG(seed, 1))
	vec := func() geom.Vec3 {
		return geom.Vec3{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}
	}
	locals, poses := make([]Pose, 4*sweepSlots), make([]geom.Affine, 4*sweepSlots)
	for i := range locals {
		locals[i] = Pose{vec(), geom.AxisAngle(vec(), random.Float64()), vec()}
		poses[i] = geom.Compose(vec(), geom.AxisAngle(vec(), 1), vec())
	}
	s := &Sweep{Slots: make([]entity.Slot, sweepSlots), Stale: make([]uint64, sweepSlots/64)}
	s.Tables = []Layout{{Entities: make([]entity.Entity, 1), Poses: mem.PtrOf(&poses[0])}}
	for table := 1; table < 4; table++ {
		s.Tables = append(s.Tables, Layout{nil, mem.PtrOf(&locals[table*sweepSlots]), mem.PtrOf(&poses[table*sweepSlots]), 96})
	}
	s.Tables[1].Locals = mem.Ptr{}
	places := []Place{{}}
	seen := func(at Place) Place {
		if random.IntN(8) == 0 {
			at.Table, at.Row = random.Uint32N(4), random.Uint32N(sweepSlots)
		}
		return at
	}
	var steps []Step
	for _, n := range random.Perm(sweepSlots - 1) {
		at := Place{Slot: uint32(n + 1), Table: uint32(min(random.IntN(12), 2+n%2)), Row: uint32(entity.Reserved)}
		if table := &s.Tables[at.Table]; at.Table != 0 {
			at.Row = uint32(len(table.Entities))
			table.Entities = append(table.Entities, entity.New(at.Slot, random.Uint32N(entity.MaxGeneration)))
		}
		s.Slots[at.Slot] = entity.Slot{Table: at.Table, Row: at.Row, Flags: random.Uint32()}
		if random.Uint64N(1+seed%5) == 0 {
			s.Stale[at.Slot>>6] |= 1 << (at.Slot & 63)
		}
		steps = append(steps, Step{seen(at), seen(places[random.IntN(len(places))]), random.IntN(3) == 0})
		places = append(places, at)
		if random.IntN(10) == 0 {
			steps = append(steps, Step{})
		}
	}
	return s, steps, poses
}

func TestBlockAgreesWithJobs(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 3))
		b := Block{Size: 1 + int(seed%MaxBlock)}
		for n := 1; n < b.Size; n++ {
			b.Parents[n] = uint8(random.IntN(n))
		}
		for _, run := range []func(*Block){(*Block).Run, blockGo} {
			s, _, got := randomSweep(seed)
			locals, want := mem.Slice[Pose](s.Tables[2].Locals, b.Size), slices.Clone(got)
			b.Locals, b.Poses, b.Above = s.Tables[2].Locals, mem.PtrOf(&got[1]), &got[0]
			run(&b)
			for n := range b.Size {
				parent := &want[0]
				if n > 0 {
					parent = &want[1+b.Parents[n]]
				}
				Job{Local: &locals[n], Parent: parent, Out: &want[1+n]}.run()
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: the poses differ", seed)
			}
		}
	}
}

func TestSweepAgreesWithGo(t *testing.T) {
	computed, stops, moved := 0, 0, 0
	for seed := range uint64(200) {
		got, gotSteps, gotPoses := randomSweep(seed)
		want, wantSteps, wantPoses := randomSweep(seed)
		random := rand.New(rand.NewPCG(seed, 2))
		for i := 0; i < len(gotSteps); {
			end := min(i+random.IntN(Window+1), len(gotSteps))
			if seed%2 == 0 {
				got.Prepare(gotSteps[i:end])
				prepareGo(want, wantSteps[i:end])
			}
			stop, done := got.Run(gotSteps[i:end])
			wantStop, wantDone := sweepGo(want, wantSteps[i:end])
			if stop != wantStop || done != wantDone {
				t.Fatalf("seed %d, steps %d to %d: stop and done = %d, %d, want %d, %d", seed, i, end, stop, done, wantStop, wantDone)
			}
			i, computed = i+stop, computed+done
			if i < end {
				i, stops = i+1, stops+1
			}
		}
		if got.Moved != want.Moved || !slices.Equal(got.Stale, want.Stale) || !slices.Equal(gotSteps, wantSteps) || !slices.Equal(gotPoses, wantPoses) {
			t.Fatalf("seed %d: the stale slots, the steps or the poses differ", seed)
		}
		moved += got.Moved
	}
	if min(computed, stops, moved) < 1000 {
		t.Errorf("only %d poses, %d stops and %d moved rows were compared", computed, stops, moved)
	}
}
