package inputs_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/sector/inputs"
)

var limits = &inputs.Limits{Window: 8, Patience: 2, ArrivalPatience: 4}

func input(stream, number uint64) inputs.Input {
	return inputs.Input{Position: inputs.Position{Stream: stream, Number: number}, Value: fmt.Appendf(nil, "%d.%d", stream, number)}
}

func put(b *inputs.Buffer, stream uint64, numbers ...uint64) {
	for _, number := range numbers {
		b.Put(input(stream, number))
	}
}

// expect ticks once for each word, which is an input's value, "wait" or "coast".
func expect(t *testing.T, b *inputs.Buffer, want string) {
	t.Helper()
	var got []string
	for range strings.Fields(want) {
		action, in := b.Tick()
		got = append(got, []string{"wait", string(in.Value), "coast"}[action])
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("the ticks give %q, want %q", got, want)
	}
}

func attached() *inputs.Buffer {
	b := inputs.New(limits)
	b.Attach(inputs.Position{})
	return &b
}

func TestLimitsFollowTheTick(t *testing.T) {
	for tick, want := range map[time.Duration]inputs.Limits{
		50 * time.Millisecond: {Window: 30, Patience: 5, ArrivalPatience: 20},
		time.Millisecond:      {Window: 256, Patience: 250, ArrivalPatience: 1000},
		time.Minute:           {Window: 16, Patience: 1, ArrivalPatience: 1},
	} {
		if got := *inputs.LimitsFor(tick); got != want {
			t.Errorf("a tick of %v has %+v, want %+v", tick, got, want)
		}
	}
}

func TestAnEntityWaitsStopsAndResumesWithTheNewest(t *testing.T) {
	b := attached()
	expect(t, b, "coast")
	put(b, 1, 3, 1, 2, 2, 5)
	expect(t, b, "1.1 1.2 1.3 wait")
	put(b, 1, 4, 3)
	expect(t, b, "1.4 1.5 wait wait coast coast")
	if !b.Idle() || b.Slack() != -2 {
		t.Errorf("a stopped buffer is idle: %v, and has the slack %d", b.Idle(), b.Slack())
	}
	put(b, 1, 6, 7, 8, 900, 901, 902)
	expect(t, b, "1.901 1.902 wait")
	put(b, 1, 905)
	expect(t, b, "wait 1.905")
}

func TestAHigherStreamReplacesALowerOne(t *testing.T) {
	b := attached()
	put(b, 5, 1, 2, 3)
	expect(t, b, "5.1")
	put(b, 4, 2)
	put(b, 6+protocol.MaxStreamRise, 1)
	expect(t, b, "5.2")
	put(b, 7, 1)
	put(b, 8, 1)
	put(b, 5, 4)
	expect(t, b, "7.1 wait")
}

func TestAnArrivalGoesOnWithWhatWasKept(t *testing.T) {
	b := inputs.New(limits)
	put(&b, 3, 9, 10, 11, 12, 13)
	b.Arrive(inputs.Position{Stream: 3, Number: 9})
	expect(t, &b, "wait 3.10 3.11 3.12")
	b.Detach()
	put(&b, 3, 14)
	b.Arrive(inputs.Position{Stream: 3, Number: 12})
	expect(t, &b, "wait 3.13 3.14")
	b.Detach()
	b.Arrive(inputs.Position{Stream: 3, Number: 20})
	expect(t, &b, "wait wait wait wait wait coast")
}

func TestANewEntityGetsNoInputThatAnotherMayHaveHad(t *testing.T) {
	b := attached()
	put(b, 1, 1, 2, 3)
	expect(t, b, "1.1")
	b.Detach()
	b.Attach(inputs.Position{})
	put(b, 1, 1, 2, 3)
	expect(t, b, "coast")
	put(b, 1, 4)
	expect(t, b, "1.4")
}

func TestASteadyStreamAllocatesNothing(t *testing.T) {
	b, in := attached(), input(1, 0)
	allocations := testing.AllocsPerRun(100, func() {
		in.Number++
		b.Put(in)
		b.Tick()
	})
	if allocations != 0 || b.Consumed() != in.Position {
		t.Errorf("%v allocations for each input up to %v", allocations, b.Consumed())
	}
}

// model is an attached buffer, written to be plainly right.
type model struct {
	consumed           inputs.Position
	has                map[uint64]bool
	stopped, newStream bool
	waited             int
}

