//go:build !js

package main

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/testkit/natstest"
	"github.com/orrery/orrery/store/sqlite"
)

type (
	cave   struct{ Depth int }
	delved struct{ Hero ecs.Entity }
	caveIn struct{}
)

func (delved) Audience() game.Audience { return game.ServerOnly() }
func (caveIn) Audience() game.Audience { return game.ServerOnly() }

// caving is a manual host of a game with avatars and instances, on a data folder.
type caving struct {
	*host.Host
	t    *testing.T
	stop func()
}

func startCaving(t *testing.T, dir string) caving {
	t.Helper()
	p := game.NewPlugin("caving", "1.0.0")
	game.Avatar(p, "town", func(r *game.Reaction, _ string) (ecs.Entity, error) { return r.Spawn(), nil },
		game.KeyPrefix("hero/"), game.ParkAfter(time.Second))
	game.DefineSectorKind[cave](p, "cave", nil)
	game.DefineEvent[delved](p, "Delved")
	game.DefineEvent[caveIn](p, "CaveIn")
	game.React(p, "Delve", func(r *game.Reaction, e delved) error {
		r.Handoff(e.Hero, game.OpenSector(r, cave{1}))
		return nil
	})
	game.React(p, "Collapse", func(r *game.Reaction, _ caveIn) error {
		game.CloseSector(r)
		return nil
	})
	g, err := game.New(p)
	must(t, err)
	folder, err := sqlite.Open(t.Context(), dir)
	must(t, err)
	h, err := host.Start(t.Context(), host.Config{
		Game: g, Store: folder, Manual: true, Interval: time.Second / 4, CheckpointEvery: time.Second, KeepEvents: time.Second,
	})
	must(t, err)
	must(t, h.Add(t.Context(), "town", nil))
	return caving{h, t, func() {
		must(t, h.Close(context.Background()))
		must(t, folder.Close())
	}}
}

func (c caving) attend(player string) (leave func()) {
	leave, err := c.Attend(player)
	must(c.t, err)
	return leave
}

// run takes some steps, and calls each of after once a step.
func (c caving) run(steps int, after ...func()) {
	for range steps {
		must(c.t, c.Step(c.t.Context()))
		for _, f := range after {
			f()
		}
	}
}

// emit emits an event in the sector of a player's avatar, and returns that sector.
func (c caving) emit(player string, event func(hero ecs.Entity) game.Event) string {
	at, _ := c.Locate("hero/" + player)
	must(c.t, c.Do(c.t.Context(), at.Sector, func(w *ecs.World) error {
		hero, _ := w.Lookup("hero/" + player)
		game.SectorOf(w).Emit(event(hero))
		return nil
	}))
	return at.Sector
}

func TestTheToolsAccountForAvatarsAndInstances(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "game")
	c := startCaving(t, dir)
	c.attend("ada")
	c.attend("bo")
	leave := c.attend("cy")
	c.run(8)
	// A folder is read as it is at one moment, so each look sees what a crash would leave.
	var most verified
	look := func() {
		got := decode[verified](t, succeed(t, "verify", "--json", dir))
		if got.Avatars != 3 {
			t.Fatalf("in the midst of the game: %+v", got)
		}
		most.Opening, most.Closing = max(most.Opening, got.Opening), max(most.Closing, got.Closing)
	}
	leave()
	for _, player := range []string{"ada", "bo"} {
		c.emit(player, func(hero ecs.Entity) game.Event { return delved{hero} })
	}
	c.run(14, look)
	closed := c.emit("ada", func(ecs.Entity) game.Event { return caveIn{} })
	c.run(20, look)
	open, _ := c.Locate("hero/bo")
	c.stop()
	if most.Opening == 0 || most.Closing == 0 {
		t.Errorf("the most that was seen under way is %+v", most)
	}
	if got := succeed(t, "verify", dir); !strings.HasSuffix(got, "in transit 0, avatars 3 (parked 1)\n") {
		t.Errorf("verify prints %q", got)
	}
	got := succeed(t, "inspect", dir)
	if !strings.HasSuffix(got, "parked: avatars 1, their entities 1\n") || !strings.Contains(got, open.Sector) || strings.Contains(got, closed) {
		t.Errorf("inspect prints %q", got)
	}

	url, backup, back := natstest.Single(t), filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "back")
	succeed(t, "backup", dir, backup)
	succeed(t, "copy", backup, url)
	succeed(t, "copy", url, back)
	for _, command := range [][]string{{"verify"}, {"inspect", "--values", "--json"}, {"log"}} {
		want := succeed(t, append(command, dir)...)
		for _, at := range []string{url, back} {
			if got := succeed(t, append(command, at)...); got != want {
				t.Errorf("%q shows %.200q at %s, and %.200q in the source", command, got, at, want)
			}
		}
	}
	c = startCaving(t, back)
	c.attend("cy")
	c.run(6)
	at, _ := c.Locate("hero/cy")
	c.stop()
	if at.Sector != "town" {
		t.Errorf("in the copy, the parked avatar has returned to %+v", at)
	}

	const shorten = "UPDATE checkpoints SET data = substr(data, 2), size = size - 1 WHERE blob = 0 AND "
	for statement, want := range map[string]string{
		"DELETE FROM checkpoints WHERE id LIKE 'parked-%'":             "of a parked avatar: ",
		shorten + "id LIKE 'parked-%'":                                 "its bytes do not have its hash",
		"DELETE FROM records WHERE log = '" + open.Sector + "'":        `player "bo", of sector "` + rules.HomeOf("bo") + `": it is neither parked`,
		"DELETE FROM records WHERE log = '" + rules.HomeOf("cy") + "'": "a handoff is not accounted for",
	} {
		damaged := filepath.Join(t.TempDir(), "copy")
		succeed(t, "backup", dir, damaged)
		alter(t, damaged, statement)
		fail(t, want, "verify", damaged)
	}
}
