package change

import (
	"hash/crc32"
	"math/rand/v2"
	"testing"
)

func TestChecksumIsCRC32C(t *testing.T) {
	r, data := rand.New(rand.NewPCG(1, 2)), make([]byte, 1<<18)
	for n := range data {
		data[n] = byte(r.Uint32())
	}
	for n := range 3000 {
		size := n
		if n%10 == 9 {
			size = r.IntN(len(data) - 64)
		}
		sum, part := r.Uint32(), data[r.IntN(64):][:size]
		if got, want := Checksum(sum, part), crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), part); got != want {
			t.Fatalf("%d bytes after %#x: got %#x, want %#x", size, sum, got, want)
		}
	}
}
