package protocol

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

type item struct {
	Name  string
	Count int32
	Tags  []uint16
}

type bag struct {
	Items []item
	Inner *bag
}

// chest has every sort of container.
type chest struct {
	Weight float64 // which is quantised
	Items  []item
	Gap    struct{}
	Stock  map[string]item
	Bytes  []byte
	Slots  [20]int64
	Marks  []struct{}
	Set    map[uint16]struct{}
	Rows   [][]int32
	Bag    *bag
}

// sample encodes values of a type, and checks the rows between them.
type sample[T any] struct {
	*Type
	encoder *codec.Encoder
	differ  Differ
}

func newSample[T any](t testing.TB, kind Kind) *sample[T] {
	encoder, err := codec.NewEncoder(reflect.TypeFor[T]())
	if err != nil {
		t.Fatal(err)
	}
	typ, err := NewType(kind, "sample", encoder.Schema)
	if err != nil {
		t.Fatal(err)
	}
	typ.Quantize("Weight", 0.5)
	return &sample[T]{Type: typ, encoder: encoder}
}

func (s *sample[T]) encode(t testing.TB, value *T) []byte {
	data, err := s.encoder.Append(nil, mem.Target(reflect.ValueOf(value)))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// row returns the row between two values. It must be no longer than the plain patch, and have the same effect.
func (s *sample[T]) row(t testing.TB, old, value []byte) []byte {
	t.Helper()
	row, differs := s.differ.AppendRow([]byte{7}, s.Type, old, value)
	plain, plainDiffers := s.AppendPatch([]byte{7}, old, value)
	if differs != plainDiffers || row[0] != 7 || !bytes.Equal(row, plain) && (len(row) >= len(plain) || !s.IsEdit(row[1:])) {
		t.Fatalf("the row is %x, and the plain patch %x", row, plain)
	}
	if !differs {
		return nil
	}
	skipped, r := wire.NewReader(row[1:]), wire.NewReader(row[1:])
	s.skipPatch(skipped)
	got, want := s.ApplyPatch(nil, old, r), s.ApplyPatch(nil, old, wire.NewReader(plain[1:]))
	if err := errors.Join(skipped.End(), r.End()); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("the row %x makes\n%x\nof\n%x\nwant\n%x\n%v", row[1:], got, old, want, err)
	}
	return row[1:]
}

// mutate changes a value somewhere. Numbers come from a small range, so that many elements are alike.
func mutate(r *rand.Rand, v reflect.Value, depth int) {
	fresh := func(t reflect.Type) reflect.Value {
		value := reflect.New(t).Elem()
		for range r.IntN(4) {
			mutate(r, value, depth+1)
		}
		return value
	}
	switch kind := v.Kind(); {
	case depth > 6:
	case r.IntN(150) == 0:
		v.SetZero()
	case v.CanInt():
		v.SetInt(r.Int64N(4))
	case v.CanUint():
		v.SetUint(r.Uint64N(40))
	case v.CanFloat():
		v.SetFloat(r.Float64())
	case kind == reflect.String:
		v.SetString("abcdefgh"[r.IntN(4) : r.IntN(5)+4])
	case kind == reflect.Struct && v.NumField() > 0:
		mutate(r, v.Field(r.IntN(v.NumField())), depth)
	case kind == reflect.Pointer && v.IsNil():
		v.Set(fresh(v.Type().Elem()).Addr())
	case kind == reflect.Pointer:
		mutate(r, v.Elem(), depth+1)
	case kind == reflect.Array && r.IntN(3) == 0:
		reflect.Copy(v, v.Slice(1, v.Len()))
	case kind == reflect.Array, kind == reflect.Slice && v.Len() > 0 && r.IntN(2) == 0:
		mutate(r, v.Index(r.IntN(v.Len())), depth+1)
	case kind == reflect.Slice:
		at := r.IntN(v.Len() + 1)
		spliced := reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, 0), v.Slice(0, at))
		for range r.IntN(4) {
			spliced = reflect.Append(spliced, fresh(v.Type().Elem()))
		}
		v.Set(reflect.AppendSlice(spliced, v.Slice(min(at+r.IntN(3), v.Len()), v.Len())))
	case kind == reflect.Map:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		key, value := fresh(v.Type().Key()), fresh(v.Type().Elem())
		if r.IntN(3) == 0 {
			value = reflect.Value{}
		}
		v.SetMapIndex(key, value)
	}
}

// chests calls visit with the encodings of a chest before and after some random changes.
func chests(t testing.TB, s *sample[chest], seed uint64, rounds int, visit func(old, value []byte)) {
	r := rand.New(rand.NewPCG(seed, 1))
	var c chest
	old := s.encode(t, &c)
	for range rounds {
		for range 1 << r.IntN(8) {
			mutate(r, reflect.ValueOf(&c).Elem(), 0)
		}
		value := s.encode(t, &c)
		visit(old, value)
		old = value
	}
}

