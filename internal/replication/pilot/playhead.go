package pilot

import "time"

const (
	// maxGap is the longest time between two frames, or two ticks if that is more, that counts towards their cadence.
	// After a longer one the sector has been at rest.
	maxGap = 300 * time.Millisecond
	// maxLateness is how late a frame may be and still count as jitter. A later one means a stall, or that the sector's
	// clock has stood still, and the playhead jumps. It goes on jumping for jumpTime, while the frames that were held up come.
	maxLateness = 250 * time.Millisecond
	jumpTime    = 100 * time.Millisecond
	// leadMemory and delayMemory are about how long the promptest frame and the longest wait are remembered.
	leadMemory  = 10 * time.Second
	delayMemory = 4 * time.Second
	// margin is added to the longest wait.
	margin = 10 * time.Millisecond
	// slewDivisor means that the playhead runs at most a tenth faster or slower than the client's clock.
	slewDivisor = 10
)

// Playhead is the moment of one sector that is drawn. It lags the frames by a delay that covers their cadence and
// their jitter, and changes its speed a little when that delay changes.
type Playhead struct {
	tick    time.Duration
	started bool
	// latest is the sector's time in the last frame, which came at arrival. from is when what that frame changed began to move.
	latest, arrival, from time.Duration
	// lead is the client's time less the sector's, for a prompt frame. delay is the longest recent wait for the next one.
	lead, delay time.Duration
	// offset is the client's time less the playhead's, as of arrival. It moves towards lead + delay + margin.
	offset time.Duration
	// floor is where the playhead was at arrival. It does not go back.
	floor    time.Duration
	jumpedAt time.Duration
}

// NewPlayhead returns the playhead of a sector with that length of tick.
func NewPlayhead(tick time.Duration) *Playhead { return &Playhead{tick: tick, delay: 3 * tick} }

// Observe takes the sector's time in a frame or a state, and when that reached the client.
func (p *Playhead) Observe(arrival, sectorTime time.Duration) {
	lead, gap := arrival-sectorTime, sectorTime-p.latest
	if !p.started || gap < 0 { // the clock goes back when a sector is loaded after a crash
		p.started, p.latest, p.arrival, p.from, p.lead, p.jumpedAt = true, sectorTime, arrival, sectorTime, lead, arrival
		p.offset = p.target()
		p.floor = arrival - p.offset
		return
	}
	if gap == 0 {
		return
	}
	p.floor, p.offset = p.At(arrival), p.Offset(arrival)
	rested := gap > max(maxGap, 2*p.tick)
	switch {
	case lead-p.lead > maxLateness:
		p.lead, p.jumpedAt = lead, arrival
	case lead < p.lead:
		p.lead = lead
	default:
		p.lead += time.Duration(float64(lead-p.lead) * weight(gap, leadMemory))
	}
	p.from = p.latest
	if rested {
		p.from = max(p.latest, sectorTime-p.delay)
	} else {
		wait := lead - p.lead + gap
		p.delay = max(wait, p.delay+time.Duration(float64(wait-p.delay)*weight(gap, delayMemory)))
	}
	p.latest, p.arrival = sectorTime, arrival
	if arrival-p.jumpedAt <= jumpTime || p.offset-p.target() > 2*maxLateness {
		p.offset = p.target()
	}
}

func (p *Playhead) target() time.Duration { return p.lead + p.delay + margin }

// Offset returns the client's time less the playhead's, if frames go on coming.
func (p *Playhead) Offset(now time.Duration) time.Duration {
	reach := max(now-p.arrival, 0) / slewDivisor
	return p.offset + min(max(p.target()-p.offset, -reach), reach)
}

// At returns the sector's time to draw. It is never past the last frame's, and does not go back as now goes on.
func (p *Playhead) At(now time.Duration) time.Duration {
	at := min(now-p.Offset(now), p.latest)
	if now >= p.arrival {
		return max(at, p.floor)
	}
	return at
}

// Span returns the sector's times between which the changes of the last frame have come about.
func (p *Playhead) Span() (from, to time.Duration) { return p.from, p.latest }

// Delay returns how far the playhead lags a prompt frame.
func (p *Playhead) Delay(now time.Duration) time.Duration { return p.Offset(now) - p.lead }
