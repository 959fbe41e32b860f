package replicator

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestRowsHoldWhatAMapWould(t *testing.T) {
	for _, l := range []layout{layoutOf(0, false), layoutOf(0, true), layoutOf(12, true), layoutOf(80, true), layoutOf(512, true)} {
		r, want, random := &rows{}, map[uint32][]byte{}, rand.New(rand.NewPCG(1, 2))
		var buffer []byte
		for step := range 2000 {
			// The page fills and empties in turns.
			i, size := random.Uint32N(64>>(step/500*2)), l.size
			if l.form == varied {
				size = random.IntN(1 << random.IntN(10))
			}
			row := make([]byte, size)
			if size > 0 {
				for range random.IntN(1 << random.IntN(8)) {
					row[random.IntN(size)] = byte(random.IntN(2))
				}
			}
			switch {
			case step%500 == 499:
				for i := range want {
					r.remove(&l, i)
				}
				clear(want)
			case want[i] != nil && random.IntN(3) == 0:
				r.remove(&l, i)
				delete(want, i)
			default:
				r.put(&l, i, row)
				want[i] = row
				r.trim()
			}
			for i := range uint32(64) {
				if got := r.get(&l, i, &buffer); !bytes.Equal(got, want[i]) || (got == nil) != (want[i] == nil) {
					t.Fatalf("size %d, step %d: slot %d has %x, want %x", l.size, step, i, got, want[i])
				}
			}
		}
	}
}
