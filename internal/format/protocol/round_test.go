package protocol

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/mem"
)

func TestRoundGivesWhatAPatchDoes(t *testing.T) {
	type sample struct {
		Name  string
		Empty struct{}
		Wide  float64
		Exact float64
		Small [2]float32
	}
	encoder, err := codec.NewEncoder(reflect.TypeFor[sample]())
	if err != nil {
		t.Fatal(err)
	}
	typ, err := NewType(KindComponent, "sample", encoder.Schema)
	if err != nil || !typ.Quantize("Wide", 0.01) || !typ.Quantize("Small", 0.3) {
		t.Fatal("the type cannot be set up", err)
	}
	floats, random := []float64{math.NaN(), math.Inf(-1), 1e300, -0.001, 0.005}, rand.New(rand.NewPCG(1, 1))
	for range 200 {
		floats = append(floats, random.NormFloat64()*100)
	}
	for _, f := range floats {
		value, err := encoder.Append(nil, mem.PtrOf(&sample{Name: "wall", Wide: f, Exact: f, Small: [2]float32{float32(f), 1}}))
		if err != nil {
			t.Fatal(err)
		}
		patch, _ := typ.AppendPatch(nil, nil, value)
		typ.Round(value)
		if want := typ.ApplyPatch(nil, nil, wire.NewReader(patch)); !bytes.Equal(value, want) {
			t.Fatalf("%v is rounded to %x, and sent as %x", f, value, want)
		}
	}
}