func (m *model) newest() uint64 { return slices.Max(append(slices.Collect(maps.Keys(m.has)), 0)) }

func (m *model) keepNewest(span uint64) {
	newest := m.newest()
	maps.DeleteFunc(m.has, func(n uint64, _ bool) bool { return n+span <= newest })
}

func (m *model) put(at inputs.Position) bool {
	if at.Stream > m.consumed.Stream && !m.newStream {
		m.consumed, m.has, m.newStream = inputs.Position{Stream: at.Stream}, map[uint64]bool{}, true
	}
	tooFar := !m.stopped && at.Number > m.consumed.Number+uint64(limits.Window)
	if at.Stream != m.consumed.Stream || at.Number <= m.consumed.Number || m.has[at.Number] || tooFar {
		return false
	}
	m.has[at.Number] = true
	m.keepNewest(uint64(limits.Window))
	return m.has[at.Number]
}

func (m *model) tick() inputs.Action {
	m.newStream = false
	next := m.consumed.Number + 1
	if !m.has[next] && !m.stopped && m.waited < limits.Patience {
		m.waited++
		return inputs.Wait
	}
	m.stopped = m.stopped || !m.has[next]
	if len(m.has) == 0 {
		return inputs.Coast
	}
	if m.stopped && (next != 1 || !m.has[1]) {
		m.keepNewest(2)
		next = slices.Min(slices.Collect(maps.Keys(m.has)))
	}
	delete(m.has, next)
	m.consumed.Number, m.stopped, m.waited = next, false, 0
	return inputs.Apply
}

func TestABufferAgreesWithAModel(t *testing.T) {
	seen := map[inputs.Action]int{}
	for seed := range uint64(200) {
		random, b, m := rand.New(rand.NewPCG(seed, 0)), attached(), &model{stopped: true}
		for op := range 300 {
			if random.IntN(100) < 20+int(seed%60) {
				stream := max(1, int(m.consumed.Stream)+[]int{-1, 1, 0}[min(2, random.IntN(30))])
				number := max(1, int(m.consumed.Number)-1+random.IntN(1<<random.IntN(6)+2))
				in := input(uint64(stream), uint64(number))
				if got, want := b.Put(in), m.put(in.Position); got != want {
					t.Fatalf("seed %d, operation %d: putting %v gives %v", seed, op, in.Position, got)
				}
				clear(in.Value)
				continue
			}
			before := b.Consumed()
			action, in := b.Tick()
			seen[action]++
			if want := m.tick(); action != want || b.Consumed() != m.consumed || b.Stopped() != m.stopped || len(b.Waiting()) != len(m.has) {
				t.Fatalf("seed %d, operation %d: action %d leaves %+v, want %d and %+v", seed, op, action, *b, want, *m)
			}
			if action == inputs.Apply && (in.Compare(before) <= 0 || string(in.Value) != string(input(m.consumed.Stream, m.consumed.Number).Value)) {
				t.Fatalf("seed %d, operation %d: after %v comes %v with %q", seed, op, before, in.Position, in.Value)
			}
		}
	}
	if len(seen) != 3 {
		t.Errorf("the actions were %v", seen)
	}
}

// Three sectors pass one entity around. Each gets every input, late and in any order, as from a client that repeats
// itself and from sectors that forward.
func TestHandoffsLoseRepeatAndReorderNothing(t *testing.T) {
	patient := &inputs.Limits{Window: 16, Patience: 1000, ArrivalPatience: 1000}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 1))
		sectors := []inputs.Buffer{inputs.New(patient), inputs.New(patient), inputs.New(patient)}
		here, applied := &sectors[0], uint64(0)
		here.Arrive(inputs.Position{Stream: 1})
		for range 2000 {
			switch roll := random.IntN(20); {
			case roll == 0:
				carried := here.Consumed()
				here.Detach()
				here = &sectors[random.IntN(3)]
				here.Arrive(carried)
			case roll < 5:
				if action, in := here.Tick(); action == inputs.Apply {
					applied++
					if string(in.Value) != string(input(1, applied).Value) {
						t.Fatalf("seed %d: input %d is %q", seed, applied, in.Value)
					}
				}
			default:
				put(&sectors[random.IntN(3)], 1, uint64(max(1, int(applied)-3+random.IntN(10))))
			}
		}
		if applied < 50 {
			t.Fatalf("seed %d: only %d inputs were applied", seed, applied)
		}
	}
}
