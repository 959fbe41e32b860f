package gltf

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// checkSyntax returns an error unless text, which has no trailing space, is a JSON object that begins at start.
func checkSyntax(text []byte, start int) *Error {
	switch {
	case len(text) == 0:
		return errorAt(0, "the file holds no JSON")
	case startsWithAny(text[start:], "//", "/*", "```"):
		return errorAt(start, "bad JSON: %s", commonMistake(text, start))
	case start == len(text) || text[start] != '{':
		return errorAt(start, `this is not a glTF file, which starts with "{" or a GLB header`)
	case json.Valid(text):
		return nil
	}

	var syntax *json.SyntaxError
	err := json.Unmarshal(text, new(struct{}))
	if !errors.As(err, &syntax) || strings.Contains(err.Error(), "unexpected end") {
		return errorAt(len(text), "the JSON is cut short")
	}
	at := max(int(syntax.Offset)-1, 0)
	switch mistake := commonMistake(text, at); {
	case mistake != "":
		return errorAt(at, "bad JSON: %s", mistake)
	case at == len(text)-1 && strings.Contains(err.Error(), "character ' '"):
		// The scanner ends an unfinished number or word with a space of its own.
		return errorAt(len(text), "the JSON is cut short")
	case text[at] >= 0x80:
		// The scanner would quote one byte of the character as if it were Latin-1.
		return errorAt(at, "bad JSON: this character is allowed only inside a string")
	}
	return errorAt(at, "bad JSON: %v", err)
}

// commonMistake names the mistake at text[at], where the syntax first fails, if it is
// one that editing by hand or a careless exporter often makes. Otherwise it
// returns "".
func commonMistake(text []byte, at int) string {
	before := bytes.TrimRight(text[:at], " \t\r\n")
	switch {
	case startsWithAny(text[at:], "//", "/*"):
		return "comments are not allowed"
	case startsWithAny(text[at:], "```"):
		return "a Markdown code fence is not allowed; remove the lines with ```"
	case startsWithAny(text[at:], "}", "]") && bytes.HasSuffix(before, []byte(",")):
		return "a comma is not allowed after the last item"
	case startsWithAny(text[at:], "NaN", "Infinity"):
		return "NaN and Infinity are not allowed; a number must be finite"
	}
	return ""
}

func startsWithAny(text []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) })
}
