package scene_test

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/orrery/orrery/scene"
)

//go:embed scene.schema.json
var schemaText []byte

type object = map[string]any

var schema = sync.OnceValue(func() (s object) {
	if err := json.Unmarshal(schemaText, &s); err != nil {
		panic(err)
	}
	return s
})

func definition(name string) object {
	if name == "" {
		return schema()
	}
	return schema()["definitions"].(object)[name].(object)
}

func allowedBySchema(t *testing.T, text string) bool {
	t.Helper()
	var value any
	must(t, json.Unmarshal([]byte(text), &value))
	return allows(schema(), value)
}

// allows checks a value against the keywords that the schema uses, and panics on any other.
func allows(rule, value any) bool {
	keywords, ok := rule.(object)
	if !ok {
		return rule != false
	}
	for keyword, argument := range keywords {
		if !satisfies(keywords, keyword, argument, value) {
			return false
		}
	}
	return true
}

func satisfies(rule object, keyword string, argument, value any) bool {
	members, isObject := value.(object)
	items, isList := value.([]any)
	number, isNumber := value.(float64)
	text, isText := value.(string)
	lacks := func(name any) bool { _, has := members[name.(string)]; return !has }
	properties, _ := rule["properties"].(object)
	switch keyword {
	case "$schema", "title", "description", "definitions", "allowComments", "allowTrailingCommas":
		return true
	case "$ref":
		return allows(definition(strings.TrimPrefix(argument.(string), "#/definitions/")), value)
	case "type":
		return map[any]bool{"object": isObject, "array": isList, "number": isNumber, "string": isText, "null": value == nil,
			"integer": isNumber && number == math.Trunc(number)}[argument]
	case "const":
		return isNumber && argument == number
	case "not":
		return !allows(argument, value)
	case "anyOf":
		return slices.ContainsFunc(argument.([]any), func(rule any) bool { return allows(rule, value) })
	case "required":
		return !isObject || !slices.ContainsFunc(argument.([]any), lacks)
	case "items":
		return !slices.ContainsFunc(items, func(item any) bool { return !allows(argument, item) })
	case "minItems":
		return !isList || float64(len(items)) >= argument.(float64)
	case "maxItems":
		return float64(len(items)) <= argument.(float64)
	case "minLength":
		return !isText || float64(len(text)) >= argument.(float64)
	case "minimum":
		return !isNumber || number >= argument.(float64)
	case "properties", "additionalProperties", "dependencies":
	default:
		panic("unknown keyword " + keyword)
	}
	for name, member := range members {
		own, listed := properties[name]
		if keyword == "properties" && listed && !allows(own, member) || keyword == "additionalProperties" && !listed && !allows(argument, member) {
			return false
		}
		if keyword == "dependencies" {
			if needs, _ := argument.(object)[name].([]any); slices.ContainsFunc(needs, lacks) {
				return false
			}
		}
	}
	return true
}

func TestTheSchemaListsTheReadersFields(t *testing.T) {
	for name, fields := range scene.Fields {
		if got := slices.Sorted(maps.Keys(definition(name)["properties"].(object))); !slices.Equal(got, slices.Sorted(slices.Values(fields))) {
			t.Errorf("the schema gives %q the fields %v, and the reader %v", name, got, fields)
		}
	}
}

// Each field gets a value of each shape. "x" is at once a file, a path, a socket and a glTF scene.
func TestTheSchemaAndTheReaderAgree(t *testing.T) {
	values := []string{
		`null`, `true`, `1`, `-1`, `0.5`, `"x"`, `{}`, `[]`, `[1]`, `[1,2]`, `[1,2,3]`, `[1,2,3,4]`, `[1,2,3,4,5]`, `["x","x","x"]`, `[{}]`, `[null]`,
		`{"x":{}}`, `{"x":"x"}`, `{"x":["x"]}`, `{"x":[1]}`, `{"x":{"target":"x"}}`, `{"x":{"scale":1}}`, `{"x":{"euler":[1,1,1],"rotation":[1,1,1,1]}}`,
		`{"file":"x"}`, `{"hierarchy.Name":"x"}`, `{"transform.Local":{}}`, `{"transform.Sockets":{}}`, `{"ChildOf":"x"}`,
	}
	places := map[string]string{
		"":         `{%s}`,
		"entity":   list(`{"sockets":{"x":{}},"children":[{%s}]}`),
		"override": list(`{"sockets":{"x":{}},"include":"x","overrides":{"x":{%s}}}`),
		"pose":     list(`{"sockets":{"x":{%s}}}`),
		"include":  list(`{"include":{%s}}`),
		"edge":     list(`{"include":"x","relations":{"Likes":{%s}}}`),
	}
	beside := map[string][2]string{"": {"entities", "[]"}, "entity": {"include", `"x"`}, "include": {"file", `"x"`}, "edge": {"target", `"x"`}}
	model := `{"asset":{"version":"2.0"},"scenes":[{"name":"x","nodes":[0,2,3]},{}],
		"nodes":[{"name":"x","children":[1]},{"name":"x"},{"name":"transform.Local"},{"name":"transform.Sockets"}]}`
	for name, fields := range scene.Fields {
		for _, field := range append(slices.Clone(fields), "other") {
			for _, value := range values {
				members := fmt.Sprintf("%q:%s", field, value)
				if other := beside[name]; other[0] != "" && other[0] != field {
					members += fmt.Sprintf(",%q:%s", other[0], other[1])
				}
				text := fmt.Sprintf(places[name], members)
				if _, err := (files{"a.json": text, "x": model}).load(); (err == nil) != allowedBySchema(t, text) {
					t.Errorf("the schema disagrees with the reader (%v) on %s", err, text)
				}
			}
		}
	}
}
