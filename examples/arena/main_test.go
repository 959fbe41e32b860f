//go:build !js

package main

import (
	"bufio"
	"context"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/examples/arena/server"
	"github.com/orrery/orrery/examples/arena/shared"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store/sqlite"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// visit runs the program on a folder, and looks at a guest's view of it until done reports true.
func visit(t *testing.T, folder string, bots uint, done func(view *client.View) bool) {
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
	for view := visitor.View(); !done(view); {
		select {
		case <-visitor.Ready():
			check(t, visitor.Update())
		case <-ctx.Done():
			t.Fatal("the visitor has waited in vain")
		}
	}
}

func TestBotsScoreAndTheFolderKeepsIt(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	var scorer shared.Hero
	visit(t, folder, 3, func(view *client.View) bool {
		for _, row := range ecs.NewQuery1[shared.Hero](view.World(), ecs.ReadOnly[shared.Hero]()).All() {
			if row.Get().Kills > 0 {
				scorer = *row.Get()
			}
		}
		return scorer.Kills > 0
	})
	if kills := storedKills(t, folder, scorer.Player); kills < scorer.Kills {
		t.Errorf("a bot had %d kills, and after a restart has %d", scorer.Kills, kills)
	}
	if !*whole {
		return // linking the command takes seconds
	}
	said, err := exec.CommandContext(t.Context(), "go", "run", "../../cmd/orrery", "verify", folder).CombinedOutput()
	if err != nil || !strings.Contains(string(said), "ok: sectors") {
		t.Errorf("orrery verify gives %v: %s", err, said)
	}
}

// storedKills starts a host on a folder, and reads a player's score.
func storedKills(t *testing.T, folder, player string) (kills int32) {
	g, err := server.Game(shared.Plugin(), server.SeedCell)
	check(t, err)
	data, err := sqlite.Open(t.Context(), folder)
	check(t, err)
	defer func() { check(t, data.Close()) }()
	h, err := host.Start(t.Context(), host.Config{Game: g, Store: data, Manual: true})
	check(t, err)
	defer func() { check(t, h.Close(t.Context())) }()
	leave, err := h.Attend(player) // in case the hero has been parked
	check(t, err)
	defer leave()
	check(t, h.Settle(t.Context()))
	place, _ := h.Locate("hero/" + player)
	check(t, h.Peek(t.Context(), place.Sector, func(w *ecs.World) error {
		id, _ := w.Lookup("hero/" + player)
		hero, _ := ecs.Of[shared.Hero](w).Get(id)
		kills = hero.Kills
		return nil
	}))
	return kills
}
