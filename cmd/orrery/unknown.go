package main

import (
	"fmt"
	"io"
	"strings"
)

// omissions is what a scene file names and a command cannot supply. Scripts depend
// on the JSON names.
type omissions struct {
	Components []string `json:"unknown_components,omitempty"`
	Relations  []string `json:"unknown_relations,omitempty"`
	Keys       []string `json:"outside_keys,omitempty"`
}

// write prints a line for each list that is not empty.
func (o omissions) write(out io.Writer, prefix string) {
	for _, list := range []struct {
		title string
		names []string
	}{{"components with no type here", o.Components}, {"relations with no type here", o.Relations}, {"keys outside the scene", o.Keys}} {
		if len(list.names) > 0 {
			fmt.Fprintf(out, "%s%s: %s\n", prefix, list.title, escapeText(strings.Join(list.names, ", ")))
		}
	}
}
