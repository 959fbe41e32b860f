package limit

import (
	"sync"
	"sync/atomic"
)

// LargeBody is the size from which a buffer counts once, however many connections it waits for.
const LargeBody = 64 << 10

// Memory counts the bytes that wait to be sent to all of a host's connections. The zero value is ready, and
// any goroutine may use it.
type Memory struct {
	total atomic.Int64

	mu sync.Mutex
	// holders counts the connections that each large buffer waits for, by its first byte.
	holders map[*byte]int
	// waiting has a function to call, for each key, when a large buffer is next freed.
	waiting map[any]func()
}

// Total returns the count.
func (m *Memory) Total() int { return int(m.total.Load()) }

// Expect counts so many more bytes, or fewer, for buffers that are yet to be made.
func (m *Memory) Expect(change int) {
	m.total.Add(int64(change))
	if change < 0 {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.wakeLocked()
	}
}

// Hold counts a buffer until Release is called with it.
func (m *Memory) Hold(buffer []byte) {
	if len(buffer) < LargeBody {
		m.total.Add(int64(len(buffer)))
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.holders == nil {
		m.holders = map[*byte]int{}
	}
	m.holders[&buffer[0]]++
	if m.holders[&buffer[0]] == 1 {
		m.total.Add(int64(len(buffer)))
	}
}

// Release undoes one Hold.
func (m *Memory) Release(buffer []byte) {
	if len(buffer) < LargeBody {
		m.total.Add(int64(-len(buffer)))
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.holders[&buffer[0]]--
	if m.holders[&buffer[0]] > 0 {
		return
	}
	delete(m.holders, &buffer[0])
	m.total.Add(int64(-len(buffer)))
	m.wakeLocked()
}

func (m *Memory) wakeLocked() {
	for _, wake := range m.waiting {
		wake()
	}
	clear(m.waiting)
}

// Await has wake called when a large buffer is next freed, or is no longer expected. wake must not wait. A later call
// with the same key replaces it.
func (m *Memory) Await(key any, wake func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.waiting == nil {
		m.waiting = map[any]func(){}
	}
	m.waiting[key] = wake
}
