package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/geom"
)

func TestASieveKeepsWhatGoDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []float64{0, 0, 0, 1, 1, -1, -1, 2, 0.1, 1e-200, 1e200, math.Inf(1), math.NaN()}
	pick := func() float64 { return values[random.IntN(len(values))] }
	points := make([]Point, 2*SieveSize)
	for range 2000 {
		for n := range points {
			points[n] = Point{Center: geom.Vec3{X: pick(), Y: pick(), Z: pick()}, Slot: random.Uint32(), Tag: random.Uint32()}
		}
		got := Sieve{Center: geom.Vec3{X: pick(), Y: pick(), Z: pick()}, Square: pick() * 5}
		got.Kept.Len = random.IntN(SieveSize)
		want := got
		first := random.IntN(SieveSize + 1)
		some := points[:first+1+random.IntN(SieveSize-got.Kept.Len)]
		got.Keep(some, first)
		want.keepGo(some, first)
		if got, want := got.Kept.Positions[:got.Kept.Len], want.Kept.Positions[:want.Kept.Len]; !slices.Equal(got, want) {
			t.Fatalf("of the points from %d to %d it keeps %v, want %v", first, len(some), got, want)
		}
	}
}
