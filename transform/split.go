package transform

import "github.com/orrery/orrery/geom"

// Split returns a pose whose matrix is m. If no Local alone can be, because m
// has shear, sheared is true and the Offset holds the remainder.
func Split(m geom.Affine) (local Local, offset Offset, sheared bool) {
	position, rotation, scale, exact := m.Decompose()
	local = Local{Position: position, Rotation: rotation, Scale: scale}
	if exact {
		return local, Offset{geom.Identity()}, false
	}
	if inverse, ok := local.Matrix().Inverse(); ok {
		if rest := m.Mul(inverse); nearlyEqual(rest.Mul(local.Matrix()), m) {
			return local, Offset{rest}, true
		}
	}
	return At(0, 0, 0), Offset{m}, true
}

// nearlyEqual reports whether each column of a is that of b up to rounding.
func nearlyEqual(a, b geom.Affine) bool {
	for column := range 4 {
		want := geom.Vec3{X: b[0][column], Y: b[1][column], Z: b[2][column]}
		got := geom.Vec3{X: a[0][column], Y: a[1][column], Z: a[2][column]}
		if near := got.Sub(want).Length() <= 1e-14*want.Length(); !near {
			return false
		}
	}
	return true
}
