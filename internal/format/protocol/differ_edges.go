package protocol

import (
	"bytes"
	"encoding/binary"

	"github.com/orrery/orrery/internal/value/wire"
)

// appendEdges is AppendRow for a relation.
func (d *Differ) appendEdges(dst []byte, t *Type, old, row []byte) (_ []byte, differs bool) {
	if bytes.Equal(old, row) {
		return dst, false
	}
	start := len(dst)
	if old != nil && len(row) >= minEdited {
		dst = d.appendEdgeEdit(dst, t, old, row)
		if len(dst)-start < len(row) {
			return dst, true
		}
	}
	return append(dst[:start], row...), true
}

// appendEdgeEdit appends what [Type.ApplyEdgeEdit] reads.
func (d *Differ) appendEdgeEdit(dst []byte, t *Type, old, row []byte) []byte {
	defer d.release(len(d.offsets), len(d.steps))
	from, to := d.splitEdges(t, old), d.splitEdges(t, row)
	steps := d.keepTargets(d.align(&from, &to), &from, &to)

	dst = wire.AppendCount(append(dst, 0), total(steps, removeElements))
	for _, st := range steps {
		for n := 0; st.action == removeElements && n < st.count; n++ {
			target, _ := cutTarget(from.run(st.from+n, 1))
			dst = append(dst, target...)
		}
	}
	dst = wire.AppendCount(dst, total(steps, changeElements))
	for _, st := range steps {
		for n := 0; st.action == changeElements && n < st.count; n++ {
			target, was := cutTarget(from.run(st.from+n, 1))
			_, is := cutTarget(to.run(st.to+n, 1))
			dst = d.appendChange(append(dst, target...), t.Schema, was, is, 0)
		}
	}
	dst = wire.AppendCount(dst, total(steps, insertElements))
	for _, st := range steps {
		if st.action != insertElements {
			continue
		}
		before := []byte{0}
		if next := st.to + st.count; next < to.count {
			before, _ = cutTarget(to.run(next, 1))
		}
		for n := range st.count {
			dst = append(append(dst, before...), to.run(st.to+n, 1)...)
		}
	}
	return dst
}

func (d *Differ) splitEdges(t *Type, row []byte) sequence {
	r, first := wire.NewReader(row), len(d.offsets)
	count := r.Int()
	for range count {
		d.offsets = append(d.offsets, int32(r.Offset()))
		r.Uvarint()
		t.takeEdgeValue(r)
	}
	d.offsets = append(d.offsets, int32(r.Offset()))
	return sequence{data: row, count: count, offsets: d.offsets[first:]}
}

func cutTarget(edge []byte) (target, value []byte) {
	_, size := binary.Uvarint(edge)
	return edge[:size], edge[size:]
}

// keepTargets returns steps that do the same as the given ones, but change no edge's target. Between two
// edges that stay, they have at most one removal and then one insertion.
func (d *Differ) keepTargets(steps []step, from, to *sequence) []step {
	first := len(d.steps)
	// The edges from i and j up to endI and endJ are replaced, and have no steps yet.
	var i, j, endI, endJ int
	flush := func(nextI, nextJ int) {
		d.addStep(first, step{removeElements, i, j, endI - i})
		d.addStep(first, step{insertElements, endI, j, endJ - j})
		i, j, endI, endJ = nextI, nextJ, nextI, nextJ
	}
	for _, st := range steps {
		if st.from != endI {
			flush(st.from, st.to)
		}
		for n := 0; st.action == changeElements && n < st.count; n++ {
			was, _ := cutTarget(from.run(endI, 1))
			is, _ := cutTarget(to.run(endJ, 1))
			if bytes.Equal(was, is) {
				kept := step{changeElements, endI, endJ, 1}
				flush(kept.end())
				d.addStep(first, kept)
			} else {
				endI, endJ = endI+1, endJ+1
			}
		}
		endI, endJ = st.end()
	}
	flush(0, 0)
	return d.steps[first:]
}

// total counts the elements that the steps with one action concern.
func total(steps []step, action int) (count int) {
	for _, st := range steps {
		if st.action == action {
			count += st.count
		}
	}
	return count
}
