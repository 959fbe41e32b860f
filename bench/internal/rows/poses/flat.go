package poses

import (
	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

// A flatForest is the forest's poses in plain slices.
type flatForest struct {
	parents input.Shape
	locals  []transform.Local
}

func newFlatForest(size int) flatForest {
	return flatForest{input.ForestShape(size), randomPoses(size)}
}

func (f flatForest) shift(c change) {
	if c.all {
		for i := range f.locals {
			f.locals[i].Position.X += shift
		}
	}
	for _, node := range c.shifted {
		f.locals[node].Position.X += shift
	}
}

// recompute returns a node's world pose by its definition, whatever order the nodes are in.
func (f flatForest) recompute(node int) geom.Affine {
	l := &f.locals[node]
	local := geom.Compose(l.Position, l.Rotation, l.Scale)
	if f.parents[node] == input.NoParent {
		return local
	}
	return f.recompute(int(f.parents[node])).Mul(local)
}

func propagatingFlat(size int) trial.Round {
	f, poses := newFlatForest(size), make([]geom.Affine, size)
	return func(s *trial.Sample) {
		f.shift(change{all: true})
		s.Time(func() { propagateFlat(poses, f.locals, f.parents) })
		for i := range poses {
			addMatrix(&s.Sum, &poses[i])
		}
	}
}

// propagateFlat needs each parent to come before its children. It does the arithmetic of
// geom.Compose and Affine.Mul in their order, and spares the calls and copied matrices.
//
//go:noinline
func propagateFlat(poses []geom.Affine, locals []transform.Local, parents input.Shape) {
	locals, parents = locals[:len(poses)], parents[:len(poses)]
	for i := range poses {
		l, out := &locals[i], &poses[i]
		x, y, z, w := l.Rotation.X, l.Rotation.Y, l.Rotation.Z, l.Rotation.W
		x2, y2, z2 := x+x, y+y, z+z
		xx, yy, zz := float64(x*x2), float64(y*y2), float64(z*z2)
		xy, xz, yz := float64(x*y2), float64(x*z2), float64(y*z2)
		wx, wy, wz := float64(w*x2), float64(w*y2), float64(w*z2)
		sx, sy, sz := l.Scale.X, l.Scale.Y, l.Scale.Z
		m00, m01, m02 := float64((1-(yy+zz))*sx), float64((xy-wz)*sy), float64((xz+wy)*sz)
		m10, m11, m12 := float64((xy+wz)*sx), float64((1-(xx+zz))*sy), float64((yz-wx)*sz)
		m20, m21, m22 := float64((xz-wy)*sx), float64((yz+wx)*sy), float64((1-(xx+yy))*sz)
		t := &l.Position
		if parents[i] == input.NoParent {
			out[0][0], out[0][1], out[0][2], out[0][3] = m00, m01, m02, t.X
			out[1][0], out[1][1], out[1][2], out[1][3] = m10, m11, m12, t.Y
			out[2][0], out[2][1], out[2][2], out[2][3] = m20, m21, m22, t.Z
			continue
		}
		up := &poses[parents[i]]
		a, b, c := up[0][0], up[0][1], up[0][2]
		out[0][0] = float64(a*m00) + float64(b*m10) + float64(c*m20)
		out[0][1] = float64(a*m01) + float64(b*m11) + float64(c*m21)
		out[0][2] = float64(a*m02) + float64(b*m12) + float64(c*m22)
		out[0][3] = float64(a*t.X) + float64(b*t.Y) + float64(c*t.Z) + up[0][3]
		a, b, c = up[1][0], up[1][1], up[1][2]
		out[1][0] = float64(a*m00) + float64(b*m10) + float64(c*m20)
		out[1][1] = float64(a*m01) + float64(b*m11) + float64(c*m21)
		out[1][2] = float64(a*m02) + float64(b*m12) + float64(c*m22)
		out[1][3] = float64(a*t.X) + float64(b*t.Y) + float64(c*t.Z) + up[1][3]
		a, b, c = up[2][0], up[2][1], up[2][2]
		out[2][0] = float64(a*m00) + float64(b*m10) + float64(c*m20)
		out[2][1] = float64(a*m01) + float64(b*m11) + float64(c*m21)
		out[2][2] = float64(a*m02) + float64(b*m12) + float64(c*m22)
		out[2][3] = float64(a*t.X) + float64(b*t.Y) + float64(c*t.Z) + up[2][3]
	}
}
