package handoff_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/sector/handoff"
)

var removalSeeds = flag.Uint64("removal-seeds", 10, "how many runs the simulation of removals makes")

// churn is a simulation in which sectors are opened, removed and added again. Any message that was ever sent may
// come again, and a sector that has crashed may run on as a zombie, which sends whatever needs no commit.
type churn struct {
	churnFlaw
	random   *rand.Rand
	now      time.Time
	sectors  map[string]*mortal
	zombies  []*mortal
	names    []string // those that parcels are sent to
	removals uint64
	opened   int
	post     []handoff.Message
	ever     []handoff.Message
	calm     bool
	counts   map[string]int
}

// churnFlaw breaks a rule on purpose.
type churnFlaw struct {
	alter        func(to *mortal, m *handoff.Message)
	noIncarnate  bool
	sameRandom   bool
	removesEarly bool
	zombiesSign  bool
}

// mortal is a sector of a churn. The one named "home" is never removed.
type mortal struct {
	*handoff.Machine
	sim    *churn
	name   string
	ledger *record.Ledger
	held   []byte
	unsent []handoff.Message
	disk   struct {
		ledger record.Ledger
		books  handoff.Books
		held   []byte
	}
}

func newChurn(seed uint64, f churnFlaw) *churn {
	s := &churn{churnFlaw: f, random: rand.New(rand.NewPCG(seed, 9)), now: time.Unix(0, 0), sectors: map[string]*mortal{}, counts: map[string]int{}}
	s.names = []string{"home", "a", "b"}
	for _, name := range s.names {
		s.add(name)
	}
	for p := range byte(parcels) {
		s.sectors["home"].held = append(s.sectors["home"].held, p)
	}
	s.sectors["home"].commit()
	return s
}

func (s *churn) load(name string, ledger *record.Ledger, held []byte) *mortal {
	n := &mortal{sim: s, name: name, ledger: ledger.Clone(), held: slices.Clone(held)}
	n.disk.ledger, n.disk.held, n.disk.books = *ledger.Clone(), held, must(handoff.ReadBooks(ledger))
	n.Machine = must(handoff.New(name, n.ledger, n, timing, s.now))
	s.sectors[name] = n
	return n
}

func (s *churn) add(name string) {
	n := s.load(name, &record.Ledger{}, nil)
	if !s.noIncarnate {
		n.Incarnate(s.removals)
	}
	n.commit()
}

func (s *churn) chance(percent int) bool { return !s.calm && s.random.IntN(100) < percent }

func (n *mortal) Judge(_ string, parcel []byte) (handoff.Verdict, bool) {
	if n.Phase != handoff.Running || n.sim.chance(15) {
		return handoff.Verdict{Reason: "no"}, true
	}
	n.held = append(n.held, parcel[0])
	return handoff.Verdict{Accepted: true}, true
}

func (*mortal) Expire(string, handoff.Verdict) {}

func (n *mortal) Conclude(_ string, parcel []byte, verdict handoff.Verdict) {
	if verdict.Reason == handoff.NoSuchSector {
		n.sim.counts["bounced"]++
	}
	if !verdict.Accepted {
		n.held = append(n.held, parcel[0])
	}
}

func (n *mortal) Send(m handoff.Message) { n.unsent = append(n.unsent, m) }

func (s *churn) send(mail ...handoff.Message) {
	s.post, s.ever = append(s.post, mail...), append(s.ever, mail...)
}

func (n *mortal) commit() {
	s := n.sim
	if n.Phase == handoff.Closing && len(n.held) > 0 && n.CheckRoom("home") == nil {
		n.depart("home", n.Depart)
	}
	if len(n.held) == 0 {
		n.Finish(s.now)
	}
	if n.ledger.Changed() {
		n.disk.ledger.Apply(n.ledger.Drain(nil))
		n.disk.books = must(handoff.ReadBooks(&n.disk.ledger))
	}
	n.disk.held = slices.Clone(n.held)
	s.send(n.unsent...)
	n.unsent = nil
	if n.IsClosed() || s.removesEarly && n.Phase == handoff.Closing && len(n.held)+n.Waiting() == 0 {
		s.counts["removed"]++
		s.removals++
		delete(s.sectors, n.name)
	}
}

