package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/value/codec"
)

// maxTuple is the longest array whose length is part of its type.
const maxTuple = 16

// module is the TypeScript that has been written so far.
type module struct {
	text  []byte
	taken map[string]bool
	// client is what the module imports.
	client string
	// untyped makes it JavaScript. The types still reserve their names, so that the descriptors' are the same.
	untyped bool
	// predictor serves the WebAssembly module beside this one, or is nil.
	predictor http.Handler
}

func newModule(options []Option) *module {
	m := &module{client: "@orrery/client", taken: map[string]bool{"ReadonlyMap": true}}
	for _, option := range options {
		if option.apply != nil {
			option.apply(m)
		}
	}
	return m
}

// typed returns text that only TypeScript can read, or nothing.
func (m *module) typed(text string) string {
	if m.untyped {
		return ""
	}
	return text
}

func (m *module) printf(format string, args ...any) { m.text = fmt.Appendf(m.text, format, args...) }

// declare writes a schema's type. Its parts are spelled out in place, but for those that lead back to
// themselves, which get declarations of their own.
func (m *module) declare(name string, root *codec.Schema) {
	names, order := typeNames{root: name}, []*codec.Schema{root}
	inside := map[*codec.Schema]bool{} // false once a part has been left
	var visit func(s *codec.Schema)
	visit = func(s *codec.Schema) {
		if open, met := inside[s]; met || s == nil {
			if open && names[s] == "" {
				names[s] = m.reserve(name + "Part")
				order = append(order, s)
			}
			return
		}
		inside[s] = true
		visit(s.Key)
		visit(s.Elem)
		for _, f := range s.Fields {
			visit(f.Schema)
		}
		inside[s] = false
	}
	visit(root)

	if m.untyped {
		return
	}
	for _, s := range order {
		if s.Kind != codec.Struct || s.IsTag() {
			m.printf("\nexport type %s = %s;\n", names[s], names.literal(s))
		} else {
			m.printf("\nexport interface %s {\n  %s;\n}\n", names[s], strings.Join(names.fields(s), ";\n  "))
		}
	}
}

// typeNames holds the names of the parts that have declarations.
type typeNames map[*codec.Schema]string

func (names typeNames) reference(s *codec.Schema) string {
	if name := names[s]; name != "" {
		return name
	}
	return names.literal(s)
}

func (names typeNames) fields(s *codec.Schema) (fields []string) {
	for _, f := range s.Fields {
		fields = append(fields, fmt.Sprintf("readonly %s: %s", f.Name, names.reference(f.Schema)))
	}
	return fields
}

// literal spells out the type of a schema. It must agree with readValue in src/wire/value.ts.
func (names typeNames) literal(s *codec.Schema) string {
	switch s.Kind {
	case codec.Bool:
		return "boolean"
	case codec.Int64, codec.Uint64:
		return "bigint"
	case codec.Complex64, codec.Complex128:
		return "orrery.Complex"
	case codec.Entity:
		return "orrery.Entity"
	case codec.Time:
		return "orrery.Time"
	case codec.String, codec.Text:
		return "string"
	case codec.Binary:
		return "orrery.Bytes"
	case codec.Array, codec.Slice:
		return names.list(s)
	case codec.Map:
		return fmt.Sprintf("ReadonlyMap<%s, %s>", names.reference(s.Key), names.reference(s.Elem))
	case codec.Pointer:
		return strings.TrimSuffix(names.reference(s.Elem), " | null") + " | null"
	case codec.Struct:
		if s.IsTag() {
			return "orrery.Empty"
		}
		return "{ " + strings.Join(names.fields(s), "; ") + " }"
	default:
		return "number"
	}
}

func (names typeNames) list(s *codec.Schema) string {
	switch element := names.reference(s.Elem); {
	case s.Kind == codec.Slice && s.Elem.Kind == codec.Uint8:
		return "orrery.Bytes"
	case s.Kind == codec.Array && s.Len <= maxTuple:
		return "readonly [" + strings.Join(slices.Repeat([]string{element}, s.Len), ", ") + "]"
	case strings.HasPrefix(element, "readonly ") || strings.HasSuffix(element, " | null"):
		return "readonly (" + element + ")[]"
	default:
		return "readonly " + element + "[]"
	}
}
