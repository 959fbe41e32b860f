package motion

import (
	"slices"
	"time"

	"github.com/orrery/orrery/transform"
)

type sample struct {
	at   time.Duration
	pose transform.Local
}

// A track is an entity's recent local poses. They ascend in its sector's time, and there is at least one.
type track []sample

func (t track) last() sample { return t[len(t)-1] }

// add appends a pose that the entity has set out for no earlier than from. What the playhead has passed is forgotten.
func (t track) add(next sample, from, playhead time.Duration) track {
	switch last, start := t.last(), max(from, playhead); {
	case next.at <= last.at:
		t = t[:len(t)-1]
	case start > last.at && start < next.at:
		t = append(t, sample{start, last.pose})
	}
	t = append(t, next)
	passed := 0
	for passed+1 < len(t) && t[passed+1].at <= playhead {
		passed++
	}
	return slices.Delete(t, 0, passed)
}

// at returns the pose at a time. It holds the first and the last, and never guesses beyond them.
func (t track) at(time time.Duration) transform.Local {
	next := slices.IndexFunc(t, func(s sample) bool { return s.at > time })
	switch {
	case next < 0:
		return t.last().pose
	case next == 0 || t[next-1].pose == t[next].pose:
		return t[next].pose
	}
	a, b := t[next-1], t[next]
	share := float64(time-a.at) / float64(b.at-a.at)
	return transform.Local{
		Position: a.pose.Position.Lerp(b.pose.Position, share),
		Rotation: a.pose.Rotation.Slerp(b.pose.Rotation, share),
		Scale:    a.pose.Scale.Lerp(b.pose.Scale, share),
	}
}
