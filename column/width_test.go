package column

import (
	"reflect"
	"sync"
	"testing"
)

func TestCacheKeepsEachTypesWidthThroughCollisionsAndWhenFull(t *testing.T) {
	// Package reflect keeps the types that it makes alive.
	pointers := make([]any, slotCount+10)
	floats := []reflect.Type{reflect.TypeFor[float32](), reflect.TypeFor[float64]()}
	for i := range pointers {
		pointers[i] = reflect.Zero(reflect.PointerTo(reflect.ArrayOf(i+1, floats[i%2]))).Interface()
	}
	var cache widthCache
	lookUp := func(count int) {
		for i, pointer := range pointers[:count] {
			got, peeked := cache.of(pointer), cache.peek(pointer)
			if got.bytes() != floats[i%2].Size() || peeked != 0 && peeked != got {
				t.Errorf("%T has the width %v, and peek gives %v", pointer, got, peeked)
			}
		}
	}

	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { lookUp(slotCount / 2) })
	}
	group.Wait()
	if allocations := testing.AllocsPerRun(3, func() { lookUp(slotCount / 2) }); allocations != 0 {
		t.Errorf("looking up known types allocates %v times", allocations)
	}
	lookUp(len(pointers))
}
