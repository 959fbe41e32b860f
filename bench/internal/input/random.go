package input

// Random is the SplitMix64 generator. entt/baseline.cpp has the same one and draws from
// it in the same order, so both sides get the same work.
type Random uint64

// Each kind of draw has a generator of its own.
const (
	SeedValues Random = iota + 1
	SeedShuffle
	SeedReparent
	SeedPoses
	SeedChanges
)

// Golden is the generator's increment.
const Golden = 0x9e3779b97f4a7c15

// Scramble is the generator's mixing function.
func Scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (r *Random) next() uint64 {
	*r += Golden
	return Scramble(uint64(*r))
}

// Below returns a number in [0, n).
func (r *Random) Below(n int) int { return int(r.next() % uint64(n)) }

// Signed returns a number in [-1, 1). No step of it rounds.
func (r *Random) Signed() float64 { return float64(r.next()>>11)/(1<<52) - 1 }

// Shuffle puts s in a random order.
func Shuffle[T any](r *Random, s []T) {
	for i := len(s) - 1; i > 0; i-- {
		j := r.Below(i + 1)
		s[i], s[j] = s[j], s[i]
	}
}

// Pick returns count different numbers below n, in a random order.
func (r *Random) Pick(count, n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	Shuffle(r, all)
	return all[:count]
}
