package core

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/orrery/orrery/internal/world/entity"
)

func TestKeyIndexAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 3, 7, 60, 500} {
		index, holders, keys := newKeyIndex(), map[string]Entity{}, map[uint32]string{}
		for range 20 * size {
			slot, key := uint32(1+random.IntN(size)), strconv.Itoa(random.IntN(4*size))
			if old, keyed := keys[slot]; keyed {
				if got := index.remove(slot); got != old {
					t.Fatalf("slot %d lost the key %q, want %q", slot, got, old)
				}
				delete(keys, slot)
				delete(holders, old)
			}
			if got := index.find(key); got != holders[key] {
				t.Fatalf("%q leads to %v, want %v", key, got, holders[key])
			}
			if holders[key] == 0 && random.IntN(4) > 0 {
				holders[key], keys[slot] = entity.New(slot, 0), key
				index.add(holders[key], key)
			}
		}
		for key, e := range holders {
			if index.find(key) != e || index.keyAt(e.Index()) != key {
				t.Fatalf("%q and %v do not lead to each other", key, e)
			}
		}
		if index.len() != len(keys) || len(index.entries) > size+1 {
			t.Fatalf("%d keys in %d entries, want %d in at most %d", index.len(), len(index.entries), len(keys), size+1)
		}
	}
}
