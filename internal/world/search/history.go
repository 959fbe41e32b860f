package search

import (
	"math"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/grid"
)

const (
	// MaxHistory is the longest history that an index keeps.
	MaxHistory = 5 * time.Second
	// maxMoments bounds the history of a world whose ticks are very short.
	maxMoments = 1024
	// DefaultJumpSpeed is in units a second.
	DefaultJumpSpeed = 100
)

type settings struct {
	span      time.Duration
	jumpSpeed float64
}

// history has the moves that entities have lately made. An entity that stays where it is costs nothing.
type history struct {
	settings
	// started means that a moment has been recorded. The last took from start to end, and nothing is known before oldest.
	started            bool
	start, end, oldest time.Duration

	// moves is in the order of their ends, and moments has each end once.
	moves   queue[move]
	moments queue[time.Duration]
	// latest has for each slot the number of its entity's last move. The queue may have dropped that.
	latest []uint64
	// paths has, for each entity with a move in the queue, a sphere round all that it has covered in the history.
	paths grid.Index
}

// move is a change of an entity's shape. What it led to is the before of the next move, or else the present shape.
type move struct {
	slot       uint32
	start, end time.Duration
	// previous is the number of the entity's move before this one, or zero.
	previous uint64
	// before is absent if the entity was born.
	before shape
	// velocity is what the entity had just before the start.
	velocity geom.Vec3
	// fitted is when the entity's sphere in paths was last computed.
	fitted time.Duration
}

func (h *history) forget() { *h = history{settings: h.settings} }

// begin starts a moment or resumes the last, and reports whether its changes are to be noted. Those of the first
// are not, as no search can look before it.
func (h *history) begin(start, end time.Duration) bool {
	if end < h.end {
		h.forget()
	}
	switch {
	case !h.started || h.span == 0:
		h.started = true
		h.start, h.end, h.oldest = end, end, end
	case end > h.end:
		h.start, h.end = min(max(start, h.end), end), end
		h.moments.push(end)
	}
	return h.end > h.oldest
}

// last returns the latest move in a slot, or nil.
func (h *history) last(slot uint32) *move {
	if int(slot) >= len(h.latest) {
		return nil
	}
	return h.moves.at(h.latest[slot])
}

// movedAfter reports whether the entity in a slot has changed since a time.
func (h *history) movedAfter(slot uint32, t time.Duration) bool {
	last := h.last(slot)
	return last != nil && last.end > t
}

// note adds a change of an entity's shape to the present moment.
func (h *history) note(e core.Entity, before, after *shape) {
	slot := e.Index()
	last := h.last(slot)
	if last == nil || last.end != h.end {
		next := move{slot: slot, start: h.start, end: h.end, before: *before}
		if last != nil {
			next.previous, next.fitted = h.latest[slot], last.fitted
			if last.end == h.start && last.before.kind != absent {
				next.velocity = last.velocityTo(before)
			}
		}
		h.latest = withSlot(h.latest, slot)
		h.latest[slot] = h.moves.push(next)
		last = h.last(slot)
	}
	// On the way the entity has its earlier size.
	reach := max(last.before.reach(), after.reach())
	path, known := h.paths.Get(slot)
	covered := known && widen(path.Center.Sub(after.origin).Length()+reach)+slack(after.origin, 0) <= path.Radius &&
		widen(path.Center.Sub(last.before.origin).Length()+reach)+slack(after.origin, 0) <= path.Radius
	if !covered || h.end-last.fitted > h.span {
		last.fitted = h.end
		h.paths.SetTagged(slot, e.Generation(), h.pathOf(last, after))
	}
}

// pathOf returns a sphere round an entity's moves. It is half as large again as the path needs, so that it lasts for some more.
func (h *history) pathOf(last *move, present *shape) grid.Sphere {
	origins, reach := geom.Box{Min: present.origin, Max: present.origin}, present.reach()
	for m := last; m != nil && m.before.kind != absent; m = h.moves.at(m.previous) {
		origins = geom.Box{Min: least(origins.Min, m.before.origin), Max: greatest(origins.Max, m.before.origin)}
		reach = max(reach, m.before.reach())
	}
	middle, half := middleAndHalf(origins)
	radius := float64(half.Length()*1.5) + reach
	return grid.Sphere{Center: middle, Radius: radius + slack(middle, radius)}
}

// remove drops what is known of the entity in a slot. Its moves stay in the queue until their turn.
func (h *history) remove(slot uint32) {
	if int(slot) < len(h.latest) {
		h.latest[slot] = 0
		h.paths.Remove(slot)
	}
}

// expire drops the moves that no search can reach.
func (h *history) expire() {
	h.oldest = max(h.oldest, h.end-h.span)
	for h.moments.len() > maxMoments || h.moments.len() > 0 && *h.moments.first() <= h.oldest {
		h.oldest = max(h.oldest, *h.moments.first())
		h.moments.pop()
	}
	for h.moves.len() > 0 && h.moves.first().end <= h.oldest {
		if m := h.moves.first(); h.last(m.slot) == m {
			h.remove(m.slot)
		}
		h.moves.pop()
	}
}

// rewind returns the shape that the entity in a slot had at a time.
func (h *history) rewind(slot uint32, present *shape, t time.Duration) shape {
	after := present
	for m := h.last(slot); m != nil && t < m.end; m = h.moves.at(m.previous) {
		if t > m.start && !h.jumps(m, after) {
			return m.before.blend(after, float64(t-m.start)/float64(m.end-m.start))
		}
		after = &m.before
	}
	return *after
}

// jumps reports whether the entity was nowhere between the two ends of a move: it was born, or the move
// is fast and does not carry on from the one before.
func (h *history) jumps(m *move, after *shape) bool {
	velocity := m.velocityTo(after)
	speed := velocity.Length()
	if m.before.kind == absent || !(speed <= math.MaxFloat64) {
		return true
	}
	return speed > h.jumpSpeed && !(velocity.Sub(m.velocity).Length() <= speed/2)
}

// velocityTo is in units a second. It is not finite for a move that took no time.
func (m *move) velocityTo(after *shape) geom.Vec3 {
	return after.origin.Sub(m.before.origin).Scale(float64(time.Second) / float64(m.end-m.start))
}
