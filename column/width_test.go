package column

import (
	"reflect"
	"sync"
	"testing"

	"github.com/orrery/orrery/internal/world/mem"
)

func TestTypesThatShareASlotKeepTheirOwnWidths(t *testing.T) {
	// Among this many types some share a slot. Package reflect keeps those that it makes alive.
	pointers := make([]any, 400)
	floats := []reflect.Type{reflect.TypeFor[float32](), reflect.TypeFor[float64]()}
	for i := range pointers {
		pointers[i] = reflect.Zero(reflect.PointerTo(reflect.ArrayOf(i+1, floats[i%2]))).Interface()
	}
	lookUpAll := func() {
		for i, pointer := range pointers {
			if got := widthOf(pointer); got.bytes() != floats[i%2].Size() {
				t.Errorf("%T has the width %v", pointer, got)
			}
		}
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(lookUpAll)
	}
	group.Wait()
	if allocations := testing.AllocsPerRun(3, lookUpAll); allocations != 0 {
		t.Errorf("looking up known types allocates %v times", allocations)
	}
	for _, pointer := range pointers {
		word := mem.TypeWordOf(pointer)
		if slotOf(word).Load()&^widthMask != uintptr(word) {
			return
		}
	}
	t.Error("no two types shared a slot")
}
