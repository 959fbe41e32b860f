package pilot_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/pilot"
)

func here(stream, consumed uint64) *protocol.ControlState {
	return &protocol.ControlState{Status: protocol.ControlHere, Entity: 1, Stream: stream, Consumed: consumed}
}

// started returns a pilot that has sent ten inputs to "west", of which that has consumed five, and the time.
func started() (*pilot.Pilot, time.Duration) {
	p := pilot.New(tick, rand.New(rand.NewPCG(1, 2)))
	p.Observe(0, "west", here(0, 0))
	for n := range time.Duration(10) {
		p.Add(n*tick, n*tick, nil)
	}
	p.Take(protocol.ViewTime)
	p.Observe(10*tick, "west", here(p.Stream(), 5))
	return p, 10 * tick
}

func TestUnconsumedInputsAreSentAgainToTheNewSector(t *testing.T) {
	p, now := started()
	p.Observe(now, "east", here(p.Stream(), 7))
	p.Observe(now, "west", here(p.Stream(), 6)) // stale
	m := p.Take(protocol.ViewTime)
	if m == nil || m.Sector != "east" || m.First != 8 || len(m.Inputs) != 3 || m.Inputs[0].ViewTime != protocol.ViewTime(7*tick) {
		t.Fatalf("it sends %+v", m)
	}
}

func TestAStateThatTheStreamCannotLeadToStartsAnother(t *testing.T) {
	for name, state := range map[string]func(stream uint64) *protocol.ControlState{
		"rewound":    func(stream uint64) *protocol.ControlState { return here(stream, 2) },
		"lost":       func(uint64) *protocol.ControlState { return here(0, 0) },
		"never sent": func(stream uint64) *protocol.ControlState { return here(stream, 11) },
	} {
		p, now := started()
		old := p.Stream()
		p.Observe(now, "west", state(old))
		if p.Stream() <= old || p.Unconsumed() != 0 {
			t.Errorf("%s: the stream is %d after %d, with %d inputs", name, p.Stream(), old, p.Unconsumed())
		}
	}
}

func TestAWindowOfLostInputsIsGivenUp(t *testing.T) {
	p, now := started()
	old, stopped := p.Stream(), here(p.Stream(), 5)
	stopped.Stopped = true
	p.Observe(now, "west", stopped)
	for p.Stream() == old {
		next, ok := p.NextDue()
		if !ok || next > 5*time.Second || p.Unconsumed() > protocol.InputWindow(tick) {
			t.Fatalf("with %d inputs the next is due at %v, %v", p.Unconsumed(), next, ok)
		}
		if p.Due(next) {
			p.Add(next, next, nil)
		}
	}
}

func TestStreamsNeverRiseFurtherThanAServerAllows(t *testing.T) {
	p, now := started()
	for range 20_000 {
		p.Break()
		p.Observe(now, "west", here(0, 0))
		if p.Stream() > protocol.MaxStreamRise {
			t.Fatalf("the stream is %d", p.Stream())
		}
	}
}

func TestAnEntityThatNeverArrivesIsGivenUp(t *testing.T) {
	p, now := started()
	p.Observe(now, "west", &protocol.ControlState{Status: protocol.ControlLeft, To: "east", Stream: p.Stream(), Consumed: 5})
	p.Observe(now, "east", &protocol.ControlState{})
	if !p.Due(now+time.Minute) || !p.Needs("west") {
		t.Fatal("it is given up while its sector says that it has left")
	}
	p.Observe(now, "west", &protocol.ControlState{})
	if p.Due(now+time.Minute) || p.Status() != pilot.Searching || !p.Needs("east") {
		t.Errorf("the status is %d, and it is bound for %q", p.Status(), p.Bound())
	}
}

func TestAnEntityThatHasPassedThroughASectorIsAwaitedAtTheEnd(t *testing.T) {
	// A sector says again that the entity has left, with each frame.
	for _, order := range [][]string{{"west", "east", "west"}, {"east", "west"}} {
		p, now := started()
		for _, sector := range order {
			to := map[string]string{"west": "east", "east": "north"}[sector]
			p.Observe(now, sector, &protocol.ControlState{Status: protocol.ControlLeft, To: to, Stream: p.Stream(), Consumed: 5})
		}
		if p.Bound() != "north" {
			t.Errorf("after the states of %v it is bound for %q", order, p.Bound())
		}
	}
}
