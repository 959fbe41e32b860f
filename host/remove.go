package host

import "context"

// Remove closes a sector for good, as game.Closing describes, and waits until it is gone from the store and from the
// other sectors' books. A sector that is added under the name afterwards inherits nothing. Its events go with it, so
// it waits until each cursor of [Host.Follow] has had them all, or is dropped.
//
// Players' trees are sent to the sector named by to. That may be empty for an instance, which knows where they came
// from, and for a sector that has none. Otherwise Remove then fails with [ErrInvalid], and changes nothing.
//
// A sector that has begun to close goes on after ctx ends, and after a restart. It waits for the sectors that it has
// dealt with, and for one that takes its trees. Call Remove again to name another for those.
//
// On a manual host it calls [Host.Settle], and fails with [ErrUnavailable] if there is still something to wait for.
func (h *Host) Remove(ctx context.Context, sector, to string) error {
	return h.cluster.Remove(ctx, sector, to)
}
