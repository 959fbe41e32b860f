package geom

import (
	"math"
	"testing"
)

func wantSameTurn(t *testing.T, what string, got, want Quat) {
	t.Helper()
	miss := min(got.blend(1, want, -1).length(), got.blend(1, want, 1).length())
	if miss > 1e-14 || math.IsNaN(miss) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func TestRotationsAreRightHanded(t *testing.T) {
	x, y, z := Vec3{X: 1}, Vec3{Y: 1}, Vec3{Z: 1}
	wantNear(t, "X about Z", AxisAngle(z.Scale(9), math.Pi/2).Rotate(x), y, 1e-15)
	wantNear(t, "Y about X", AxisAngle(x, math.Pi/2).Rotate(y), z, 1e-15)
	wantNear(t, "Z about Y", AxisAngle(y, math.Pi/2).Rotate(z), x, 1e-15)
	wantSameTurn(t, "zero axis", AxisAngle(Vec3{}, 1), IdentityQuat())
}

func TestRotationsCombineAndUndo(t *testing.T) {
	r := newRandom()
	for range 1000 {
		p, q, v := r.quat(), r.quat(), r.vec()
		wantNear(t, "product", p.Mul(q).Rotate(v), p.Rotate(q.Rotate(v)), 1e-14)
		wantNear(t, "there and back", q.Conjugate().Rotate(q.Rotate(v)), v, 1e-14)
	}
}

func TestZeroQuatIsNoRotation(t *testing.T) {
	var zero Quat
	q, v := Heading(1), Vec3{1, 2, 3}
	wantNear(t, "Rotate", zero.Rotate(v), v, 0)
	wantNear(t, "Conjugate", zero.Conjugate().Rotate(v), v, 0)
	wantSameTurn(t, "Mul on the left", zero.Mul(q), q)
	wantSameTurn(t, "Mul on the right", q.Mul(zero), q)
	wantSameTurn(t, "Normalize", zero.Normalize(), IdentityQuat())
	wantSameTurn(t, "Slerp", zero.Slerp(q, 0.5), Heading(0.5))
	if zero.Heading() != 0 || Compose(Vec3{}, zero, Vec3{1, 1, 1}) != Identity() {
		t.Error("Heading or Compose turned by the zero Quat")
	}
}

func TestQuatNormalizesAtAnyMagnitude(t *testing.T) {
	for _, size := range []float64{0x1p-1074, 1e-200, 3, math.MaxFloat64} {
		wantSameTurn(t, "Normalize", Quat{size, -size, size, size}.Normalize(), Quat{0.5, -0.5, 0.5, 0.5})
	}
}

func TestSlerpTurnsSteadilyTheShortWay(t *testing.T) {
	r := newRandom()
	for _, angle := range []float64{0, 1e-12, 1e-6, 1, 3.1} {
		for _, f := range []float64{-0.5, 0, 0.3, 1, 2} {
			from, axis := r.quat(), r.vec()
			want := AxisAngle(axis, angle*f).Mul(from)
			wantSameTurn(t, "Slerp", from.Slerp(AxisAngle(axis, angle).Mul(from), f), want)
			wantSameTurn(t, "Slerp to the negated form", from.Slerp(AxisAngle(axis, angle-2*math.Pi).Mul(from), f), want)
		}
	}
}

func TestHeadingRoundTrips(t *testing.T) {
	for angle := -3.14; angle < math.Pi; angle += 0.01 {
		wantSameTurn(t, "Heading", Heading(angle), AxisAngle(Vec3{Z: 1}, angle))
		if got := Heading(angle).Heading(); math.Abs(got-angle) > 1e-14 {
			t.Fatalf("heading %v came back as %v", angle, got)
		}
	}
}
