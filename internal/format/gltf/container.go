package gltf

import (
	"bytes"
	"encoding/binary"

	"github.com/orrery/orrery/internal/format/jsonc"
)

const (
	glbMagic        = "glTF"
	glbHeaderSize   = 12 // magic, version, length of the file
	chunkHeaderSize = 8  // length of the content, type
)

// jsonText returns a file's JSON as UTF-8, with no byte-order mark or padding.
func jsonText(data []byte) (_ []byte, err *Error) {
	if bytes.HasPrefix(data, []byte(glbMagic)) {
		data, err = jsonChunk(data)
	}
	return bytes.TrimRight(jsonc.StripBOM(data), "\x00 \t\r\n"), err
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
