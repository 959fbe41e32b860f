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
package geom
