package jetstream

import (
	"context"

	"github.com/orrery/orrery/store"
)

// slots is a semaphore.
type slots chan struct{}

func (s slots) take(ctx context.Context, closed <-chan struct{}) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-closed:
		return store.ErrClosed
	}
}

func (s slots) release() { <-s }
