package save_test

// This file reads a save as docs/formats.md says to, with none of Orrery's code.

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

type input struct{ *bytes.Buffer }

func inputOf(data []byte) input { return input{bytes.NewBuffer(data)} }

func (in input) uvar() uint64  { return must(binary.ReadUvarint(in)) }
func (in input) svar() int64   { return must(binary.ReadVarint(in)) }
func (in input) bytes() []byte { return in.Next(int(in.uvar())) }

func (in input) unsigned(size int) uint64 {
	var wide [8]byte
	copy(wide[:], in.Next(size))
	return binary.LittleEndian.Uint64(wide[:])
}

func (in input) indexes() (list []int64) {
	var index int64
	for range in.uvar() {
		index += int64(in.uvar())
		list = append(list, index)
	}
	return list
}

type node struct {
	kind   int
	length uint64
	names  []string
	parts  []uint64
}

func (in input) schema() []node {
	nodes := make([]node, in.uvar())
	for i := range nodes {
		n := &nodes[i]
		switch n.kind = int(in.unsigned(1)); n.kind {
		case 19:
			n.length, n.parts = in.uvar(), []uint64{in.uvar()}
		case 20, 22:
			n.parts = []uint64{in.uvar()}
		case 21:
			n.parts = []uint64{in.uvar(), in.uvar()}
		case 23:
			for range in.uvar() {
				n.names, n.parts = append(n.names, string(in.bytes())), append(n.parts, in.uvar())
			}
		}
	}
	return nodes
}

func idText(id uint64) string { return fmt.Sprintf("%dv%d", id>>21, id&(1<<21-1)) }

func (in input) scalar(kind int) any {
	switch kind {
	case 1:
		return in.unsigned(1) == 1
	case 2, 3, 4, 5:
		spare := 64 - 8<<(kind-2)
		return int64(in.unsigned(1<<(kind-2))) << spare >> spare
	case 6, 7, 8, 9:
		return in.unsigned(1 << (kind - 6))
	case 10:
		return math.Float32frombits(uint32(in.unsigned(4)))
	case 11:
		return math.Float64frombits(in.unsigned(8))
	case 12, 13:
		return []any{in.scalar(kind - 2), in.scalar(kind - 2)}
	case 14:
		return idText(in.unsigned(8))
	case 15:
		return []any{in.scalar(5), in.scalar(8), in.scalar(4)}
	}
	return fmt.Sprintf("%q", in.bytes())
}

func (in input) value(nodes []node, at uint64) string {
	n := nodes[at]
	count := n.length
	switch {
	case n.kind < 19:
		return fmt.Sprint(in.scalar(n.kind))
	case n.kind == 19 && count == 0, n.kind == 23 && len(n.parts) == 0:
		in.Next(1)
	case n.kind == 23:
		count = 1
	case n.kind != 19:
		if count = in.uvar(); count == 0 {
			return "nil"
		} else if n.kind != 22 {
			count--
		}
	}
	var items []string
	for range count {
		for i, part := range n.parts {
			if items = append(items, in.value(nodes, part)); n.kind == 23 {
				items[i] = n.names[i] + ":" + items[i]
			}
		}
	}
	return "(" + strings.Join(items, " ") + ")"
}

func (in input) change(t *testing.T, say func(string, ...any)) (slots uint64) {
	say("tick %d time %d", in.uvar(), in.svar())
	types := make([]input, in.uvar())
	for i := range types {
		types[i] = inputOf(in.bytes())
	}
	var index uint64
	slots = in.uvar()
	for range slots {
		index += in.uvar()
		head, floor := in.uvar(), ""
		if head&4 != 0 {
			floor = fmt.Sprint(" floor ", in.uvar())
		}
		say("%dv%d %s%s", index, head>>3, []string{"free", "alive", "reserved", "retired"}[head&3], floor)
	}
	for _, typ := range types {
		role, name, version, nodes := typ.uvar(), typ.bytes(), typ.uvar(), inputOf(typ.bytes()).schema()
		removed, indexes := in.indexes(), in.indexes()
		var places []string
		for _, i := range indexes {
			if role == 1 {
				places = append(places, fmt.Sprint(i, ">", i+in.svar()))
			} else {
				places = append(places, fmt.Sprint(i))
			}
		}
		values := inputOf(in.bytes())
		for _, place := range places {
			text := "tag"
			if nodes[0].kind != 23 || len(nodes[0].parts) > 0 {
				text = values.value(nodes, 0)
			}
			say("%s %s/%d %s %s", []string{"component", "relation", "resource", "key"}[role], name, version, place, text)
		}
		same(t, 0, len(removed)+values.Len()+typ.Len())
	}
	return slots
}

