package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// steersTerminal reports whether printing r could move the cursor, start an escape
// sequence or reorder the text around it.
func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// escapeText makes text from a file or an argument safe to print on one line.
func escapeText(text string) string {
	return replaceSteering(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

// marshalJSON is json.Marshal that also escapes the control characters that JSON
// allows in a string.
func marshalJSON(value any) (string, error) {
	data, err := json.Marshal(value)
	return replaceSteering(string(data), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }), err
}

// replaceSteering also turns each byte that is not UTF-8 into U+FFFD.
func replaceSteering(text string, escape func(rune) string) string {
	var safe strings.Builder
	safe.Grow(len(text))
	for _, r := range text {
		if steersTerminal(r) {
			safe.WriteString(escape(r))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