func TestEditsHaveTheEffectOfPatches(t *testing.T) {
	s, edits := newSample[chest](t, KindComponent), 0
	for seed := range uint64(6) {
		chests(t, s, seed, 300, func(old, value []byte) {
			if s.IsEdit(s.row(t, old, value)) {
				edits++
			}
		})
	}
	if edits < 1000 {
		t.Errorf("only %d rows are edits", edits)
	}
}

func TestLongSlicesUnderManyEdits(t *testing.T) {
	s, r := newSample[[]uint32](t, KindResource), rand.New(rand.NewPCG(1, 2))
	for round := range 400 {
		variety := []uint32{2, 50, 1 << 30}[round%3]
		var list []uint32
		for range r.IntN(1500) {
			list = append(list, r.Uint32N(variety))
		}
		old, edits := s.encode(t, &list), 1<<r.IntN(7)
		for range edits {
			at := r.IntN(len(list) + 1)
			list = slices.Replace(list, at, min(at+r.IntN(2), len(list)), []uint32{r.Uint32N(variety)}[r.IntN(2):]...)
		}
		if row := s.row(t, old, s.encode(t, &list)); len(row) > 16+16*edits {
			t.Errorf("round %d: %d edits to %d numbers take %d bytes", round, edits, len(list), len(row))
		}
	}
}

