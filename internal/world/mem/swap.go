package mem

import "unsafe"

// SwapRows has two rows of every column trade values.
func SwapRows(columns []*Column, a, b uint32) {
	for _, c := range columns {
		x, y, size := c.At(a).p, c.At(b).p, c.raw
		if size == 0 {
			c.swapTyped(Ptr{x}, Ptr{y})
		}
		at := uintptr(0)
		for ; at+16 <= size; at += 16 {
			p, q := (*[16]byte)(unsafe.Add(x, at)), (*[16]byte)(unsafe.Add(y, at))
			*p, *q = *q, *p
		}
		for ; at+4 <= size; at += 4 {
			p, q := (*[4]byte)(unsafe.Add(x, at)), (*[4]byte)(unsafe.Add(y, at))
			*p, *q = *q, *p
		}
		for ; at < size; at++ {
			p, q := (*byte)(unsafe.Add(x, at)), (*byte)(unsafe.Add(y, at))
			*p, *q = *q, *p
		}
	}
}

// swapTyped swaps two values that hold pointers, whose moves the collector must see.
func (c *Column) swapTyped(a, b Ptr) {
	if c.spare.IsNil() {
		c.spare = c.Type.New()
	}
	c.Type.Copy(c.spare, a)
	c.Type.Copy(a, b)
	c.Type.Copy(b, c.spare)
	c.Type.Clear(c.spare)
}
