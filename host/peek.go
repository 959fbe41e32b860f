package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/persist"
)

// ErrUnloaded means that [Host.Peek] has found a sector with no world.
var ErrUnloaded = errors.New("the sector is unloaded")

// Peek is [Host.Do] for a tool that only looks: f must change nothing, and register no type. It
// causes no record or checkpoint, and does not wait for a commit, so f may see what a crash would
// undo. A panic in f is returned, and the sector goes on.
//
// It fails with [ErrUnloaded] rather than load a sector, and with [ErrElsewhere]. If it returns
// early, f may yet be running.
func (h *Host) Peek(ctx context.Context, sector string, f func(*ecs.World) error) error {
	s, err := h.sector(sector)
	if err != nil {
		return err
	}
	return s.ask(ctx, s.postIfLoaded, func(in *instance, answer func(error)) {
		answer(persist.Protect(func() error { return f((*ecs.World)(in.world)) }))
	})
}

// postIfLoaded is post for a job that only looks. It leaves a sector with no goroutine as it is.
func (s *sector) postIfLoaded(j job) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.failure != nil:
		return s.failure
	case s.closed:
		return s.closure()
	case !s.awake:
		return fmt.Errorf("sector %q: %w", s.name, ErrUnloaded)
	}
	j.looks = true
	s.jobs = append(s.jobs, j)
	s.signal()
	return nil
}

// refuseLooks fails the jobs that are waiting if all of them only look. The caller holds the lock.
func (s *sector) refuseLooks() {
	if !s.closed && !slices.ContainsFunc(s.jobs, func(j job) bool { return !j.looks }) {
		failAll(s.jobs, fmt.Errorf("sector %q: %w", s.name, ErrUnloaded))
		s.jobs = nil
	}
}
