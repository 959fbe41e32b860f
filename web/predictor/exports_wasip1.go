package predictor

import (
	"bytes"
	"slices"

	"github.com/orrery/orrery/web/internal/bridge"
)

// buffer holds a call, which the page writes, and then its reply, which the page reads.
var buffer []byte

//go:wasmexport orrery_version
func version() int32 { return bridge.Version }

// reserve returns the start of the buffer, which it makes at least that long. What the buffer holds stays.
//
//go:wasmexport orrery_buffer
func reserve(size int32) *byte {
	buffer = slices.Grow(buffer[:0], max(int(size), 1))
	return &buffer[:1][0]
}

// call answers the call of that size in the buffer, and returns the size of the reply.
//
//go:wasmexport orrery_call
func call(size int32) int32 {
	reply := answer(bytes.Clone(buffer[:size]))
	buffer = append(buffer[:0], reply...)
	return int32(len(buffer))
}
