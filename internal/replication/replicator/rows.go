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
	// blank is the row from which packed ones differ.
	blank []byte
}

type form uint8

const (
	// varied rows differ in size.
	varied form = iota
	// flat rows have one size, and lie end to end.
	flat
	// packed rows have one size, and are made of 8-byte words. They keep a mask and the words that are not blank. Most
	// poses, for one, have no scale, and in a flat world no height.
	packed
)

const (
	// longRow is the size from which a row that is not flat has memory of its own, so that a change to it moves no other.
	longRow = 256
	// Rows from minPacked to maxPacked bytes are packed.
	minPacked, maxPacked = 32, 8 * 64
)

func layoutOf(size int, fixed bool) layout {
	switch {
	case !fixed:
		return layout{form: varied}
	case size%8 == 0 && size >= minPacked && size <= maxPacked:
		return layout{packed, size, make([]byte, size)}
	}
	return layout{form: flat, size: size}
}

func (l *layout) maskSize() int { return (l.size/8 + 7) / 8 }

// pack writes a row as it is stored at the start of out, and returns that.
func (l *layout) pack(out *[8 + maxPacked]byte, row []byte) []byte {
	end, blank := l.maskSize(), l.blank[:len(row)]
	for n := 0; n+8 <= len(row); n += 8 {
		if word := binary.LittleEndian.Uint64(row[n:]); word != binary.LittleEndian.Uint64(blank[n:]) {
			out[n/64] |= 1 << (n / 8 % 8)
			binary.LittleEndian.PutUint64(out[end:], word)
			end += 8
		}
	}
	return out[:end]
}

// unpack undoes pack, in a buffer.
func (l *layout) unpack(buffer *[]byte, stored []byte) []byte {
	row, words := (*buffer)[:0], stored[l.maskSize():]
	row = append(row, l.blank...)
	for n, mask := range stored[:l.maskSize()] {
		for ; mask != 0; mask, words = mask&(mask-1), words[8:] {
			binary.LittleEndian.PutUint64(row[64*n+8*bits.TrailingZeros8(mask):], binary.LittleEndian.Uint64(words))
		}
	}
	*buffer = row
	return row
}

// rows has the rows of one type in one page of slots.
type rows struct {
	has uint64
	// data has the rows in the order of their slots.
	data []byte
	// ends has where each row ends in data, unless they are flat. One that is in long takes no bytes there.
	ends []uint16
	long *[64][]byte
}

// get returns the row of a slot, or nil. That is good until the page or the buffer is next written.
func (r *rows) get(l *layout, i uint32, buffer *[]byte) []byte {
	if r.has&bitOf(i) == 0 {
		return nil
	}
	start, end := r.bounds(l, rank(r.has, i))
	stored := []byte{}
	if start < end {
		stored = r.data[start:end:end]
	} else if r.long != nil && r.long[i&63] != nil {
		stored = r.long[i&63]
	}
	if l.form == packed {
		return l.unpack(buffer, stored)
	}
	return stored
}

// bounds returns where the row with a rank lies in data.
func (r *rows) bounds(l *layout, n int) (start, end int) {
	if l.form == flat {
		return n * l.size, (n + 1) * l.size
	}
	return r.start(l, n), int(r.ends[n])
}

func (r *rows) start(l *layout, n int) int {
	if l.form == flat || n == 0 {
		return n * l.size
	}
	return int(r.ends[n-1])
}

// put gives a slot a copy of a row.
func (r *rows) put(l *layout, i uint32, row []byte) {
	if l.form == packed {
		var out [8 + maxPacked]byte
		r.store(l, i, l.pack(&out, row))
	} else {
		r.store(l, i, row)
	}
}

func (r *rows) store(l *layout, i uint32, stored []byte) {
	if l.form != flat && len(stored) >= longRow {
		if r.long == nil {
			r.long = new([64][]byte)
		}
		r.long[i&63], stored = append(emptied(r.long[i&63]), stored...), nil
	} else if r.long != nil {
		r.long[i&63] = nil
	}
	n := rank(r.has, i)
	start := r.start(l, n)
	end := start
	if r.has&bitOf(i) != 0 {
		_, end = r.bounds(l, n)
	} else if l.form != flat {
		r.ends = slices.Insert(r.ends, n, uint16(start))
	}
	r.has |= bitOf(i)
	r.resize(n, start, end, len(stored))
	copy(r.data[start:], stored)
}

// remove takes away the row of a slot, which has one.
func (r *rows) remove(l *layout, i uint32) {
	n := rank(r.has, i)
	start, end := r.bounds(l, n)
	r.resize(n, start, end, 0)
	r.has &^= bitOf(i)
	if l.form != flat {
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
func (r *rows) reserve(more int) {
	if size := len(r.data) / bits.OnesCount64(r.has); more > 0 && len(r.data)+size > cap(r.data) {
		r.grow(more * size)
	}
}

// trim gives back the memory that growing or shrinking has left unused, if that is much.
func (r *rows) trim() {
	if cap(r.data) > len(r.data)+len(r.data)/6+32 {
		r.data = bytes.Clone(r.data)
	}
}

// size returns about how many bytes the rows of some slots have.
func (r *rows) size(l *layout, slots uint64) int {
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
