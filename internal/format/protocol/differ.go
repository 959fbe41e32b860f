package protocol

import (
	"bytes"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
)

// Differ writes the rows for clients that have asked for edits. It holds only scratch memory, and its zero value is ready.
type Differ struct {
	// offsets and steps are stacks, with a part for each container that is being compared.
	offsets []int32
	steps   []step
	// reach is the table of [Differ.alignSome].
	reach []int32
}

// minEdited is the size of a container, or of a source's edges, below which no edit is looked for.
const minEdited = 12

// AppendRow appends the smaller of an edit and a plain row, for a client that has the value or the edges in old, or
// nothing if that is nil. If the client could tell no difference, it appends nothing and reports so.
// It costs in proportion to the two values.
func (d *Differ) AppendRow(dst []byte, t *Type, old, value []byte) (_ []byte, differs bool) {
	if t.Kind == KindRelation {
		return d.appendEdges(dst, t, old, value)
	}
	if !t.hasContainers || old == nil || len(value) < minEdited {
		return t.AppendPatch(dst, old, value)
	}
	start, size := len(dst), maskSize(len(t.Leaves))
	dst = appendZeros(dst, 2*size)
	saved := -size
	for n, oldRest, rest := 0, old, value; n < len(t.Leaves); n++ {
		l, before := &t.Leaves[n], len(dst)
		var was, is []byte
		was, oldRest = l.take(oldRest)
		is, rest = l.take(rest)
		switch {
		case bytes.Equal(was, is):
		case isContainer(l.Schema):
			dst = d.appendChange(dst, l.Schema, was, is, 0)
			saved += len(is) - (len(dst) - before)
		default:
			dst = l.append(dst, was, is)
		}
		if len(dst) > before {
			dst[start+size+n/8] |= 1 << (n % 8)
		}
	}
	if saved <= 0 {
		return t.AppendPatch(dst[:start], old, value)
	}
	return dst, true
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, 0)
	}
	return dst
}

// appendChange appends the change between two values that differ.
func (d *Differ) appendChange(dst []byte, s *codec.Schema, old, value []byte, depth int) []byte {
	start := len(dst)
	if hasFields(s) {
		dst = appendZeros(dst, maskSize(len(s.Fields)))
		from, to := wire.NewReader(old), wire.NewReader(value)
		for n, f := range s.Fields {
			was, is := takeParts(f.Schema, from, 1), takeParts(f.Schema, to, 1)
			if !bytes.Equal(was, is) {
				dst[start+n/8] |= 1 << (n % 8)
				dst = d.appendChange(dst, f.Schema, was, is, depth)
			}
		}
		return dst
	}
	if !isContainer(s) {
		return append(dst, value...)
	}
	// Steps can neither start from nil nor lead to it, and nil is one byte.
	if len(old) > 1 && len(value) >= minEdited && depth < maxEditDepth {
		if s.Kind == codec.Pointer {
			dst = d.appendChange(append(dst, 1), s.Elem, old[1:], value[1:], depth+1)
		} else {
			dst = d.appendSteps(dst, s, old, value, depth+1)
		}
		if len(dst)-start <= len(value) {
			return dst
		}
	}
	return append(append(dst[:start], 0), value...)
}

// appendSteps appends the change to an array, a slice or a map. It may stop once that is longer than the value.
func (d *Differ) appendSteps(dst []byte, s *codec.Schema, old, value []byte, depth int) []byte {
	defer d.release(len(d.offsets), len(d.steps))
	from, to := d.split(s, old), d.split(s, value)
	var steps []step
	if s.Kind == codec.Map {
		steps = d.matchKeys(s.Key, &from, &to)
	} else {
		steps = d.align(&from, &to)
	}
	limit, passed := len(dst)+len(value), 0
	dst = wire.AppendCount(dst, len(steps))
	for _, st := range steps {
		dst = wire.AppendUvarint(wire.AppendCount(dst, st.from-passed), uint64(st.count)<<2|uint64(st.action))
		passed, _ = st.end()
		if st.action == insertElements {
			dst = append(dst, to.run(st.to, st.count)...)
		}
		for n := 0; st.action == changeElements && n < st.count && len(dst) <= limit; n++ {
			was, is := from.run(st.from+n, 1), to.run(st.to+n, 1)
			if s.Kind == codec.Map {
				size := len(firstPart(s.Key, is))
				was, is = was[size:], is[size:]
			}
			dst = d.appendChange(dst, s.Elem, was, is, depth)
		}
		if len(dst) > limit {
			break
		}
	}
	return dst
}

func firstPart(s *codec.Schema, data []byte) []byte { return takeParts(s, wire.NewReader(data), 1) }

// release cuts the stacks back to some lengths.
func (d *Differ) release(offsets, steps int) {
	d.offsets, d.steps = d.offsets[:offsets], d.steps[:steps]
}

// split finds the elements of a container.
func (d *Differ) split(s *codec.Schema, value []byte) sequence {
	r := wire.NewReader(value)
	count := readLength(s, r)
	if size, fixed := s.Elem.FixedSize(); fixed && s.Kind != codec.Map {
		return sequence{data: r.Rest(), count: count, size: max(size, 1)}
	}
	first := len(d.offsets)
	for range count {
		d.offsets = append(d.offsets, int32(r.Offset()))
		takeElements(s, r, 1)
	}
	d.offsets = append(d.offsets, int32(r.Offset()))
	return sequence{data: value, count: count, offsets: d.offsets[first:]}
}

// matchKeys returns the steps between two maps, whose entries are in the order of their keys' bytes.
func (d *Differ) matchKeys(key *codec.Schema, from, to *sequence) []step {
	first := len(d.steps)
	i, j := 0, 0
	for {
		same := from.match(i, from.count, to, j, to.count)
		i, j = i+same, j+same
		if i == from.count || j == to.count {
			break
		}
		st := step{changeElements, i, j, 1}
		switch bytes.Compare(firstPart(key, from.run(i, 1)), firstPart(key, to.run(j, 1))) {
		case -1:
			st.action = removeElements
		case 1:
			st.action = insertElements
		}
		d.addStep(first, st)
		i, j = st.end()
	}
	d.addStep(first, step{removeElements, i, j, from.count - i})
	d.addStep(first, step{insertElements, i, j, to.count - j})
	return d.steps[first:]
}
