package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/server/history"
	"github.com/orrery/orrery/internal/world/entity"
)

var kills = flag.Int("kills", 5, "how many times to kill the demo")

const beOrrery = "ORRERY_TEST_RUN_MAIN"

// TestMain lets this program stand in for the command, as a process of its own.
func TestMain(m *testing.M) {
	if os.Getenv(beOrrery) != "" {
		main()
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// process is a running orrery command.
type process struct {
	*exec.Cmd
	stdout, stderr strings.Builder
	ended          chan struct{}
}

func startProcess(t *testing.T, args ...string) *process {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p := &process{Cmd: exec.Command(self, args...), ended: make(chan struct{})}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), beOrrery+"=1"), &p.stdout, &p.stderr
	must(t, p.Start())
	go func() {
		_ = p.Wait() // ProcessState has the outcome
		close(p.ended)
	}()
	t.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill() // it may have ended
	<-p.ended
}

// await polls until a condition holds, for which the process must live.
func (p *process) await(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.After(time.Minute); !condition(); {
		select {
		case <-p.ended:
			t.Fatalf("the process has ended: %s", &p.stderr)
		case <-deadline:
			t.Fatal("the process makes no progress")
		case <-time.After(3 * time.Millisecond):
		}
	}
}

// recordsIn returns how many records a folder's sectors have ever had.
func recordsIn(dir string) (total uint64) {
	_ = readGame(dir, natsFlags{}, func(ctx context.Context, f storedGame) error { // it may not exist yet
		for _, name := range f.sectors {
			_, last, _ := f.Bounds(ctx, name)
			total += last
		}
		return nil
	})
	return total
}

// tally adds to sizes the number of entities of each ship in a stored world or tree.
func tally(t *testing.T, sizes map[int][]int, whole *change.Change) {
	t.Helper()
	numbers, parents := map[entity.Entity]int{}, map[entity.Entity]entity.Entity{}
	for e := range storedEntities(whole) {
		if e.id != 0 {
			parents[e.id] = 0
		}
		for _, v := range e.values {
			switch v.Name {
			case "fleet.Ship":
				var ship struct{ Number int }
				must(t, json.Unmarshal([]byte(v.json), &ship))
				numbers[e.id] = ship.Number
			case "ChildOf":
				parents[e.id] = v.target
			}
		}
	}
	members := map[entity.Entity]int{}
	for root := range parents {
		for parents[root] != 0 {
			root = parents[root]
		}
		members[root]++
	}
	for root, size := range members {
		number, isShip := numbers[root]
		if !isShip {
			t.Fatalf("%d entities under %v belong to no ship", size, root)
		}
		sizes[number] = append(sizes[number], size)
	}
}

const killShips, killSectors = 240, 6

// checkEveryShip finds the ships of each seeded sector whole, and once.
func checkEveryShip(t *testing.T, dir string) (seeded, inTransit int) {
	t.Helper()
	succeed(t, "verify", dir)
	sizes := map[int][]int{}
	must(t, readGame(dir, natsFlags{}, func(ctx context.Context, f storedGame) error {
		between, err := f.readSectors(ctx, func(h *history.Log) (*record.State, error) {
			state, err := h.Latest(ctx)
			if err == nil {
				tally(t, sizes, state.World)
			}
			return state, err
		})
		for _, tree := range between.InTransit {
			tally(t, sizes, tree.Original.Change)
		}
		seeded, inTransit = len(f.sectors), len(between.InTransit)
		return err
	}))
	for number := range killShips {
		if number%killSectors < seeded && !slices.Equal(sizes[number], []int{11}) {
			t.Fatalf("ship %d is stored as trees of %v entities", number, sizes[number])
		}
	}
	if len(sizes) != killShips/killSectors*seeded {
		t.Fatalf("%d ships in %d sectors", len(sizes), seeded)
	}
	return seeded, inTransit
}

func TestKillingTheDemoLosesAndDoublesNoShip(t *testing.T) {
	t.Parallel()
	rounds := *kills
	if testing.Short() {
		rounds = min(rounds, 5)
	}
	random, outcomes := rand.New(rand.NewPCG(7, 7)), map[string]int{}
	demo := func(dir string, more ...string) []string {
		return append([]string{"demo", "--json", "--data", dir, fmt.Sprint("--ships=", killShips), fmt.Sprint("--sectors=", killSectors)}, more...)
	}
	restart := func(dir string) {
		s := decode[summary](t, succeed(t, demo(dir, "--ticks=2")...))
		if seeded, inTransit := checkEveryShip(t, dir); s.Ships != killShips || s.Entities != 11*killShips || seeded != killSectors || inTransit != 0 {
			t.Fatalf("a restart gave %+v, with %d in transit", s, inTransit)
		}
	}
	var dir string
	for round := range rounds {
		// Each folder takes five kills, and the first two are aimed at its seeding.
		if round%5 == 0 {
			dir = filepath.Join(t.TempDir(), "data")
		}
		args, goal, delay := demo(dir, anyPort), recordsIn(dir), 20*time.Millisecond
		if random.IntN(2) == 0 {
			args = demo(dir, "--ticks=1000000")
		}
		switch {
		case round%5 == 0:
			goal, delay = random.Uint64N(3), 5*time.Millisecond
		case round%5 == 1: // this one may also hit the recovery
			delay = 50 * time.Millisecond
		case round%20 == 12: // far enough for a checkpoint
			args, goal = demo(dir, "--ticks=1000000"), goal+1000+random.Uint64N(600)
		default:
			goal += 3*killSectors + random.Uint64N(100)
		}
		p := startProcess(t, args...)
		p.await(t, func() bool {
			_, missing := os.Stat(dir)
			return missing == nil && (goal == 0 || recordsIn(dir) >= goal)
		})
		time.Sleep(time.Duration(random.Int64N(int64(delay))))
		if p.kill(); p.stdout.Len() > 0 || besidesAddress(&p.stderr) != "" {
			t.Fatalf("kill %d: the demo printed %q and %q", round, &p.stdout, &p.stderr)
		}

		if goal == 0 && strings.Contains(orrery("verify", dir).stderr, "not a data folder") {
			outcomes["before the first commit"]++
			continue
		}
		switch seeded, inTransit := checkEveryShip(t, dir); {
		case seeded < killSectors:
			outcomes["during seeding"]++
		case inTransit > 0:
			outcomes["with ships in transit"]++
		default:
			outcomes["with none in transit"]++
		}
		// Restarting a copy leaves the next process a folder that has just crashed.
		if round%5 == 4 {
			restart(dir)
		} else {
			copied := filepath.Join(t.TempDir(), "copy")
			succeed(t, "backup", dir, copied)
			restart(copied)
		}
	}
	t.Log("kills:", outcomes)
}
