package host

import (
	"context"

	"github.com/orrery/orrery/ecs"
)

// Do calls f with a sector's world, between two ticks, and returns its error once all that f has
// seen is durable, but for writes to checkpointed types. f must not keep the world.
// What f changes is logged like the work of a system, and is kept even if it returns an error. If it
// panics, the sector is reloaded.
//
// If Do returns early, because ctx has ended or with [ErrUnavailable], f may yet be running.
// On a cluster it fails with [ErrElsewhere] unless this host has the sector.
func (h *Host) Do(ctx context.Context, sector string, f func(*ecs.World) error) error {
	if err := h.cluster.Make(ctx, sector, false); err != nil {
		return err
	}
	r, err := h.cluster.FindHinting(sector)
	if err != nil {
		return err
	}
	return r.Do(ctx, f)
}

// Peek is [Host.Do] for a tool that only looks: f must change nothing, and register no type. It
// causes no record or checkpoint, and does not wait for a commit, so f may see what a crash would
// undo. A panic in f is returned, and the sector goes on.
//
// What f changes nonetheless is logged as the work of Do is, without the wait. If f panics after a
// change that would be logged, the sector is reloaded, and so the change is undone.
//
// It fails with [ErrUnloaded] after [Host.Unload], and with [ErrElsewhere]. A sector that has unloaded by
// itself is loaded for a few seconds, in which it does not tick. If it returns
// early, f may yet be running.
func (h *Host) Peek(ctx context.Context, sector string, f func(*ecs.World) error) error {
	r, err := h.cluster.FindHinting(sector)
	if err != nil {
		return err
	}
	return r.Peek(ctx, f)
}

// Location is where the entity with a key is.
type Location struct {
	Sector string
	// InTransit means that it has left that sector, which has yet to hear the verdict, and that
	// it is in no other. Ask again shortly.
	InTransit bool
}

// Locate finds the sector that has the entity with a key, loaded or not, as of the last commits.
// If several have, it gives the first by name. The entity may have moved on by the time that a
// command reaches it.
func (h *Host) Locate(key string) (found Location, ok bool) {
	at, ok := h.cluster.LocateKey(key)
	return Location(at), ok
}
