package clone

import (
	"errors"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/value/gotype"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// Cloner applies plans. Values that shared a pointer or a map before share its
// copy afterwards, until Reset, so cyclic data is safe. It follows references
// and interfaces from work lists, so depth costs no stack.
type Cloner struct {
	// Rename returns the new name of an entity that is not zero. It returns zero
	// to drop the reference; a map loses an entry whose key has one.
	Rename func(entity.Entity) entity.Entity

	copies  map[origin]reflect.Value
	dynamic map[reflect.Type]*Plan // of the types met inside interfaces
	work    []task
	boxes   []box
	dropped int
	err     error
}

// origin identifies memory that has been copied.
type origin struct {
	address mem.Ptr
	length  int
	typ     reflect.Type
}

// task is a fresh pointer, slice or map whose contents are still the old ones'.
type task struct {
	plan       *Plan
	fresh, old reflect.Value
}

// box is an interface whose contents are still to be copied. They cannot be written in
// place, so they are copied out, and put back after the boxes inside them.
type box struct {
	plan         *Plan
	holder, copy reflect.Value
}

// Reset forgets what has been copied.
func (c *Cloner) Reset() { c.copies = nil }

// Apply carries out a plan on the value of type t at p. It fails only on what an
// interface holds, and on a map whose keys would become equal.
func (c *Cloner) Apply(plan *Plan, t *mem.Type, p mem.Ptr) error {
	if plan.flat {
		for _, offset := range plan.offsets {
			if e := mem.As[entity.Entity](p.Add(offset)); *e != 0 {
				*e = c.Rename(*e)
			}
		}
		return nil
	}
	c.visitWhole(plan, t.Value(p))
	for n := len(c.work) - 1; n >= 0; n = len(c.work) - 1 {
		next := c.work[n]
		c.work = slices.Delete(c.work, n, n+1)
		c.fill(next)
	}
	err := c.err
	c.err = nil
	return err
}

// visitWhole carries out a plan on an addressable value, and on what its interfaces hold. What lies
// behind its pointers, slices and maps is left on the work list.
func (c *Cloner) visitWhole(plan *Plan, v reflect.Value) {
	c.visit(plan, v)
	for n := len(c.boxes) - 1; n >= 0; n = len(c.boxes) - 1 {
		if b := &c.boxes[n]; b.copy.IsValid() {
			b.holder.Set(b.copy)
			c.boxes = slices.Delete(c.boxes, n, n+1)
		} else {
			b.copy = mem.Addressable(b.holder.Elem())
			c.visit(b.plan, b.copy)
		}
	}
}

// visit is visitWhole, but leaves the contents of interfaces in c.boxes.
func (c *Cloner) visit(plan *Plan, v reflect.Value) {
	if plan == nil {
		return
	}
	switch plan.kind {
	case gotype.Entity:
		if e := gotype.EntityOf(v); e != 0 {
			gotype.SetEntity(v, c.Rename(e))
			if v.IsZero() {
				c.dropped++
			}
		}
	case gotype.Struct:
		for _, f := range plan.fields {
			if f.plan == nil {
				f.Of(v).SetZero()
			} else {
				c.visit(f.plan, f.Of(v))
			}
		}
	case gotype.Array:
		for i := range v.Len() {
			c.visit(plan.elem, v.Index(i))
		}
	case gotype.Interface:
		if v.IsNil() {
			return
		}
		if inner := c.planOf(v.Elem().Type(), plan.path); inner != nil {
			c.boxes = append(c.boxes, box{plan: inner, holder: v})
		}
	default:
		if !v.IsNil() {
			v.Set(c.duplicate(plan, v))
		}
	}
}

// visitCopy is visitWhole on a copy of v, for the keys and values of a map, which cannot be written in place.
func (c *Cloner) visitCopy(plan *Plan, v reflect.Value) reflect.Value {
	if plan == nil {
		return v
	}
	copied := mem.Addressable(v)
	c.visitWhole(plan, copied)
	return copied
}

func (c *Cloner) planOf(t reflect.Type, path string) *Plan {
	plan, ok := c.dynamic[t]
	if ok {
		return plan
	}
	plan, err := compileSnapshot(t, deepSnapshot, path+".("+t.String()+")")
	if err != nil {
		c.err = err
		return nil
	}
	if c.dynamic == nil {
		c.dynamic = map[reflect.Type]*Plan{}
	}
	c.dynamic[t] = plan
	return plan
}

// duplicate returns the copy of a pointer, slice or map that is not nil.
func (c *Cloner) duplicate(plan *Plan, v reflect.Value) (fresh reflect.Value) {
	from := origin{address: mem.Target(v), typ: v.Type()}
	if plan.kind == gotype.Slice {
		from.length = v.Len()
	}
	// A slice that leads nowhere cannot be part of a cycle.
	remember := plan.kind != gotype.Slice || plan.elem != nil && !plan.elem.flat
	if remember {
		if fresh, ok := c.copies[from]; ok {
			return fresh
		}
	}
	next := task{plan: plan}
	switch plan.kind {
	case gotype.Pointer:
		fresh = reflect.New(v.Type().Elem()).Convert(v.Type())
		fresh.Elem().Set(v.Elem())
	case gotype.Slice:
		fresh = reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(fresh, v)
	default:
		fresh = reflect.MakeMapWithSize(v.Type(), v.Len())
		next.old = reflect.ValueOf(v.Interface()) // v itself is about to be overwritten
	}
	if remember {
		if c.copies == nil {
			c.copies = map[origin]reflect.Value{}
		}
		c.copies[from] = fresh
	}
	next.fresh = fresh
	if plan.elem != nil || plan.kind == gotype.Map {
		c.work = append(c.work, next)
	}
	return fresh
}

// fill copies what a task's fresh pointer, slice or map still shares with the old one.
func (c *Cloner) fill(t task) {
	switch t.plan.kind {
	case gotype.Pointer:
		c.visitWhole(t.plan.elem, t.fresh.Elem())
	case gotype.Slice:
		for i := range t.fresh.Len() {
			c.visitWhole(t.plan.elem, t.fresh.Index(i))
		}
	default:
		for key, value := range t.old.Seq2() {
			dropped, entries := c.dropped, t.fresh.Len()
			key = c.visitCopy(t.plan.key, key)
			if c.dropped != dropped {
				continue
			}
			t.fresh.SetMapIndex(key, c.visitCopy(t.plan.elem, value))
			if t.fresh.Len() == entries {
				c.err = uncopyable(t.plan.path, errors.New(`two of its keys differ only in a field tagged orrery:"skip"`))
			}
		}
	}
}
