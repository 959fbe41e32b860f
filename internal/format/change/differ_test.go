package change

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

func typeFor[T any](role Role, name string) *Type {
	encoder, err := codec.NewEncoder(reflect.TypeFor[T]())
	if err != nil {
		panic(err)
	}
	return NewType(role, name, 1, encoder.Schema)
}

const (
	poseSize = 1 + 5*8 + 4
	itemSize = 3 * 8
)

// The types of these tests, in the order of a change.
func patchedTypes() (bag, pose, tie *Type) {
	type Pose struct {
		Moving bool
		At     [5]float64
		Hue    float32
	}
	return typeFor[[][3]int64](Component, "bag"), typeFor[Pose](Component, "pose"), typeFor[int16](Relation, "tie")
}

// item returns an element of a bag, which is much like the others.
func item(id, count int) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(id)), uint64(count)), 100)
}

func bagOf(items [][]byte) []byte {
	return append(wire.AppendCount(nil, len(items)+1), bytes.Join(items, nil)...)
}

func itemsOf(bag []byte) [][]byte {
	r := wire.NewReader(bag)
	r.Uvarint()
	return slices.Collect(slices.Chunk(r.Rest(), itemSize))
}

func newBag(items int) []byte {
	list := make([][]byte, items)
	for n := range list {
		list[n] = item(n, 1)
	}
	return bagOf(list)
}

func born(index uint32) entity.SlotState {
	return entity.SlotState{ID: entity.New(index, 0), State: entity.Alive}
}

func appendLogged(c *Change, types []*Type) []byte {
	return c.AppendLogged(nil, func(t *Type) int { return slices.Index(types, t) })
}

func readLogged(data []byte, types []*Type) (*Change, error) {
	r := wire.NewReader(data)
	c := ReadLogged(r, func(r *wire.Reader) *Type {
		number := r.UpTo(uint64(len(types) - 1))
		if r.Err() != nil {
			return nil
		}
		return types[number]
	})
	return c, r.End()
}

// values is a slow, plain world.
type values map[*Type]map[uint32][]byte

func (v values) column(t *Type, indexes []uint32) Column {
	c := Column{Type: t}
	for _, i := range indexes {
		if v[t][i] == nil {
			c.Removed = append(c.Removed, i)
		} else {
			c.AppendRow(i, Row{Count: 1, Values: v[t][i]})
		}
	}
	return c
}

func editBag(r *rand.Rand, bag []byte) []byte {
	if bag == nil {
		return newBag([]int{0, 3, 40, 126, 2000}[r.IntN(5)])
	}
	items := itemsOf(bag)
	for range 1 + r.IntN(3) {
		at := r.IntN(len(items) + 1)
		switch pick := r.IntN(20); {
		case pick < 6 || at == len(items):
			items = slices.Insert(items, at, item(r.Int(), 1))
		case pick < 12:
			items = slices.Delete(items, at, at+1)
		case pick == 12:
			items = append(items[at:], items[:at]...)
		case pick == 13 && len(items) < 200:
			items = append(items, items...)
		default:
			items[at] = item(at, r.IntN(5))
		}
	}
	return bagOf(items)
}

func editPose(r *rand.Rand, pose []byte) []byte {
	edited := make([]byte, poseSize)
	copy(edited, pose)
	for range r.IntN(3) {
		edited[1+r.IntN(poseSize-1)] = byte(r.Uint32())
	}
	return edited
}

