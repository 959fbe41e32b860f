package change

import (
	"encoding/binary"
	"fmt"

	"github.com/orrery/orrery/internal/value/wire"
)

// A patch by splices builds a value from new bytes and from stretches of the value before. It knows nothing of
// the schema, so it serves slices, maps and text alike, however they nest. Each splice is some new bytes and then
// one stretch, and the first whose stretch is empty ends the patch.

// splicer appends one patch. Its caller gives it the stretches of the new value that the old one has, in order.
type splicer struct {
	*Patches
	after []byte
	// done is how much of after the patch has. shift is how much later the last stretch lay in the old value.
	done, shift int
	// spare is how many more bytes may be copied. A patch copies no more than the old value has, so that
	// a few damaged bytes cannot make a huge value.
	spare int
}

// keep adds the n bytes at an offset, which lie later by shift in the old value.
func (s *splicer) keep(at, shift, n int) {
	n = min(n, s.spare)
	if n == 0 {
		return
	}
	s.Data = append(s.Data, s.after[s.done:at]...)
	s.Edits = wire.AppendCount(wire.AppendCount(s.Edits, at-s.done), n)
	s.Edits = binary.AppendVarint(s.Edits, int64(shift-s.shift))
	s.done, s.shift, s.spare = at+n, shift, s.spare-n
}

func (s *splicer) end() {
	s.Data = append(s.Data, s.after[s.done:]...)
	s.Edits = append(wire.AppendCount(s.Edits, len(s.after)-s.done), 0)
}

// readSplice reads new bytes, the length of the stretch that follows them, and by how much the shift changes.
func readSplice(edits, data *wire.Reader) (fresh []byte, n int, step int64) {
	fresh, n = data.Take(edits.Int()), edits.Int()
	if n > 0 {
		step = edits.Varint()
	}
	return fresh, n, step
}

func skipSplices(edits, data *wire.Reader) {
	for n := 1; n > 0; {
		_, n, _ = readSplice(edits, data)
	}
}

// applySplices reads one patch, and returns the new value in new memory. A failure is left in edits.
func (t *Type) applySplices(before []byte, edits, data *wire.Reader) []byte {
	after, spare := make([]byte, 0, len(before)), len(before)
	for shift := int64(0); ; {
		fresh, n, step := readSplice(edits, data)
		after = append(after, fresh...)
		if n == 0 {
			break
		}
		shift, spare = shift+step, spare-n
		from := int64(len(after)) + shift
		if spare < 0 || from < 0 || from > int64(len(before)-n) {
			edits.Damaged("a patch copies more than the %d bytes of the value before it", len(before))
			return nil
		}
		after = append(after, before[from:][:n]...)
	}
	value := wire.NewReader(after)
	t.Schema.Skip(value, 1)
	if err := value.End(); err != nil {
		edits.Fail(fmt.Errorf("once it is patched: %w", err))
	}
	return after
}
