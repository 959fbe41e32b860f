package protocol

import (
	"slices"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
)

// This file reads edits: rows that change some elements of a value that the client has. An edit starts with what
// no other row does, a mask with no bit set. Each of its leaves is a *change*, whose form depends on the schema.

// The actions of a step, which is part of the change to an array, a slice or a map.
const (
	removeElements = iota
	insertElements
	changeElements
)

// maxEditDepth is how many containers deep a change may reach. What lies deeper is sent whole.
const maxEditDepth = 64

// isContainer reports whether a change to a value can be a list of steps.
func isContainer(s *codec.Schema) bool {
	return s.Kind == codec.Slice || s.Kind == codec.Map || s.Kind == codec.Pointer || s.Kind == codec.Array && s.Len > 0
}

func hasFields(s *codec.Schema) bool { return len(s.Fields) > 0 }

// Editable reports whether a row of the type can be an edit.
func (t *Type) Editable() bool { return t.Kind == KindRelation || t.hasContainers }

// IsEdit reports whether the row at the start of some bytes is an edit.
func (t *Type) IsEdit(row []byte) bool {
	size := maskSize(len(t.Leaves))
	if t.Kind == KindRelation {
		size = 1
	}
	return t.Editable() && len(row) >= size && !slices.ContainsFunc(row[:size], func(b byte) bool { return b != 0 })
}

func maskSize(bits int) int { return (bits + 7) / 8 }

func hasBit(mask []byte, n int) bool { return mask[n/8]&(1<<(n%8)) != 0 }

// takeParts reads n values that are parts of another, where even an empty struct takes a byte.
func takeParts(s *codec.Schema, r *wire.Reader, n int) []byte {
	if s.IsTag() {
		return r.Take(n)
	}
	rest := r.Rest()
	s.Skip(r, n)
	return rest[:len(rest)-r.Len()]
}

// takeElements reads n elements of a container. That of a map is a key and its value.
func takeElements(s *codec.Schema, r *wire.Reader, n int) []byte {
	if s.Kind != codec.Map {
		return takeParts(s.Elem, r, n)
	}
	rest := r.Rest()
	for ; n > 0 && r.Err() == nil; n-- {
		takeParts(s.Key, r, 1)
		takeParts(s.Elem, r, 1)
	}
	return rest[:len(rest)-r.Len()]
}

// readLength reads the start of a container, and returns how many elements follow.
func readLength(s *codec.Schema, r *wire.Reader) int {
	switch s.Kind {
	case codec.Array:
		return s.Len
	case codec.Pointer:
		return r.Int()
	}
	return max(r.Int()-1, 0)
}

// readStepCount reads the start of the change to a container. With no steps, the whole value follows.
func readStepCount(s *codec.Schema, r *wire.Reader, depth int) int {
	steps := r.Count(1)
	if steps > 0 && depth >= maxEditDepth {
		r.Damaged("an edit reaches more than %d deep", maxEditDepth)
	}
	if steps > 1 && s.Kind == codec.Pointer {
		r.Damaged("the change to a pointer starts with %d", steps)
	}
	return steps
}

// readStep reads how many elements to keep, and then what to do with how many.
func readStep(r *wire.Reader) (keep, action, count int) {
	keep = r.Int()
	code := r.UpTo(1<<33 - 1)
	action, count = int(code&3), int(code>>2)
	if action > changeElements {
		r.Damaged("%d is no action of an edit", action)
	}
	return keep, action, count
}

// skipChange reads past a change.
func skipChange(s *codec.Schema, r *wire.Reader, depth int) {
	if hasFields(s) {
		mask := r.Take(maskSize(len(s.Fields)))
		for n := 0; n < len(s.Fields) && r.Err() == nil; n++ {
			if hasBit(mask, n) {
				skipChange(s.Fields[n].Schema, r, depth)
			}
		}
		return
	}
	steps := 0
	if isContainer(s) {
		steps = readStepCount(s, r, depth)
	}
	if steps == 0 {
		takeParts(s, r, 1)
		return
	}
	for ; steps > 0 && r.Err() == nil; steps-- {
		action, count := changeElements, 1
		if s.Kind != codec.Pointer {
			_, action, count = readStep(r)
		}
		if action == insertElements {
			takeElements(s, r, count)
		}
		for ; action == changeElements && count > 0 && r.Err() == nil; count-- {
			skipChange(s.Elem, r, depth+1)
		}
	}
}

// applyChange reads a change from r and a sound value from old, and appends the new value. The caller checks r.Err.
func applyChange(dst []byte, s *codec.Schema, old, r *wire.Reader, depth int) []byte {
	if hasFields(s) {
		mask := r.Take(maskSize(len(s.Fields)))
		for n := 0; n < len(s.Fields) && r.Err() == nil; n++ {
			if hasBit(mask, n) {
				dst = applyChange(dst, s.Fields[n].Schema, old, r, depth)
			} else {
				dst = append(dst, takeParts(s.Fields[n].Schema, old, 1)...)
			}
		}
		return dst
	}
	steps := 0
	if isContainer(s) {
		steps = readStepCount(s, r, depth)
	}
	switch {
	case steps == 0:
		takeParts(s, old, 1)
		return append(dst, takeParts(s, r, 1)...)
	case s.Kind != codec.Pointer:
		return applySteps(dst, s, steps, old, r, depth+1)
	case readLength(s, old) == 0:
		r.Damaged("an edit follows a nil pointer")
		return dst
	}
	return applyChange(append(dst, 1), s.Elem, old, r, depth+1)
}

// applySteps is applyChange for an array, a slice or a map.
func applySteps(dst []byte, s *codec.Schema, steps int, old, r *wire.Reader, depth int) []byte {
	start, left := len(dst), readLength(s, old)
	length := left
	for ; steps > 0 && r.Err() == nil; steps-- {
		keep, action, count := readStep(r)
		used := count
		if action == insertElements {
			used = 0
		}
		if keep > left || used > left-keep {
			r.Damaged("an edit goes past the last element")
			break
		}
		left -= keep + used
		dst = append(dst, takeElements(s, old, keep)...)
		switch action {
		case removeElements:
			takeElements(s, old, count)
			length -= count
		case insertElements:
			dst = append(dst, takeElements(s, r, count)...)
			length += count
		default:
			for ; count > 0 && r.Err() == nil; count-- {
				if s.Kind == codec.Map {
					dst = append(dst, takeParts(s.Key, old, 1)...)
				}
				dst = applyChange(dst, s.Elem, old, r, depth)
			}
		}
	}
	if s.Kind == codec.Array && length != s.Len {
		r.Damaged("an edit changes the length of an array")
	}
	if r.Err() != nil {
		return dst
	}
	dst = append(dst, takeElements(s, old, left)...)
	if s.Kind == codec.Array {
		return dst
	}
	return insertCount(dst, start, length+1)
}

// insertCount puts a count before what has been appended since start.
func insertCount(dst []byte, start, count int) []byte {
	var buffer [10]byte
	return slices.Insert(dst, start, wire.AppendCount(buffer[:0], count)...)
}
