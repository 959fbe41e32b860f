package handoff

import (
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/format/record"
)

// chaser is a source that sends timers after each tree, and again if they are refused.
type chaser struct {
	*Machine
	// floor is that of the last offer.
	floor uint64
}

func (*chaser) Judge(string, []byte) (Verdict, bool) { return Verdict{}, false }
func (*chaser) Expire(string, Verdict)               {}
func (c *chaser) Send(offer Message)                 { c.floor = offer.Floor }

func (c *chaser) Conclude(to string, parcel []byte, verdict Verdict) {
	if IsTree(parcel) || !verdict.Accepted {
		c.Depart(to, []byte{timersAlone}, time.Time{})
	}
}

// Once the floor has passed a tree, its destination no longer notes where that goes next.
func TestTheFloorPassesATreeOnlyAfterTheTimersThatFollowIt(t *testing.T) {
	c, ledger := &chaser{}, &record.Ledger{}
	load := func() {
		var err error
		c.Machine, err = New("home", ledger, c, Timing{time.Second, time.Minute}, time.Time{})
		if err != nil {
			t.Fatal(err)
		}
	}
	depart := func(kind byte) { c.Depart("far", []byte{kind}, time.Time{}) }
	answer := func(number uint64, accepted bool) {
		c.Receive(Message{From: "far", Number: number, Verdict: &Verdict{Accepted: accepted}})
	}
	expect := func(when string, floor uint64) {
		t.Helper()
		if c.floor != floor {
			t.Errorf("%s the floor is %d, want %d", when, c.floor, floor)
		}
	}

	load()
	depart(message)
	answer(1, true)
	depart(tree)
	answer(2, true)
	expect("as timers follow tree 2", 2)
	answer(3, false)
	expect("as they are sent again", 2)
	depart(tree)
	answer(5, true)
	expect("as others follow tree 5", 2)
	answer(4, true)
	depart(message)
	expect("once the first have arrived", 5)
	load()
	depart(message)
	expect("after a load, which cannot tell whom they follow,", 1)
	answer(6, true)
	depart(message)
	expect("once all have arrived", 7)
}

// ring is sectors that accept everything, and whose mail arrives at once unless its destination is down.
type ring struct {
	sectors map[string]*Machine
	mail    []Message
	down    string
	// extra counts the messages that are neither offers nor verdicts.
	extra int
}

func (*ring) Judge(string, []byte) (Verdict, bool) { return Verdict{Accepted: true}, true }
func (*ring) Expire(string, Verdict)               {}
func (*ring) Conclude(string, []byte, Verdict)     {}
func (r *ring) Send(m Message)                     { r.mail = append(r.mail, m) }

// newRing returns sectors through which a tree has gone along a route, each time before it was settled.
func newRing(t *testing.T, route ...string) *ring {
	t.Helper()
	r := &ring{sectors: map[string]*Machine{}}
	for _, name := range route {
		m, err := New(name, &record.Ledger{}, r, Timing{time.Second, time.Minute}, time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		r.sectors[name] = m
	}
	var arrival uint64
	for n, to := range route[1:] {
		m := r.sectors[route[n]]
		number := m.NextNumber(to)
		r.send(route[n], to)
		if n > 0 {
			m.Relay(to, number, route[n-1], arrival)
		}
		arrival = number
	}
	return r
}

func (r *ring) send(from, to string) {
	r.sectors[from].Depart(to, []byte{message}, time.Time{})
	r.deliver()
}

func (r *ring) deliver() {
	for ; len(r.mail) > 0; r.mail = r.mail[1:] {
		m := r.mail[0]
		if m.Number == 0 {
			r.extra++
		}
		if m.To != r.down {
			r.sectors[m.To].Receive(m)
		}
	}
}

func TestAFloorThatWaitsForASilentSectorAsksIt(t *testing.T) {
	r := newRing(t, "a", "b", "c", "b", "c", "b", "c", "d")
	for range askEvery - 2 {
		r.send("c", "d")
	}
	in := r.sectors["d"].In["c"]
	if in.Floor != 1 || r.extra != 0 {
		t.Fatalf("at first the floor is %d, after %d extra messages", in.Floor, r.extra)
	}
	r.send("c", "d")
	if len(in.Verdicts) != 0 {
		t.Errorf("%d verdicts are kept", len(in.Verdicts))
	}
	for name, m := range r.sectors {
		if len(m.hurried) != 0 {
			t.Errorf("%s still hurries %v", name, m.hurried)
		}
	}
}

func TestWhatWaitsForASectorThatIsDownIsBounded(t *testing.T) {
	r := newRing(t, "a", "b", "c")
	r.down = "a"
	b, in := r.sectors["b"], r.sectors["c"].In["b"]
	for n := 0; n < 2*MaxParcels && b.CheckRoom("c") == nil; n++ {
		r.send("b", "c")
	}
	r.deliver()
	r.down = ""
	err := b.CheckRoom("c")
	if err == nil || !strings.Contains(err.Error(), `through sector "a"`) || len(in.Verdicts) != MaxParcels {
		t.Fatalf("with %d verdicts kept: %v", len(in.Verdicts), err)
	}
	r.deliver()
	if err := b.CheckRoom("c"); err != nil || len(in.Verdicts) != 0 {
		t.Errorf("once it is back, %d verdicts are kept: %v", len(in.Verdicts), err)
	}
}
