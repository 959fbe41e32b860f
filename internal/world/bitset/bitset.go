package bitset

import (
	"iter"
	"math/bits"

	"github.com/orrery/orrery/internal/world/inline"
)

const levels = 3

// Set is a set of uint32. The zero value is empty and grows as needed.
type Set struct {
	level [levels][]uint64
}

// Has reports whether i is a member.
func (s *Set) Has(i uint32) bool {
	words := s.level[0]
	return int(i>>6) < len(words) && words[i>>6]&(1<<(i&63)) != 0
}

// Add makes i a member.
func (s *Set) Add(i uint32) { s.AddWord(i>>6, 1<<(i&63)) }

// AddWord adds 64*word+b for each bit b of mask, which must not be zero.
func (s *Set) AddWord(word uint32, mask uint64) {
	inline.Do(func() {
		if words := s.level[0]; int(word) < len(words) && words[word] != 0 {
			words[word] |= mask
		} else {
			s.fillWord(word, mask)
		}
	})
}

// AddAll adds the members of another set.
func (s *Set) AddAll(other *Set) {
	for word, ok := other.NextWord(0); ok; word, ok = other.NextWord(word + 1) {
		if members := other.level[0][word]; members != 0 {
			s.AddWord(word, members)
		}
	}
}

func (s *Set) fillWord(word uint32, mask uint64) {
	if int(word) >= len(s.level[0]) {
		s.grow(max(int(word)+1, 2*len(s.level[0])))
	}
	s.level[0][word] = mask
	for l := 1; l < levels; l++ {
		s.level[l][word>>6] |= 1 << (word & 63)
		word >>= 6
	}
}

func (s *Set) grow(words int) {
	for l := range s.level {
		grown := make([]uint64, words)
		copy(grown, s.level[l])
		s.level[l] = grown
		words = (words + 63) / 64
	}
}

// Remove takes i out of the set.
func (s *Set) Remove(i uint32) {
	if s.Has(i) {
		s.RemoveWord(i>>6, 1<<(i&63))
	}
}

// Flip adds i if it is no member, and otherwise removes it.
func (s *Set) Flip(i uint32) {
	inline.Innermost(func() {
		if words := s.level[0]; int(i>>6) < len(words) && words[i>>6]&^(1<<(i&63)) != 0 {
			words[i>>6] ^= 1 << (i & 63)
		} else {
			s.flipAlone(i)
		}
	})
}

// flipAlone is Flip where no other member is in the same word.
func (s *Set) flipAlone(i uint32) {
	if s.Has(i) {
		s.Remove(i)
	} else {
		s.Add(i)
	}
}

// RemoveWord removes 64*word+b for each bit b of mask. The word must have had
// a member at some time.
func (s *Set) RemoveWord(word uint32, mask uint64) {
	for l := range s.level {
		p := &s.level[l][word]
		*p &^= mask
		if *p != 0 {
			return
		}
		word, mask = word>>6, 1<<(word&63)
	}
}

// Words exposes level 0, valid until the next addition. A caller may clear
// bits in it; if that empties a word, NextWord still finds it until RemoveWord.
func (s *Set) Words() []uint64 { return s.level[0] }

// NextWord returns the position of the first non-zero word at or after from.
func (s *Set) NextWord(from uint32) (uint32, bool) {
	return s.next(1, from)
}

// Next returns the least member that is at least from.
func (s *Set) Next(from uint32) (uint32, bool) {
	return s.next(0, from)
}

func (s *Set) next(l int, from uint32) (uint32, bool) {
	words, word := s.level[l], from>>6
	if int(word) >= len(words) {
		return 0, false
	}
	if rest := words[word] >> (from & 63); rest != 0 {
		return from + uint32(bits.TrailingZeros64(rest)), true
	}
	word++
	if l+1 < levels {
		var ok bool
		word, ok = s.next(l+1, word)
		if !ok {
			return 0, false
		}
	}
	for ; int(word) < len(words); word++ {
		if words[word] != 0 {
			return word<<6 + uint32(bits.TrailingZeros64(words[word])), true
		}
	}
	return 0, false
}

// Clear empties the set in time proportional to its size.
func (s *Set) Clear() {
	for group, ok := s.next(2, 0); ok; group, ok = s.next(2, group+1) {
		for rest := s.level[1][group]; rest != 0; rest &= rest - 1 {
			s.level[0][group<<6+uint32(bits.TrailingZeros64(rest))] = 0
		}
		s.level[1][group] = 0
		s.level[2][group>>6] &^= 1 << (group & 63)
	}
}

// Len counts the members, in time proportional to them.
func (s *Set) Len() (n int) {
	for group, ok := s.next(2, 0); ok; group, ok = s.next(2, group+1) {
		for rest := s.level[1][group]; rest != 0; rest &= rest - 1 {
			n += bits.OnesCount64(s.level[0][group<<6+uint32(bits.TrailingZeros64(rest))])
		}
	}
	return n
}

// IsEmpty reports whether the set has no members.
func (s *Set) IsEmpty() bool {
	for _, summary := range s.level[levels-1] {
		if summary != 0 {
			return false
		}
	}
	return true
}

// All yields the members in ascending order. The loop must not change the set.
func (s *Set) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for word, ok := s.NextWord(0); ok; word, ok = s.NextWord(word + 1) {
			for rest := s.level[0][word]; rest != 0; rest &= rest - 1 {
				if !yield(word<<6 + uint32(bits.TrailingZeros64(rest))) {
					return
				}
			}
		}
	}
}

// AppendTo appends the members in ascending order.
func (s *Set) AppendTo(dst []uint32) []uint32 {
	for i := range s.All() {
		dst = append(dst, i)
	}
	return dst
}
