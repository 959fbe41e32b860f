package jsonc

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

// Decode returns the text of a file as UTF-8 with no byte-order mark, in which
// each line ends in a line feed. With an [*Error] it still returns as much text as
// it has, which reaches the fault. It does not change data.
func Decode(data []byte) (text []byte, err error) {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	switch text = data; {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return nil, errorAt(0, "the file is UTF-32; save it as UTF-8")
	case starts("\xff\xfe"), len(data) > 1 && data[0] != 0 && data[1] == 0:
		text, err = fromUTF16(data, binary.LittleEndian)
	case starts("\xfe\xff"), len(data) > 1 && data[0] == 0 && data[1] != 0:
		text, err = fromUTF16(data, binary.BigEndian)
	}
	text = bytes.TrimLeft(text, "\ufeff")
	if bytes.IndexByte(text, '\r') >= 0 {
		// A lone carriage return must end a comment, which would hide what follows.
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	if err != nil {
		return text, errorAt(len(text), "%w", err)
	}
	return text, checkUTF8(text)
}

func checkUTF8(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			return errorAt(at, "the byte 0x%02X is not UTF-8; save the file as UTF-8", text[at])
		}
		at += size
	}
}

func fromUTF16(data []byte, order binary.ByteOrder) ([]byte, error) {
	text := make([]byte, 0, len(data)/2)
	for ; len(data) > 1; data = data[2:] {
		r := rune(order.Uint16(data))
		if utf16.IsSurrogate(r) {
			var low rune
			if len(data) > 3 {
				data = data[2:]
				low = rune(order.Uint16(data))
			}
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return text, errorAt(0, "the UTF-16 text has half of a surrogate pair")
			}
		}
		text = utf8.AppendRune(text, r)
	}
	if len(data) > 0 {
		return text, errorAt(0, "the UTF-16 text ends in the middle of a character")
	}
	return text, nil
}
