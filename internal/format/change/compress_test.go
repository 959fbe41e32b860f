package change

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/value/wire"
)

// mixedBytes has runs of zeros, of noise and of text, so that its frames have blocks of every type.
func mixedBytes(size int) []byte {
	data := bytes.Repeat([]byte("a ship and its crew "), size/20+1)[:size]
	clear(data[:size/3])
	_, _ = rand.NewChaCha8([32]byte{}).Read(data[size/3 : size/2])
	return data
}

func packed(t testing.TB, body Pieces) []byte {
	frames, err := compress(body)
	if err != nil {
		t.Fatal(err)
	}
	return bytes.Join(frames, nil)
}

func TestFramesDoNotDependOnPiecesAndComeBackWhole(t *testing.T) {
	for size, frames := range map[int]int{100: 0, 5000: 1, frameBytes + 1: 1, 2 * frameBytes: 2, 2*frameBytes + minWindow: 3} {
		body := mixedBytes(size)
		whole := packed(t, Pieces{body})
		if cut := packed(t, append(Pieces{nil}, slices.Collect(slices.Chunk(body, size/3-1))...)); !bytes.Equal(cut, whole) {
			t.Errorf("%d bytes: pieces give other frames", size)
		}
		if got := len(splitFrames(whole)); got != frames {
			t.Errorf("%d bytes: %d frames state their size, want %d", size, got, frames)
		}
		if back, err := decompress(whole, int64(size)); !bytes.Equal(back, body) {
			t.Errorf("%d bytes come back as %d others: %v", size, len(back), err)
		}
		if _, err := decompress(whole, int64(size-1)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%d bytes over the limit give %v", size, err)
		}
		if _, err := decompress(whole[:len(whole)-1], int64(size)); !errors.Is(err, wire.ErrDamaged) {
			t.Errorf("%d bytes that are cut short give %v", size, err)
		}
	}
}

// Whatever frames are taken at their word are also read, to the same bytes, by a decoder that counts.
func FuzzDecompress(f *testing.F) {
	one := packed(f, Pieces{mixedBytes(900)})
	f.Add(one)
	f.Add(slices.Concat(one, packed(f, Pieces{make([]byte, 300_000)}), one))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := decompress(data, 1<<20)
		if err != nil {
			return
		}
		if want, err := decompressUnsized(data, 1<<20); err == nil && !bytes.Equal(got, want) {
			t.Fatalf("got %d bytes, and by counting %d others", len(got), len(want))
		}
	})
}
