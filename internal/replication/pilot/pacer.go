package pilot

import (
	"math"
	"time"
)

const (
	// maxStretch is by what share the time between two inputs may differ from a tick, and backlogStretch how
	// much longer it is while the server has more than maxBacklog of inputs too many.
	maxStretch     = 0.1
	backlogStretch = 0.5
	maxBacklog     = 200 * time.Millisecond
	// settleTime is about how long a wrong slack takes to mend. It is well over a round trip, or the pace would swing.
	settleTime = time.Second
	// shortageGain is how many times faster too little slack is mended than too much, as it makes the entity stutter.
	shortageGain = 3
	// slackMemory and jitterMemory are about how long the two averages look back.
	slackMemory  = 250 * time.Millisecond
	jitterMemory = 2 * time.Second
	// The slack aimed at is minSlack, and slackPerJitter more for each input by which it tends to vary.
	minSlack       = 0.5
	slackPerJitter = 2
	// maxCatchUp is how late the client may be, or two ticks if that is more, and still make up the inputs that it has missed.
	maxCatchUp = 100 * time.Millisecond
)

// A pacer spaces inputs a tick apart, and a little more or less to keep the server's buffer short but not empty.
type pacer struct {
	tick time.Duration
	// next is when the next input is due, and stretch by what share of a tick the one after it is put off.
	next    time.Duration
	stretch float64
	// previous is what next was for the last input. hurried means that the next is to be taken early.
	previous time.Duration
	hurried  bool

	// last is the slack that was reported at observedAt, if any has been. mean is its average, and jitter that of its changes.
	observed           bool
	observedAt         time.Duration
	last, mean, jitter float64
}

// restart has an input due at once, for a buffer that is empty.
func (p *pacer) restart(now time.Duration) { p.next, p.stretch, p.observed = now, 0, false }

// hurry has the next input taken early, but never more than one.
func (p *pacer) hurry(now time.Duration) { p.hurried = now >= p.previous }

// dueAt returns when the next input is to be taken.
func (p *pacer) dueAt() time.Duration {
	if p.hurried {
		return min(p.previous, p.next)
	}
	return p.next
}

// weight returns how far an average with that memory moves towards a value that has held for some time.
func weight(elapsed, memory time.Duration) float64 {
	return min(max(float64(elapsed)/float64(memory), 0), 1)
}

// observe takes the slack of a state.
func (p *pacer) observe(now time.Duration, reported int64) {
	slack := float64(max(reported, -1)) // a long wait is a stall, which no pace mends
	if !p.observed {
		p.observed, p.observedAt, p.last, p.mean = true, now, slack, slack
	}
	elapsed := now - p.observedAt
	p.mean += (slack - p.mean) * weight(elapsed, slackMemory)
	p.jitter += (min(math.Abs(slack-p.last), 2) - p.jitter) * weight(elapsed, jitterMemory)
	p.observedAt, p.last = now, slack

	target, tick := minSlack+slackPerJitter*p.jitter, float64(p.tick)
	stretch := (p.mean - target) * tick / float64(settleTime)
	if stretch < 0 {
		stretch *= shortageGain
	}
	p.stretch = min(max(stretch, -maxStretch), maxStretch)
	if excess := slack - target; excess > 2 && excess*tick > float64(maxBacklog) {
		p.stretch = backlogStretch
	}
}

// advance counts an input as sampled, and returns when it was due. After a pause, or if it is early, that is now.
func (p *pacer) advance(now time.Duration) time.Duration {
	due := p.next
	if now-due > max(maxCatchUp, 2*p.tick) {
		due = now
	}
	p.next = due + p.tick + time.Duration(p.stretch*float64(p.tick))
	p.previous, p.hurried = due, false
	return min(due, now)
}
