package geom

import "math"

// Inverse returns the matrix that undoes a. It returns the identity and false if
// a is singular to within rounding, or if a or its inverse is not finite. Size
// alone does not make a matrix singular: a scale of 1e-300 or 1e300 inverts.
func (a Affine) Inverse() (Affine, bool) {
	if !a.finite() {
		return Identity(), false
	}

	// Scale each column and then each row by a power of two, which is exact, so
	// that its largest entry is near 1. One threshold then suits every matrix.
	var m [3][3]float64
	var columnExp, rowExp [3]int
	for j := range 3 {
		_, columnExp[j] = math.Frexp(a.column(j).largest())
		for i := range 3 {
			m[i][j] = math.Ldexp(a[i][j], -columnExp[j])
		}
	}
	for i := range 3 {
		_, rowExp[i] = math.Frexp(Vec3{m[i][0], m[i][1], m[i][2]}.largest())
		for j := range 3 {
			m[i][j] = math.Ldexp(m[i][j], -rowExp[i])
		}
	}

	m, ok := invertBalanced(m)
	if !ok {
		return Identity(), false
	}
	var inverse Affine
	for i := range 3 {
		for j := range 3 {
			inverse[i][j] = math.Ldexp(m[i][j], -columnExp[i]-rowExp[j])
		}
	}
	t := Vec3{}.Sub(inverse.Direction(a.Translation()))
	inverse[0][3], inverse[1][3], inverse[2][3] = t.X, t.Y, t.Z
	if !inverse.finite() {
		return Identity(), false
	}
	return inverse, true
}

// invertBalanced inverts a matrix whose largest entries are near 1, by
// Gauss-Jordan elimination with complete pivoting. A determinant would be
// shorter, but cannot tell a long thin shape from a flat one.
func invertBalanced(m [3][3]float64) (inverse [3][3]float64, ok bool) {
	steps := [3][3]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
	var rowDone, columnDone [3]bool
	var pivotRow [3]int
	for range 3 {
		row, column, pivot := 0, 0, 0.0
		for i := range 3 {
			for j := range 3 {
				if !rowDone[i] && !columnDone[j] && math.Abs(m[i][j]) > math.Abs(pivot) {
					row, column, pivot = i, j, m[i][j]
				}
			}
		}
		if math.Abs(pivot) <= roundingError {
			return inverse, false
		}
		rowDone[row], columnDone[column], pivotRow[column] = true, true, row
		for j := range 3 {
			m[row][j] /= pivot
			steps[row][j] /= pivot
		}
		for i := range 3 {
			if i == row {
				continue
			}
			factor := m[i][column]
			for j := range 3 {
				m[i][j] -= float64(factor * m[row][j])
				steps[i][j] -= float64(factor * steps[row][j])
			}
		}
	}
	for column, row := range pivotRow {
		inverse[column] = steps[row]
	}
	return inverse, true
}
