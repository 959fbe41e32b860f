package scene

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/format/jsonc"
	"github.com/orrery/orrery/internal/value/jsonform"
	"github.com/orrery/orrery/internal/value/jsontree"
)

// formatVersion is the newest version of the scene format.
const formatVersion = 1

// The fields that each kind of object may have. scene.schema.json lists them too.
var (
	fileFields     = []string{"$schema", "version", "entities"}
	poseFields     = []string{"position", "rotation", "euler", "scale"}
	overrideFields = slices.Concat([]string{"key"}, poseFields, []string{"components", "relations", "sockets", "socket", "children"})
	entityFields   = slices.Concat([]string{"name"}, overrideFields, []string{"include", "overrides"})
	includeFields  = []string{"file", "scene"}
	edgeFields     = []string{"target", "data"}
)

// document is one file, read and checked by itself.
type document struct {
	// A glTF file has a model. A scene file has a source and the rest.
	model    []modelNode
	source   *source
	entities []entitySpec
	includes []*includeSpec

	// These count the includes too, once the loader has read them.
	entityCount, weight int64
	height              int // of the tree of includes
}

// entitySpec is an entity or an override, as it was written. What it lacks is nil.
type entitySpec struct {
	name, key, socket *jsontree.Value
	pose              poseSpec
	components        []jsontree.Value
	relations         []relationSpec
	sockets           []socketSpec
	include           *includeSpec
	overrides         []overrideSpec
	children          []entitySpec
}

type relationSpec struct {
	*jsontree.Value
	edges []edgeSpec
}

type edgeSpec struct{ target, data *jsontree.Value }

type socketSpec struct {
	*jsontree.Value
	pose poseSpec
}

type includeSpec struct {
	fileChoice
	offset   int
	document *document
}

type overrideSpec struct {
	*jsontree.Value
	entitySpec
}

// A reader fills in a document from the JSON of a scene file. It keeps the first error, after which every
// list and object reads as empty.
type reader struct {
	*document
	err error
}

func (r *reader) fail(err error) { r.err = cmp.Or(r.err, err) }

// expect returns a member, and fails unless it is of a kind.
func (r *reader) expect(member *jsontree.Value, kind jsontree.Kind, wanted string) *jsontree.Value {
	if member.Kind != kind {
		r.fail(inMember(member, member.Expected(wanted)))
	}
	return member
}

func inMember(member *jsontree.Value, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", jsontree.Quote(member.Name), err)
}

// members calls read for each member of an object, which may have only the given fields.
func (r *reader) members(object *jsontree.Value, what string, fields []string, read func(*jsontree.Value)) {
	if object.Kind != jsontree.Object {
		r.fail(object.Expected(what + ", which is an object"))
	}
	for i := 0; i < len(object.Items) && r.err == nil; i++ {
		if member := &object.Items[i]; slices.Contains(fields, member.Name) {
			read(member)
		} else {
			r.fail(member.Key().Errorf("unknown field %s in %s%s", jsontree.Quote(member.Name), what, jsonform.Advice(member.Name, fields)))
		}
	}
}

// readEach returns what read makes of each item.
func readEach[Spec any](r *reader, items []jsontree.Value, read func(*jsontree.Value) Spec) []Spec {
	specs := make([]Spec, len(items))
	for i := 0; i < len(items) && r.err == nil; i++ {
		specs[i] = read(&items[i])
	}
	return specs
}

func (d *document) read() error {
	root, err := jsonc.Parse(d.source.text)
	r := reader{d, err}
	if root.Kind != jsontree.Object {
		r.fail(root.Expected(`an object with a list of "entities"`))
	}
	// A newer format may have other fields, so its version is the thing to report.
	if at := slices.IndexFunc(root.Items, func(v jsontree.Value) bool { return v.Name == "version" }); at >= 0 {
		version, err := root.Items[at].Int(64)
		r.fail(inMember(&root.Items[at], err))
		if version != formatVersion {
			r.fail(root.Items[at].Errorf("the file is of scene format %d, and this program reads format %d", version, formatVersion))
		}
	}
	d.weight = root.Weight()
	r.members(&root, "a scene file", fileFields, func(member *jsontree.Value) {
		switch member.Name {
		case "$schema":
			r.expect(member, jsontree.String, "a string")
		case "entities":
			d.entities = r.readEntities(member)
		}
	})
	if d.entities == nil {
		r.fail(root.Errorf(`the file has neither the "entities" of a scene nor the "asset" of glTF`))
	}
	return r.err
}

func (r *reader) readEntities(list *jsontree.Value) []entitySpec {
	r.expect(list, jsontree.List, "a list of entities")
	r.entityCount += int64(len(list.Items))
	return readEach(r, list.Items, func(v *jsontree.Value) entitySpec { return r.readEntity(v, "an entity", entityFields) })
}

