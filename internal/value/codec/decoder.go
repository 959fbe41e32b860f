package codec

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/value/gotype"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/mem"
)

// ErrMismatch is the cause of every error about stored values that a Go type cannot
// hold.
var ErrMismatch = errors.New("stored values do not fit the type")

// Difference is a way in which a Go type differs from a stored schema.
type Difference struct {
	What What
	Path string // of the field, from the type's own name on
	From string // the old name or kind
}

// What says how a field differs.
type What string

// The differences.
const (
	Added   What = "added"
	Dropped What = "dropped"
	Renamed What = "renamed"
	Widened What = "widened"
)

// Decoder reads values of one schema into one Go type.
type Decoder struct {
	Differences []Difference
	root        *decoder
	tag         bool
	name        string // of the Go type, with which each path starts
}

// Within returns the path of a difference without the type's name, such as "Plates[].Mass".
func (d *Decoder) Within(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, d.name), ".")
}

// decoder writes a whole value, apart from any fields that the schema lacks.
type decoder struct {
	typ *gotype.Type
	// raw is the size of a type whose memory is the stored bytes, and otherwise 0.
	raw  int
	read func(r *wire.Reader, p mem.Ptr, depth int)

	// partial is set if the schema lacks something, so that a value needs its defaults.
	partial bool
	// parents are the decoders whose values have this one's as a field, an array element or a pointer's
	// target. Their SetDefaults can reach it, so they are partial if it is.
	parents []*decoder
}

func (d *decoder) markPartial() {
	if !d.partial {
		d.partial = true
		for _, parent := range d.parents {
			parent.markPartial()
		}
	}
}

// addChild makes d a parent of child, which may be unfinished and turn out to be partial later.
func (d *decoder) addChild(child *decoder) {
	child.parents = append(child.parents, d)
	if child.partial {
		d.markPartial()
	}
}

// readFresh reads into a zero value that is not a field or an array element of another.
func (d *decoder) readFresh(r *wire.Reader, p mem.Ptr, depth int) {
	if d.partial {
		d.typ.ApplyDefaults(mem.ValueAt(d.typ.Go, p), (*gotype.Field).Stored)
	}
	d.read(r, p, depth)
}

// Read reads one value of a column into the zero value at p. Its counts drive allocations,
// so bytes from outside must have passed Schema.Skip, as those of a change have.
func (d *Decoder) Read(r *wire.Reader, p mem.Ptr) {
	if d.tag {
		r = wire.NewReader([]byte{0})
	}
	d.root.readFresh(r, p, 0)
}

// Raw returns the size of a type whose memory is the stored bytes, and otherwise 0.
func (d *Decoder) Raw() int { return d.root.raw }

// NewDecoder returns a decoder, or an error with the path of the part that does not fit.
func NewDecoder(stored *Schema, goType reflect.Type) (*Decoder, error) {
	t := gotype.Of(goType)
	c := decoders{known: map[pairing]*decoder{}}
	root := c.compile(stored, t, t.Name())
	if c.err != nil {
		return nil, c.err
	}
	return &Decoder{c.differences, root, stored.IsTag(), t.Name()}, nil
}

type pairing struct {
	stored *Schema
	t      *gotype.Type
}

type decoders struct {
	// known has the references met so far, which ends recursion, and the other
	// pairings that have no differences to report at each of their paths.
	known       map[pairing]*decoder
	differences []Difference
	// spent is roughly the memory that has been taken. A recursive Go type follows a
	// stored schema as far as that goes, so the type alone does not bound it.
	spent int
	// err is the first failure, after which nothing more is compiled.
	err error
}

func (c *decoders) fail(err error) { c.err = cmp.Or(c.err, err) }

const maxSpent, partSize = 4 << 20, 64

// spend counts the memory of one more part, and reports whether to go on. It fails if there is no room.
func (c *decoders) spend(size int, path string) bool {
	c.spent += partSize + size
	if c.spent > maxSpent && c.err == nil {
		c.err = fmt.Errorf("%w: the stored schema has too many parts that differ, at %.80s", ErrMismatch, path)
	}
	return c.err == nil
}

func (c *decoders) note(what What, path, from string) {
	c.spent += partSize + len(path)
	c.differences = append(c.differences, Difference{what, path, from})
}

