package clone

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/value/gotype"
	"github.com/orrery/orrery/internal/world/mem"
)

// ErrUncopyable is the cause of every error about a type.
var ErrUncopyable = errors.New("cannot be copied")

// Plan is the description of a type, pruned to the parts that a copy must work on. A nil Plan means
// that there are none. Once compiled it is never written, so goroutines may share it.
type Plan struct {
	kind      gotype.Kind
	fields    []fieldPlan
	key, elem *Plan
	// flat is set if the only work is to rename the entities at these offsets.
	flat    bool
	offsets []uintptr
	path    string // where the type was first met, for errors
}

// fieldPlan is the work on one field. A nil plan means that the field is set to zero.
type fieldPlan struct {
	*gotype.Field
	plan *Plan
}

// Offsets returns where the entities are in a value, if the only work is to rename those. Otherwise it returns nil.
func (p *Plan) Offsets() []uintptr {
	if !p.flat {
		return nil
	}
	return p.offsets
}

// Follows reports whether the plan goes past the value itself, as no shallow one does.
func (p *Plan) Follows() bool {
	switch {
	case p == nil || p.flat:
		return false
	case p.kind == gotype.Struct:
		return slices.ContainsFunc(p.fields, func(f fieldPlan) bool { return f.plan.Follows() })
	}
	return p.kind != gotype.Array || p.elem.Follows()
}

// mode says which parts of a value a plan covers.
type mode uint8

const (
	deepSnapshot    mode = iota
	shallowSnapshot      // follows no reference
	detach               // copies the stored fields, and renames nothing
	// detachPrivate is detach inside a type that unmarshals itself. It follows no pointer, since the
	// type's methods may rely on where its pointers lead.
	detachPrivate
)

func (m mode) snapshot() bool { return m <= shallowSnapshot }

// Compile returns a snapshot's plan for a type. A shallow plan follows no reference, so it
// renames only the entities in the value itself.
func Compile(t reflect.Type, shallow bool) (*Plan, error) {
	if shallow {
		return compileSnapshot(t, shallowSnapshot, t.Name())
	}
	return compileSnapshot(t, deepSnapshot, t.Name())
}

func compileSnapshot(t reflect.Type, m mode, path string) (*Plan, error) {
	c := compiler{references: map[planKey]*Plan{}}
	plan := c.compile(gotype.Of(t), m, path)
	if c.uncopyable != nil {
		return nil, c.uncopyable
	}
	return plan, nil
}

type compiler struct {
	// references has the plans of the slices, maps and pointers met so far, which ends recursion.
	references map[planKey]*Plan
	// uncopyable names the first part that the plan should cover and cannot.
	uncopyable error
	// For a Detacher: whether a field that is not stored holds a reference, and whether a field
	// tagged "shared" is copied.
	sharesUnstored, copiesShared bool
}

type planKey struct {
	typ  *gotype.Type
	mode mode
}

func (c *compiler) compile(t *gotype.Type, m mode, path string) *Plan {
	if m == detach && unmarshals(t) {
		m = detachPrivate
	}
	switch {
	case t.Kind == gotype.Entity && m.snapshot():
		return &Plan{kind: t.Kind, flat: true, offsets: []uintptr{0}}
	case t.Interned && m == deepSnapshot && t.EntityPath(gotype.ViaReference) != "":
		c.refuse(path, "a unique.Handle that holds an entity")
	case t.Immutable:
	case t.Kind == gotype.Struct:
		return c.compileStruct(t, m, path)
	case t.Kind == gotype.Array:
		return c.compileArray(t, m, path)
	case m == shallowSnapshot || !t.Kind.CanBeNil():
	case t.Kind == gotype.Interface && m == deepSnapshot:
		return &Plan{kind: t.Kind, path: path}
	case !t.Kind.IsReference() || t.Kind == gotype.Pointer && m == detachPrivate:
		c.refuse(path, kindNames[t.Go.Kind()])
	case t.IsHandle() && !t.Elem.Immutable && (m.snapshot() || !unmarshals(t.Elem)):
		c.refuse(path, fmt.Sprintf("a pointer to %v, which has unexported fields", t.Elem.Go))
	default:
		return c.compileReference(t, m, path)
	}
	return nil
}

func unmarshals(t *gotype.Type) bool {
	return t.Has(gotype.UnmarshalBinary) || t.Has(gotype.UnmarshalText)
}

var kindNames = map[reflect.Kind]string{reflect.Chan: "a channel", reflect.Func: "a function", reflect.UnsafePointer: "an unsafe pointer"}

func (c *compiler) refuse(path, what string) {
	c.fail(path, fmt.Errorf(`it is %s; tag the field orrery:"shared" or orrery:"skip", or give the type a snapshot policy`, what))
}

func (c *compiler) fail(path string, why error) {
	c.uncopyable = cmp.Or(c.uncopyable, uncopyable(path, why))
}

func uncopyable(path string, why error) error {
	return fmt.Errorf("%s %w: %w", cmp.Or(path, "the value"), ErrUncopyable, why)
}

func (c *compiler) compileStruct(t *gotype.Type, m mode, path string) *Plan {
	plan := &Plan{kind: t.Kind, flat: true}
	for i := range t.Fields {
		f := &t.Fields[i]
		switch {
		case m.snapshot() && f.BadTag != nil:
			c.fail(path+"."+f.Name, f.BadTag)
		case m.snapshot() && f.Skip:
			plan.fields = append(plan.fields, fieldPlan{f, nil})
			plan.flat = false
		case m.snapshot() && f.Shared:
		case !m.snapshot() && !f.Stored():
			c.sharesUnstored = c.sharesUnstored || mem.TypeOf(f.Type.Go).Opaque
		default:
			if inner := c.compile(f.Type, m, path+"."+f.Name); inner != nil {
				plan.fields = append(plan.fields, fieldPlan{f, inner})
				plan.include(inner, f.Offset)
				c.copiesShared = c.copiesShared || f.Shared
			}
		}
	}
	if len(plan.fields) == 0 {
		return nil
	}
	return plan
}

func (c *compiler) compileArray(t *gotype.Type, m mode, path string) *Plan {
	elem := c.compile(t.Elem, m, t.ElemPath(path))
	if elem == nil || t.Go.Len() == 0 {
		return nil
	}
	plan := &Plan{kind: t.Kind, elem: elem, flat: true}
	for i := range t.Go.Len() {
		plan.include(elem, uintptr(i)*t.Elem.Go.Size())
	}
	return plan
}

// include accounts for a part of the value that lies at the given offset.
func (p *Plan) include(part *Plan, at uintptr) {
	p.flat = p.flat && part.flat
	if p.flat {
		for _, offset := range part.offsets {
			p.offsets = append(p.offsets, at+offset)
		}
	}
}

func (c *compiler) compileReference(t *gotype.Type, m mode, path string) *Plan {
	if plan := c.references[planKey{t, m}]; plan != nil {
		return plan
	}
	plan := &Plan{kind: t.Kind, path: path}
	c.references[planKey{t, m}] = plan
	if t.Kind == gotype.Map {
		plan.key = c.compile(t.Key, m, path+"[key]")
	}
	plan.elem = c.compile(t.Elem, m, t.ElemPath(path))
	return plan
}
