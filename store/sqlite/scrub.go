//go:build !wasm

package sqlite

import "time"

// What is deleted leaves the folder's files. SQLite's secure_delete overwrites it in the pages that it was in, but the
// database has those only after a WAL checkpoint, and the WAL has earlier copies until it is cut. A scrub does both.

// A scrub follows a deletion once the store has been quiet for scrubWhenQuiet, and at the latest after scrubWithin,
// since commits are slower while the WAL grows again. If a reader holds it up, it is tried again scrubWithin later.
const scrubWhenQuiet, scrubWithin = 250 * time.Millisecond, 30 * time.Second

// scrubber is when the committer is to scrub.
type scrubber struct {
	// timer is stopped unless a scrub is owed.
	timer *time.Timer
	// deadline is zero unless one is owed. heldUp means that the last has failed.
	deadline time.Time
	heldUp   bool
}

// planScrub follows each commit.
func (c *committer) planScrub() {
	s := &c.scrubber
	if c.deleted && s.deadline.IsZero() {
		s.deadline = time.Now().Add(scrubWithin)
	}
	c.deleted = false
	if !s.deadline.IsZero() && !s.heldUp {
		s.timer.Reset(min(scrubWhenQuiet, time.Until(s.deadline)))
	}
}

func (c *committer) scrub() {
	s := &c.scrubber
	s.heldUp = !c.conn.checkpointWAL() || c.cutWAL() != nil
	if s.heldUp {
		s.timer.Reset(scrubWithin)
	} else {
		s.deadline = time.Time{}
	}
}
