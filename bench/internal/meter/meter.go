// Package meter counts the bytes that a host appends to its logs.
package meter

import (
	"context"
	"sync/atomic"

	"github.com/orrery/orrery/store"
)

// Store is a store in memory that counts the bytes of its records.
type Store struct {
	store.Store
	logged atomic.Int64
}

// New returns an empty one.
func New() *Store { return &Store{Store: store.NewMemory()} }

// Append implements store.Store.
func (s *Store) Append(ctx context.Context, log string, sequence uint64, data []byte) error {
	s.logged.Add(int64(len(data)))
	return s.Store.Append(ctx, log, sequence, data)
}

// Logged returns the bytes of all the records so far.
func (s *Store) Logged() int64 { return s.logged.Load() }