// A reader may start from any checkpoint, including those that have values which the log never had.
func TestEveryReaderGetsTheLoggedValues(t *testing.T) {
	bag, pose, _ := patchedTypes()
	types, edit := []*Type{bag, pose}, map[*Type]func(*rand.Rand, []byte) []byte{bag: editBag, pose: editPose}
	const entities = 80
	patches, signatures := 0, 0
	for seed := range uint64(3) {
		r, d := rand.New(rand.NewPCG(seed, 0)), NewDiffer()
		live, readers := values{bag: {}, pose: {}}, []*State{NewState(&Change{})}
		for round := range 200 {
			c, touched := &Change{}, map[*Type]map[uint32]bool{bag: {}, pose: {}}
			for range r.IntN(12) {
				typ, i := types[r.IntN(2)], uint32(1+r.IntN(entities))
				live[typ][i] = edit[typ](r, live[typ][i])
				switch r.IntN(20) {
				case 0:
					delete(live[typ], i)
				case 1, 2:
					continue // a write that waits for a checkpoint
				}
				touched[typ][i] = true
			}
			if i := uint32(1 + r.IntN(entities)); r.IntN(4) == 0 {
				c.Slots = append(c.Slots, born(i))
				touched[bag][i], touched[pose][i] = true, true
			}
			for _, typ := range types {
				c.Columns = append(c.Columns, live.column(typ, slices.Sorted(maps.Keys(touched[typ]))))
			}
			d.Patch(c, entities)
			if d.kept > d.budget {
				t.Fatalf("seed %d: %d bytes are kept, and the budget is %d", seed, d.kept, d.budget)
			}
			logged, err := readLogged(appendLogged(c, types), types)
			for _, reader := range readers {
				if err := errors.Join(err, reader.Apply(logged)); err != nil {
					t.Fatalf("seed %d, round %d: %v", seed, round, err)
				}
				for n, typ := range types {
					patches += len(logged.Columns[n].Patches.Indexes)
					for i := range touched[typ] {
						if !bytes.Equal(reader.Row(typ, i).Values, live[typ][i]) {
							t.Fatalf("seed %d, round %d: the %s of slot %d is wrong", seed, round, typ.Name, i)
						}
					}
				}
			}
			if r.IntN(25) == 0 {
				d.Checkpoint(func(t *Type, i uint32) []byte { return live[t][i] })
				checkpoint := &Change{}
				for _, typ := range types {
					checkpoint.Columns = append(checkpoint.Columns, live.column(typ, slices.Sorted(maps.Keys(live[typ]))))
				}
				readers = append(readers[:min(len(readers), 3)], NewState(checkpoint))
			}
		}
		kept := 0
		for _, column := range d.columns {
			for _, b := range column.bases {
				kept += b.cost()
				if b.signature != nil {
					signatures++
				}
			}
		}
		if kept != d.kept {
			t.Errorf("seed %d: %d bytes are kept, and %d counted", seed, kept, d.kept)
		}
	}
	if patches < 3000 || signatures < 10 {
		t.Errorf("there were only %d patches and %d signatures", patches, signatures)
	}
}

func TestAChangeToOneElementLogsAboutThatElement(t *testing.T) {
	bag, _, _ := patchedTypes()
	edits := map[string]func([][]byte) [][]byte{
		"changed":       func(items [][]byte) [][]byte { items[700] = item(700, 2); return items },
		"appended":      func(items [][]byte) [][]byte { return append(items, item(-1, 1)) },
		"inserted":      func(items [][]byte) [][]byte { return slices.Insert(items, 300, item(-1, 1)) },
		"first removed": func(items [][]byte) [][]byte { return items[1:] },
		"last removed":  func(items [][]byte) [][]byte { return items[:len(items)-1] },
		"swapped out":   func(items [][]byte) [][]byte { items[5] = items[len(items)-1]; return items[:len(items)-1] },
		"one for another": func(items [][]byte) [][]byte {
			return slices.Insert(slices.Delete(items, 100, 101), 1800, item(-1, 1))
		},
	}
	for name, edit := range edits {
		for checkpoints, most := range map[int]int{0: 2 * itemSize, 2: 4 * blockSize} {
			d, before := NewDiffer(), newBag(2000)
			after := bagOf(edit(itemsOf(before)))
			d.Patch(&Change{Slots: []entity.SlotState{born(1)}, Columns: []Column{{Type: bag, Indexes: []uint32{1}, Values: slices.Clone(before)}}}, 1)
			for range checkpoints {
				d.Checkpoint(func(*Type, uint32) []byte { return before })
			}
			if quiet := checkpoints > 0; quiet != (d.kept == 0) {
				t.Errorf("%d bytes are kept after %d checkpoints", d.kept, checkpoints)
			}
			c := &Change{Columns: []Column{{Type: bag, Indexes: []uint32{1}, Values: after}}}
			d.Patch(c, 1)
			size := len(appendLogged(c, []*Type{bag}))
			if size > most {
				t.Errorf("%s, after %d checkpoints, takes %d bytes", name, checkpoints, size)
			}
		}
	}
}

