// Package caller gives geom products that it has not rounded, as a game's code does. Its assembly shows whether
// inlining lets the compiler fuse them.
package caller

import "github.com/orrery/orrery/geom"

// Products passes a product into each operation that adds, and adds to each that multiplies.
func Products(v, w geom.Vec3, m geom.Affine, a, b float64) []any {
	product := geom.Vec3{X: w.X * a, Y: w.Y * a, Z: w.Z * a}
	turn := geom.Quat{X: product.X, Y: product.Y, Z: product.Z, W: a * b}
	return []any{
		v.Add(w.Scale(a)), v.Add(product), product.Add(v), v.Sub(product), product.Sub(v),
		v.Lerp(product, a*b), v.Dot(product) + a, v.Cross(product).X + a, v.Scale(b).X + a,
		product.Length() + a, product.Normalize().X + a, product.Heading() + a,
		turn.Conjugate(), turn.Rotate(product), turn.Mul(turn), turn.Slerp(turn, a*b), geom.Heading(a * b),
		m.Point(product), m.Direction(product).X + a, geom.Compose(product, turn, product),
	}
}
