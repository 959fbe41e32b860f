package sim

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

const (
	// Faults are injected for stormTime. All must then have settled within settleTime.
	stormTime, settleTime = 8 * time.Second, time.Minute
	interval              = 250 * time.Millisecond
)

// Outcome is what has happened in a run.
type Outcome struct {
	// Failure is nil if every promise has held.
	Failure *Failure
	Trace   []Step
	// Digest is a hash of every record, checkpoint, piece of mail and frame, in their order.
	Digest [sha256.Size]byte
	// Reached has the situations that have come about, so that a test can tell whether the checks had work to do.
	Reached map[string]bool
}

// Failure is a promise that has been found broken.
type Failure struct {
	Promise Promise
	Detail  string
}

func (f *Failure) Error() string { return fmt.Sprintf("%s is broken: %s", f.Promise, f.Detail) }

// Step is a line of a trace. It is formatted only if somebody reads it.
type Step struct {
	at     time.Duration
	format string
	args   []any
}

func (s Step) String() string {
	return fmt.Sprintf("%9.4f ", s.at.Seconds()) + fmt.Sprintf(s.format, s.args...)
}

// sim is one run.
type sim struct {
	random *rand.Rand
	// now is the true time since the start. agenda has what is to happen, the earliest last.
	now    time.Duration
	agenda []appointment

	faults  faults
	store   *faultyStore
	cluster cluster
	// scenario is the checker if the sea is played. Otherwise there is no checker, and there are no clients.
	scenario scenario
	checker  *checker
	clients  []*client
	// isSteered means that players send inputs in this run.
	isSteered bool

	outcome Outcome
	digest  hash.Hash
}

type appointment struct {
	at time.Duration
	do func()
}

// Run plays the game that a seed decides. Runs share nothing that changes, so they may go side by side.
func Run(seed uint64) Outcome {
	s := &sim{random: rand.New(rand.NewPCG(seed, 0)), digest: sha256.New()}
	s.outcome.Reached = map[string]bool{}
	s.play(seed)
	s.digest.Sum(s.outcome.Digest[:0])
	return s.outcome
}

func (s *sim) play(seed uint64) {
	defer func() {
		// fail ends a run by a panic, which a machine's Step may have swallowed. Any other is the product's.
		if cause := recover(); cause != nil && s.outcome.Failure == nil {
			s.outcome.Failure = &Failure{RunsOn, fmt.Sprintf("panic: %v\n%s", cause, debug.Stack())}
		}
	}()
	s.chooseScenario(seed)
	s.store = newFaultyStore(s)
	s.startFaults()
	s.startCluster()
	s.scenario.start()
	s.runUntil(stormTime)

	s.stopFaults()
	for unsettled := s.scenario.unsettled(); unsettled != nil; unsettled = s.scenario.unsettled() {
		if s.now > stormTime+settleTime {
			s.fail(unsettled.Promise, "a minute after the last fault, %s", unsettled.Detail)
		}
		s.runUntil(s.now + interval)
	}
	s.scenario.checkEnd()
}

func (s *sim) runUntil(end time.Duration) {
	for len(s.agenda) > 0 && s.agenda[len(s.agenda)-1].at <= end {
		next := s.agenda[len(s.agenda)-1]
		s.now, s.agenda = next.at, s.agenda[:len(s.agenda)-1]
		next.do()
		if s.outcome.Failure != nil {
			panic(s.outcome.Failure)
		}
	}
	s.now = end
}

// after has something happen later. Things that are due at one time happen in the order of these calls.
func (s *sim) after(delay time.Duration, do func()) {
	at := s.now + delay
	place, _ := slices.BinarySearchFunc(s.agenda, at, func(a appointment, at time.Duration) int { return cmp.Compare(at, a.at) })
	s.agenda = slices.Insert(s.agenda, place, appointment{at, do})
}

// every has something happen again and again, with pauses of that length on average.
func (s *sim) every(pause time.Duration, do func()) {
	s.after(s.upTo(2*pause), func() {
		do()
		s.every(pause, do)
	})
}

// upTo returns a random time below a limit, in whole microseconds.
func (s *sim) upTo(limit time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(limit))).Truncate(time.Microsecond)
}

func (s *sim) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// trace adds a step. Its arguments must not change afterwards.
func (s *sim) trace(format string, args ...any) {
	s.outcome.Trace = append(s.outcome.Trace, Step{s.now, format, args})
}

func (s *sim) reach(situation string) { s.outcome.Reached[situation] = true }

// fail ends the run, and does not return.
func (s *sim) fail(broken Promise, format string, args ...any) {
	s.outcome.Failure = cmp.Or(s.outcome.Failure, &Failure{broken, fmt.Sprintf(format, args...)})
	panic(s.outcome.Failure)
}

// must fails the run if there is an error.
func (s *sim) must(broken Promise, err error) {
	if err != nil {
		s.fail(broken, "%v", err)
	}
}

// firstLine shows an error without the stack that it may have, whose addresses differ from run to run.
type firstLine struct{ err error }

func (f firstLine) String() string {
	line, _, _ := strings.Cut(f.err.Error(), "\n")
	return line
}
