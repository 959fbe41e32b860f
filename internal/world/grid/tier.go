package grid

// key is the position of a node in its tier, in units of that tier's side.
type key struct{ x, y, z int64 }

// up returns the key of the block that holds k, some tiers higher.
func (k key) up(tiers int) key {
	shift := uint(2*tiers) & 63
	return key{k.x >> shift, k.y >> shift, k.z >> shift}
}

// bit is what stands for k among the children of its block.
func (k key) bit() uint64 { return 1 << uint(k.x&3|k.y&3<<2|k.z&3<<4) }

// child returns the key that a block's nth bit stands for.
func (k key) child(n int) key {
	return key{k.x<<2 | int64(n&3), k.y<<2 | int64(n>>2&3), k.z<<2 | int64(n>>4)}
}

func (k key) min(l key) key { return key{min(k.x, l.x), min(k.y, l.y), min(k.z, l.z)} }

func (k key) max(l key) key { return key{max(k.x, l.x), max(k.y, l.y), max(k.z, l.z)} }

func (k key) hash() int {
	h := uint64(k.x)*0x9e3779b97f4a7c15 + uint64(k.y)*0xc2b2ae3d27d4eb4f + uint64(k.z)*0x165667b19e3779f9
	return int((h ^ h>>32) * 0xd6e8feb86659fd93 >> 33)
}

// tier is a hash table of nodes, whose order does not vary from run to run as that of a map does.
type tier[T any] struct {
	nodes []node[T]
	// buckets has one more than the position of each node, or zero. It is probed linearly, and at most half full.
	buckets []uint32
}

type node[T any] struct {
	key   key
	value T
}

// find returns the value of a key, or nil. The pointer is good until the next add or remove.
func (t *tier[T]) find(k key) *T {
	mask := len(t.buckets) - 1
	if mask < 0 {
		return nil
	}
	for b := k.hash() & mask; t.buckets[b] != 0; b = (b + 1) & mask {
		if n := &t.nodes[t.buckets[b]-1]; n.key == k {
			return &n.value
		}
	}
	return nil
}

// bucketOf returns the bucket that has a key, or else the empty one where it belongs.
func (t *tier[T]) bucketOf(k key) int {
	mask := len(t.buckets) - 1
	b := k.hash() & mask
	for t.buckets[b] != 0 && t.nodes[t.buckets[b]-1].key != k {
		b = (b + 1) & mask
	}
	return b
}

// add makes a node for a key that has none.
func (t *tier[T]) add(k key, value T) *T {
	if 2*len(t.nodes) >= len(t.buckets) {
		t.buckets = make([]uint32, max(8, 2*len(t.buckets)))
		for n := range t.nodes {
			t.buckets[t.bucketOf(t.nodes[n].key)] = uint32(n + 1)
		}
	}
	t.nodes = append(t.nodes, node[T]{k, value})
	t.buckets[t.bucketOf(k)] = uint32(len(t.nodes))
	return &t.nodes[len(t.nodes)-1].value
}

// remove drops the node of a key, which must have one.
func (t *tier[T]) remove(k key) {
	hole := t.bucketOf(k)
	position, last := t.buckets[hole], t.nodes[len(t.nodes)-1]
	t.buckets[t.bucketOf(last.key)] = position
	t.nodes[position-1] = last
	t.nodes = t.nodes[:len(t.nodes)-1]
	// Later buckets move back into the hole, unless that would put them before the start of their probe.
	mask := len(t.buckets) - 1
	for b := (hole + 1) & mask; t.buckets[b] != 0; b = (b + 1) & mask {
		home := t.nodes[t.buckets[b]-1].key.hash()
		if (b-home)&mask >= (b-hole)&mask {
			t.buckets[hole] = t.buckets[b]
			hole = b
		}
	}
	t.buckets[hole] = 0
}
