package host

import "context"

// Recent returns a sector's latest committed events that are numbered above after, up to limit
// of them, oldest first and in a row. It reads only the store: it holds no cursor, writes nothing
// and works for an unloaded sector.
//
// It reads the end of the log in a few long stretches, skips those that have no events, and takes about
// 4,096 records or 64 MiB at most. So it may stop short of the limit, as it does where the log has been pruned.
func (h *Host) Recent(ctx context.Context, sector string, after uint64, limit int) ([]Event, error) {
	last, _, err := h.cluster.Progress(ctx, sector)
	if err != nil {
		return nil, err
	}
	records, err := h.group.Log(sector).Recent(ctx, last, after, limit)
	if err != nil {
		return nil, err
	}
	var events []Event
	for _, rec := range records {
		for t, e := range rec.AllEvents() {
			if e.Number > after && records[len(records)-1].Events-e.Number < uint64(limit) {
				events = append(events, h.event(sector, t, e))
			}
		}
	}
	return events, nil
}
