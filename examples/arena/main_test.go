//go:build !js

package main

import (
	"bufio"
	"context"
	"io"
	"maps"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/server"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// watchScores runs the program on a folder until a visitor sees scores that are enough, and returns those.
func watchScores(t *testing.T, folder string, bots uint, enough func(kills int32) bool) map[string]int32 {
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	printed, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := run(ctx, folder, "127.0.0.1:0", bots, out)
		_ = out.CloseWithError(err) // it cannot fail
		ended <- err
	}()
	defer func() {
		stop()
		check(t, <-ended)
	}()
	line, err := bufio.NewReader(printed).ReadString('\n')
	check(t, err)
	_, address, _ := strings.Cut(strings.TrimSpace(line), "http")

	g, err := game.New(shared.Plugin())
	check(t, err)
	visitor, err := client.Dial(ctx, client.Config{URL: "ws" + address + "ws", Game: g})
	check(t, err)
	defer visitor.Close()
	lobby := visitor.Watch(server.Lobby)
	for {
		select {
		case <-visitor.Ready():
			check(t, visitor.Update())
		case <-ctx.Done():
			t.Fatal("the scores have never been enough")
		}
		scores, kills := map[string]int32{}, int32(0)
		for _, row := range ecs.NewQuery1[shared.Score](lobby.World(), ecs.ReadOnly[shared.Score]()).All() {
			scores[row.Get().Player] = row.Get().Kills
			kills += row.Get().Kills
		}
		if lobby.Live() && enough(kills) {
			maps.DeleteFunc(scores, func(_ string, kills int32) bool { return kills == 0 })
			return scores
		}
	}
}

func TestBotsScoreAndTheFolderKeepsIt(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	before := watchScores(t, folder, 3, func(kills int32) bool { return kills > 0 })
	after := watchScores(t, folder, 0, func(int32) bool { return true })
	for player, kills := range before {
		if after[player] < kills {
			t.Errorf("the scores were %v, and after a restart are %v", before, after)
		}
	}
	if !*whole {
		return // linking the command takes seconds
	}
	said, err := exec.CommandContext(t.Context(), "go", "run", "../../cmd/orrery", "verify", folder).CombinedOutput()
	if err != nil || !strings.Contains(string(said), "ok: sectors 4") {
		t.Errorf("orrery verify gives %v: %s", err, said)
	}
}
