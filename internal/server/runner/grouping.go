package runner

import "time"

// A commit costs a disk some 30 kB however small its record is. So a sector that ticks with nobody attending to it
// does not seal a record whenever its writer is idle, but on a beat that all the sectors of a process share. Their
// records are then few and large, and go to the store together. Nothing is told to anyone before it is durable,
// as ever: the trees that leave such a sector wait for the beat too.

const (
	// beat is the longest that a record is held back.
	beat = 250 * time.Millisecond
	// attendedFor is how long after a call a sector holds nothing back, as the caller may await what follows from it.
	attendedFor = time.Second
	// fullRecord is how much memory a record takes when it is worth a commit of its own. A pooled builder has less.
	fullRecord = 2 * maxPooledRecord
)

// grouping is what a driver knows of the record that it may hold back.
type grouping struct {
	// lastCall is when a player or the host's own code last gave the sector a job.
	lastCall time.Time
	// until is the beat that the record is being held for, or zero.
	until time.Time
}

// holdsRecord reports whether the record that is being filled is to wait for the next beat.
func (d *driver) holdsRecord() bool {
	g, now := &d.grouping, time.Now()
	if d.nextTick.IsZero() || d.isAttended(now) || isDue(g.until, now) {
		return false
	}
	// What happens only now and then is not worth grouping, and neither is a heartbeat.
	quiet := now.Sub(d.lastRecord) > 2*beat || isDue(d.heartbeatDue(), now)
	if bytes, _, _ := d.machine.Unsealed(); quiet || bytes >= fullRecord {
		return false
	}
	g.until = now.Add(beat - time.Duration(now.UnixNano())%beat)
	return true
}

// isAttended reports whether anyone waits for the sector's next record, or is likely to.
func (d *driver) isAttended(now time.Time) bool {
	_, _, answers := d.machine.Unsealed()
	waiting := answers + len(d.waiters) + len(d.machine.Watches())
	return waiting > 0 || d.machine.HasUrgentMail() || now.Sub(d.grouping.lastCall) < attendedFor
}