func TestAnEditIsAboutTheSizeOfItsElements(t *testing.T) {
	sword := item{Name: "sword", Count: 1}
	cases := map[string]struct {
		change func(c *chest)
		most   int
	}{
		"change":       {func(c *chest) { c.Items[250].Count++ }, 14},
		"both ends":    {func(c *chest) { c.Items[0].Count++; c.Items[499].Count++ }, 22},
		"append":       {func(c *chest) { c.Items = append(c.Items, sword) }, 20},
		"insert":       {func(c *chest) { c.Items = slices.Insert(c.Items, 7, sword) }, 20},
		"remove":       {func(c *chest) { c.Items = slices.Delete(c.Items, 7, 8) }, 8},
		"swap out":     {func(c *chest) { c.Items[7] = c.Items[499]; c.Items = c.Items[:499] }, 30},
		"move":         {func(c *chest) { c.Items = append(c.Items[1:], c.Items[0]) }, 26},
		"queue":        {func(c *chest) { c.Items = append(c.Items[300:], sword) }, 24},
		"block":        {func(c *chest) { c.Items[3].Count++; c.Items = append(slices.Delete(c.Items, 50, 300), sword) }, 32},
		"map change":   {func(c *chest) { c.Stock["item 77"] = item{Name: "item 77"} }, 14},
		"map insert":   {func(c *chest) { c.Stock["sword"] = sword }, 26},
		"map remove":   {func(c *chest) { delete(c.Stock, "item 300") }, 8},
		"bytes":        {func(c *chest) { c.Bytes[5], c.Bytes[90000] = 1, 2 }, 14},
		"array":        {func(c *chest) { c.Slots[19] = 1 }, 16},
		"deep":         {func(c *chest) { c.Bag.Inner.Items[400].Tags = []uint16{1} }, 18},
		"with a float": {func(c *chest) { c.Items[1].Count++; c.Weight = 3 }, 14},
	}
	s := newSample[chest](t, KindComponent)
	for name, test := range cases {
		c := chest{Stock: map[string]item{}, Bytes: make([]byte, 100000)}
		for n := range int32(500) {
			c.Items = append(c.Items, item{Name: fmt.Sprint("item ", n), Count: n})
			c.Stock[c.Items[n].Name] = c.Items[n]
		}
		c.Bag = &bag{Inner: &bag{Items: slices.Clone(c.Items)}}
		old := s.encode(t, &c)
		test.change(&c)
		value := s.encode(t, &c)
		row := s.row(t, old, value)
		if len(row) == 0 || len(row) > test.most {
			t.Errorf("%s takes %d bytes, want at most %d", name, len(row), test.most)
		}
		if n := testing.AllocsPerRun(2, func() { row, _ = s.differ.AppendRow(row[:0], s.Type, old, value) }); n != 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func TestWhatLiesTooDeepIsSentWhole(t *testing.T) {
	s := newSample[bag](t, KindComponent)
	var top bag
	last := &top
	for range 3 * maxEditDepth {
		last.Inner = &bag{Items: []item{{Name: "a coin"}}}
		last = last.Inner
	}
	old := s.encode(t, &top)
	last.Items[0].Count++
	if row := s.row(t, old, s.encode(t, &top)); !s.IsEdit(row) {
		t.Error("the upper levels are sent again")
	}
	r := wire.NewReader(append([]byte{0, 2}, bytes.Repeat([]byte{1, 2}, 3*maxEditDepth)...))
	s.skipPatch(r)
	if err := r.Err(); err == nil || !bytes.Contains([]byte(err.Error()), []byte("deep")) {
		t.Errorf("an edit that is too deep gives %v", err)
	}
}

func encodeEdges(edges []Edge) []byte {
	row := wire.AppendCount(nil, len(edges))
	for _, e := range edges {
		row = append(wire.AppendUvarint(row, uint64(e.Target)), e.Value...)
	}
	return row
}

func isAlive(entity.Entity) bool { return true }

// edgeRows calls visit with a source's edges before and after a number of random changes.
func edgeRows[T any](t testing.TB, s *sample[T], rounds int, visit func(old, row []byte, changes int)) {
	r := rand.New(rand.NewPCG(1, 3))
	value := func() []byte {
		var v T
		mutate(r, reflect.ValueOf(&v).Elem(), 0)
		return s.encode(t, &v)
	}
	edges := []Edge{{entity.New(1, 0), value()}}
	for range rounds {
		old, changes := encodeEdges(edges), 1<<r.IntN(7)
		for range changes {
			e := Edge{entity.New(1+r.Uint32N(300), 0), value()}
			at := slices.IndexFunc(edges, func(other Edge) bool { return other.Target == e.Target })
			action := r.IntN(4)
			if at >= 0 && action == 0 {
				edges[at] = e
				continue
			}
			if at >= 0 {
				edges = slices.Delete(edges, at, at+1)
			}
			if action == 1 {
				edges = slices.Insert(edges, r.IntN(len(edges)+1), e)
			} else if action == 2 || len(edges) == 0 {
				edges = append(edges, e)
			}
		}
		visit(old, encodeEdges(edges), changes)
	}
}

func TestEdgeEditsKeepTheOrder(t *testing.T) {
	checkEdgeEdits(t, newSample[struct{}](t, KindRelation))
	checkEdgeEdits(t, newSample[item](t, KindRelation))
}

func checkEdgeEdits[T any](t *testing.T, s *sample[T]) {
	edgeRows(t, s, 500, func(old, want []byte, changes int) {
		row, differs := s.differ.AppendRow(nil, s.Type, old, want)
		got, r := row, wire.NewReader(row)
		if s.IsEdit(row) {
			got = s.ApplyEdgeEdit(old, r, isAlive).Row
		} else if !differs {
			got = old
		}
		if r.Err() != nil || !bytes.Equal(got, want) || len(row) > min(len(want), 4+40*changes) {
			t.Fatalf("after %d changes, the row %x makes\n%x\nof\n%x\nwant\n%x\n%v", changes, row, got, old, want, r.Err())
		}
	})
}

// FuzzEdit applies any row to any sound value. The result must be refused or sound, and the differ must find its way there.
func FuzzEdit(f *testing.F) {
	s := newSample[chest](f, KindComponent)
	chests(f, s, 1, 30, func(old, value []byte) {
		row := s.row(f, old, value)
		f.Add(old, row)
		f.Add(value, row)
	})
	sound := func(value []byte) bool {
		r := wire.NewReader(value)
		s.Schema.Skip(r, 1)
		return r.End() == nil
	}
	f.Fuzz(func(t *testing.T, old, row []byte) {
		if !sound(old) {
			return
		}
		skipped, r := wire.NewReader(row), wire.NewReader(row)
		s.skipPatch(skipped)
		value := s.ApplyPatch(nil, old, r)
		if err := r.End(); err != nil {
			if !errors.Is(err, wire.ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		if skipped.End() != nil || !sound(value) || len(value) > len(old)+len(row)+32 {
			t.Fatalf("it makes %x, and skipping it gives %v", value, skipped.Err())
		}
		again, differs := s.differ.AppendRow(nil, s.Type, old, value)
		r = wire.NewReader(again)
		if differs && (!sound(s.ApplyPatch(nil, old, r)) || r.End() != nil) {
			t.Fatalf("the differ writes %x: %v", again, r.Err())
		}
	})
}

// FuzzEdgeEdit applies any edit to some edges. The result must be refused or sound.
func FuzzEdgeEdit(f *testing.F) {
	s := newSample[item](f, KindRelation)
	edgeRows(f, s, 20, func(old, edges []byte, _ int) {
		row, _ := s.differ.AppendRow(nil, s.Type, old, edges)
		f.Add(old, row)
		f.Add(edges, row)
	})
	sound := func(row []byte) bool {
		r := wire.NewReader(row)
		s.ReadEdges(r)
		return r.End() == nil
	}
	f.Fuzz(func(t *testing.T, old, row []byte) {
		if !sound(old) || !s.IsEdit(row) {
			return
		}
		r := wire.NewReader(row)
		edges := s.ApplyEdgeEdit(old, r, isAlive).Row
		if err := r.End(); err == nil && !sound(edges) || err != nil && !errors.Is(err, wire.ErrDamaged) {
			t.Fatalf("it makes %x: %v", edges, err)
		}
	})
}
