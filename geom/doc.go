// Package geom holds the vectors, rotations, matrices and boxes that poses are
// made of. All are plain float64 values, and no operation allocates.
//
// Space is right-handed, angles are in radians, and a positive angle turns
// counter-clockwise when its axis points at the viewer. Products apply right to
// left: parent.Mul(local) is the child's world matrix.
//
// # How do I
//
//   - turn about an axis: [AxisAngle], [Quat.Rotate], [Quat.Slerp]
//   - go between a pose and a matrix: [Compose], [Affine.Decompose]
//   - go between spaces: [Affine.Point], [Affine.Direction], [Affine.Inverse]
//   - hand a matrix to a renderer: [Affine.ColumnMajor]
//   - bound several things: [EmptyBox], [Box.Union], [Box.Transform]
//   - write a 2D game: [XY], [Heading], [Quat.Heading], [Vec3.Heading]
//
// # The same bits everywhere
//
// Every function gives the same result on every platform, apart from the sign
// and payload of a NaN. Go may fuse a multiplication with an addition and skip
// the rounding between them, so each product here is rounded with an explicit
// float64 conversion. The trigonometry of package math is open to such fusing,
// so this package has its own.
//
// To get the same from your own arithmetic, write float64(a*b) + c for a*b + c,
// even if the product is in a variable, or use these methods. Of package math,
// Sqrt, Abs, Floor, Ceil, Trunc, Round, Mod, Min and Max are exact. Sin, Cos,
// Atan2, Exp, Log, Pow, Hypot and their like are not: use [Quat.Rotate],
// [Heading], [Vec3.Heading] and [Vec3.Length]. Converting a NaN, or a float that
// is out of range, to an integer also differs between platforms.
package geom
