package replicator

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// This file stores rows, which are encoded values, in little more memory than their bytes take.

// layout is how the rows of one type are stored.
type layout struct {
	form form
	size int // of every row, unless the form is varied
}

type form uint8

const (
	// varied rows differ in size.
	varied form = iota
	// flat rows lie end to end.
	flat
	// packed rows are made of 8-byte words, and keep only those in which the rows of their page differ. Most poses,
	// for one, have the same scale, and in a flat world the same height.
	packed
)

// longRow is the size from which a varied row has memory of its own, so that a change to it moves no other.
const longRow = 256

func layoutOf(size int, fixed bool) layout {
	switch {
	case !fixed:
		return layout{form: varied}
	case size%8 == 0 && size >= 32 && size <= 8*64:
		return layout{packed, size}
	}
	return layout{flat, size}
}

// rows has the rows of one type in one page of slots.
type rows struct {
	has uint64
	// data has the rows in the order of their slots. Packed rows follow one whole row, which has the words that they share.
	data []byte
	// varying has a bit for each word that a packed row keeps.
	varying uint64
	// ends has where each varied row ends in data. One that is in long takes no bytes there.
	ends []uint16
	long *[64][]byte
}

// get returns the row of a slot, or nil. That is good until the page or the buffer is next written.
func (r *rows) get(l layout, i uint32, buffer *[]byte) []byte {
	if r.has&bitOf(i) == 0 {
		return nil
	}
	start, end := r.bounds(l, rank(r.has, i))
	switch {
	case l.form == packed:
		*buffer = append((*buffer)[:0], r.data[:l.size]...)
		unpack(*buffer, r.data[start:end], r.varying)
		return *buffer
	case r.long != nil && r.long[i&63] != nil:
		return r.long[i&63]
	case start == end:
		return []byte{}
	}
	return r.data[start:end:end]
}

// bounds returns where the row with a rank lies in data.
func (r *rows) bounds(l layout, n int) (start, end int) {
	start = r.start(l, n)
	switch l.form {
	case flat:
		return start, start + l.size
	case packed:
		return start, start + r.stride()
	}
	return start, int(r.ends[n])
}

func (r *rows) start(l layout, n int) int {
	switch {
	case l.form == flat:
		return n * l.size
	case l.form == packed:
		return l.size + n*r.stride()
	case n == 0:
		return 0
	}
	return int(r.ends[n-1])
}

func (r *rows) stride() int { return 8 * bits.OnesCount64(r.varying) }

// put gives a slot a copy of a row.
func (r *rows) put(l layout, i uint32, row []byte) {
	size := len(row)
	switch {
	case l.form == packed:
		r.admit(row)
		size = r.stride()
	case l.form == varied && size >= longRow:
		if r.long == nil {
			r.long = new([64][]byte)
		}
		r.long[i&63], size = append(emptied(r.long[i&63]), row...), 0
	case r.long != nil:
		r.long[i&63] = nil
	}
	n := rank(r.has, i)
	start := r.start(l, n)
	end := start
	if r.has&bitOf(i) != 0 {
		_, end = r.bounds(l, n)
	} else if l.form == varied {
		r.ends = slices.Insert(r.ends, n, uint16(start))
	}
	r.has |= bitOf(i)
	r.resize(n, start, end, size)
	if l.form == packed {
		pack(r.data[start:start+size], row, r.varying)
	} else {
		copy(r.data[start:start+size], row)
	}
}

// remove takes away the row of a slot, which has one.
func (r *rows) remove(l layout, i uint32) {
	if r.has == bitOf(i) {
		*r = rows{data: r.data[:0], ends: r.ends[:0]}
		return
	}
	n := rank(r.has, i)
	start, end := r.bounds(l, n)
	r.resize(n, start, end, 0)
	r.has &^= bitOf(i)
	if l.form == varied {
		r.ends = slices.Delete(r.ends, n, n+1)
	}
	if r.long != nil {
		r.long[i&63] = nil
	}
}

// resize gives another size to the bytes from start to end, which are those of the row with a rank.
func (r *rows) resize(n, start, end, size int) {
	growth, length := size-(end-start), len(r.data)
	if growth == 0 {
		return
	}
	if length+growth > cap(r.data) {
		r.grow(growth + length/8)
	}
	r.data = r.data[:length+growth]
	copy(r.data[start+size:], r.data[end:length])
	for ; n < len(r.ends); n++ {
		r.ends[n] = uint16(int(r.ends[n]) + growth)
	}
}

// grow makes room for so many more bytes, and for no more than the allocator gives anyway.
func (r *rows) grow(more int) { r.data = append(slices.Grow([]byte(nil), len(r.data)+more), r.data...) }

// reserve makes room for so many more rows like those that there are, unless there is room for one.
func (r *rows) reserve(l layout, more int) {
	start, end := r.bounds(l, 0)
	if size := end - start; more > 0 && len(r.data)+size > cap(r.data) {
		r.grow(more * size)
	}
}

// admit has packed rows keep the words in which another row differs from them all.
func (r *rows) admit(row []byte) {
	if r.has == 0 {
		r.data, r.varying = append(r.data[:0], row...), 0
		return
	}
	shared, varying := r.data[:len(row)], r.varying
	for n := 0; n+8 <= len(row); n += 8 {
		if binary.LittleEndian.Uint64(row[n:]) != binary.LittleEndian.Uint64(shared[n:]) {
			varying |= 1 << (n >> 3 & 63)
		}
	}
	if varying == r.varying {
		return
	}
	var buffer [8 * 64]byte
	old, whole := *r, append(buffer[:0], shared...)
	r.varying = varying
	r.data = make([]byte, len(row)+bits.OnesCount64(r.has)*r.stride())
	copy(r.data, shared)
	for n := range bits.OnesCount64(r.has) {
		unpack(whole, old.data[len(row)+n*old.stride():], old.varying)
		pack(r.data[len(row)+n*r.stride():], whole, varying)
	}
}

func pack(kept, row []byte, varying uint64) {
	for ; varying != 0; varying, kept = varying&(varying-1), kept[8:] {
		binary.LittleEndian.PutUint64(kept, binary.LittleEndian.Uint64(row[8*bits.TrailingZeros64(varying):]))
	}
}

func unpack(row, kept []byte, varying uint64) {
	for ; varying != 0; varying, kept = varying&(varying-1), kept[8:] {
		binary.LittleEndian.PutUint64(row[8*bits.TrailingZeros64(varying):], binary.LittleEndian.Uint64(kept))
	}
}

// trim gives back the memory that growing or shrinking has left unused, if that is much.
func (r *rows) trim() {
	if cap(r.data) > len(r.data)+len(r.data)/4+64 {
		r.data = bytes.Clone(r.data)
	}
}

// size returns about how many bytes the rows of some slots have.
func (r *rows) size(l layout, slots uint64) int {
	slots &= r.has
	if l.form != varied || slots == 0 {
		return l.size * bits.OnesCount64(slots)
	}
	size := len(r.data) * bits.OnesCount64(slots) / len(r.ends)
	for ; r.long != nil && slots != 0; slots &= slots - 1 {
		size += len(r.long[bits.TrailingZeros64(slots)])
	}
	return size
}
