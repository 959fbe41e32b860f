package host_test

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store/sqlite"
)

var killRounds = flag.Int("kills", 20, "how many times TestKill kills its child")

const (
	killOrderVariable = "ORRERY_TEST_KILL_ORDER"
	killPlayers       = 6
	// After so many payments a player sets an alarm, under another name.
	alarmEvery = 5
)

// killOrder tells the child where its folder is, and what each player has had acknowledged.
type killOrder struct {
	Dir          string
	Acknowledged [killPlayers]uint64
}

func killConfig(t *testing.T) host.Config {
	return host.Config{
		Game: till(t, drifting), Interval: 2 * time.Millisecond, CheckpointEvery: 10 * time.Millisecond, KeepEvents: 1, KeepResults: 500,
	}
}

// TestKillVictim is the child of TestKill. Its players pay until it dies, and it prints each
// acknowledgement. Like real clients, they start by repeating what they are unsure of.
func TestKillVictim(t *testing.T) {
	var order killOrder
	if json.Unmarshal([]byte(os.Getenv(killOrderVariable)), &order) != nil {
		t.Skip("only TestKill runs it")
	}
	fmt.Println("starting")
	config := killConfig(t)
	config.Store = openFolder(t, order.Dir)
	s := openTown(t, config)
	for p, acknowledged := range order.Acknowledged {
		go func() {
			for id := max(acknowledged, 1); ; id++ {
				result, err := s.try(fmt.Sprint(p), id, Pay{N: id})
				if err == nil && id%alarmEvery == 0 {
					_, err = s.try(fmt.Sprint("clock ", p), id, Alarm{After: 5 * time.Millisecond})
				}
				if before, _ := game.ReplyOf[uint64](result); err != nil || result.Status != game.Applied || before != id-1 {
					fmt.Println("wrong:", p, id, result.Status, before, err)
					return
				}
				fmt.Println(p, id)
			}
		}()
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // so it ends if its parent does
}

// killOnce runs a child, and kills it: mostly under load, and otherwise as it recovers.
func killOnce(t *testing.T, rnd *rand.Rand, order *killOrder) {
	encoded, err := json.Marshal(order)
	succeed(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0], "-test.run=^TestKillVictim$")
	var complaints strings.Builder
	child.Env, child.Stderr = append(os.Environ(), killOrderVariable+"="+string(encoded)), &complaints
	_, err = child.StdinPipe()
	succeed(t, err)
	out, err := child.StdoutPipe()
	succeed(t, err, child.Start())
	fuse, delay := 1+rnd.IntN(4)*40, time.Duration(rnd.Int64N(int64(30*time.Millisecond)))
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var p int
		var id uint64
		if _, err := fmt.Sscan(lines.Text(), &p, &id); err == nil {
			order.Acknowledged[p] = id
		} else if lines.Text() != "starting" {
			t.Error("the child says:", lines.Text())
			cancel()
		}
		if fuse--; fuse == 0 {
			time.AfterFunc(delay, func() { _ = child.Process.Kill() }) // SIGKILL; Wait tells if it has missed
		}
	}
	if err := child.Wait(); err == nil || ctx.Err() != nil || complaints.Len() > 0 || t.Failed() {
		t.Fatalf("the child has ended with %v: %s", err, &complaints)
	}
}

func TestKill(t *testing.T) {
	rounds, seed := *killRounds, rand.Uint64()
	if testing.Short() {
		rounds = min(rounds, 4)
	}
	t.Log("seed", seed)
	rnd, order := rand.New(rand.NewPCG(seed, 0)), killOrder{Dir: t.TempDir()}
	succeed(t, func() error {
		data, err := sqlite.Open(t.Context(), order.Dir)
		if err != nil {
			return err
		}
		return data.Close()
	}())
	var first, last, payments uint64
	for range rounds {
		killOnce(t, rnd, &order)
		// The check runs on a copy, so that it is the next child that recovers the folder.
		folder, err := sqlite.OpenReader(t.Context(), order.Dir)
		succeed(t, err)
		config := killConfig(t)
		config.Store, config.Manual, config.Interval = copyOf(t, folder), true, time.Hour
		first, last, err = folder.Bounds(t.Context(), town)
		succeed(t, err, folder.Close())
		if last > 0 {
			verified(t, config.Store)
			_, err = host.Replay(t.Context(), config.Game, config.Store, town)
			succeed(t, err)
		}
		s := openTown(t, config)
		succeed(t, s.Step(t.Context())) // the rest of the alarms ring
		payments = 0
		var rings uint64
		for p, acknowledged := range order.Acknowledged {
			account, rung := valueOf[Account](s, fmt.Sprint(p)), valueOf[Account](s, fmt.Sprint("clock ", p)).Rung
			if account.Count != acknowledged && account.Count != acknowledged+1 || rung < acknowledged/alarmEvery || rung > account.Count/alarmEvery {
				t.Fatalf("player %d has had %d payments acknowledged, and has %d with %d alarms", p, acknowledged, account.Count, rung)
			}
			same(t, "the account", account, accountAfter(account.Count))
			payments, rings = payments+account.Count, rings+rung
		}
		succeed(t, s.Close(t.Context()))
		same(t, "the last event", verified(t, config.Store).Events, payments+rings)
	}
	if t.Logf("%d kills, %d payments, records %d to %d", rounds, payments, first, last); rounds >= 20 && first <= 1 {
		t.Error("nothing was pruned")
	}
}
