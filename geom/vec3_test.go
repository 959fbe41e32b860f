package geom

import (
	"math"
	"testing"
)

func wantNear(t *testing.T, what string, got, want Vec3, tolerance float64) {
	t.Helper()
	if miss := got.Sub(want).largest(); miss > tolerance || math.IsNaN(miss) {
		t.Fatalf("%s = %v, want %v within %g", what, got, want, tolerance)
	}
}

func TestVectorArithmetic(t *testing.T) {
	v, w := Vec3{1, 2, 3}, Vec3{4, -5, 6}
	wantNear(t, "Add", v.Add(w), Vec3{5, -3, 9}, 0)
	wantNear(t, "Sub", v.Sub(w), Vec3{-3, 7, -3}, 0)
	wantNear(t, "Scale", v.Scale(2), Vec3{2, 4, 6}, 0)
	wantNear(t, "Cross", v.Cross(w), Vec3{27, 6, -13}, 0)
	wantNear(t, "Lerp", v.Lerp(w, 0.25), Vec3{1.75, 0.25, 3.75}, 0)
	wantNear(t, "Lerp past the end", v.Lerp(w, 2), Vec3{7, -12, 9}, 0)
	if got := v.Dot(w); got != 12 {
		t.Errorf("Dot = %v, want 12", got)
	}
}

func TestLengthAndNormalizeAtAnyMagnitude(t *testing.T) {
	for _, size := range []float64{0x1p-1074, 1e-300, 1e-160, 1, 1e160, 1e300} {
		v := Vec3{2, -3, 6}.Scale(size)
		if got := v.Length(); math.Abs(got/size-7) > 1e-14 {
			t.Errorf("length of %v = %v", v, got)
		}
		wantNear(t, "Normalize", v.Normalize(), Vec3{2.0 / 7, -3.0 / 7, 6.0 / 7}, 1e-15)
	}
	wantNear(t, "zero normalized", Vec3{}.Normalize(), Vec3{}, 0)
	if zero, inf := (Vec3{}).Length(), (Vec3{Y: math.Inf(-1)}).Length(); zero != 0 || !math.IsInf(inf, 1) {
		t.Errorf("lengths of zero and infinity = %v and %v", zero, inf)
	}
}

func TestLerpIsExactAtItsEnds(t *testing.T) {
	r := newRandom()
	for range 1000 {
		v, w := r.vec().Scale(1e3), r.vec().Scale(0.1)
		wantNear(t, "start", v.Lerp(w, 0), v, 0)
		wantNear(t, "end", v.Lerp(w, 1), w, 0)
		wantNear(t, "standing still", v.Lerp(v, r.number()), v, 0)
	}
}
