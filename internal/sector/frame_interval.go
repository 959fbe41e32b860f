package sector

import (
	"slices"
	"time"
)

// This file holds frames back for Limits.FrameInterval. The planner gathers what happens meanwhile, so nothing is lost.

// hurry has the next batch have frames, as somebody may be waiting for what has just happened.
func (ws *watchers) hurry() { ws.hurried = true }

// framesAreDue reports whether the batch that is being sealed is to have frames. Those that ticks cause are a whole
// number of ticks apart, so that they come evenly.
func (m *Machine) framesAreDue() bool {
	ws, c := &m.watchers, m.config
	// An interval is seldom a whole number of nanoseconds, so three sixtieths of a second fall just short of a twentieth.
	elapsed := time.Duration(ws.ticks) * (c.Interval + 1)
	if ws.ticks == 0 || elapsed >= c.FrameInterval || ws.hurried || len(m.next.Removals) > 0 {
		return true
	}
	return slices.ContainsFunc(ws.watches, func(w *Watch) bool {
		return !w.Watcher.Ended() && (w.Viewer.HasWork() || !w.Viewer.Paused && w.awaitsState())
	})
}
