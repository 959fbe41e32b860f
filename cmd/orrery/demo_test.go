package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestDemoJSONHasThePromisedFields(t *testing.T) {
	out := succeed(t, "demo", "--ships", "012", "--sectors", "3", "--ticks", "300", "--json")
	fields := decode[map[string]any](t, out)
	if got := fmt.Sprint(slices.Sorted(maps.Keys(fields))); got != "[entities handoffs hash kernel sectors ships tick_ms ticks]" {
		t.Errorf("fields %s", got)
	}
	if got := fmt.Sprint(slices.Sorted(maps.Keys(fields["tick_ms"].(map[string]any)))); got != "[max p50 p99]" {
		t.Errorf("tick_ms has %s", got)
	}
	if s := decode[summary](t, out); s.Ships != 12 || s.Entities != 12*11 || s.Sectors != 3 || s.Ticks != 300 || s.Handoffs == 0 || s.Kernel == "" {
		t.Errorf("summary %+v", s)
	}
}

func TestDemoHashFollowsTheFlags(t *testing.T) {
	model := writeGLTF(t, twoScenes)
	fly := func(seed string) summary {
		return decode[summary](t, succeed(t, "demo", "--ships=9", "--ticks=100", "--json", "--model", model, "--seed", seed))
	}
	first, again, other := fly("1"), fly("1"), fly("2")
	if first.Entities != 9*5 || first.Hash != again.Hash || first.Hash == other.Hash {
		t.Errorf("seed 1: %+v and %+v; seed 2: %+v", first, again, other)
	}
}

func TestDemoOfNoTicksOnlyLaunches(t *testing.T) {
	want := "ships     2\nentities  22\nsectors   4\nticks     0\nhandoffs  0\n"
	if got := succeed(t, "demo", "--ships=2", "--ticks=0"); !strings.HasPrefix(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestDemoWithoutTicksRunsUntilInterrupted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // the clock in here is simulated
		var stdout, stderr strings.Builder
		status := run([]string{"demo", "--ships=40", "--json"}, &console{stdout: &stdout, stderr: &stderr, listen: listenUnvisited, catchInterrupt: func() (context.Context, context.CancelFunc) {
			return context.WithTimeout(context.Background(), 5*time.Second-time.Millisecond)
		}})
		if s := decode[summary](t, stdout.String()); status != 0 || stderr.String() != "The fleet is at http://127.0.0.1:1/\n" || s.Ticks != 60 || s.Ships != 40 || s.Entities != 440 || s.Handoffs == 0 {
			t.Errorf("after five seconds: status %d, %+v, %q", status, s, &stderr)
		}
	})
}

// interruptAt runs the demo on a terminal, and interrupts when text appears there.
func interruptAt(text string, args ...string) outcome {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var stdout, stderr strings.Builder
	status := run(append([]string{"demo", "--ships=2", "--json"}, args...), &console{
		stdout: &stdout,
		stderr: writerFunc(func(written string) error {
			if stderr.WriteString(written); strings.Contains(written, text) {
				cancel()
			}
			return nil
		}),
		terminal:       true,
		listen:         listenUnvisited,
		catchInterrupt: func() (context.Context, context.CancelFunc) { return ctx, cancel },
	})
	return outcome{stdout.String(), stderr.String(), status}
}

func TestAnInterruptEndsTheDemoCleanly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := interruptAt("flying")
		if got.status != 0 || decode[summary](t, got.stdout).Ships != 2 || !strings.HasSuffix(got.stderr, " \r\rlanding\r         \r") {
			t.Errorf("in real time: %#v", got)
		}
	})
	got := interruptAt("tick 1 of 500", "--ticks=500")
	if got.status != statusInterrupted || decode[summary](t, got.stdout).Ticks != 1 ||
		!strings.HasSuffix(got.stderr, " \rorrery: interrupted after 1 of 500 ticks\n") {
		t.Errorf("with --ticks: %#v", got)
	}
	got = interruptAt("launching")
	if got.status != statusInterrupted || got.stdout != "" || !strings.HasSuffix(got.stderr, " \rorrery: interrupted before the first tick\n") {
		t.Errorf("while launching: %#v", got)
	}
}

func TestASlowLaunchShowsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stdout, stderr strings.Builder
		slow := writerFunc(func(written string) error {
			stderr.WriteString(written)
			time.Sleep(progressInterval) // simulated, so every update is due
			return nil
		})
		run([]string{"demo", "--ships=3", "--ticks=0"}, &console{stdout: &stdout, stderr: slow, terminal: true, catchInterrupt: noInterrupt})
		if !strings.Contains(stderr.String(), "\rlaunching ship 3 of 3") {
			t.Errorf("the terminal showed %q", &stderr)
		}
	})
}

func TestTickPercentiles(t *testing.T) {
	var times tickTimes
	if got := times.percentile(50); got != 0 {
		t.Errorf("no ticks gave %v", got)
	}
	for i := range 200 {
		times.add(time.Duration(200-i)*time.Millisecond + 123)
	}
	for percent, want := range map[int]time.Duration{50: 100, 99: 198, 100: 200} {
		if got := times.percentile(percent); got != want*time.Millisecond {
			t.Errorf("percentile %d = %v, want %d ms", percent, got, want)
		}
	}
}