func readByThePage(t *testing.T, data []byte) (lines []string) {
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	file := inputOf(data)
	same(t, "\x89ORRERY\n", string(file.Next(8)))
	same(t, 1, file.unsigned(2))
	content, compressed, body := file.unsigned(1), file.unsigned(1), file.Next(int(file.unsigned(8)))
	same(t, uint64(crc32.Checksum(data[:20+len(body)], crc32.MakeTable(crc32.Castagnoli))), file.unsigned(4))
	if compressed == 1 {
		decoder := must(zstd.NewReader(nil))
		defer decoder.Close()
		body = must(decoder.DecodeAll(body, nil))
	}
	in := inputOf(body)
	if slots := in.change(t, say); content == 2 {
		say("roots %d dropped %d first %s", in.uvar(), in.uvar(), in.bytes())
		for range slots {
			say("was %s", idText(in.uvar()))
		}
	}
	same(t, 0, in.Len()+file.Len())
	return lines
}

func TestThePageIsEnoughToReadAWorld(t *testing.T) {
	const want = `tick 2 time 1500000000
1v0 alive
2v1 alive
3v0 alive
4v0 alive
5v1 free
6v0 alive floor 1
7v2097151 retired
71v0 free
100v5 reserved
component Cargo/1 1 (Label:"caf\xe9" Slots:(-1 2) Owed:(3v0 -7 4v0 9) Owner:3v0 Since:[981176706 7 -3600])
component Docked/1 1 tag
component Mass/1 1 1000
component Mass/1 2 -0.5
component Voice/1 3 "hum"
component transform.Local/1 1 (Position:(X:1 Y:2 Z:3) Rotation:(X:0 Y:0 Z:0 W:1) Scale:(X:1 Y:1 Z:1))
component transform.Local/1 2 (Position:(X:0 Y:1 Z:0) Rotation:(X:0 Y:0 Z:0 W:1) Scale:(X:1 Y:1 Z:1))
relation ChildOf/1 2>1 tag
relation ChildOf/1 3>1 tag
relation Likes/1 3>2 (Much:0.25 Via:1v0)
relation Likes/1 3>4 (Much:0 Via:0v0)
relation Likes/1 3>1 (Much:-1 Via:5v0)
relation Rope/1 1>3 12
relation transform.AttachedTo/1 2>1 tag
resource Mass/1 0 7
resource Sampler/2 0 (Bool:true Signed:(-128 127) Int32:-32 Byte:8 Uint16:16 Uint32:32 Uint:4294967295 ` +
		`Small:[1 2] Large:[3 -4] Binary:"\n\x00\x00\x01" Text:"high" Nothing:() None:() Next:(()))
resource Weather/1 0 (Wind:2.5 Eye:4v0)
key /1 1 "ship"
key /1 4 "浮標"`
	same(t, strings.Split(want, "\n"), readByThePage(t, golden(t, "world.save")))
	same(t, strings.Split(want, "\n"), readByThePage(t, golden(t, "compressed.save")))
}

func TestThePageIsEnoughToReadASnapshot(t *testing.T) {
	lines := readByThePage(t, golden(t, "prefab.save"))
	same(t, []string{"tick 0 time 0", "1v0 alive", "2v0 alive", "3v0 alive"}, lines[:4])
	same(t, []string{"relation transform.AttachedTo/1 2>1 tag", "roots 1 dropped 2 first ChildOf", "was 1v0", "was 2v1", "was 3v0"}, lines[len(lines)-5:])
}