func (n *mortal) depart(to string, depart func(string, []byte, time.Time)) {
	parcel := []byte{n.held[0]}
	n.held = n.held[1:]
	depart(to, parcel, n.sim.now)
}

func (s *churn) deliver(m handoff.Message) {
	n := s.sectors[m.To]
	switch {
	case n != nil:
		if s.alter != nil {
			s.alter(n, &m)
		}
		n.Receive(m)
	case m.Opens:
		s.counts["made"]++
		random := s.random.Uint64()
		if s.sameRandom {
			random = 0
		}
		n = s.load(m.To, &record.Ledger{}, nil)
		n.Invite(m, random)
		n.commit()
	default:
		if answer, ok := m.IfAbsent(); ok {
			s.send(answer)
		}
	}
}

// haunt gives a message to a zombie of its sector, if there is one. That ends when it has something to commit.
func (s *churn) haunt(m handoff.Message) {
	at := slices.IndexFunc(s.zombies, func(z *mortal) bool { return z.name == m.To })
	if at < 0 {
		return
	}
	z := s.zombies[at]
	z.Receive(m)
	if !z.ledger.Changed() || s.zombiesSign && (m.Signal == handoff.Leaving || m.Signal == handoff.Welcome) {
		s.counts["sent by a zombie"] += len(z.unsent)
		s.send(z.unsent...)
		z.unsent = nil
	}
	if z.ledger.Changed() {
		s.zombies = slices.Delete(s.zombies, at, at+1)
	}
}

func (s *churn) wait(d time.Duration) {
	s.now = s.now.Add(d)
	for _, name := range slices.Sorted(maps.Keys(s.sectors)) {
		if n := s.sectors[name]; !n.Due().IsZero() && !n.Due().After(s.now) {
			n.Repeat(s.now)
		}
	}
}

func (s *churn) step() {
	living := slices.Sorted(maps.Keys(s.sectors))
	n, name := s.sectors[living[s.random.IntN(len(living))]], s.names[s.random.IntN(len(s.names))]
	sends := n.Phase == handoff.Running && len(n.held) > 0
	switch roll := s.random.IntN(400); {
	case roll < 24:
		// A sector is only addressed if it has been there, or has been opened.
		if sends && name != n.name && n.CheckRoom(name) == nil {
			n.depart(name, n.Depart)
		}
	case roll < 28:
		if sends && len(living) < 5 {
			s.opened++
			s.names = append(s.names[:3], fmt.Sprint("i", s.opened))
			n.depart(s.names[3], n.DepartOpening)
		}
	case roll < 32:
		if n.name != "home" {
			n.Close(s.now)
		}
	case roll < 44:
		if s.sectors[name] == nil && !strings.HasPrefix(name, "i") {
			s.counts["added again"]++
			s.add(name)
		}
	case roll < 48:
		s.zombies = append(s.zombies, s.load(n.name, &n.disk.ledger, n.disk.held))
		s.load(n.name, &n.disk.ledger, n.disk.held)
	case roll < 54:
		s.wait(time.Duration(s.random.IntN(1500)) * time.Millisecond)
	case roll < 150:
		n.commit()
	case roll < 190 && len(s.ever) > 0:
		s.deliver(s.ever[s.random.IntN(len(s.ever))])
	case len(s.post) > 0:
		at := s.random.IntN(len(s.post))
		m := s.post[at]
		s.post = slices.Delete(s.post, at, at+1)
		if s.chance(20) && (m.Signal != 0 || s.chance(10)) {
			s.haunt(m)
		} else if !s.chance(10) {
			s.deliver(m)
		}
	}
}

