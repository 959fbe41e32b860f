package replicator

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/world/bitset"
)

// Slots are handled 64 at a time. A uint32 called at is the number of such a page of slots, and a uint64 has a bit
// for each slot of one page.

func bitOf(i uint32) uint64 { return 1 << (i & 63) }

// lowest returns the first of some slots of a page.
func lowest(at uint32, slots uint64) uint32 { return at<<6 + uint32(bits.TrailingZeros64(slots)) }

// rank returns how many of some slots of a page come before slot i.
func rank(slots uint64, i uint32) int { return bits.OnesCount64(slots & (bitOf(i) - 1)) }

// each yields some slots of a page, lowest first.
func each(at uint32, slots uint64) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for rest := slots; rest != 0; rest &= rest - 1 {
			if !yield(lowest(at, rest)) {
				return
			}
		}
	}
}

// withBit returns some slots of a page, with or without slot i.
func withBit(slots uint64, i uint32, on bool) uint64 {
	if on {
		return slots | bitOf(i)
	}
	return slots &^ bitOf(i)
}

// wordOf returns the members that a set has in one page.
func wordOf(set *bitset.Set, at uint32) uint64 {
	if words := set.Words(); int(at) < len(words) {
		return words[at]
	}
	return 0
}

// wordsOf yields the members of a set, a page at a time. The loop may add to the set.
func wordsOf(set *bitset.Set) iter.Seq2[uint32, uint64] {
	return func(yield func(uint32, uint64) bool) {
		for at, ok := set.NextWord(0); ok; at, ok = set.NextWord(at + 1) {
			if !yield(at, set.Words()[at]) {
				return
			}
		}
	}
}

// addWord adds some slots of a page to a set. There may be none.
func addWord(set *bitset.Set, at uint32, slots uint64) {
	if slots != 0 {
		set.AddWord(at, slots)
	}
}

func setMember(set *bitset.Set, i uint32, member bool) {
	if member {
		set.Add(i)
	} else {
		set.Remove(i)
	}
}

// word is some slots of one page.
type word struct {
	at    uint32
	slots uint64
}

// sparse is a set of slots whose memory does not depend on how high they are: its words that are not empty, in order.
type sparse []word

func (s sparse) search(at uint32) (position int, found bool) {
	low, high := 0, len(s)
	for low < high {
		if middle := (low + high) / 2; s[middle].at < at {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(s) && s[low].at == at
}

func (s sparse) word(at uint32) uint64 {
	if n, found := s.search(at); found {
		return s[n].slots
	}
	return 0
}

func (s sparse) has(i uint32) bool { return s.word(i>>6)&bitOf(i) != 0 }

func (s *sparse) add(i uint32) {
	n, found := s.search(i >> 6)
	if !found {
		*s = slices.Insert(*s, n, word{at: i >> 6})
	}
	(*s)[n].slots |= bitOf(i)
}

func (s *sparse) remove(at uint32, slots uint64) {
	n, found := s.search(at)
	if !found {
		return
	}
	(*s)[n].slots &^= slots
	if (*s)[n].slots == 0 {
		*s = slices.Delete(*s, n, n+1)
	}
}

// replace gives s the members of a set, and appends the slots that have come or gone to differences.
func (s *sparse) replace(set *bitset.Set, differences []word) []word {
	old := *s
	for at, slots := range wordsOf(set) {
		for ; len(old) > 0 && old[0].at < at; old = old[1:] {
			differences = append(differences, old[0])
		}
		if len(old) > 0 && old[0].at == at {
			slots, old = slots^old[0].slots, old[1:]
		}
		if slots != 0 {
			differences = append(differences, word{at, slots})
		}
	}
	differences = append(differences, old...)
	*s = appendWords((*s)[:0], set)
	return differences
}

func appendWords(dst []word, set *bitset.Set) []word {
	for at, slots := range wordsOf(set) {
		dst = append(dst, word{at, slots})
	}
	return dst
}

// emptied returns a scratch slice to fill again. It gives up the memory of a large one that was mostly unused.
func emptied[S ~[]T, T any](used S) S {
	if cap(used) > 1<<12 && len(used) < cap(used)/8 {
		return nil
	}
	return used[:0]
}
