package gotype

import (
	"cmp"
	"net/netip"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/world/entity"
)

// Kind is like reflect.Kind, with kinds of their own for the types that Orrery treats specially.
type Kind uint8

// The kinds.
const (
	Basic Kind = iota // a bool, number or string; Type.Go tells which
	Entity
	Duration
	Time
	Struct
	Array
	Slice
	Map
	Pointer
	Interface
	NoData // a channel, function or unsafe pointer
)

func kindOf(t reflect.Type) Kind {
	switch t {
	case reflect.TypeFor[entity.Entity]():
		return Entity
	case reflect.TypeFor[time.Duration]():
		return Duration
	case reflect.TypeFor[time.Time]():
		return Time
	}
	return kinds[t.Kind()]
}

var kinds = map[reflect.Kind]Kind{
	reflect.Struct: Struct, reflect.Array: Array, reflect.Slice: Slice, reflect.Map: Map, reflect.Pointer: Pointer,
	reflect.Interface: Interface, reflect.Chan: NoData, reflect.Func: NoData, reflect.UnsafePointer: NoData,
}

// IsReference reports whether k is Slice, Map or Pointer. A type can contain itself only through those.
func (k Kind) IsReference() bool { return Slice <= k && k <= Pointer }

// CanBeNil reports whether nil is a value of the kind.
func (k Kind) CanBeNil() bool { return k >= Slice }

// EntityOf returns the entity that a value of the kind Entity is.
func EntityOf(v reflect.Value) entity.Entity { return entity.Entity(v.Uint()) }

// SetEntity assigns to a value of the kind Entity.
func SetEntity(v reflect.Value, e entity.Entity) { v.SetUint(uint64(e)) }

// Type describes a Go type. It never changes, and each Go type has just one, so pointers to it can be compared.
type Type struct {
	Go   reflect.Type
	Kind Kind
	// Fields has the fields of a struct in order, without those named _.
	Fields []Field
	// Key is the key type of a map. Elem is the element type of an array, slice, map or pointer.
	Key, Elem *Type
	// Interned is set for a unique.Handle, or a type that is defined as one. Such a value is its
	// address, so one that is rebuilt from its contents equals no other.
	Interned bool
	// Immutable means that sharing what a value refers to is as good as copying it.
	Immutable bool

	methods     Methods // of a pointer to the type
	hasDefaults bool    // the type has SetDefaults, or one of its fields or array elements has
}

// Name returns the name of the type, or its literal if it has none. Paths in errors start with it.
func (t *Type) Name() string { return cmp.Or(t.Go.Name(), t.Go.String()) }

// IsHandle reports whether t is a pointer to a struct with unexported fields, such as *os.File. That
// is taken to stand for something other than data, unless the struct has a marshaler that the caller can use.
func (t *Type) IsHandle() bool {
	return t.Kind == Pointer && t.Elem.Kind == Struct && slices.ContainsFunc(t.Elem.Fields, func(f Field) bool { return !f.exported })
}

var (
	// described maps a reflect.Type to its *Type. A description depends on nothing but the type.
	described sync.Map
	// describing is held while descriptions are made, so that no type gets two.
	describing sync.Mutex
)

// Of returns the description of a type. It is safe for concurrent use, and after the first call for
// a type it costs one map look-up.
func Of(goType reflect.Type) *Type {
	if t, ok := described.Load(goType); ok {
		return t.(*Type)
	}
	describing.Lock()
	defer describing.Unlock()
	b := builder{made: map[reflect.Type]*Type{}}
	root := b.describe(goType)
	for i := 0; i < len(b.references); i++ {
		t := b.references[i]
		t.Elem = b.describe(t.Go.Elem())
		if t.Kind == Map {
			t.Key = b.describe(t.Go.Key())
		}
	}
	for goType, t := range b.made {
		described.Store(goType, t)
	}
	return root
}

// builder holds new descriptions until all of them are whole.
type builder struct {
	made map[reflect.Type]*Type
	// references get their Key and Elem last. That ends recursion, and means that a struct's
	// fields are always described before the struct is.
	references []*Type
}

func (b *builder) describe(goType reflect.Type) *Type {
	if t, ok := described.Load(goType); ok {
		return t.(*Type)
	}
	if t := b.made[goType]; t != nil {
		return t
	}
	t := &Type{Go: goType, Kind: kindOf(goType), methods: methodsOf(reflect.PointerTo(goType))}
	b.made[goType] = t
	t.hasDefaults = t.Has(SetDefaults)
	switch {
	case t.Kind.IsReference():
		b.references = append(b.references, t)
	case t.Kind == Array:
		t.Elem = b.describe(goType.Elem())
		t.hasDefaults = t.hasDefaults || t.Elem.hasDefaults
	case t.Kind == Struct || t.Kind == Time:
		for f := range goType.Fields() {
			if f.Name != "_" {
				field := newField(f, b.describe(f.Type))
				t.Fields = append(t.Fields, field)
				t.hasDefaults = t.hasDefaults || field.Type.hasDefaults
			}
		}
		t.Interned = goType.NumField() == 1 && goType.Field(0).PkgPath == "unique"
	}
	t.Immutable = t.Interned || t.Kind == Time || goType == reflect.TypeFor[*time.Location]() || goType == reflect.TypeFor[netip.Addr]()
	return t
}

// Cached returns a function that remembers what compute gives for each type, and is safe for
// concurrent use. compute must depend on nothing but the type, and nobody may write to its result.
func Cached[V any](compute func(*Type) V) func(*Type) V {
	var results sync.Map
	return func(t *Type) V {
		result, ok := results.Load(t)
		if !ok {
			result, _ = results.LoadOrStore(t, compute(t))
		}
		return result.(V)
	}
}