// check counts the parcels on the disks, and then audits the books.
func (s *churn) check(audit bool) error {
	books, places := map[string]handoff.Books{}, make([]int, parcels)
	for name, n := range s.sectors {
		books[name] = n.disk.books
		for _, p := range n.disk.held {
			places[p]++
		}
		for to, out := range n.disk.books.Out {
			var in *handoff.Inbox
			if there := s.sectors[to]; there != nil {
				in = there.disk.books.In[name]
			}
			for _, o := range out.Waiting {
				if in == nil || in.Channel != out.Channel || !in.Verdicts[o.Number].Accepted {
					places[o.Parcel[0]]++
				}
			}
		}
	}
	switch {
	case slices.Min(places) == 0:
		return fmt.Errorf("%w: %v", errLost, places)
	case slices.Max(places) > 1:
		return fmt.Errorf("%w: %v", errDoubled, places)
	case audit:
		_, err := handoff.Audit(books)
		return err
	}
	return nil
}

func (s *churn) run(steps int, audit bool) error {
	for step := range steps {
		s.step()
		if err := s.check(audit && step%8 == 0); err != nil {
			return fmt.Errorf("step %d: %w", step, err)
		}
	}
	return nil
}

// closeAll stops the faults, and closes every sector but home, which must then have each parcel and no books.
func (s *churn) closeAll() error {
	s.calm = true
	for range 30 {
		s.wait(8 * timing.Repeat)
		for _, name := range slices.Sorted(maps.Keys(s.sectors)) {
			if name != "home" && s.sectors[name].Phase == handoff.Running {
				s.sectors[name].Close(s.now)
			}
			s.sectors[name].commit()
		}
		post := s.post
		s.post = nil
		for _, m := range post {
			s.deliver(m)
		}
	}
	home := s.sectors["home"]
	if keys := home.disk.ledger.Under(""); len(s.sectors) > 1 || len(keys) > 1 || len(home.held) != parcels || !home.Due().IsZero() {
		return fmt.Errorf("%w: there are %v, and home has %v and %q", errUnsettled, slices.Sorted(maps.Keys(s.sectors)), home.held, keys)
	}
	return s.check(true)
}

const churnSteps = 6000

func TestRemovalLosesNoParcelAndLeavesNoBooks(t *testing.T) {
	seen := map[string]int{}
	for seed := range *removalSeeds {
		s := newChurn(seed, churnFlaw{})
		if err := cmp.Or(s.run(churnSteps, true), s.closeAll()); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for what, n := range s.counts {
			seen[what] += n
		}
	}
	t.Log(seen)
	for _, what := range []string{"removed", "added again", "made", "bounced", "sent by a zombie"} {
		if seen[what] < 5 {
			t.Errorf("%q has happened only %d times", what, seen[what])
		}
	}
}

func TestBreakingARuleOfRemovalFailsTheSimulation(t *testing.T) {
	for name, broken := range map[string]churnFlaw{
		"an offer with an old epoch begins an inbox": {alter: func(to *mortal, m *handoff.Message) {
			if m.IsOffer() && to.Phase == handoff.Running {
				m.Epoch = to.Epoch
			}
		}},
		"a verdict of an earlier channel is believed": {alter: func(to *mortal, m *handoff.Message) {
			if out := to.Out[m.From]; m.Verdict != nil && out != nil {
				m.Channel = out.Channel
			}
		}},
		"Gone is believed whatever its epoch": {alter: func(to *mortal, m *handoff.Message) {
			if out := to.Out[m.From]; m.Signal == handoff.Gone && out != nil {
				m.Epoch = out.Epoch
			}
		}},
		"a name that is used again has the same epochs":       {noIncarnate: true},
		"a sector that is made again has the same epoch":      {sameRandom: true},
		"a sector is removed before its sources have done":    {removesEarly: true},
		"a zombie says with no commit that it has no channel": {zombiesSign: true},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(200) {
				if err := newChurn(seed, broken).run(churnSteps, false); errors.Is(err, errLost) || errors.Is(err, errDoubled) {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Error("no parcel is ever lost or doubled")
		})
	}
}
