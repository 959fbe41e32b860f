package record

import (
	"fmt"
	"math"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/orrery/orrery/internal/value/wire"
)

const (
	// minCompressed is the size from which a body is compressed. Below it, setting up costs more than is gained.
	minCompressed = 512
	// window is how far back a compressed body may refer.
	window = 1 << 20
	// A record unfolds to no more than freeExpansion bytes, and maxExpansion for each of its own. So a few
	// damaged bytes cannot ask for much memory. The rare record that would shrink further is padded.
	freeExpansion, maxExpansion = 1 << 20, 256
)

// roomOf returns how many bytes a record of some size may unfold to.
func roomOf(size int) int { return int(min(freeExpansion+maxExpansion*int64(size), math.MaxInt)) }

// The pools hold only memory, which has no bearing on the bytes. An encoder takes far longer to make than to use.
var (
	encoders = sync.Pool{New: func() any {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window), // the options are valid
			zstd.WithSingleSegment(false), zstd.WithEncoderCRC(false), zstd.WithEncoderLevel(zstd.SpeedFastest))
		return encoder
	}}
	decoders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window), // likewise
			zstd.WithDecodeAllCapLimit(true))
		return decoder
	}}
)

func appendCompressed(dst, body []byte) []byte {
	encoder := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(encoder)
	return encoder.EncodeAll(body, dst)
}

// decompress returns a body that must have the given size.
func decompress(packed []byte, size int) ([]byte, error) {
	decoder := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(decoder)
	const slack = 16 // with which the decoder takes its faster path
	body, err := decoder.DecodeAll(packed, make([]byte, 0, size+slack))
	if err != nil {
		return nil, fmt.Errorf("%w: its entries do not decompress to %d bytes: %w", wire.ErrDamaged, size, err)
	}
	if len(body) != size {
		return nil, fmt.Errorf("%w: its entries decompress to %d bytes, and not %d", wire.ErrDamaged, len(body), size)
	}
	return body, nil
}