func (r *reader) readEntity(object *jsontree.Value, what string, fields []string) (e entitySpec) {
	var overrides *jsontree.Value
	r.members(object, what, fields, func(member *jsontree.Value) {
		switch member.Name {
		case "name":
			e.name = r.expect(member, jsontree.String, "a string")
		case "key":
			e.key = r.expect(member, jsontree.String, "a string")
		case "socket":
			e.socket = r.expect(member, jsontree.String, "the name of a socket")
		case "components":
			e.components = r.readComponents(member)
		case "relations":
			e.relations = readEach(r, r.expect(member, jsontree.Object, "an object of relations by name").Items, r.readRelation)
		case "sockets":
			e.sockets = readEach(r, r.expect(member, jsontree.Object, "an object of poses by name").Items, r.readSocket)
		case "children":
			e.children = r.readEntities(member)
		case "include":
			e.include = r.readInclude(member)
			r.includes = append(r.includes, e.include)
		case "overrides":
			overrides = r.expect(member, jsontree.Object, "an object of overrides by path")
			e.overrides = readEach(r, overrides.Items, r.readOverride)
		default:
			r.fail(e.pose.read(member))
		}
	})
	if overrides != nil && e.include == nil {
		r.fail(overrides.Key().Errorf(`"overrides" change what an entity includes, and this one has no "include"`))
	}
	for _, c := range e.components {
		if c.Name == localName && e.pose.given() || c.Name == socketName && e.socket != nil || c.Name == socketsName && e.sockets != nil {
			r.fail(c.Key().Errorf("%s contradicts a field of the entity; give only one of them", c.Name))
		}
	}
	return e
}

// writtenAsFields has the fields of an entity that stand for each of some components.
var writtenAsFields = map[string]string{nameName: `"name"`, localName: `"position", "rotation" and "scale"`, socketsName: `"sockets"`}

func (r *reader) readComponents(object *jsontree.Value) []jsontree.Value {
	r.expect(object, jsontree.Object, "an object of components by name")
	for _, c := range object.Items {
		removes := c.Kind == jsontree.Null && c.Name != nameName
		if instead := writtenAsFields[c.Name]; instead != "" && !removes {
			r.fail(c.Key().Errorf("%s is not written as a component; give the entity's %s", c.Name, instead))
		}
	}
	return object.Items
}

func (r *reader) readRelation(v *jsontree.Value) relationSpec {
	spec, targets := relationSpec{Value: v}, v.Items
	if v.Kind != jsontree.List && v.Kind != jsontree.Null {
		targets = []jsontree.Value{*v}
	}
	switch {
	case v.Name == childOfName:
		r.fail(v.Key().Errorf(`%s is not written as a relation; put the entity among its parent's "children"`, v.Name))
	case v.Name == attachedToName && len(targets) > 1:
		r.fail(targets[1].Errorf("%s can have only one target", v.Name))
	default:
		spec.edges = readEach(r, targets, r.readEdge)
		if r.err != nil {
			r.err = fmt.Errorf("relation %s: %w", jsontree.Quote(v.Name), r.err)
		}
	}
	return spec
}

func (r *reader) readEdge(v *jsontree.Value) (e edgeSpec) {
	if v.Kind == jsontree.String {
		return edgeSpec{target: v}
	}
	if v.Kind != jsontree.Object {
		r.fail(v.Expected(`a path, or an object with a "target"`))
	}
	r.members(v, "an edge", edgeFields, func(member *jsontree.Value) {
		if member.Name == "data" {
			e.data = member
		} else {
			e.target = r.expect(member, jsontree.String, "a path")
		}
	})
	if e.target == nil {
		r.fail(v.Errorf(`the edge has no "target"`))
	}
	return e
}

func (r *reader) readSocket(v *jsontree.Value) socketSpec {
	spec := socketSpec{Value: v}
	if v.Kind != jsontree.Null {
		r.members(v, "a socket", poseFields, func(member *jsontree.Value) { r.fail(spec.pose.read(member)) })
	}
	return spec
}

func (r *reader) readInclude(v *jsontree.Value) *includeSpec {
	include, file := &includeSpec{}, v
	if v.Kind == jsontree.Object {
		r.members(v, "an include", includeFields, func(member *jsontree.Value) {
			switch {
			case member.Name == "file":
				file = r.expect(member, jsontree.String, "the name of a file")
			case member.Kind == jsontree.Number:
				index, err := member.Uint(31)
				r.fail(inMember(member, err))
				include.choice = choice{byIndex: true, index: int(index)}
			default:
				r.expect(member, jsontree.String, "the index or the name of a glTF scene")
				include.choice = choice{byName: true, name: member.Text}
			}
		})
	} else {
		r.expect(v, jsontree.String, `the name of a file, or an object with a "file"`)
	}
	if strings.TrimSpace(file.Text) == "" {
		r.fail(v.Errorf("the include names no file"))
	}
	include.file, include.offset = file.Text, file.Offset
	return include
}

func (r *reader) readOverride(v *jsontree.Value) overrideSpec {
	if v.Kind == jsontree.Null {
		return overrideSpec{Value: v}
	}
	return overrideSpec{v, r.readEntity(v, "an override", overrideFields)}
}
