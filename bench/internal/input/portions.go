package input

// Halves splits work that leaves nothing behind, so that it can be checked midway.
func Halves[ID any](ids []ID) [2][]ID {
	return [2][]ID{ids[:len(ids)/2], ids[len(ids)/2:]}
}

// CachedEntities is how many entities the get-cached row has: so few that they stay in the CPU's cache.
func CachedEntities(size int) int { return min(size, 1000) }

// CachedGets is how many reads a round of that row makes, in whole passes over its entities.
func CachedGets(size int) int { return size - size%CachedEntities(size) }
