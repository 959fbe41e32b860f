package geom

import (
	"math"
	"testing"
)

func wantSameMatrix(t *testing.T, what string, got, want Affine, tolerance float64) {
	t.Helper()
	for j := range 4 {
		wantNear(t, what+": a column", got.column(j), want.column(j), tolerance)
	}
}

func stretch(x, y, z float64) Affine { return Compose(Vec3{}, Quat{}, Vec3{x, y, z}) }

func turn(q Quat) Affine { return Compose(Vec3{}, q, Vec3{1, 1, 1}) }

func TestComposeScalesThenRotatesThenTranslates(t *testing.T) {
	r := newRandom()
	for range 1000 {
		p, q, s, v := r.vec(), r.quat(), r.scale(), r.vec()
		a, want := Compose(p, q, s), q.Rotate(Vec3{v.X * s.X, v.Y * s.Y, v.Z * s.Z})
		wantNear(t, "Direction", a.Direction(v), want, 1e-14)
		wantNear(t, "Point", a.Point(v), want.Add(p), 1e-14)
		wantNear(t, "Translation", a.Translation(), p, 0)
	}
}

func TestMulAppliesRightToLeft(t *testing.T) {
	r := newRandom()
	for range 1000 {
		a, b, v := r.pose(), r.pose(), r.vec()
		wantNear(t, "product", a.Mul(b).Point(v), a.Point(b.Point(v)), 1e-14)
	}
}

func TestColumnMajor(t *testing.T) {
	got := Affine{{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}}.ColumnMajor()
	if want := [16]float64{1, 5, 9, 0, 2, 6, 10, 0, 3, 7, 11, 0, 4, 8, 12, 1}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestInverseUndoesAtAnyScale(t *testing.T) {
	r := newRandom()
	for _, size := range []float64{1e-300, 1e-110, 1e-9, 1, 1e110, 1e300} {
		for range 300 {
			a := stretch(size, size, size).Mul(r.pose()).Mul(r.pose())
			inverse, ok := a.Inverse()
			if !ok {
				t.Fatalf("%v has no inverse", a)
			}
			wantSameMatrix(t, "inverse times matrix", inverse.Mul(a), Identity(), 1e-13)
		}
	}
}

func TestInverseOfLongThinShapes(t *testing.T) {
	r := newRandom()
	for range 300 {
		p, q := turn(r.quat()), turn(r.quat())
		needle := p.Mul(stretch(1e9, 1, 1)).Mul(q)
		inverse, _ := needle.Inverse()
		wantSameMatrix(t, "needle", inverse.Mul(needle), Identity(), 1e-5)

		sheet := stretch(1, 1e-40, 1).Mul(q)
		inverse, _ = sheet.Inverse()
		wantSameMatrix(t, "sheet", inverse.Mul(sheet), Identity(), 1e-12)
	}
}

func TestInverseRefuses(t *testing.T) {
	refused := []Affine{
		{}, stretch(1, 0, 1), stretch(math.NaN(), 1, 1), stretch(1, 1, 1e-310),
		Compose(Vec3{X: math.Inf(1)}, Quat{}, Vec3{1, 1, 1}),
		Compose(Vec3{X: 1e300}, Quat{}, Vec3{1e-300, 1, 1}),
	}
	r := newRandom()
	for range 1000 {
		refused = append(refused, r.pose().Mul(stretch(1, 1, 0)).Mul(r.pose()), r.pose().Mul(stretch(1, 0, 0)).Mul(r.pose()))
	}
	for _, a := range refused {
		if inverse, ok := a.Inverse(); ok || inverse != Identity() {
			t.Fatalf("inverse of %v = %v, %v", a, inverse, ok)
		}
	}
}

func TestDecomposeRoundTrips(t *testing.T) {
	r := newRandom()
	rotations := []Quat{{W: 1}, {X: 1}, {Y: 1}, {Z: 1}, {0.5, 0.5, 0.5, 0.5}, Heading(math.Pi / 2), Heading(1e-8), Heading(math.Pi/2 + 2e-8)}
	for range 100 {
		rotations = append(rotations, r.quat())
	}
	sizes := []float64{0, 1, -3, 1e-200, -1e200}
	for _, q := range rotations {
		for i := range 125 {
			s := Vec3{sizes[i%5], sizes[i/5%5], sizes[i/25]}
			a := Compose(r.vec(), q, s)
			position, rotation, scale, exact := a.Decompose()
			if !exact || math.Abs(rotation.length()-1) > 1e-15 || rotation.W < 0 {
				t.Fatalf("rotation %v and scale %v gave %v, %v, %v", q, s, rotation, scale, exact)
			}
			wantSameMatrix(t, "recomposed", Compose(position, rotation, scale), a, 1e-14*s.largest())
		}
	}
}

func TestDecomposeFindsTheMirroredAxis(t *testing.T) {
	for _, want := range []Vec3{{2, 3, 4}, {-2, 3, 4}, {2, -3, 4}, {2, 3, -4}} {
		_, rotation, scale, _ := Compose(Vec3{}, Heading(0.3), want).Decompose()
		wantNear(t, "scale", scale, want, 1e-14)
		wantSameTurn(t, "rotation", rotation, Heading(0.3))
	}
}

func TestDecomposeReportsWhatItCannotExpress(t *testing.T) {
	for name, a := range map[string]Affine{
		"shear":            stretch(4, 1, 1).Mul(turn(Heading(math.Pi / 4))),
		"slight shear":     {{1, 1e-12, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
		"short axis shear": {{1e20, 1e-3, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
		"parallel axes":    {{1, 2, 3, 0}, {1, 2, 3, 0}, {}},
		"overlong axis":    {{math.MaxFloat64}, {math.MaxFloat64}, {}},
		"NaN":              stretch(1, math.NaN(), 1),
		"infinite":         Compose(Vec3{Z: math.Inf(1)}, Quat{}, Vec3{1, 1, 1}),
	} {
		_, rotation, _, exact := a.Decompose()
		if unit := math.Abs(rotation.length()-1) < 1e-15; exact || !unit {
			t.Errorf("%s: rotation %v, exact %v", name, rotation, exact)
		}
	}
}
