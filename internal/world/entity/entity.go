package entity

import (
	"strconv"
	"strings"
)

const (
	generationBits = 21

	// GhostShift is where in an index the bits start by which a game with a grid marks the ids of ghosts.
	GhostShift = 28

	// MaxGeneration is the last generation of a slot, which is then retired.
	MaxGeneration = 1<<generationBits - 1
)

// Entity is a 32-bit index above a 21-bit generation. Zero means none.
type Entity uint64

// New returns the id with the given parts.
func New(index, generation uint32) Entity {
	return Entity(index)<<generationBits | Entity(generation)
}

// Index returns the number of the entity's slot. No two living entities of a
// world share one, so it can index a slice of side data.
func (e Entity) Index() uint32 { return uint32(e >> generationBits) }

// Generation tells apart the entities that have used one slot.
func (e Entity) Generation() uint32 { return uint32(e) & MaxGeneration }

// String returns the index and generation, as in "12v3", or "none".
func (e Entity) String() string {
	if e == 0 {
		return "none"
	}
	return strconv.FormatUint(uint64(e>>generationBits), 10) + "v" + strconv.Itoa(int(e.Generation()))
}

// Max is the highest id.
const Max = 1<<(32+generationBits) - 1

// Parse reads an id, other than zero, as String writes it or as a plain number.
func Parse(text string) (Entity, bool) {
	if index, generation, ok := strings.Cut(text, "v"); ok {
		i, badIndex := strconv.ParseUint(index, 10, 32)
		g, badGeneration := strconv.ParseUint(generation, 10, generationBits)
		return New(uint32(i), uint32(g)), badIndex == nil && badGeneration == nil && i != 0
	}
	n, err := strconv.ParseUint(text, 10, 64)
	return Entity(n), err == nil && n <= Max && Entity(n).Index() != 0
}