// moveAll gives the differ a new pose for some slots, and returns how many become patches.
func moveAll(d *Differ, c *Change, first, count uint32) int {
	column := &c.Columns[0]
	column.Values = slices.Grow(column.Values[:0], int(count*poseSize))[:count*poseSize]
	clear(column.Values)
	indexes := column.Removed[:0] // scratch, as the differ replaces Indexes
	for i := range count {
		indexes = append(indexes, first+i)
		column.Values[i*poseSize+1] = byte(d.changes)
	}
	column.Indexes, column.Removed = indexes, indexes[:0]
	d.Patch(c, 0)
	return len(column.Patches.Indexes)
}

func TestTheBudgetGoesToValuesThatKeepChanging(t *testing.T) {
	_, pose, _ := patchedTypes()
	d, c := NewDiffer(), &Change{Columns: []Column{{Type: pose}}}
	const fitting = minBudget / (poseSize + baseOverhead)
	moveAll(d, c, 1, 2*fitting)
	for range evictEvery + 2 {
		if patched := moveAll(d, c, 1, fitting+200); patched != fitting {
			t.Fatalf("%d values are patched, and %d fit", patched, fitting)
		}
	}
	for range 2 * evictEvery {
		moveAll(d, c, 1e6, 1000)
	}
	if patched := moveAll(d, c, 1e6, 1000); patched != 1000 {
		t.Errorf("%d of the values that change next are patched", patched)
	}
	if allocations := testing.AllocsPerRun(10, func() { moveAll(d, c, 1e6, 1000) }); allocations > 0 {
		t.Errorf("a change takes %v allocations", allocations)
	}
}

// patchedWorld returns a world in which slot 1 has a value of each type.
func patchedWorld(types []*Type) *Change {
	return &Change{Slots: []entity.SlotState{born(1), born(2), born(3)}, Columns: []Column{
		{Type: types[0], Indexes: []uint32{1}, Values: newBag(4)},
		{Type: types[1], Indexes: []uint32{1}, Values: make([]byte, poseSize)},
		{Type: types[2], Indexes: []uint32{1, 1}, Targets: []uint32{2, 3}, Values: []byte{2, 0, 3, 0}},
	}}
}

func applyLogged(data []byte, types []*Type) (*State, error) {
	c, err := readLogged(data, types)
	if err != nil {
		return nil, err
	}
	s := NewState(patchedWorld(types))
	return s, s.Apply(c)
}

func TestBadPatchesAreRefusedWithTheirCause(t *testing.T) {
	bag, pose, tie := patchedTypes()
	types := []*Type{bag, pose, tie, KeyType()}
	patch := func(t *Type, index uint32, edits []byte, data ...byte) Column {
		return Column{Type: t, Patches: Patches{[]uint32{index}, edits, data}}
	}
	both := patch(pose, 1, []byte{0})
	both.Removed = []uint32{1}
	for cause, column := range map[string]Column{
		"no value to patch":       patch(pose, 2, []byte{0}),
		"sets field 8 of 7":       patch(pose, 1, []byte{0x80, 1}),
		"ends too soon":           patch(pose, 1, []byte{2}, 1, 2, 3),
		"left over":               patch(pose, 1, []byte{1}, 1, 1),
		"loses or gets it whole":  both,
		"copies more than the 97": patch(bag, 1, append(bytes.Repeat([]byte{0, 97, 0xc1, 1}, 1000)[4:], 0, 0)),
		"copies more than":        patch(bag, 1, []byte{0, 97, 0, 0, 97, 0xc1, 1, 0, 0}),
		"once it is patched":      patch(bag, 1, []byte{0, 96, 0, 0, 0}),
		"the action 3":            patch(tie, 1, []byte{2<<actionBits | 3}),
		"the target 0":            patch(tie, 1, []byte{1 << actionBits}),
		"a key has a patch":       patch(types[3], 1, []byte{0, 0}),
	} {
		_, err := applyLogged(appendLogged(&Change{Columns: []Column{column}}, types), types)
		if !errors.Is(err, wire.ErrDamaged) || !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestEditsOfEdgesAreMadeInOrder(t *testing.T) {
	bag, pose, tie := patchedTypes()
	r, s := rand.New(rand.NewPCG(1, 1)), NewState(patchedWorld([]*Type{bag, pose, tie}))
	targets, data := []uint32{2, 3}, map[uint32][]byte{2: {2, 0}, 3: {3, 0}}
	for _, edits := range append(slices.Repeat([]int{1, 3, 9}, 50), maxWaitingEdits+5) {
		column := Column{Type: tie}
		for range edits {
			e := EdgeEdit{Source: 1, Target: uint32(1 + r.IntN(6)), Action: EdgeAction(r.IntN(3))}
			if e.Action != Rewritten {
				targets = slices.DeleteFunc(targets, func(target uint32) bool { return target == e.Target })
			}
			if e.Action != Unlinked {
				e.Value = []byte{byte(r.Uint32()), 0}
				data[e.Target] = e.Value
			}
			if e.Action != Unlinked && !slices.Contains(targets, e.Target) {
				targets = append(targets, e.Target)
			}
			column.Patches.AddEdge(e)
		}
		err := s.Apply(&Change{Columns: []Column{column}})
		var want []byte
		for _, target := range targets {
			want = append(want, data[target]...)
		}
		if got := s.Row(tie, 1); err != nil || !slices.Equal(got.Targets, targets) || !bytes.Equal(got.Values, want) {
			t.Fatalf("got %v and %v, want %v with %v", got, err, targets, want)
		}
	}
}

// FuzzPatches checks that the patches which are accepted leave a world that can be written and read.
func FuzzPatches(f *testing.F) {
	bag, pose, tie := patchedTypes()
	types := []*Type{bag, pose, tie}
	f.Add(appendLogged(&Change{Columns: []Column{
		{Type: bag, Patches: Patches{[]uint32{1}, []byte{1, 48, 48, 0, 24, 0x8f, 1, 0, 0}, []byte{4}}},
		{Type: pose, Patches: Patches{[]uint32{1}, []byte{0b1000001}, []byte{1, 2, 3, 4, 5}}},
		{Type: tie, Patches: Patches{[]uint32{1, 1, 1}, []byte{2 << actionBits, 4<<actionBits | 2, 1}, []byte{7, 0, 8, 0}}},
	}}, types))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := applyLogged(data, types)
		if err == nil && slices.Max(append(slices.Collect(maps.Keys(s.slots)), 0)) > 1<<20 {
			return // such a world is legal, and too large to build here
		}
		var whole *Change
		if err == nil {
			whole, err = s.Whole()
		}
		if err != nil && !errors.Is(err, wire.ErrDamaged) {
			t.Fatalf("an error of no known kind: %v", err)
		}
		if err == nil {
			r := wire.NewReader(whole.Append(nil))
			new(TypeCache).ReadWhole(r)
			if r.End() != nil {
				t.Fatal(r.Err())
			}
		}
	})
}

