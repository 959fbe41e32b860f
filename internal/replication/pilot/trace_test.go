package pilot_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/pilot"
)

var update = flag.Bool("update", false, "rewrite testdata/trace.txt")

// zeros has each new stream lie just above the last.
type zeros struct{}

func (zeros) Uint64() uint64 { return 0 }

// The web client has a pilot of its own, and web/test/pilot.test.ts expects the same of that. A line of the trace has a time
// in milliseconds and a call, and then the pilot's status, home, bound, unconsumed inputs, inputs sent and next due time.
func TestTheTraceForTheWebClientIsCurrent(t *testing.T) {
	const file = "testdata/trace.txt"
	got := trace()
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(file); err != nil || string(want) != got {
		t.Errorf("%s is out of date; run this test with -update, and bring web/src/control into line: %v", file, err)
	}
}

func trace() string {
	random, p := rand.New(rand.NewPCG(3, 4)), pilot.New(50*time.Millisecond, rand.New(zeros{}))
	var text strings.Builder
	var now time.Duration
	for range 600 {
		now += time.Duration(random.IntN(90)) * time.Millisecond
		call := randomCall(random, p, now)
		for p.Due(now) {
			p.Add(now, now, nil)
		}
		sent, next := "-", "-"
		if m := p.Take(protocol.ViewTime); m != nil {
			sent = fmt.Sprintf("%d/%d+%d", m.Stream, m.First, len(m.Inputs))
		}
		if due, ok := p.NextDue(); ok {
			next = fmt.Sprintf("%.2f", due.Seconds()*1000)
		}
		home, _ := p.Home()
		fmt.Fprintln(&text, now.Milliseconds(), call, ">", p.Status(), cmp.Or(home, "-"), cmp.Or(p.Bound(), "-"), p.Unconsumed(), sent, next)
	}
	return text.String()
}

// randomCall makes one, which is most often a plausible state of the pilot's home, and returns its line.
func randomCall(random *rand.Rand, p *pilot.Pilot, now time.Duration) string {
	anywhere := func() string { return string(rune('a' + random.IntN(3))) }
	sector, last := p.Home()
	s := &protocol.ControlState{Status: protocol.ControlHere, Entity: 1, Stream: p.Stream(), Slack: random.Int64N(4) - 1, To: anywhere()}
	if last != nil && last.Stream == s.Stream {
		s.Consumed = last.Consumed
	}
	s.Consumed += uint64(random.IntN(min(p.Unconsumed(), 3) + 1))
	if sector == "" || random.IntN(8) == 0 {
		sector = cmp.Or(p.Bound(), anywhere())
	}
	switch random.IntN(70) {
	case 0:
		p.Break()
		return "break"
	case 1:
		p.Forget(now, sector)
		return "forget " + sector
	case 2:
		p.Departed(now, s.To)
		return "departed " + s.To
	case 3, 4, 5:
		p.Hurry(now)
		return "hurry"
	case 6, 7, 8, 9, 10:
		s.Status = protocol.ControlLeft
	case 11, 12, 13:
		s.Status, sector = protocol.ControlLeft, anywhere()
	case 14, 15:
		s.Status = protocol.ControlNone
	case 16:
		s.Stream += 2
	case 17:
		s.Consumed /= 2
	case 18, 19:
		s.Stopped = true
	case 20:
		s.Slack = 9
	}
	if p.Status() == pilot.Yielded {
		s.Stream, s.Stopped = last.Stream, random.IntN(3) == 0
	}
	p.Observe(now, sector, s)
	return fmt.Sprintf("state %s %d %s %d %d %d %t", sector, s.Status, s.To, s.Stream, s.Consumed, s.Slack, s.Stopped)
}
