package store

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
)

// NewMemory returns an empty store that lives in memory, for tests and for games that
// keep nothing. It meets the whole contract, except that nothing outlives Close.
func NewMemory() Store {
	return &memory{logs: map[string]memoryLog{}, checkpoints: map[string]map[string][]byte{}}
}

type memory struct {
	mu          sync.Mutex
	logs        map[string]memoryLog         // nil once the store is closed
	checkpoints map[string]map[string][]byte // by log, then id
}

// memoryLog is a value whose records are never written again, so a copy of it can be read
// without the lock.
type memoryLog struct {
	pruned  uint64 // records[0] is numbered pruned+1
	records [][]byte
}

func (l memoryLog) last() uint64 { return l.pruned + uint64(len(l.records)) }

// locked runs f under the lock, unless the call must be refused.
func (m *memory) locked(ctx context.Context, f func() error, names ...string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.logs == nil {
		return ErrClosed
	}
	for _, name := range names {
		if err := CheckName(name); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return f()
}

func (m *memory) Logs(ctx context.Context) (names []string, err error) {
	err = m.locked(ctx, func() error {
		names = slices.Sorted(maps.Keys(m.logs))
		return nil
	})
	return names, err
}

func (m *memory) Bounds(ctx context.Context, log string) (first, last uint64, err error) {
	err = m.locked(ctx, func() error {
		if l, ok := m.logs[log]; ok {
			first, last = l.pruned+1, l.last()
		}
		return nil
	}, log)
	return first, last, err
}

func (m *memory) Read(ctx context.Context, log string, from uint64) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		var l memoryLog
		err := m.locked(ctx, func() error {
			l = m.logs[log]
			return nil
		}, log)
		for n := max(from, l.pruned+1); err == nil && n <= l.last(); n++ {
			if !yield(Record{Sequence: n, Data: bytes.Clone(l.records[n-l.pruned-1])}, nil) {
				return
			}
			if n < l.last() {
				err = ctx.Err()
			}
		}
		if err != nil {
			yield(Record{}, err)
		}
	}
}

func (m *memory) Append(ctx context.Context, log string, sequence uint64, data []byte) error {
	return m.append(ctx, log, sequence, data, false)
}

func (m *memory) Begin(ctx context.Context, log string, sequence uint64, data []byte) error {
	return m.append(ctx, log, sequence, data, true)
}

func (m *memory) append(ctx context.Context, log string, sequence uint64, data []byte, first bool) error {
	data = bytes.Clone(data)
	return m.locked(ctx, func() error {
		l, exists := m.logs[log]
		switch {
		case first && !exists && sequence >= 1 && sequence <= MaxSequence:
			m.logs[log] = memoryLog{pruned: sequence - 1, records: [][]byte{data}}
		case !first && sequence == l.last()+1:
			m.logs[log] = memoryLog{pruned: l.pruned, records: append(l.records, data)}
		case sequence <= l.pruned || sequence > l.last() || !bytes.Equal(l.records[sequence-l.pruned-1], data):
			return fmt.Errorf("append record %d to log %q, whose last is %d: %w", sequence, log, l.last(), ErrConflict)
		}
		return nil
	}, log)
}

func (m *memory) Prune(ctx context.Context, log string, before uint64) error {
	return m.locked(ctx, func() error {
		l := m.logs[log]
		if first := min(before, l.last()); first > l.pruned+1 {
			m.logs[log] = memoryLog{pruned: first - 1, records: slices.Clone(l.records[first-1-l.pruned:])}
		}
		return nil
	}, log)
}

func (m *memory) Remove(ctx context.Context, log string, last uint64) error {
	return m.locked(ctx, func() error {
		if l, exists := m.logs[log]; exists && l.last() != last {
			return fmt.Errorf("remove log %q at record %d, whose last is %d: %w", log, last, l.last(), ErrConflict)
		}
		delete(m.logs, log)
		delete(m.checkpoints, log)
		return nil
	}, log)
}

func (m *memory) Checkpoints(ctx context.Context, log string) (ids []string, err error) {
	err = m.locked(ctx, func() error {
		ids = slices.Sorted(maps.Keys(m.checkpoints[log]))
		return nil
	}, log)
	return ids, err
}

func (m *memory) Checkpoint(ctx context.Context, log, id string) (data []byte, err error) {
	err = m.locked(ctx, func() error {
		var ok bool
		data, ok = m.checkpoints[log][id]
		if !ok {
			return fmt.Errorf("read checkpoint %q of log %q: %w", id, log, ErrNotFound)
		}
		return nil
	}, log, id)
	return bytes.Clone(data), err
}

func (m *memory) PutCheckpoint(ctx context.Context, log, id string, data []byte) error {
	data = bytes.Clone(data)
	return m.locked(ctx, func() error {
		if m.checkpoints[log] == nil {
			m.checkpoints[log] = map[string][]byte{}
		}
		m.checkpoints[log][id] = data
		return nil
	}, log, id)
}

func (m *memory) DeleteCheckpoint(ctx context.Context, log, id string) error {
	return m.locked(ctx, func() error {
		delete(m.checkpoints[log], id)
		return nil
	}, log, id)
}

func (m *memory) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.logs, m.checkpoints = nil, nil
	return nil
}