func mismatch(s *Schema, t *gotype.Type, path string) error {
	stored := s.Kind.String()
	if s.Kind == Array {
		stored = fmt.Sprintf("an array of %d", s.Len)
	}
	return fmt.Errorf("%w: %s is stored as %s, and is declared as %v; give the type a migration", ErrMismatch, path, stored, t.Go)
}

func (c *decoders) compile(s *Schema, t *gotype.Type, path string) *decoder {
	if d := c.known[pairing{s, t}]; d != nil {
		return d
	}
	d := &decoder{typ: t}
	if !c.spend(len(path), path) {
		return d
	}
	shape, differences := shapeOf(t), len(c.differences)
	c.known[pairing{s, t}] = d
	switch {
	case native(s.Kind, t):
		d.setRaw()
	case shape == Pointer && t.Elem.Kind != gotype.Pointer && s.Kind != Pointer:
		c.compileBoxing(d, s, path)
	case s.Kind < Array:
		c.compileScalar(d, s, path)
	case t.Interned:
		c.fail(refusal(path, interned))
	case s.Kind == Struct && shape == Struct:
		c.compileStruct(d, s, path)
	case s.Kind == Array && shape == Array && s.Len <= t.Go.Len():
		c.compileArray(d, s, path)
	case s.Kind == shape && shape != Array || s.Kind == Array && shape == Slice:
		c.compileReference(d, s, path)
		return d
	default:
		c.fail(mismatch(s, t, path))
	}
	if len(c.differences) > differences && shape != Pointer {
		delete(c.known, pairing{s, t})
	}
	return d
}

func (d *decoder) setRaw() {
	d.raw = int(d.typ.Go.Size())
	d.read = func(r *wire.Reader, p mem.Ptr, _ int) { copy(mem.Slice[byte](p, d.raw), r.Take(d.raw)) }
}

// compileBoxing is for a field that has become a pointer.
func (c *decoders) compileBoxing(d *decoder, s *Schema, path string) {
	c.note(Widened, path, s.Kind.String())
	elem := c.compile(s, d.typ.Elem, path)
	d.addChild(elem)
	d.read = func(r *wire.Reader, p mem.Ptr, depth int) { elem.readNew(r, mem.ValueAt(d.typ.Go, p), depth) }
}

// readNew reads a value into fresh memory, and sets a pointer to it.
func (d *decoder) readNew(r *wire.Reader, pointer reflect.Value, depth int) {
	fresh := reflect.New(d.typ.Go)
	if d.partial && !pointer.IsNil() {
		fresh.Elem().Set(pointer.Elem()) // a default, which may be shared
		d.read(r, mem.Target(fresh), depth)
	} else {
		d.readFresh(r, mem.Target(fresh), depth)
	}
	pointer.Set(fresh)
}

// readAll reads the elements of an array or, if they are fresh, of a slice.
func (d *decoder) readAll(r *wire.Reader, p mem.Ptr, n, depth int, fresh bool) {
	if d.raw != 0 {
		copy(mem.Slice[byte](p, n*d.raw), r.Take(n*d.raw))
		return
	}
	stride := d.typ.Go.Size()
	for i := 0; i < n && r.Err() == nil; i++ {
		if at := p.Add(uintptr(i) * stride); fresh {
			d.readFresh(r, at, depth)
		} else {
			d.read(r, at, depth)
		}
	}
}

// fieldStep reads one stored field. It skips it if part is nil.
type fieldStep struct {
	stored *Schema
	offset uintptr
	part   *decoder
}

func (c *decoders) compileStruct(d *decoder, s *Schema, path string) {
	c.spent += 32 * min(len(s.Fields), maxSpent) // the steps, before the fields recurse
	steps := c.matchFields(d, s, path)
	raw := 0
	for n := range steps {
		if !c.spend(0, path) {
			return
		}
		steps[n].stored = s.Fields[n].Schema
		if steps[n].part == nil {
			c.note(Dropped, path+"."+s.Fields[n].Name, "")
		} else {
			d.addChild(steps[n].part)
		}
		if step := steps[n]; step.part == nil || step.part.raw == 0 || int(step.offset) != raw {
			raw = -1
		} else {
			raw += step.part.raw
		}
	}

	d.read = func(r *wire.Reader, p mem.Ptr, depth int) {
		if len(steps) == 0 {
			r.Take(1)
		}
		for _, step := range steps {
			if step.part == nil {
				step.stored.skip(r, depth, nil)
			} else {
				step.part.read(r, p.Add(step.offset), depth)
			}
		}
	}
	if raw > 0 && raw == int(d.typ.Go.Size()) {
		d.setRaw()
	}
}

