package mem

import (
	"bytes"
	"reflect"
	"testing"
)

func TestSmallValuesAreCopiedAndComparedWhole(t *testing.T) {
	for size := 1; size <= 40; size++ {
		column := NewColumn(TypeOf(reflect.ArrayOf(size, reflect.TypeFor[byte]())), 2)
		value := make([]byte, size)
		for i := range value {
			value[i] = byte(i + 1)
		}
		column.PutSmall(0, PtrOf(&value[0]))
		want := append(bytes.Clone(value), make([]byte, size)...)
		if got := Slice[byte](column.At(0), 2*size); !bytes.Equal(got, want) {
			t.Errorf("size %d: the column holds %v, want %v", size, got, want)
		}
		if !column.StartsWith(PtrOf(&value[0])) {
			t.Errorf("size %d: a value differs from its copy", size)
		}
		for i := range value {
			value[i]++
			if column.StartsWith(PtrOf(&value[0])) {
				t.Errorf("size %d: a change to byte %d is missed", size, i)
			}
			value[i]--
		}
	}
}
