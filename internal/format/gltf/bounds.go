package gltf

import (
	"math"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/value/jsontree"
)

// meshBounds works out the bounds of the meshes that nodes use.
type meshBounds struct {
	meshes    lazyTable[*mesh]
	accessors lazyTable[*geom.Box] // nil if the file does not give it
}

// lazyTable reads each mesh or accessor at most once, however many refer to it.
type lazyTable[T any] struct {
	kind    string
	entries []lazyEntry[T]
}

type lazyEntry[T any] struct {
	unread value // absent once it has been read into result
	result T
}

// mesh is the extent of a mesh. A box is nil if the file does not give it, since one
// that is too small is worse than none.
type mesh struct {
	// base is before morphing, and morphed is with the mesh's own weights.
	base, morphed *geom.Box
	// targets has the "targets" of each primitive, until a weight needs them.
	targets []value
	// displacements has, for each morph target, a box of how far it moves any vertex.
	displacements []*geom.Box
}

func newLazyTable[T any](kind string, list value, what string) lazyTable[T] {
	entries := make([]lazyEntry[T], list.length(what))
	for i, item := range list.items(aList, what) {
		entries[i].unread = item
	}
	return lazyTable[T]{kind, entries}
}

// lookUp returns the entry whose index is in reference, or zero if there is none.
func (t *lazyTable[T]) lookUp(reference value, what string, read func(value) T) (none T) {
	i := reference.index(what, t.kind, len(t.entries))
	if i < 0 {
		return none
	}
	if unread := t.entries[i].unread; unread.present() {
		t.entries[i] = lazyEntry[T]{result: read(unread)}
		reference.within(t.kind, i, "")
	}
	return t.entries[i].result
}

// ofNode returns the bounds of a node, given those of its fields that bear on them.
func (b *meshBounds) ofNode(reference, weights, skin, extensions value) *geom.Box {
	m := b.meshes.lookUp(reference, `"mesh"`, b.readMesh)
	var instances value
	if extensions.given() {
		extensions.fields(`"extensions"`, field{"EXT_mesh_gpu_instancing", &instances})
	}
	switch {
	case m == nil:
		return nil
	case skin.given() || instances.given():
		// Matrices in a buffer say where such a mesh is drawn. For a skinned one, the
		// node's own pose plays no part (glTF 2.0, 3.7.3.2).
		return nil
	case weights.given():
		return b.morph(m, weights)
	}
	return m.morphed
}

func (b *meshBounds) readMesh(v value) *mesh {
	var primitives, weights value
	v.fields("a mesh", field{"primitives", &primitives}, field{"weights", &weights})
	m := &mesh{base: new(geom.EmptyBox())}
	for i, primitive := range primitives.items(aList, `"primitives"`) {
		var attributes, targets value
		primitive.fields("a primitive", field{"attributes", &attributes}, field{"targets", &targets})
		m.base = union(m.base, b.positions(attributes, `"attributes"`))
		if targets.given() {
			m.targets = append(m.targets, targets)
		}
		v.within("primitive", i, "")
	}
	if m.base != nil && m.base.IsEmpty() {
		m.base = nil
	}
	m.morphed = m.base
	if weights.given() {
		m.morphed = b.morph(m, weights)
	}
	return m
}

// positions returns the box of the POSITION among some attributes. It is empty if there is none, as
// such a primitive is not drawn.
func (b *meshBounds) positions(attributes value, what string) *geom.Box {
	var position value
	attributes.fields(what, field{"POSITION", &position})
	if !position.present() {
		return new(geom.EmptyBox())
	}
	return b.accessors.lookUp(position, `"POSITION"`, readAccessor)
}

// union returns nil if either box is nil.
func union(a, b *geom.Box) *geom.Box {
	if a == nil || b == nil {
		return nil
	}
	return new(a.Union(*b))
}

func readAccessor(accessor value) *geom.Box {
	var shape, low, high, normalized, componentType value
	accessor.fields("an accessor", field{"type", &shape}, field{"min", &low}, field{"max", &high},
		field{"normalized", &normalized}, field{"componentType", &componentType})
	written := shape.text(`"type"`)
	if shape.present() && written != "VEC3" {
		shape.failf(`the "type" of positions must be "VEC3", not %q`, jsontree.Shorten(written))
	}
	box := geom.Box{Min: low.vector(`"min"`, 0), Max: high.vector(`"max"`, 0)}
	if !low.present() || !high.present() {
		return nil
	}
	if box.IsEmpty() {
		low.failf(`"min" is greater than "max"`)
	}
	if !normalized.is(aBoolean, `"normalized"`) || string(normalized.raw) != "true" {
		return &box
	}
	// min and max hold the stored integers, not what they stand for.
	one, ok := normalizedOne[componentType.number(`"componentType"`)]
	if !ok {
		normalized.failf(`"normalized" needs a "componentType" of bytes or shorts, 5120 to 5123`)
	}
	return &geom.Box{Min: dequantize(box.Min, one), Max: dequantize(box.Max, one)}
}

// normalizedOne has the stored integer that stands for 1, by component type.
var normalizedOne = map[float64]float64{5120: math.MaxInt8, 5121: math.MaxUint8, 5122: math.MaxInt16, 5123: math.MaxUint16}

func dequantize(v geom.Vec3, one float64) geom.Vec3 {
	return geom.Vec3{X: max(v.X/one, -1), Y: max(v.Y/one, -1), Z: max(v.Z/one, -1)}
}
