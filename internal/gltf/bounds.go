package gltf

import (
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/jsonc"
)

// meshBounds works out the bounds of the meshes that nodes use.
type meshBounds struct{ meshes, accessors boundsTable }

// boundsTable reads each mesh or accessor at most once, however many refer to it.
type boundsTable struct {
	kind    string
	entries []boundsEntry
}

type boundsEntry struct {
	unread value     // absent once box is settled
	box    *geom.Box // nil if the file does not give it
}

func newMeshBounds(meshes, accessors value) (*meshBounds, *Error) {
	b := &meshBounds{boundsTable{kind: "mesh"}, boundsTable{kind: "accessor"}}
	if err := b.meshes.fill(meshes, `"meshes"`); err != nil {
		return nil, err
	}
	return b, b.accessors.fill(accessors, `"accessors"`)
}

func (t *boundsTable) fill(list value, what string) *Error {
	count, err := list.length(what)
	if err != nil {
		return err
	}
	t.entries = make([]boundsEntry, count)
	for i, item := range list.items() {
		t.entries[i].unread = item
	}
	return nil
}

// lookUp returns the bounds of the entry whose index is in reference.
func (t *boundsTable) lookUp(reference value, what string, read func(value) (*geom.Box, *Error)) (*geom.Box, *Error) {
	i, err := reference.index(what, t.kind, len(t.entries))
	if err != nil {
		return nil, err
	}
	if entry := t.entries[i]; entry.unread.present() {
		box, err := read(entry.unread)
		if err != nil {
			return nil, err.within(label(t.kind, i, ""))
		}
		t.entries[i] = boundsEntry{box: box}
	}
	return t.entries[i].box, nil
}

func (b *meshBounds) ofMesh(reference value) (*geom.Box, *Error) {
	return b.meshes.lookUp(reference, `"mesh"`, b.readMesh)
}

// readMesh gives no bounds if any primitive's are unknown, since a box that is
// too small is worse than none.
func (b *meshBounds) readMesh(mesh value) (*geom.Box, *Error) {
	var primitives value
	if err := mesh.fields("a mesh", field{"primitives", &primitives}); err != nil {
		return nil, err
	}
	if err := primitives.expect(`"primitives"`, aList); err != nil {
		return nil, err
	}
	union, complete := geom.EmptyBox(), true
	for i, primitive := range primitives.items() {
		box, err := b.readPrimitive(primitive)
		switch {
		case err != nil:
			return nil, err.within(label("primitive", i, ""))
		case box == nil:
			complete = false
		default:
			union = union.Union(*box)
		}
	}
	if !complete || union.IsEmpty() {
		return nil, nil
	}
	return &union, nil
}

// readPrimitive gives an empty box for a primitive without positions, which is
// not drawn.
func (b *meshBounds) readPrimitive(primitive value) (*geom.Box, *Error) {
	var attributes, position value
	if err := primitive.fields("a primitive", field{"attributes", &attributes}); err != nil {
		return nil, err
	}
	if err := attributes.fields(`"attributes"`, field{"POSITION", &position}); err != nil {
		return nil, err
	}
	if !position.present() {
		return new(geom.EmptyBox()), nil
	}
	return b.accessors.lookUp(position, `"POSITION"`, readAccessor)
}

func readAccessor(accessor value) (*geom.Box, *Error) {
	var shape, low, high, normalized, componentType value
	if err := accessor.fields("an accessor", field{"type", &shape}, field{"min", &low}, field{"max", &high},
		field{"normalized", &normalized}, field{"componentType", &componentType}); err != nil {
		return nil, err
	}
	written, err := shape.text(`"type"`)
	if err != nil {
		return nil, err
	}
	if shape.present() && written != "VEC3" {
		return nil, errorAt(shape.offset, `the "type" of positions must be "VEC3", not %q`, jsonc.Shorten(written))
	}

	var box geom.Box
	if box.Min, err = low.vector(`"min"`, 0); err != nil {
		return nil, err
	}
	if box.Max, err = high.vector(`"max"`, 0); err != nil {
		return nil, err
	}
	if !low.present() || !high.present() {
		return nil, nil
	}
	if box.IsEmpty() {
		return nil, errorAt(low.offset, `"min" is greater than "max"`)
	}

	if err := normalized.expect(`"normalized"`, aBoolean); err != nil {
		return nil, err
	}
	if string(normalized.raw) == "true" {
		// min and max hold the stored integers, not what they stand for.
		one, err := normalizedOne(normalized, componentType)
		if err != nil {
			return nil, err
		}
		box = geom.Box{Min: dequantize(box.Min, one), Max: dequantize(box.Max, one)}
	}
	return &box, nil
}

// normalizedOne returns the stored integer that stands for 1.
func normalizedOne(normalized, componentType value) (float64, *Error) {
	if componentType.present() {
		switch code, err := componentType.number(`"componentType"`); {
		case err != nil:
			return 0, err
		case code == 5120: // byte
			return 127, nil
		case code == 5121: // unsigned byte
			return 255, nil
		case code == 5122: // short
			return 32767, nil
		case code == 5123: // unsigned short
			return 65535, nil
		}
	}
	return 0, errorAt(normalized.offset, `"normalized" needs a "componentType" of bytes or shorts, 5120 to 5123`)
}

func dequantize(v geom.Vec3, one float64) geom.Vec3 {
	return geom.Vec3{X: max(v.X/one, -1), Y: max(v.Y/one, -1), Z: max(v.Z/one, -1)}
}
