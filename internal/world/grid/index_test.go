package grid

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/geom"
)

var extremes = []float64{0, 1, -1, 1e-320, -1e-320, 1e-170, 1e17, -1e17, 1e160, 1e300, -math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()}

// shapes give the places of worlds in which a radius of about 10 finds something.
var shapes = map[string]func(*rand.Rand) geom.Vec3{
	"flat": func(r *rand.Rand) geom.Vec3 { return geom.Vec3{X: r.Float64()*200 - 100, Z: r.Float64()*200 - 100} },
	"solid": func(r *rand.Rand) geom.Vec3 {
		return geom.Vec3{X: r.NormFloat64(), Y: r.NormFloat64(), Z: r.NormFloat64()}.Scale(20)
	},
	"lattice": func(r *rand.Rand) geom.Vec3 {
		return geom.Vec3{X: float64(r.IntN(33) - 16), Y: float64(r.IntN(33) - 16)}
	},
	"crowd": func(r *rand.Rand) geom.Vec3 { return geom.Vec3{X: 5, Y: float64(r.IntN(40)/39) * r.Float64() * 50} },
	"far":   func(r *rand.Rand) geom.Vec3 { return geom.Vec3{X: 1e15 + r.Float64()*100, Y: -1e15 + r.Float64()*100} },
	"clusters": func(r *rand.Rand) geom.Vec3 {
		return geom.Vec3{X: float64(r.IntN(3))*1e6 + r.Float64(), Y: float64(r.IntN(3))*30 + r.Float64()}
	},
	"extreme": func(r *rand.Rand) geom.Vec3 {
		at := [3]float64{r.Float64() * 50, r.Float64() * 50, r.Float64() * 50}
		at[r.IntN(3)] = extremes[r.IntN(len(extremes))]
		return geom.Vec3{X: at[0], Y: at[1], Z: at[2]}
	},
}

func randomRadius(r *rand.Rand) float64 {
	switch r.IntN(8) {
	case 0:
		return extremes[r.IntN(len(extremes))]
	case 1:
		return math.Pow(10, r.Float64()*9-2)
	}
	return float64(r.IntN(30))
}

func TestSearchesAgreeWithBruteForce(t *testing.T) {
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				compareWithBruteForce(t, rand.New(rand.NewPCG(seed, 1)), shape)
			}
		})
	}
}

func compareWithBruteForce(t *testing.T, r *rand.Rand, shape func(*rand.Rand) geom.Vec3) {
	const slots, steps = 900, 6000
	var index, twin Index
	model := make([]*Sphere, slots)
	for step := range steps {
		slot := uint32(r.IntN(slots))
		s := Sphere{Center: shape(r)}
		if r.IntN(20) == 0 {
			s.Center = shapes["extreme"](r)
		}
		if model[slot] != nil && r.IntN(2) == 0 {
			s = Sphere{model[slot].Center.Add(geom.Vec3{X: r.NormFloat64()}), model[slot].Radius * 1.1}
		} else if r.IntN(3) == 0 {
			s.Radius = randomRadius(r)
		}
		// The index fills, and then drains.
		if r.IntN(steps) < step {
			index.Remove(slot)
			twin.Remove(slot)
			model[slot] = nil
		} else {
			index.Set(slot, s)
			twin.Set(slot, s)
			if !(s.Radius > 0) {
				s.Radius = 0
			}
			model[slot] = &s
		}
		if step%10 != 0 {
			continue
		}
		query, except := Sphere{shape(r), randomRadius(r)}, Sphere{Radius: -1}
		if r.IntN(2) == 0 {
			except = Sphere{query.Center.Add(geom.Vec3{Y: r.NormFloat64()}), query.Radius * 0.9}
		} else if r.IntN(3) == 0 {
			except = Sphere{shape(r), randomRadius(r)}
		}
		var want []uint32
		count := 0
		for n, s := range model {
			got, has := index.Get(uint32(n))
			if has != (s != nil) || has && got != *s && s.Center.Sub(s.Center) == (geom.Vec3{}) {
				t.Fatalf("step %d: slot %d has %v, want %v", step, n, got, s)
			}
			if has {
				count++
			}
			if has && s.Touches(query) && !s.Touches(except) {
				want = append(want, uint32(n))
			}
		}
		got := index.AppendDifference(nil, query, except)
		if !slices.Equal(got, twin.AppendDifference(nil, query, except)) {
			t.Fatalf("step %d: the same calls gave another order", step)
		}
		slices.Sort(got)
		if !slices.Equal(got, want) || index.Len() != count {
			t.Fatalf("step %d: %v except %v found %v of %d, want %v of %d", step, query, except, got, index.Len(), want, count)
		}
	}
}

func TestCellsSuitAnyScale(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var index Index
	for _, scale := range []float64{1, 1e-6, 1e9, 3} {
		for _, shape := range []string{"flat", "solid"} {
			for n := range uint32(12000) {
				index.Set(n%4000, Sphere{Center: shapes[shape](r).Scale(scale)})
			}
			if crowding := index.layers[0].crowding(); crowding < 2 || crowding > 128 {
				t.Errorf("%s at scale %g: an entry shares its cell with %.1f", shape, scale, crowding)
			}
		}
	}
}

func TestMemoryFollowsTheContents(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	var index Index
	for n := range uint32(30000) {
		index.Set(n, Sphere{Center: shapes["flat"](r)})
	}
	for n := range uint32(29900) {
		index.Remove(n)
	}
	pages := len(slices.DeleteFunc(slices.Clone(index.places.pages), func(p *page) bool { return p == nil }))
	if entries := cap(index.layers[0].entries); entries > 8000 || pages > 2 {
		t.Errorf("100 points keep %d entries and %d pages", entries, pages)
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	var index Index
	found := make([]uint32, 0, 2000)
	round := func() {
		for n := range uint32(2000) {
			if n%7 == 0 {
				index.Remove(n)
			}
			index.Set(n, Sphere{shapes["flat"](r), float64(n % 2 * 5)})
		}
		found = index.AppendTouching(found[:0], Sphere{Radius: 30})
	}
	for range 20 {
		round()
	}
	if allocations := testing.AllocsPerRun(10, round); allocations != 0 || len(found) == 0 {
		t.Errorf("a round allocates %v times, and finds %d", allocations, len(found))
	}
}
