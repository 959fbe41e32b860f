package gotype

import "iter"

// Via is a set of things that can lie between a value and a part of it.
type Via uint8

// The members of a Via.
const (
	ViaReference Via = 1 << iota // a slice, map or pointer
	ViaMarshaler                 // a type that is stored as its marshaler's bytes
	ViaShared                    // a field tagged "shared"
	ViaSkip                      // a field tagged "skip"
	ViaUnstored                  // a field that is not stored
)

// Part is a type that occurs in another.
type Part struct {
	*Type
	// Path leads to it from the outer type, as in "Ship.Crew[].Name".
	Path string
	Via  Via
}

// Stored reports whether the part is in a stored field, all the way down.
func (p Part) Stored() bool { return p.Via&ViaUnstored == 0 }

// Parts yields t and every type that occurs in it, depth first. A type comes once for each Via that
// leads to it, with the first such path. What an interface may hold is not known, so it has no parts.
func (t *Type) Parts() iter.Seq[Part] {
	return func(yield func(Part) bool) {
		seen, stopped := map[Part]bool{}, false
		var visit func(t *Type, path string, via Via)
		visit = func(t *Type, path string, via Via) {
			key := Part{Type: t, Via: via}
			if t == nil || stopped || seen[key] {
				return
			}
			seen[key] = true
			stopped = !yield(Part{t, path, via})
			via |= ViaReference.onlyIf(t.Kind.IsReference()) | ViaMarshaler.onlyIf(t.Marshaler() != 0)
			for _, f := range t.Fields {
				tags := ViaShared.onlyIf(f.Shared) | ViaSkip.onlyIf(f.Skip) | ViaUnstored.onlyIf(!f.Stored())
				visit(f.Type, path+"."+f.Name, via|tags)
			}
			visit(t.Key, path+"[key]", via)
			visit(t.Elem, t.ElemPath(path), via)
		}
		visit(t, t.Name(), 0)
	}
}

func (v Via) onlyIf(condition bool) Via {
	if condition {
		return v
	}
	return 0
}

// ElemPath returns the path of t.Elem, given that of t. A pointer adds nothing to it.
func (t *Type) ElemPath(path string) string {
	if t.Kind == Pointer {
		return path
	}
	return path + "[]"
}

// find returns the first of t's Parts that passes a test, or the zero Part.
func (t *Type) find(test func(Part) bool) Part {
	for part := range t.Parts() {
		if test(part) {
			return part
		}
	}
	return Part{}
}

// Contains reports whether any of t's Parts passes a test.
func (t *Type) Contains(test func(Part) bool) bool { return t.find(test).Type != nil }

// EntityPath returns the path of the first stored entity in t that lies behind any of via, or "".
func (t *Type) EntityPath(via Via) string {
	return t.find(func(p Part) bool { return p.Kind == Entity && p.Stored() && p.Via&via != 0 }).Path
}
