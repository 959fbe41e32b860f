package main

// random is the SplitMix64 generator. entt/baseline.cpp has the same one and draws from
// it in the same order, so both sides get the same work.
type random uint64

const (
	seedValues random = iota + 1
	seedShuffle
	seedReparent
	seedPoses
	seedChanges
)

const golden = 0x9e3779b97f4a7c15

func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (r *random) next() uint64 {
	*r += golden
	return scramble(uint64(*r))
}

func (r *random) below(n int) int { return int(r.next() % uint64(n)) }

// signed returns a number in [-1, 1). No step of it rounds.
func (r *random) signed() float64 { return float64(r.next()>>11)/(1<<52) - 1 }

func shuffle[T any](r *random, s []T) {
	for i := len(s) - 1; i > 0; i-- {
		j := r.below(i + 1)
		s[i], s[j] = s[j], s[i]
	}
}
