package geom

import (
	"math"
	"testing"
)

func TestSincosAgreesWithPackageMath(t *testing.T) {
	r := newRandom()
	for _, size := range []float64{1e-200, 1e-5, 1, 7, 1e3, 1e12} {
		for range 5000 {
			x := r.number() * size
			sin, cos := sincos(x)
			wantSin, wantCos := math.Sincos(x)
			wantNear(t, "sine and cosine", XY(sin, cos), XY(wantSin, wantCos), 3e-16+5e-17*size)
			if size <= 1 && math.Abs(sin/wantSin-1) > 5e-16 {
				t.Fatalf("sine of %v = %v, want %v", x, sin, wantSin)
			}
		}
	}
}

func TestSincosSpecialAngles(t *testing.T) {
	for quarters := -8; quarters <= 8; quarters++ {
		sin, cos := sincos(float64(quarters) * (math.Pi / 2))
		wantNear(t, "right angle", XY(cos, sin), []Vec3{{X: 1}, {Y: 1}, {X: -1}, {Y: -1}}[quarters&3], 0)
	}
	if sin, cos := sincos(math.Inf(1)); !math.IsNaN(sin) || !math.IsNaN(cos) {
		t.Errorf("sincos(+Inf) = %v, %v, want NaNs", sin, cos)
	}
}

func TestAtan2AgreesWithPackageMath(t *testing.T) {
	inf := math.Inf(1)
	points := []Vec3{{}, {X: 1}, {X: -1}, {Y: 1}, {Y: -1}, XY(-2, 2), XY(inf, inf), XY(1, inf), XY(1, 1e-300)}
	r := newRandom()
	for range 20000 {
		points = append(points, r.vec())
	}
	for _, p := range points {
		got, want := atan2(p.Y, p.X), math.Atan2(p.Y, p.X)
		if math.Abs(got-want) > 1e-15*math.Abs(want) || math.IsNaN(got) {
			t.Fatalf("angle of %v = %v, want %v", p, got, want)
		}
	}
	if got := atan2(math.NaN(), 1); !math.IsNaN(got) {
		t.Errorf("angle of NaN = %v", got)
	}
}
