package change

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/zstd"

	"github.com/orrery/orrery/internal/value/wire"
)

// A compressed body is a row of zstd frames. Each states its size and stands alone, so that several processors can
// decompress them at once, each straight into its place.

const (
	// frameBytes is how much of a body goes in one frame. The last takes up to minWindow more, so that none is
	// too short to state its size.
	frameBytes = 1 << 20
	// maxWindow bounds the memory that a compressed file can ask for.
	minWindow, maxWindow = 128 << 10, 8 << 20
	// blockBytes is the most that one block of a frame can hold.
	blockBytes = 128 << 10
)

// compress returns a body's frames, which do not depend on how it is cut into pieces.
func compress(body Pieces) (frames Pieces, err error) {
	left := body.Len()
	// The encoder allocates its whole window, which a small body does not need.
	window := min(max(1<<bits.Len(uint(left)), minWindow), 2*frameBytes)
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window),
		zstd.WithSingleSegment(false), zstd.WithEncoderCRC(false), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		return nil, err
	}
	var piece, joined, packed []byte
	for left > 0 {
		size := frameBytes
		if left < frameBytes+minWindow {
			size = left
		}
		left -= size
		joined = joined[:0]
		for len(joined)+len(piece) < size {
			joined = append(joined, piece...)
			piece, body = body[0], body[1:]
		}
		rest := size - len(joined)
		plain := piece[:rest]
		piece = piece[rest:]
		if len(joined) > 0 {
			joined = append(joined, plain...)
			plain = joined
		}
		packed = encoder.EncodeAll(plain, packed[:0])
		frames = append(frames, bytes.Clone(packed))
	}
	return frames, nil
}

// frame is a zstd frame, with the part of the body that it holds.
type frame struct {
	packed     []byte
	start, end int64
}

// splitFrames returns nil unless the bytes are whole frames, each of which states a size that its blocks could hold.
func splitFrames(packed []byte) (frames []frame) {
	var start int64
	for len(packed) > 0 {
		var header zstd.Header
		if header.Decode(packed) != nil || !header.HasFCS {
			return nil
		}
		length, blocks := header.HeaderSize, uint64(0)
		for last := false; !last; blocks++ {
			if length+3 > len(packed) {
				return nil
			}
			const repeatedByte = 1 // the type of block that has one byte, whatever its size
			block := int(packed[length]) | int(packed[length+1])<<8 | int(packed[length+2])<<16
			size := block >> 3
			if block>>1&3 == repeatedByte {
				size = 1
			}
			length += 3 + size
			last = block&1 != 0
		}
		if header.HasCheckSum {
			length += 4
		}
		if length > len(packed) || header.FrameContentSize > blocks*blockBytes {
			return nil
		}
		end := start + int64(header.FrameContentSize)
		frames = append(frames, frame{packed[:length], start, end})
		packed, start = packed[length:], end
	}
	return frames
}

// decompress knows the size of a body before it keeps any of it, so a bomb costs at most a window.
func decompress(packed []byte, limit int64) ([]byte, error) {
	frames := splitFrames(packed)
	if frames == nil {
		return decompressUnsized(packed, limit)
	}
	size := frames[len(frames)-1].end
	if size > limit {
		return nil, errTooLargeDecompressed(limit)
	}
	workers := min(len(frames), runtime.GOMAXPROCS(0))
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(workers), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()

	body, failures := make([]byte, size), make([]error, len(frames))
	var taken atomic.Int64
	work := func() {
		for n := taken.Add(1) - 1; n < int64(len(frames)); n = taken.Add(1) - 1 {
			failures[n] = frames[n].decompressInto(body, decoder)
		}
	}
	var others sync.WaitGroup
	for range workers - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	for _, err := range failures {
		if err != nil {
			return nil, fmt.Errorf("%w: %w", wire.ErrDamaged, err)
		}
	}
	return body, nil
}

func (f frame) decompressInto(body []byte, decoder *zstd.Decoder) error {
	place := body[f.start:f.end:f.end]
	plain, err := decoder.DecodeAll(f.packed, place[:0])
	switch {
	case err != nil:
		return err
	case len(plain) != len(place):
		return errors.New("a frame does not have the size that it states")
	case len(plain) > 0 && &plain[0] != &place[0]:
		copy(place, plain)
	}
	return nil
}

// decompressUnsized is for frames that do not state their size, as very short ones do not. It decompresses them
// twice, the first time only to count.
func decompressUnsized(packed []byte, limit int64) ([]byte, error) {
	decoder, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(true))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	size, err := io.Copy(io.Discard, io.LimitReader(decoder, limit+1))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", wire.ErrDamaged, err)
	}
	if size > limit {
		return nil, errTooLargeDecompressed(limit)
	}
	if err := decoder.Reset(bytes.NewReader(packed)); err != nil {
		return nil, err
	}
	body := make([]byte, size)
	_, err = io.ReadFull(decoder, body)
	return body, err
}

func errTooLargeDecompressed(limit int64) error {
	return fmt.Errorf("%w of %d bytes, once it is decompressed", ErrTooLarge, limit)
}