// FuzzSplices checks that both ways to make a patch lead from any text to any other.
func FuzzSplices(f *testing.F) {
	f.Add(newBag(40), bagOf(slices.Delete(itemsOf(newBag(41)), 7, 8)))
	f.Add(make([]byte, 300), make([]byte, 900))
	f.Add([]byte("short"), []byte(nil))
	text := typeFor[string](Component, "text")
	f.Fuzz(func(t *testing.T, before, after []byte) {
		before, after = wire.AppendString(nil, before), wire.AppendString(nil, after)
		var p Patches
		var g signature
		d := NewDiffer()
		d.matcher.addSplices(&p, before, after)
		g.renew(d.seed, before)
		g.addSplices(&p, d.seed, after)
		edits, data := wire.NewReader(p.Edits), wire.NewReader(p.Data)
		for _, way := range []string{"the value", "its signature"} {
			if got := text.applySplices(before, edits, data); !bytes.Equal(got, after) || edits.Err() != nil {
				t.Fatalf("the patch from %s gives %q and %v", way, got, edits.Err())
			}
		}
	})
}

// The largest value that is patched by fields is as large as one that has a signature.
func TestAValueThatIsPatchedByFieldsNeverGetsSplices(t *testing.T) {
	wave := typeFor[[maxFields]complex128](Component, "wave")
	size, _ := wave.Schema.FixedSize()
	d, reader, live := NewDiffer(), NewState(&Change{}), values{wave: {1: make([]byte, size)}}
	for round := range 6 {
		live[wave][1][100*round]++
		c := &Change{Columns: []Column{live.column(wave, []uint32{1})}}
		d.Patch(c, 1)
		read, err := readLogged(appendLogged(c, []*Type{wave}), []*Type{wave})
		if err == nil {
			err = reader.Apply(read)
		}
		if err != nil || !bytes.Equal(reader.Row(wave, 1).Values, live[wave][1]) {
			t.Fatalf("round %d gives another value, and the error %v", round, err)
		}
		for range round { // from two on, these evict the value
			d.Checkpoint(func(*Type, uint32) []byte { return live[wave][1] })
		}
	}
}
