package jsontree

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// lineWidth is about how long a list or an object may be and stay on one line.
	lineWidth = 72
	// maxIndent keeps the text of a deep tree linear in its size.
	maxIndent = 40
)

// Print returns v as standard JSON, indented, with a final line feed.
func (v *Value) Print() []byte { return append(v.appendTo(nil, 0), '\n') }

func (v *Value) appendTo(out []byte, depth int) []byte {
	switch v.Kind {
	case Null:
		return append(out, "null"...)
	case Bool, Number:
		return append(out, v.Text...)
	case String:
		return appendString(out, v.Text)
	}
	brackets := "[]"
	if v.Kind == Object {
		brackets = "{}"
	}
	// A pose's numbers stay together, however long.
	inline := v.roomAfter(lineWidth) >= 0 || v.Kind == List && len(v.Items) <= 4 && v.Items[0].Kind == Number
	out = append(out, brackets[0])
	for i := range v.Items {
		if i > 0 {
			out = append(out, ',')
		}
		if !inline {
			out = appendLine(out, depth+1)
		} else if i > 0 {
			out = append(out, ' ')
		}
		if v.Kind == Object {
			out = append(appendString(out, v.Items[i].Name), ": "...)
		}
		out = v.Items[i].appendTo(out, depth+1)
	}
	if !inline {
		out = appendLine(out, depth)
	}
	return append(out, brackets[1])
}

// roomAfter returns how much of the room on a line is left after v, or less than zero if v does not fit.
func (v *Value) roomAfter(room int) int {
	room -= len(v.Text) + 2
	for i := 0; i < len(v.Items) && room >= 0; i++ {
		if v.Kind == Object {
			room -= len(v.Items[i].Name) + 4
		}
		room = v.Items[i].roomAfter(room)
	}
	return room
}

func appendLine(out []byte, depth int) []byte {
	return append(append(out, '\n'), strings.Repeat(" ", 2*min(depth, maxIndent))...)
}

func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case unicode.IsControl(r) || r == '\u2028' || r == '\u2029':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}
