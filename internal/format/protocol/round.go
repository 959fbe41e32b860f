package protocol

// Round changes an encoded value, in place, to what a client makes of its patch.
func (t *Type) Round(value []byte) {
	for n := range t.Leaves {
		l := &t.Leaves[n]
		var leaf []byte
		leaf, value = l.take(value)
		if l.Step == 0 {
			continue
		}
		if steps := l.quantize(floatBits(leaf)); steps != unquantized {
			l.appendFloat(leaf[:0], l.dequantize(steps))
		}
	}
}
