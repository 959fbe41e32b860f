package codec

import (
	"bytes"
	"encoding"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/orrery/orrery/internal/value/gotype"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/mem"
)

// compileScalar is for a stored kind that has no parts.
func (c *decoders) compileScalar(d *decoder, s *Schema, path string) {
	t, shape := d.typ, shapeOf(d.typ)
	switch {
	case s.Kind == Binary && t.HasOwn(gotype.BinaryPair):
		d.read = unmarshalWith(encoding.BinaryUnmarshaler.UnmarshalBinary, t.Go, path)
	case (s.Kind == Text || s.Kind == String && shape != String) && t.HasOwn(gotype.TextPair):
		d.read = unmarshalWith(encoding.TextUnmarshaler.UnmarshalText, t.Go, path)
	case (s.Kind == String || s.Kind == Text) && shape == String:
		d.read = func(r *wire.Reader, p mem.Ptr, _ int) { *mem.As[string](p) = r.Text() }
	case s.Kind == Bool && shape == Bool:
		d.read = func(r *wire.Reader, p mem.Ptr, _ int) { *mem.As[bool](p) = r.Bool() }
	case s.Kind == Time && shape == Time:
		d.read = func(r *wire.Reader, p mem.Ptr, _ int) { *mem.As[time.Time](p) = readTime(r) }
	case s.Kind == shape || widens(s.Kind, shape):
		if s.Kind != shape {
			c.note(Widened, path, s.Kind.String())
		}
		d.read = func(r *wire.Reader, p mem.Ptr, _ int) { readNumber(r, s.Kind, mem.ValueAt(t.Go, p), path) }
	default:
		c.fail(mismatch(s, t, path))
	}
}

// unmarshalWith returns a decoder's read function that calls a method of t.
func unmarshalWith[I any](method func(I, []byte) error, t reflect.Type, path string) func(*wire.Reader, mem.Ptr, int) {
	return func(r *wire.Reader, p mem.Ptr, _ int) {
		mem.ValueAt(t, p).SetZero() // it may hold a default, which the method would add to
		if err := method(methodsAt[I](t, p), bytes.Clone(r.Bytes())); err != nil {
			r.Fail(fmt.Errorf("%w: %s: %w", ErrMismatch, path, err))
		}
	}
}

// widens reports whether every number of one kind is exactly a number of another.
func widens(from, to Kind) bool {
	integer := from.signed() || from.unsigned()
	fits := integer && (to.signed() || to == Float32 || to == Float64) || from.unsigned() && to.unsigned() ||
		from == Float32 && to == Float64 || from == Complex64 && to == Complex128
	return fits && from.width() < to.width()
}

// number reads a number of any kind as an int64, uint64, float64 or complex128.
func number(r *wire.Reader, kind Kind) any {
	switch {
	case kind.signed():
		unused := 64 - 8*kind.width()
		return int64(r.Fixed(kind.width())) << unused >> unused
	case kind == Float32 || kind == Float64:
		return readFloat(r, kind.width())
	case kind == Complex64 || kind == Complex128:
		return complex(readFloat(r, kind.width()/2), readFloat(r, kind.width()/2))
	}
	return r.Fixed(kind.width())
}

func readFloat(r *wire.Reader, width int) float64 {
	if width == 4 {
		return float64(math.Float32frombits(uint32(r.Fixed(4))))
	}
	return math.Float64frombits(r.Fixed(8))
}

func readNumber(r *wire.Reader, kind Kind, v reflect.Value, path string) {
	stored := reflect.ValueOf(number(r, kind))
	v.Set(stored.Convert(v.Type()))
	// An int has only 32 bits on some processors.
	if (v.CanInt() || v.CanUint()) && !v.Convert(stored.Type()).Equal(stored) {
		r.Fail(fmt.Errorf("%w: %s cannot hold %v", ErrMismatch, path, stored))
	}
}

func readTime(r *wire.Reader) time.Time {
	seconds, nanoseconds, offset := int64(r.Fixed(8)), int64(r.Fixed(4)), int(int32(r.Fixed(4)))
	if nanoseconds >= 1e9 {
		r.Damaged("a time has %d nanoseconds", nanoseconds)
	}
	if offset == 0 {
		return time.Unix(seconds, nanoseconds).UTC()
	}
	return time.Unix(seconds, nanoseconds).In(time.FixedZone("", offset))
}
