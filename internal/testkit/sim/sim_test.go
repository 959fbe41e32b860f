package sim

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	onlySeed  = flag.Uint64("seed", 0, "run only this seed; with -v, print every step")
	seedCount = flag.Uint64("seeds", 0, "how many seeds to run, in place of the few that suit every go test")
	firstSeed = flag.Uint64("from", 0, "the first seed; that is 1, or with -for one that the clock gives")
	runFor    = flag.Duration("for", 0, "run ever more seeds for this long; give -timeout too")
	onlyQuest = flag.Bool("quest", false, "pass over the seeds that do not play the quest")
	lookFor   = flag.String("promise", "", "pass over the failures of other promises than this")
)

const shortSeeds, defaultSeeds, manySeeds, shownSteps = 8, 70, 1000, 60

// situations are those that the default seeds must reach, besides every fault. Otherwise a check would be idle.
var situations = []string{
	"a handoff that is completed", "a tree that stays", "a tree that returns", "a tree that times out",
	"a payment that is received", "a payment that is refunded", "a refund that is tried again",
	"a command that is repeated", "a command that is out of turn", "a command whose id is too old", "a command whose subject has moved",
	"a timer that follows its tree", "a timer whose failure is logged", "an entity that is set aside",
	"work that waits at a clean stop", "waiting work that has outlived its host",
	"a deposed host's append", "a claim that has had to be repeated", "pruning for room", "a replay of a pruned log",
	"a load with changed types", "a claim by an older release", "a program that is refused",
	"a frame that is held back", "a gap in a player's events", "missed events that come", "a refused watch",
	"a player who is removed", "an entity of a client's own", "a player who is told a tree's id in another sector",
	"inputs that are forwarded", "an entity that is stopped", "a correction", "a voyage",

	"two tabs on two hosts", "an avatar that returns", "an avatar that is erased", "a parked avatar that is to be erased",
	"a coin that is received", "a coin that is refunded", "a tree that roams", "a join that loses a race",
	"a sector that closes with an avatar in it", "a sector that is removed", "a name that is used again",
	"mail for a sector that is gone", "a tree that finds its sector gone", string(failedRemoval),
}

// rareSituations are those that many seeds must reach.
var rareSituations = []string{
	"a payment that times out", "a record that the machine seals by itself",
	"an avatar that a closing sector parks", "an instance that a late offer makes again",
}

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000) // a run makes much garbage and keeps little
	m.Run()
}

func TestSchedules(t *testing.T) {
	if *onlySeed != 0 {
		replay(t, *onlySeed)
		return
	}
	search := newSearch()
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(search.work)
	}
	workers.Wait()
	t.Logf("%d schedules have run, from seed %d", search.next-search.first, search.first)
	if search.failed != 0 {
		t.Fatal(report(search.failed, search.outcome, shownSteps))
	}
	if search.next-search.first < defaultSeeds || *lookFor != "" || *onlyQuest {
		return
	}
	wanted := slices.Clone(situations)
	if search.next-search.first >= manySeeds {
		wanted = append(wanted, rareSituations...)
	}
	for _, f := range ambientFaults {
		wanted = append(wanted, string(f))
	}
	for _, i := range slices.Concat(incidents, seaIncidents) {
		wanted = append(wanted, string(i.fault))
	}
	for _, situation := range wanted {
		if !search.reached[situation] {
			t.Errorf("no schedule has had %s", situation)
		}
	}
}

func replay(t *testing.T, seed uint64) {
	outcome := Run(seed)
	shown := shownSteps
	if testing.Verbose() {
		shown = len(outcome.Trace)
	}
	if outcome.Failure != nil {
		t.Fatal(report(seed, outcome, shown))
	}
	t.Log("\n" + lastSteps(outcome, shown))
}

// search gives seeds to several goroutines, until one fails or there have been enough.
type search struct {
	first, count uint64
	deadline     time.Time

	mu      sync.Mutex
	next    uint64
	reached map[string]bool
	// failed is the lowest seed that has, or 0, and outcome is its.
	failed  uint64
	outcome Outcome
}

func newSearch() *search {
	s := &search{first: 1, count: *seedCount, reached: map[string]bool{}}
	switch {
	case *runFor > 0:
		s.first, s.deadline = uint64(time.Now().UnixMilli()), time.Now().Add(*runFor)
	case s.count == 0 && testing.Short():
		s.count = shortSeeds
	case s.count == 0:
		s.count = defaultSeeds
	}
	if *firstSeed != 0 {
		s.first = *firstSeed
	}
	s.next = s.first
	return s
}

func (s *search) work() {
	for seed := s.take(); seed != 0; seed = s.take() {
		if !*onlyQuest || seed%questEvery == 0 {
			s.note(seed, Run(seed))
		}
	}
}

func (s *search) take() (seed uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed != 0 || s.count > 0 && s.next-s.first == s.count || !s.deadline.IsZero() && time.Now().After(s.deadline) {
		return 0
	}
	s.next++
	return s.next - 1
}

func (s *search) note(seed uint64, outcome Outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.reached, outcome.Reached)
	counts := outcome.Failure != nil && (*lookFor == "" || *lookFor == string(outcome.Failure.Promise))
	if counts && (s.failed == 0 || seed < s.failed) {
		s.failed, s.outcome = seed, outcome
	}
}

func report(seed uint64, outcome Outcome, steps int) string {
	return fmt.Sprintf("the last steps were:\n%s\nseed %d: %v\nTo replay it: go test ./internal/testkit/sim -run Schedules -seed %[2]d -v",
		lastSteps(outcome, steps), seed, outcome.Failure)
}

func lastSteps(outcome Outcome, count int) string {
	var text strings.Builder
	for _, step := range outcome.Trace[max(len(outcome.Trace)-count, 0):] {
		fmt.Fprintln(&text, step)
	}
	return text.String()
}

func TestASeedDecidesEverything(t *testing.T) {
	seeds := max(*seedCount, 8)
	if testing.Short() {
		seeds = 2
	}
	digests := map[[32]byte]bool{}
	for seed := uint64(1); seed <= seeds; seed++ {
		first, second := Run(seed), Run(seed)
		for n := range min(len(first.Trace), len(second.Trace)) {
			if a, b := first.Trace[n].String(), second.Trace[n].String(); a != b {
				t.Fatalf("seed %d has two versions of step %d:\n%s\n%s", seed, n, a, b)
			}
		}
		if len(first.Trace) != len(second.Trace) || first.Digest != second.Digest {
			t.Fatalf("two runs of seed %d differ in their length, or in the bytes that they store and send", seed)
		}
		digests[first.Digest] = true
	}
	if len(digests) != int(seeds) {
		t.Errorf("%d seeds give %d different runs", seeds, len(digests))
	}
}
