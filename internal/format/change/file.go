package change

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/orrery/orrery/internal/value/wire"
)

// Format is the newest version of the files in docs/formats.md that this program reads. A file
// is written in the oldest format that has its content.
const Format = 2

// The causes of errors about a file, besides wire.ErrDamaged. Package save documents them.
var (
	ErrNotSave  = errors.New("not an Orrery save file")
	ErrNewer    = errors.New("written by a newer program")
	ErrTooLarge = errors.New("over the size limit")
)

// Content says what a file holds. The numbers are stored.
type Content uint8

// The contents.
const (
	WorldFile Content = iota + 1
	SnapshotFile
	CheckpointFile
	MarkedWorldFile // a world with marks of DestroyLater
)

// format returns the first format that has the content.
func (c Content) format() uint16 {
	if c == MarkedWorldFile {
		return 2
	}
	return 1
}

const (
	// The first byte is not ASCII and the last a line feed, so a transfer as text shows.
	magic      = "\x89ORRERY\n"
	headerSize = len(magic) + 2 + 1 + 1 + 8
	// writeChunk is how many bytes are summed and then written at a time, so that they stay in the processor's cache.
	writeChunk = 256 << 10
)

// Checksum continues a CRC-32C.
func Checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// WriteFile writes a header, the body and a checksum. A body that zstd does not shrink is
// left as it is, so a file is never over a limit that its body is under.
func WriteFile(dst io.Writer, content Content, body Pieces, compressed bool) error {
	if compressed {
		frames, err := compress(body)
		if err != nil {
			return err
		}
		compressed = frames.Len() < body.Len()
		if compressed {
			body = frames
		}
	}
	header := binary.LittleEndian.AppendUint16([]byte(magic), content.format())
	header = binary.LittleEndian.AppendUint64(wire.AppendBool(append(header, byte(content)), compressed), uint64(body.Len()))
	if buffer, ok := dst.(*bytes.Buffer); ok {
		buffer.Grow(len(header) + body.Len() + 4)
	}
	var sum uint32
	for _, piece := range append(Pieces{header}, body...) {
		for part := range slices.Chunk(piece, writeChunk) {
			sum = Checksum(sum, part)
			if _, err := dst.Write(part); err != nil {
				return err
			}
		}
	}
	_, err := dst.Write(binary.LittleEndian.AppendUint32(nil, sum))
	return err
}

// ReadFile reads what WriteFile wrote, and nothing after it. The body may be up to limit
// bytes long, before and after it is decompressed.
func ReadFile(src io.Reader, limit int64) (Content, []byte, error) {
	limit = min(limit, math.MaxInt-2*bytes.MinRead) // what a slice can hold
	header, err := readUpTo(src, int64(headerSize))
	switch {
	case err != nil:
		return 0, nil, err
	case len(header) == 0:
		return 0, nil, fmt.Errorf("%w: it is empty", ErrNotSave)
	case !bytes.HasPrefix([]byte(magic), header[:min(len(header), len(magic))]):
		return 0, nil, ErrNotSave
	case len(header) < headerSize:
		return 0, nil, fmt.Errorf("%w: it is cut off inside its header", wire.ErrDamaged)
	}
	r := wire.NewReader(header[len(magic):])
	format := r.Fixed(2)
	if format > Format {
		return 0, nil, fmt.Errorf("%w: it has format %d, and this program reads up to format %d", ErrNewer, format, Format)
	} else if format == 0 {
		r.Damaged("it has format 0")
	}
	content, compressed, size := Content(r.Byte()), r.Bool(), r.Fixed(8)
	if r.Err() != nil {
		return 0, nil, r.Err()
	}
	if size > uint64(max(limit, 0)) {
		return 0, nil, fmt.Errorf("%w of %d bytes: its header says %d", ErrTooLarge, limit, size)
	}

	rest, err := readUpTo(src, int64(size)+4)
	if err != nil {
		return 0, nil, err
	}
	if uint64(len(rest)) < size+4 {
		return 0, nil, fmt.Errorf("%w: it is cut off after %d of %d bytes", wire.ErrDamaged, headerSize+len(rest), uint64(headerSize)+size+4)
	}
	body := rest[:size]
	if binary.LittleEndian.Uint32(rest[size:]) != Checksum(Checksum(0, header), body) {
		return 0, nil, fmt.Errorf("%w: its checksum does not match", wire.ErrDamaged)
	}
	if compressed {
		body, err = decompress(body, limit)
	}
	return content, body, err
}

// readUpTo reads n bytes, or as many as there are. As n may be a lie, it takes memory only for bytes that
// have arrived, or that the reader says it has.
func readUpTo(src io.Reader, n int64) ([]byte, error) {
	if whole, ok := src.(*bytes.Reader); ok && int64(whole.Len()) <= n {
		var rest appender
		_, err := whole.WriteTo(&rest)
		return rest, err
	}
	var buffer bytes.Buffer
	if sized, ok := src.(interface{ Len() int }); ok {
		buffer.Grow(int(min(n, int64(sized.Len()))) + bytes.MinRead)
	}
	_, err := buffer.ReadFrom(io.LimitReader(src, n))
	return buffer.Bytes(), err
}

// appender collects what is written to it. Unlike a bytes.Buffer, it zeroes no memory first.
type appender []byte

func (a *appender) Write(data []byte) (int, error) {
	*a = append(*a, data...)
	return len(data), nil
}
