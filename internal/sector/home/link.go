package home

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/value/wire"
)

const idSize = 12

// id is the start of the SHA-256 of a blob, or of a player's id. Zero is none.
type id [idSize]byte

func idOf(data []byte) id {
	sum := sha256.Sum256(data)
	return id(sum[:idSize])
}

// blobPrefix sorts after the ids of checkpoints, which begin with a digit.
const blobPrefix = "parked-"

// name returns the id under which a blob is in the store.
func (i id) name() string { return blobPrefix + hex.EncodeToString(i[:]) }

// IsBlob reports whether the id of a checkpoint in a store is that of a blob.
func IsBlob(name string) bool { return strings.HasPrefix(name, blobPrefix) }

// Link is one blob of a parked avatar.
type Link struct {
	Player string
	// Sequence is that of the home's last record before it. So a blob that has been dropped is never made again.
	Sequence uint64
	// Places has, in the first link, the sector where the avatar was, and perhaps the one that it had come from.
	Places []string
	// Lead is how far the time of its timers is ahead of the home's, which a wrong clock does not move.
	Lead time.Duration
	// Parcel is as package handoff has it: a tree, timers that have followed that, or a letter.
	Parcel []byte
	// Contents is what the parcel holds.
	Contents handoff.Contents

	previous id
	// letters and bytes measure the mail in the chain up to and including this link.
	letters, bytes int
}

// linkFormat is the first byte of a blob.
const linkFormat = 1

func (l *Link) encode() []byte {
	dst := wire.AppendString(append([]byte{linkFormat}, l.previous[:]...), l.Player)
	dst = wire.AppendCount(wire.AppendCount(wire.AppendUvarint(dst, l.Sequence), l.letters), l.bytes)
	dst = binary.AppendVarint(wire.AppendStrings(dst, l.Places), int64(l.Lead))
	return append(dst, l.Parcel...)
}

// ReadLink reads a blob.
func ReadLink(types *change.TypeCache, blob []byte) (l Link, err error) {
	r := wire.NewReader(blob)
	if format := r.Byte(); format != linkFormat {
		r.Damaged("its format is %d", format)
	}
	copy(l.previous[:], r.Take(idSize))
	l.Player, l.Sequence, l.letters, l.bytes = r.Text(), r.Uvarint(), r.Int(), r.Int()
	l.Places, l.Lead = r.Strings(), time.Duration(r.Varint())
	l.Parcel = r.Take(r.Len())
	if err := r.End(); err != nil {
		return l, err
	}
	l.Contents, err = handoff.Open(types, l.Parcel)
	if err == nil && (l.Contents.Original != nil) != (l.previous == id{}) {
		err = fmt.Errorf("%w: the first link of a chain, and no other, must have a tree", wire.ErrDamaged)
	}
	return l, err
}
