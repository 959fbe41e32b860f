package record

import (
	"fmt"
	"math"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/orrery/orrery/internal/value/wire"
)

// Entries are compressed with S2, on the sector's goroutine. For a few kilobytes it does as well as zstd's fastest
// level in a tenth of the time, and it needs no encoder to be kept.

const (
	// minCompressed is the size from which a body is compressed. Below it there is little to gain.
	minCompressed = 512
	// A record unfolds to no more than freeExpansion bytes, and maxExpansion for each of its own. So a few
	// damaged bytes cannot ask for much memory. The rare record that would shrink further is padded.
	freeExpansion, maxExpansion = 1 << 20, 256
)

// roomOf returns how many bytes a record of some size may unfold to.
func roomOf(size int) int { return int(min(freeExpansion+maxExpansion*int64(size), math.MaxInt)) }

// appendCompressed appends a body as an S2 block or, if it is too large for one, as it is.
func appendCompressed(dst, body []byte) []byte {
	most := s2.MaxEncodedLen(len(body))
	if most < 0 {
		return append(dst, body...)
	}
	dst = slices.Grow(dst, most)
	//nolint:staticcheck // its successor is another format. Should it go, s2.EncodeSnappy writes blocks that read as S2
	return dst[:len(dst)+len(s2.Encode(dst[len(dst):][:most], body))]
}

// decompress returns a body that must have the given size.
func decompress(packed []byte, size int) (body []byte, err error) {
	stated, err := s2.DecodedLen(packed)
	if err == nil && stated != size {
		return nil, fmt.Errorf("%w: its entries decompress to %d bytes, and not %d", wire.ErrDamaged, stated, size)
	}
	if err == nil {
		body, err = s2.Decode(nil, packed)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: its entries do not decompress: %w", wire.ErrDamaged, err)
	}
	return body, nil
}
