package gltf

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	glbMagic        = "glTF"
	glbHeaderSize   = 12 // magic, version, length of the file
	chunkHeaderSize = 8  // length of the content, type
)

// jsonText returns a file's JSON as UTF-8, with no byte-order mark or padding.
func jsonText(data []byte) (text []byte, err *Error) {
	text, start := data, 0
	if bytes.HasPrefix(data, []byte(glbMagic)) {
		if text, err = jsonChunk(data); err != nil {
			return nil, err
		}
		start = glbHeaderSize + chunkHeaderSize
	}
	switch {
	case bytes.HasPrefix(text, []byte("\xff\xfe")):
		text, err = fromUTF16(text, start, binary.LittleEndian)
	case bytes.HasPrefix(text, []byte("\xfe\xff")):
		text, err = fromUTF16(text, start, binary.BigEndian)
	}
	return bytes.TrimRight(bytes.TrimPrefix(text, []byte("\ufeff")), "\x00 \t\r\n"), err
}

// jsonChunk checks every length in a GLB file and returns its first chunk.
func jsonChunk(data []byte) ([]byte, *Error) {
	number := func(at int) int64 { return int64(binary.LittleEndian.Uint32(data[at:])) }
	if len(data) < glbHeaderSize {
		return nil, errorAtByte(len(data), "the file is cut short inside the GLB header")
	}
	if version := number(4); version != 2 {
		return nil, errorAtByte(4, "GLB version %d is not supported, only version 2", version)
	}
	switch length := number(8); {
	case length > int64(len(data)):
		return nil, errorAtByte(8, "the file is cut short: its GLB header promises %d bytes, but it has %d", length, len(data))
	case length < int64(len(data)):
		return nil, errorAtByte(8, "the GLB header gives a length of %d bytes, but the file has %d", length, len(data))
	case length == glbHeaderSize:
		return nil, errorAtByte(glbHeaderSize, "the GLB file has no JSON chunk")
	}

	var text []byte
	for at := glbHeaderSize; at < len(data); {
		content := at + chunkHeaderSize
		if content > len(data) {
			return nil, errorAtByte(at, "the file ends inside the header of a GLB chunk")
		}
		if left := len(data) - content; number(at) > int64(left) {
			return nil, errorAtByte(at, "a GLB chunk claims %d bytes, but only %d are left", number(at), left)
		}
		end := content + int(number(at))
		switch first, kind := at == glbHeaderSize, string(data[at+4:content]); {
		case first && kind != "JSON":
			return nil, errorAtByte(at+4, "the first GLB chunk must be JSON, not %q", kind)
		case first:
			text = data[content:end]
		case kind == "JSON":
			return nil, errorAtByte(at+4, "the GLB file has a second JSON chunk")
		}
		at = end
	}
	return text, nil
}

// fromUTF16 converts text that begins at byte start of the file.
func fromUTF16(text []byte, start int, order binary.ByteOrder) ([]byte, *Error) {
	if len(text)%2 != 0 {
		return nil, errorAtByte(start+len(text)-1, "the UTF-16 text ends in the middle of a character")
	}
	out := make([]byte, 0, len(text)/2+utf8.UTFMax)
	for at := 0; at < len(text); at += 2 {
		r := rune(order.Uint16(text[at:]))
		if utf16.IsSurrogate(r) {
			var low rune
			if at+2 < len(text) {
				low = rune(order.Uint16(text[at+2:]))
			}
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return nil, errorAtByte(start+at, "the UTF-16 text has half of a surrogate pair")
			}
			at += 2
		}
		out = utf8.AppendRune(out, r)
	}
	return out, nil
}
