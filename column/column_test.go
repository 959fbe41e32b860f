package column_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/column"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
)

type metres float32

// nested is five floats, so its elements fall across the ends of vectors.
type nested struct {
	_      struct{}
	height metres
	Ends   [2]struct{ X, Y float32 }
}

func nestedOf(f [5]float32) nested {
	return nested{height: metres(f[0]), Ends: [2]struct{ X, Y float32 }{{f[1], f[2]}, {f[3], f[4]}}}
}

func TestKernelsTreatAnElementAsItsFloats(t *testing.T) {
	for n := range 40 {
		dst, src, want := make([]nested, n), make([][5]float32, n), make([]nested, n)
		value := [5]float32{1, 2, 3, 4, 5}
		for i := range n {
			var before, after [5]float32
			for j := range before {
				before[j], src[i][j] = float32(i*7+j), float32(i-j*3)
				after[j] = (before[j] + src[i][j]*0.5 + value[j]) * -2
			}
			dst[i], want[i] = nestedOf(before), nestedOf(after)
		}
		column.AddScaled(dst, src, 0.5)
		column.Add(dst, nestedOf(value))
		column.Scale(dst, -2)
		if !slices.Equal(dst, want) {
			t.Fatalf("got %v, want %v", dst, want)
		}
	}
}

func TestFactorIsRoundedToTheColumnsWidth(t *testing.T) {
	singles, doubles := []float32{9}, []float64{9}
	tenth := 0.1
	column.Scale(singles, tenth)
	column.Scale(doubles, tenth)
	if singles[0] != 9*float32(tenth) || doubles[0] != 9*tenth {
		t.Errorf("got %v and %v", singles, doubles)
	}
}

func TestAddScaledTakesTheSameOrAdjacentElements(t *testing.T) {
	floats := []float64{1, 2, 3, 4}
	column.AddScaled(floats, floats, 1)
	column.AddScaled(floats[:2], floats[2:], 1)
	column.AddScaled(floats[2:], floats[:2], 1)
	column.AddScaled(floats[1:1], []float64(nil), 1)
	if want := []float64{8, 12, 14, 20}; !slices.Equal(floats, want) {
		t.Errorf("got %v, want %v", floats, want)
	}
}

func TestMistakesPanicWithTheirCause(t *testing.T) {
	type Counted struct{ Parts [2]struct{ Count int32 } }
	type Mixed struct {
		X, Y float32
		At   geom.Vec3
	}
	type Padded struct {
		X   float32
		Tag struct{}
	}
	floats := []float32{1, 2, 3}
	for want, call := range map[string]func(){
		"Counted.Parts[0].Count is of kind int32":        func() { column.Scale([]Counted{}, 2) },
		"*float32 is of kind ptr":                        func() { column.Add([]*float32{nil}, nil) },
		"string is of kind string":                       func() { column.AddScaled(floats, []string{"", "", ""}, 1) },
		"Mixed has a float32 at .X and a float64 at .At": func() { column.Add(nil, Mixed{}) },
		"Padded has padding":                             func() { column.Scale([]Padded{{}}, 2) },
		"struct {} has no floats":                        func() { column.Scale([]struct{}{{}}, 2) },
		"[2]float32 is 2 × float32 but float64 is 1 ×":   func() { column.AddScaled([][2]float32{{}}, []float64{1}, 1) },
		"Position is 3 × float64 but geom.Quat is 4 ×":   func() { column.AddScaled([]Position{}, []geom.Quat{}, 1) },
		"dst has 3 elements and src has 1":               func() { column.AddScaled(floats, []float32{1}, 1) },
		"dst has 1 elements and src has 2":               func() { column.AddScaled(floats[:1], floats[1:], 1) },
		"overlap in part":                                func() { column.AddScaled(floats[1:], floats[:2], 1) },
		"dst and src overlap":                            func() { column.AddScaled(floats[:2], floats[1:], 1) },
	} {
		for range 2 { // the second call finds whatever the first has cached
			if got := panicOf(call); !strings.Contains(got, want) {
				t.Errorf("panics with %q, want %q", got, want)
			}
		}
	}
	if !slices.Equal(floats, []float32{1, 2, 3}) {
		t.Errorf("a call that panicked has changed dst to %v", floats)
	}
}

func panicOf(call func()) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	call()
	return ""
}

func TestKernelsAllocateNothing(t *testing.T) {
	allocations := testing.AllocsPerRun(10, func() {
		var positions [9]Position
		var velocities [9]Velocity
		column.Add(velocities[:], Velocity{geom.Vec3{X: 1}})
		column.Scale(velocities[:], 2)
		column.AddScaled(positions[:], velocities[:], 2)
	})
	if allocations != 0 {
		t.Errorf("got %v allocations", allocations)
	}
}

func TestWatchSeesWhatAKernelChanges(t *testing.T) {
	w := ecs.NewWorld()
	var moved []ecs.Entity
	for i := range 300 {
		if i%7 == 0 {
			moved = append(moved, w.Spawn(Position{}, Velocity{geom.Vec3{Z: 2}}))
		} else {
			w.Spawn(Position{}, Velocity{})
		}
	}
	positions, velocities := ecs.Of[Position](w).Watch(), ecs.Of[Velocity](w).Watch()
	positions.Drain(nil)
	velocities.Drain(nil)

	for _, chunk := range ecs.NewQuery2[Position, Velocity](w).Chunks() {
		p, v := chunk.Get()
		column.AddScaled(p, v, 0.5)
	}

	if got := positions.Drain(nil); !slices.Equal(got, moved) {
		t.Errorf("the changed positions are %v, want %v", got, moved)
	}
	if got := velocities.Drain(nil); len(got) != 0 {
		t.Errorf("the velocities of %v count as changed", got)
	}
	if got, _ := ecs.Of[Position](w).Get(moved[1]); got != (Position{Z: 1}) {
		t.Errorf("got %v", got)
	}
}
