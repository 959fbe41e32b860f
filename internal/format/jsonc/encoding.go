package jsonc

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/orrery/orrery/internal/value/jsontree"
)

// StripBOM returns a text without its byte-order mark, and as UTF-8 if that mark says UTF-16.
func StripBOM(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad UTF-16 becomes U+FFFD, and is no error
	return text
}

// Decode returns the text of a file as UTF-8 with no byte-order mark, in which
// each line ends in a line feed. With an [*jsontree.Error] it still returns as much text as
// it has, which reaches the error. It does not change data.
func Decode(data []byte) (text []byte, err error) {
	text = bytes.TrimLeft(StripBOM(data), "\ufeff")
	if bytes.IndexByte(text, '\r') >= 0 {
		// A lone carriage return must end a comment, which would hide what follows.
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return text, jsontree.ErrorAt(at, "the text has a zero byte, as UTF-32 has and UTF-16 with no byte-order mark; save the file as UTF-8")
	}
	return text, checkUTF8(text)
}

func checkUTF8(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	_, at, _ := transform.Bytes(encoding.UTF8Validator, text) // it stops at the first bad byte
	return jsontree.ErrorAt(at, "the byte 0x%02X is not UTF-8; save the file as UTF-8", text[at])
}

// Position returns the line and the column of an offset, from 1 and in characters.
func Position(text []byte, offset int) (line, column int) {
	before := text[:min(offset, len(text))]
	return 1 + bytes.Count(before, []byte("\n")), 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
}
