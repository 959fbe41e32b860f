package geom

import (
	"math"
	"testing"
)

func TestEmptyBoxesHoldAndAddNothing(t *testing.T) {
	b := Box{Vec3{1, 1, 1}, Vec3{2, 2, 2}}
	for _, empty := range []Box{EmptyBox(), {Vec3{-9, 1, -9}, Vec3{9, 0, 9}}, {Max: Vec3{Z: math.NaN()}}} {
		if !empty.IsEmpty() || empty.Contains(Vec3{}) {
			t.Errorf("%v holds something", empty)
		}
		if b.Union(empty) != b || empty.Union(b) != b {
			t.Errorf("%v changed a union", empty)
		}
		if got := empty.Transform(turn(Heading(1))); got != EmptyBox() {
			t.Errorf("%v transformed to %v", empty, got)
		}
	}
	if (Box{}).IsEmpty() {
		t.Error("a single point is empty")
	}
}

func TestTransformedBoxIsTheBoundOfItsCorners(t *testing.T) {
	r := newRandom()
	for range 1000 {
		p, q, a := r.vec(), r.vec(), r.pose().Mul(r.pose())
		ends, want := [2]Vec3{p, q}, EmptyBox()
		for i := range 8 {
			corner := a.Point(Vec3{ends[i&1].X, ends[i>>1&1].Y, ends[i>>2].Z})
			want = want.Union(Box{corner, corner})
		}
		if got := (Box{p, p}).Union(Box{q, q}).Transform(a); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestUnboundedBoxSurvivesTransform(t *testing.T) {
	b := Box{Vec3{0, 0, math.Inf(-1)}, Vec3{1, 1, math.Inf(1)}}
	if got := b.Transform(Identity()); got != b {
		t.Errorf("got %v, want %v", got, b)
	}
}
