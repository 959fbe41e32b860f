package column

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/world/mem"
)

func bitsOf[F float](f F) uint64 {
	if mem.SizeOf[F]() == 4 {
		return uint64(*mem.As[uint32](mem.PtrOf(&f)))
	}
	return *mem.As[uint64](mem.PtrOf(&f))
}

func fromBits[F float](bits uint64) F {
	if mem.SizeOf[F]() == 4 {
		return F(math.Float32frombits(uint32(bits)))
	}
	return F(math.Float64frombits(bits))
}

// randomFloats mixes ordinary numbers, whose sums must be rounded, with every special kind.
func randomFloats[F float](r *rand.Rand, n int) []F {
	floats := make([]F, n)
	infinity := F(math.Inf(1))
	for i := range floats {
		switch r.IntN(16) {
		case 0:
			floats[i] = 0
		case 1:
			floats[i] = infinity
		case 2: // a NaN, quiet or signalling
			floats[i] = fromBits[F](bitsOf(infinity) | r.Uint64() | 1)
		case 3: // a denormal
			floats[i] = fromBits[F](r.Uint64N(1 << 23))
		case 4:
			floats[i] = fromBits[F](r.Uint64())
		default:
			floats[i] = F(r.Float64())
		}
		if r.IntN(2) == 0 {
			floats[i] = -floats[i]
		}
	}
	return floats
}

// The comparison covers the floats around dst too, which must not change.
func testMatchesGo[F float](t *testing.T, addScaled func(dst, src []F, scale F), scale func(dst []F, factor F), addTiled func(dst, tile []F)) {
	r := rand.New(rand.NewPCG(1, 2))
	const lanes = 8
	for n := range 110 {
		for alignment := range lanes * lanes {
			at, srcAt := alignment/lanes, alignment%lanes
			before := randomFloats[F](r, at+n+lanes)
			src := randomFloats[F](r, srcAt+n)[srcAt:]
			tile := randomFloats[F](r, srcAt+lanes*(1+r.IntN(5)))[srcAt:]
			factor := randomFloats[F](r, 1)[0]
			compare := func(name string, kernel, plain func(dst []F)) {
				got, want := slices.Clone(before), slices.Clone(before)
				kernel(got[at : at+n])
				plain(want[at : at+n])
				for i := range got {
					if bitsOf(got[i]) != bitsOf(want[i]) {
						t.Fatalf("%s of %d floats from %d: float %d is %#x, want %#x", name, n, at, i, bitsOf(got[i]), bitsOf(want[i]))
					}
				}
			}
			compare("addScaled", func(d []F) { addScaled(d, src, factor) }, func(d []F) { addScaledGo(d, src, factor) })
			compare("addScaled in place", func(d []F) { addScaled(d, d, factor) }, func(d []F) { addScaledGo(d, d, factor) })
			compare("scale", func(d []F) { scale(d, factor) }, func(d []F) { scaleGo(d, factor) })
			compare("addTiled", func(d []F) { addTiled(d, tile) }, func(d []F) { addTiledGo(d, tile) })
		}
	}
}

func TestKernelsGiveTheBitsOfGo(t *testing.T) {
	testMatchesGo(t, addScaled32, scale32, addTiled32)
	testMatchesGo(t, addScaled64, scale64, addTiled64)
}

// epsilon is the gap between 1 and the next float.
func testSpecialValues[F float](t *testing.T, epsilon F) {
	infinity, minusZero, denormal := F(math.Inf(1)), F(math.Copysign(0, -1)), fromBits[F](1)
	nan := fromBits[F](math.MaxUint64)
	for _, c := range []struct {
		name                  string
		dst, src, scale, want F
	}{
		{"a product that is rounded before the sum", -1, 1 + epsilon, 1 - epsilon, 0},
		{"two negative zeros", minusZero, 0, -1, minusZero},
		{"zeros of both signs", minusZero, 0, 1, 0},
		{"denormals", denormal, denormal, 2, fromBits[F](3)},
		{"an infinity", 1, infinity, -1, -infinity},
		{"infinity less infinity", infinity, infinity, -1, nan},
		{"infinity times zero", 1, infinity, 0, nan},
		{"a NaN with a payload", F(math.NaN()), 1, 1, nan},
	} {
		const n = 32 + 8 + 1 // enough for each size of step
		dst := slices.Repeat([]F{c.dst}, n)
		AddScaled(dst, slices.Repeat([]F{c.src}, n), c.scale)
		for i, got := range dst {
			if bitsOf(got) != bitsOf(c.want) {
				t.Fatalf("%s: %T %d is %#x, want %#x", c.name, got, i, bitsOf(got), bitsOf(c.want))
			}
		}
	}
}

func TestSpecialValuesHaveTheirDocumentedBits(t *testing.T) {
	testSpecialValues[float32](t, 0x1p-23)
	testSpecialValues[float64](t, 0x1p-52)
}
