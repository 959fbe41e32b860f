package change

import "hash/maphash"

// signature stands in for a large value that is not kept. It is an eighth of the size, and tells which blocks of
// a later value are unchanged.
type signature struct {
	size int
	// hashes has one for each block, of which the last may be short. Their seed is secret, so nobody can
	// make two blocks collide, and it has no bearing on the patch.
	hashes []uint64
}

const (
	blockSize = 64
	// A patch looks for a lost block within searchRange bytes of its place, up to maxSearches times.
	searchRange, maxSearches = 256, 8
)

// renew makes it the signature of a value.
func (g *signature) renew(seed maphash.Seed, value []byte) {
	blocks := (len(value) + blockSize - 1) / blockSize
	if blocks > cap(g.hashes) || blocks < cap(g.hashes)/2 {
		g.hashes = make([]uint64, blocks)
	}
	g.size, g.hashes = len(value), g.hashes[:blocks]
	for n := range g.hashes {
		g.hashes[n] = maphash.Bytes(seed, value[n*blockSize:][:g.lengthOf(n)])
	}
}

func (g *signature) lengthOf(block int) int { return min(blockSize, g.size-block*blockSize) }

// hasAt reports whether a value has one of the blocks at an offset.
func (g *signature) hasAt(seed maphash.Seed, value []byte, block, at int) bool {
	end := at + g.lengthOf(block)
	return at >= 0 && end <= len(value) && maphash.Bytes(seed, value[at:end]) == g.hashes[block]
}

// matches reports whether it is the signature of a value.
func (g *signature) matches(seed maphash.Seed, value []byte) bool {
	for n := range g.hashes {
		if !g.hasAt(seed, value, n, n*blockSize) {
			return false
		}
	}
	return len(value) == g.size
}

// addSplices appends the patch from the value that it stands for to another.
func (g *signature) addSplices(p *Patches, seed maphash.Seed, after []byte) {
	s := splicer{Patches: p, after: after, spare: g.size}
	// The stretch in hand is after[start:end], and lies later by shift in the old value.
	var start, end, shift, missed, searches int
	for block := range g.hashes {
		from := block * blockSize
		fits := func(shift int) bool { return from-shift >= end && g.hasAt(seed, after, block, from-shift) }
		next, found := shift, fits(shift)
		if !found {
			next, found = g.size-len(after), fits(g.size-len(after))
		}
		if !found && missed >= 2 && searches < maxSearches {
			searches++
			for step := 1; step <= 2*searchRange && !found; step++ {
				next = shift + (step>>1 ^ -(step & 1))
				found = fits(next)
			}
		}
		if !found {
			missed++
			continue
		}
		if next != shift || from-next != end {
			s.keep(start, shift, end-start)
			start, shift = from-next, next
		}
		end, missed = from-next+g.lengthOf(block), 0
	}
	s.keep(start, shift, end-start)
	s.end()
}
