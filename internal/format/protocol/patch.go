package protocol

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
)

// take splits the leaf off the front of a value.
func (l *Leaf) take(value []byte) (leaf, rest []byte) {
	size := l.size
	value = value[l.Padding:]
	if l.lastToVary {
		size = len(value) - l.tail
	} else if size == 0 {
		r := wire.NewReader(value)
		l.Schema.Skip(r, 1)
		size = r.Offset()
	}
	return value[:size], value[size:]
}

// unquantized is sent in place of the steps of a float that has too many, or is not finite. The float itself follows.
const unquantized = 1

func floatBits(leaf []byte) uint64 {
	if len(leaf) == 4 {
		return uint64(binary.LittleEndian.Uint32(leaf))
	}
	return binary.LittleEndian.Uint64(leaf)
}

// float returns the float32 or float64, whichever the leaf is, that has some bits.
func (l *Leaf) float(bits uint64) float64 {
	if l.size == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// appendFloat appends f as a float32 or float64, whichever the leaf is.
func (l *Leaf) appendFloat(dst []byte, f float64) []byte {
	if l.size == 4 {
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f)))
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

// quantize returns what is sent for a float: its zigzag-coded number of steps, doubled, or else unquantized.
func (l *Leaf) quantize(bits uint64) uint64 {
	steps := math.RoundToEven(l.float(bits) / l.Step)
	if exact := math.Abs(steps) < 1<<50; !exact {
		return unquantized
	}
	return uint64(int64(steps)<<1^int64(steps)>>63) << 1
}

// dequantize returns the float for a result of quantize, other than unquantized.
func (l *Leaf) dequantize(steps uint64) float64 {
	return float64(int64(steps>>2)^-int64(steps>>1&1)) * l.Step
}

// AppendPatch appends the leaves of a value that differ from an old one, or all if that is nil.
// If none does, it appends nothing and reports so.
func (t *Type) AppendPatch(dst, old, value []byte) (_ []byte, differs bool) {
	if t.words != nil {
		return t.appendWordPatch(dst, old, value)
	}
	mask, whole := len(dst), old == nil
	dst = appendZeros(dst, maskSize(len(t.Leaves)))
	for n := range t.Leaves {
		l, before := &t.Leaves[n], len(dst)
		var was, is []byte
		is, value = l.take(value)
		if !whole {
			was, old = l.take(old)
			if bytes.Equal(was, is) {
				continue
			}
		}
		dst = l.append(dst, was, is)
		if len(dst) > before {
			dst[mask+n/8] |= 1 << (n % 8)
			differs = true
		}
	}
	if !differs && !whole {
		return dst[:mask], false
	}
	return dst, true
}

// append appends a leaf, unless it is a float that rounds as the old one did, which may be nil.
func (l *Leaf) append(dst, was, is []byte) []byte {
	if l.Step != 0 {
		steps := l.quantize(floatBits(is))
		if steps != unquantized && was != nil && steps == l.quantize(floatBits(was)) {
			return dst
		}
		dst = wire.AppendUvarint(dst, steps)
		if steps != unquantized {
			return dst
		}
	}
	return append(dst, is...)
}

// readMask reads the start of a patch or an edit.
func (t *Type) readMask(r *wire.Reader) (mask []byte, edit bool) {
	edit = t.hasContainers && t.IsEdit(r.Rest())
	if edit {
		r.Take(maskSize(len(t.Leaves)))
	}
	return r.Take(maskSize(len(t.Leaves))), edit
}

// ApplyPatch reads a patch or an edit, and appends the value that it makes of an old one, which is nil if
// there is none. The caller checks r.Err.
func (t *Type) ApplyPatch(dst, old []byte, r *wire.Reader) []byte {
	mask, edit := t.readMask(r)
	known := old != nil
	if edit && !known {
		r.Damaged("a new %s is an edit", t.Name)
	}
	for n := 0; n < len(t.Leaves) && r.Err() == nil; n++ {
		l := &t.Leaves[n]
		var was []byte
		dst = append(dst, make([]byte, l.Padding)...)
		if known {
			was, old = l.take(old)
		}
		switch {
		case hasBit(mask, n) && edit && isContainer(l.Schema):
			dst = applyChange(dst, l.Schema, wire.NewReader(was), r, 0)
		case hasBit(mask, n):
			dst = l.read(dst, r)
		case known:
			dst = append(dst, was...)
		default:
			r.Damaged("a new %s lacks a field", t.Name)
		}
	}
	return append(dst, make([]byte, t.padding)...)
}

func (l *Leaf) read(dst []byte, r *wire.Reader) []byte {
	steps := uint64(unquantized)
	if l.Step != 0 {
		steps = r.Uvarint()
	}
	if steps == unquantized {
		return append(dst, TakeValue(l.Schema, r)...)
	}
	return l.appendFloat(dst, l.dequantize(steps))
}

// TakeValue reads one value of a column, and returns its bytes.
func TakeValue(schema *codec.Schema, r *wire.Reader) []byte {
	ahead := *r
	schema.Skip(&ahead, 1)
	if ahead.Err() != nil {
		r.Fail(ahead.Err())
		return nil
	}
	return r.Take(ahead.Offset() - r.Offset())
}
