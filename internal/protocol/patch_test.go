package protocol

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/orrery/orrery/internal/codec"
)

func TestSmallLeavesArePatchedLikeAnyOthers(t *testing.T) {
	type sample struct {
		Flag   uint8
		Gap    struct{}
		Count  uint16
		Coarse [4]float32
		Fine   [3]float64
		Exact  [3]float64
	}
	encoder, err := codec.NewEncoder(reflect.TypeFor[sample]())
	if err != nil {
		t.Fatal(err)
	}
	quick, err := NewType(KindComponent, "sample", encoder.Schema)
	if err != nil || !quick.words || !quick.Quantize("Coarse", 0.5) || !quick.Quantize("Fine", 1e-9) {
		t.Fatal("the type is not as it should be:", err)
	}
	plain, r := *quick, rand.New(rand.NewPCG(1, 2))
	plain.words = false
	old := make([]byte, encoder.Schema.Least())
	for range 5000 {
		value := bytes.Clone(old)
		for range r.IntN(1 << r.IntN(8)) {
			value[r.IntN(len(value))] = byte(r.Uint32())
		}
		want, should := plain.AppendPatch([]byte{7}, old, value)
		if got, differs := quick.AppendPatch([]byte{7}, old, value); differs != should || !bytes.Equal(got, want) {
			t.Fatalf("from %x to %x: got %x, want %x", old, value, got, want)
		}
		old = value
	}
}
