package pilot_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/replication/pilot"
)

// Package controller tests the pilot against real sectors.

const (
	ms      = time.Millisecond
	tick    = 10 * ms
	cadence = 50 * ms
)

// A feed gives a playhead a frame every cadence of the sector's time.
type feed struct {
	*pilot.Playhead
	t      *testing.T
	random *rand.Rand
	// The frame with the sector's time next comes at arrival. transit is how long a prompt one takes.
	now, next, arrival, transit, drawn time.Duration
}

func newFeed(t *testing.T) *feed {
	f := &feed{Playhead: pilot.NewPlayhead(tick), t: t, random: rand.New(rand.NewPCG(1, 2)), next: cadence}
	f.Observe(0, 0)
	f.arrival, f.drawn = cadence, f.At(0)
	return f
}

// run passes time, and returns for how long the playhead has not moved within a tenth of real time.
func (f *feed) run(length, jitter time.Duration) (uneven time.Duration) {
	for end := f.now + length; f.now < end; {
		f.now += ms
		for f.arrival <= f.now {
			f.Observe(f.now, f.next)
			f.next += cadence
			f.arrival = f.next + f.transit + time.Duration(f.random.Float64()*float64(jitter))
		}
		at := f.At(f.now)
		if _, latest := f.Span(); at < f.drawn || at > latest {
			f.t.Fatalf("at %v the playhead goes from %v to %v, and the last frame is of %v", f.now, f.drawn, at, latest)
		}
		if step := at - f.drawn; step < ms*89/100 || step > ms*111/100 {
			uneven += ms
		}
		f.drawn = at
	}
	return uneven
}

func (f *feed) expectDelay(least, most time.Duration) {
	f.t.Helper()
	if got := f.Delay(f.now); got < least || got > most {
		f.t.Errorf("at %v the delay is %v, want %v to %v", f.now, got, least, most)
	}
}

func TestTheDelayFollowsTheJitter(t *testing.T) {
	f := newFeed(t)
	for _, jitter := range []time.Duration{0, 20 * ms, 100 * ms, 0} {
		f.run(20*time.Second, jitter)
		if uneven := f.run(20*time.Second, jitter); uneven > 50*ms {
			t.Errorf("with a jitter of %v the playhead is uneven for %v", jitter, uneven)
		}
		f.expectDelay(cadence+jitter/2, cadence+jitter+15*ms)
	}
}

func TestThePlayheadRecoversAtOnce(t *testing.T) {
	for name, upset := range map[string]func(*feed){
		"from a stall":                 func(f *feed) { f.arrival += 2 * time.Second },
		"from a clock that has halted": func(f *feed) { f.arrival += 2 * time.Second; f.transit += 2 * time.Second },
		"from a rest":                  func(f *feed) { f.arrival += 2 * time.Second; f.next += 2 * time.Second },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFeed(t)
			f.run(5*time.Second, 10*ms)
			upset(f)
			f.run(2300*ms, 10*ms)
			if uneven := f.run(5*time.Second, 10*ms); uneven > 0 {
				t.Errorf("the playhead is uneven for %v", uneven)
			}
			f.expectDelay(cadence, cadence+30*ms)
		})
	}
}

func TestThePlayheadStartsAgainWhenTheClockGoesBack(t *testing.T) {
	f := newFeed(t)
	f.run(5*time.Second, 0)
	f.Observe(f.now, time.Second)
	if at := f.At(f.now); at > time.Second || at < time.Second-2*cadence {
		t.Errorf("the playhead is at %v", at)
	}
}
