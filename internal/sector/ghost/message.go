package ghost

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/search"
)

// This file has the bytes that cells send each other. Mail is any number of messages, each of which is a
// subscription or an update. An update is a header, a list of kinds if it is number 0, and the length and bytes of its operations.

// header starts a message. A subscription has only the fields up to stream.
type header struct {
	isUpdate bool
	// toward leads from the subscriber to the owner.
	toward rules.Direction
	// stream is chosen by the subscriber, and epoch by the owner when it first hears of that. Both only rise.
	stream, epoch uint64
	number        uint64
	// boot changes when the owner is loaded again.
	boot uint64
	// sent is the owner's time, by its host's clock.
	sent time.Time
}

func (h *header) append(dst []byte) []byte {
	dst = wire.AppendUvarint(append(wire.AppendBool(dst, h.isUpdate), byte(h.toward)), h.stream)
	if !h.isUpdate {
		return dst
	}
	dst = wire.AppendUvarint(wire.AppendUvarint(wire.AppendUvarint(dst, h.epoch), h.number), h.boot)
	return binary.AppendVarint(dst, h.sent.UnixNano())
}

func readHeader(r *wire.Reader) header {
	h := header{isUpdate: r.Bool(), toward: rules.Direction(r.Byte()), stream: r.Uvarint()}
	if h.toward >= rules.Directions || h.toward == rules.Centre {
		r.Damaged("it has the direction %d", h.toward)
	}
	if h.isUpdate {
		h.epoch, h.number, h.boot, h.sent = r.Uvarint(), r.Uvarint(), r.Uvarint(), time.Unix(0, r.Varint())
	}
	return h
}

// The operations. Each has the id of an entity, in eight bytes, and then what its comment says.
const (
	opBirth    byte = iota + 1 // bodies. The entity has no values but those that follow
	opMove                     // bodies
	opSet                      // a kind's number, and its value
	opRemove                   // a kind's number
	opGone                     // nothing
	opLeft                     // the cell that it has left for
	opWas                      // a cell, the id that it has had there, and replacement.pending
	opShown                    // a player who has come to see it
	opHidden                   // a player who no longer does
	opComplete                 // nothing, and no id: the stream has told of all that there is
)

func appendOp(dst []byte, op byte, e core.Entity) []byte {
	return binary.LittleEndian.AppendUint64(append(dst, op), uint64(e))
}

func readID(r *wire.Reader) core.Entity {
	data := r.Take(8)
	if len(data) < 8 {
		return 0
	}
	id := binary.LittleEndian.Uint64(data)
	if _, _, isGhost := rules.SplitGhost(core.Entity(id)); id > entity.Max || isGhost {
		r.Damaged("it has the id %d", id)
	}
	return core.Entity(id)
}

func appendCell(dst []byte, c rules.Cell) []byte {
	return wire.AppendCount(wire.AppendCount(dst, c.Column), c.Row)
}

func readCell(r *wire.Reader) rules.Cell { return rules.Cell{Column: r.Int(), Row: r.Int()} }

func appendOrigin(dst []byte, o origin) []byte {
	return binary.LittleEndian.AppendUint64(appendCell(dst, o.cell), uint64(o.entity))
}

func readOrigin(r *wire.Reader) origin { return origin{readCell(r), readID(r)} }

// A body is a byte of these flags, its position, and then the parts that they name. Of an entity's two bodies the
// second is the rounded one.
const (
	hasAxes byte = 1 << iota
	hasRadius
	hasBounds
	hasNextBody
)

func appendFloats(dst []byte, x, y, z float64) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
	dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(y))
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(z))
}

func readFloats(r *wire.Reader) (x, y, z float64) {
	data := r.Take(24)
	if len(data) < 24 {
		return 0, 0, 0
	}
	order := binary.LittleEndian
	return math.Float64frombits(order.Uint64(data)), math.Float64frombits(order.Uint64(data[8:])), math.Float64frombits(order.Uint64(data[16:]))
}

func appendBody(dst []byte, b *search.Body, flags byte) []byte {
	m, at := &b.Pose, len(dst)
	dst = appendFloats(append(dst, 0), m[0][3], m[1][3], m[2][3])
	if m[0][0] != 1 || m[1][1] != 1 || m[2][2] != 1 || m[0][1] != 0 || m[0][2] != 0 || m[1][0] != 0 || m[1][2] != 0 || m[2][0] != 0 || m[2][1] != 0 {
		flags |= hasAxes
		for row := range m {
			dst = appendFloats(dst, m[row][0], m[row][1], m[row][2])
		}
	}
	if b.Radius > 0 {
		flags |= hasRadius
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(b.Radius))
	}
	if b.HasBounds {
		flags |= hasBounds
		dst = appendFloats(dst, b.Bounds.Min.X, b.Bounds.Min.Y, b.Bounds.Min.Z)
		dst = appendFloats(dst, b.Bounds.Max.X, b.Bounds.Max.Y, b.Bounds.Max.Z)
	}
	dst[at] = flags
	return dst
}

// readBody reports whether another follows.
func readBody(r *wire.Reader, b *search.Body) (more bool) {
	flags, m := r.Byte(), &b.Pose
	*b = search.Body{Pose: geom.Affine{{0: 1}, {1: 1}, {2: 1}}, HasBounds: flags&hasBounds != 0}
	m[0][3], m[1][3], m[2][3] = readFloats(r)
	if flags&hasAxes != 0 {
		for row := range m {
			m[row][0], m[row][1], m[row][2] = readFloats(r)
		}
	}
	if flags&hasRadius != 0 {
		b.Radius = math.Float64frombits(r.Fixed(8))
	}
	if b.HasBounds {
		b.Bounds.Min.X, b.Bounds.Min.Y, b.Bounds.Min.Z = readFloats(r)
		b.Bounds.Max.X, b.Bounds.Max.Y, b.Bounds.Max.Z = readFloats(r)
	}
	return flags&hasNextBody != 0
}