// matchFields returns a step for each stored field, and marks d as partial unless they set every field
// of its type. A field's own name counts before any that it had.
func (c *decoders) matchFields(d *decoder, s *Schema, path string) []fieldStep {
	steps := make([]fieldStep, len(s.Fields))
	for _, f := range d.typ.Fields {
		inner := path + "." + f.Name
		if f.BadTag != nil {
			c.fail(unstorable(inner, f.BadTag))
		}
		at := slices.IndexFunc(s.Fields, func(stored Field) bool { return stored.Name == f.Name })
		if at < 0 {
			at = slices.IndexFunc(s.Fields, func(stored Field) bool { return slices.Contains(f.Was, stored.Name) })
		}
		if at < 0 || !f.Stored() {
			d.markPartial()
			if f.Stored() {
				c.note(Added, inner, "")
			}
			continue
		}
		if steps[at].part != nil {
			c.fail(fmt.Errorf("%w: two fields of %s claim the stored field %s; give the type a migration", ErrMismatch, path, s.Fields[at].Name))
		}
		if s.Fields[at].Name != f.Name {
			c.note(Renamed, inner, s.Fields[at].Name)
		}
		steps[at].offset = f.Offset
		steps[at].part = c.compile(s.Fields[at].Schema, f.Type, inner)
	}
	return steps
}

func (c *decoders) compileArray(d *decoder, s *Schema, path string) {
	elem := c.compile(s.Elem, d.typ.Elem, d.typ.ElemPath(path))
	d.addChild(elem)
	d.read = func(r *wire.Reader, p mem.Ptr, depth int) {
		elem.readAll(r, p, s.Len, depth, false)
		if s.Len == 0 {
			r.Take(1)
		}
	}
	if s.Len < d.typ.Go.Len() {
		d.markPartial()
		c.note(Widened, path, fmt.Sprintf("an array of %d", s.Len))
	} else if elem.raw*s.Len > 0 {
		d.setRaw()
	}
}

// compileReference is for a Go slice, map or pointer.
func (c *decoders) compileReference(d *decoder, s *Schema, path string) {
	var key *decoder
	t := d.typ
	switch s.Kind {
	case Array:
		c.note(Widened, path, fmt.Sprintf("an array of %d", s.Len))
	case Map:
		key = c.compile(s.Key, t.Key, path+"[key]")
	}
	elem := c.compile(s.Elem, t.Elem, t.ElemPath(path))
	if s.Kind == Pointer {
		d.addChild(elem)
	}
	d.read = func(r *wire.Reader, p mem.Ptr, depth int) {
		v := mem.ValueAt(t.Go, p)
		n, present := s.readHead(r, &depth)
		switch {
		case !present:
			v.SetZero()
		case s.Kind == Pointer:
			elem.readNew(r, v, depth)
		case s.Kind == Map:
			v.Set(readMap(r, t.Go, n, key, elem, depth))
		default:
			v.Set(reflect.MakeSlice(t.Go, n, n))
			elem.readAll(r, mem.Target(v), n, depth, true)
		}
	}
}

func readMap(r *wire.Reader, t reflect.Type, n int, key, elem *decoder, depth int) reflect.Value {
	m, k, v := reflect.MakeMap(t), reflect.New(t.Key()), reflect.New(t.Elem())
	for i := 0; i < n && r.Err() == nil; i++ {
		k.Elem().SetZero()
		v.Elem().SetZero()
		key.readFresh(r, mem.Target(k), depth)
		elem.readFresh(r, mem.Target(v), depth)
		m.SetMapIndex(k.Elem(), v.Elem())
		if m.Len() != i+1 {
			r.Fail(fmt.Errorf("%w: two stored keys of a %v are equal", ErrMismatch, t))
		}
	}
	return m
}
