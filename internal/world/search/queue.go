package search

const minQueue = 16

// queue is first in, first out. It numbers its items from 1, and its memory follows its length.
type queue[T any] struct {
	// ring has each item at its number modulo the length, which is a power of two.
	ring           []T
	pushed, popped uint64
}

func (q *queue[T]) len() int { return int(q.pushed - q.popped) }

// at returns the item with a number, or nil if that is zero or has been popped. The pointer is good until the next push or pop.
func (q *queue[T]) at(number uint64) *T {
	if number <= q.popped {
		return nil
	}
	return &q.ring[number&uint64(len(q.ring)-1)]
}

func (q *queue[T]) first() *T { return q.at(q.popped + 1) }

// push adds an item, and returns its number.
func (q *queue[T]) push(item T) uint64 {
	if q.len() == len(q.ring) {
		q.resize(max(minQueue, 2*len(q.ring)))
	}
	q.pushed++
	*q.at(q.pushed) = item
	return q.pushed
}

func (q *queue[T]) pop() {
	q.popped++
	if len(q.ring) > minQueue && q.len() < len(q.ring)/8 {
		q.resize(len(q.ring) / 2)
	}
}

func (q *queue[T]) resize(size int) {
	ring := make([]T, size)
	for number := q.popped + 1; number <= q.pushed; number++ {
		ring[number&uint64(size-1)] = *q.at(number)
	}
	q.ring = ring
}
