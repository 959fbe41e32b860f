// Package instances has the row that opens, plays and closes instances.
package instances

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/orrery/orrery/bench/internal/datafolder"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/store"
)

const (
	town     = "town"
	monsters = 20
	// In each wave every hero gets an instance. At the full size there are 200 waves of mostHeroes.
	mostHeroes, leastWaves = 50, 10
)

type (
	dungeon struct{ Monsters int }
	monster struct{ Health int }
	hero    struct{ Wins int }
	// act is a command. In the town it opens a dungeon, and in that it wins and closes it.
	act   struct{}
	acted struct{ Player string }
)

func (acted) Audience() game.Audience { return game.ServerOnly() }

func newGame() *game.Game {
	p := game.NewPlugin("churn", "1.0.0")
	game.DefineTrait[monster](p, "Monster")
	game.DefineTrait[hero](p, "Hero")
	game.DefineSectorKind(p, "dungeon", func(w *ecs.World, d dungeon) error {
		for range d.Monsters {
			w.Spawn(monster{Health: 10})
		}
		return w.SetKey(w.Spawn(), "door of "+game.SectorOf(w).Name())
	})
	game.DefineCommand[act](p, "Act")
	game.DefineEvent[acted](p, "Acted")
	game.Handle(p, func(c *game.Check, _ act) (string, error) { return c.Player().ID, nil }, func(d *game.Decision, _ act, player string) error {
		d.Emit(acted{player})
		return nil
	})
	game.React(p, "Play", func(r *game.Reaction, e acted) error {
		root, _ := r.Lookup(e.Player)
		if r.Sector() == town {
			r.Handoff(root, game.OpenSector(r, dungeon{monsters}))
			return nil
		}
		h, _ := game.Get[hero](r, root)
		game.Set(r, root, hero{h.Wins + 1})
		game.CloseSector(r)
		return nil
	}, game.Writes[hero]())
	return must.Get(game.New(p))
}

// Churn is one run, which gives all four figures of the row. It has an instance for every ten of the size.
type Churn struct {
	size int
	// heap and folder have the bytes after a tenth of the instances, and after all.
	heap, folder [2]float64
	// wins is how many the heroes have brought back.
	wins int
}

// Heap returns the side that has the heap after all the instances or, with tenth, after a tenth of them.
func (c *Churn) Heap(tenth bool) trial.Setup { return c.side(&c.heap, tenth) }

// Folder is Heap for the data folder.
func (c *Churn) Folder(tenth bool) trial.Setup { return c.side(&c.folder, tenth) }

func (c *Churn) side(figures *[2]float64, tenth bool) trial.Setup {
	return func(size int) trial.Round {
		return func(s *trial.Sample) {
			if c.size != size {
				heroes := min(max(size/10/leastWaves, 1), mostHeroes)
				datafolder.With(func(data store.Store, folder string) { c.run(data, folder, heroes, max(size/10/heroes, leastWaves)) })
				c.size = size
			}
			s.Sum.Add(uint64(c.wins))
			s.Cost = figures[1]
			if tenth {
				s.Cost = figures[0]
			}
		}
	}
}

func (c *Churn) run(data store.Store, folder string, heroes, waves int) {
	ctx, before := context.Background(), trial.LiveHeap()
	// The town's own history and results would grow with any play until they are at their limits, so those are low.
	h := must.Get(host.Start(ctx, host.Config{
		Game: newGame(), Store: data, Manual: true, Interval: time.Second, Logger: slog.New(slog.DiscardHandler),
		CheckpointEvery: time.Second, KeepEvents: time.Second, KeepResults: heroes,
	}))
	defer must.Close(func() error { return h.Close(ctx) })
	must.Do(h.Add(ctx, town, func(w *ecs.World) (err error) {
		for n := range heroes {
			err = errors.Join(err, w.SetKey(w.Spawn(hero{}, game.Owner{Player: playerOf(n)}), playerOf(n)))
		}
		return err
	}))
	for wave := 1; wave <= waves; wave++ {
		actAll(h, heroes, uint64(2*wave))
		actAll(h, heroes, uint64(2*wave+1))
		must.Do(h.Step(ctx))
		if wave != waves/10 && wave != waves {
			continue
		}
		must.Do(h.Do(ctx, town, func(w *ecs.World) error { return checkWins(w, heroes, wave) }))
		c.wins = heroes * wave
		if left := len(h.Sectors()) - 1; left != 0 {
			must.Do(fmt.Errorf("%d instances are left", left))
		}
		c.heap[wave/waves], c.folder[wave/waves] = trial.LiveHeap()-before, bytesIn(folder)
	}
}

func playerOf(n int) string { return fmt.Sprint("player", n) }

// actAll has each player act where their hero is, and settles what follows.
func actAll(h *host.Host, heroes int, id uint64) {
	ctx, failures := context.Background(), make([]error, heroes)
	var players sync.WaitGroup
	for n := range heroes {
		players.Go(func() {
			at, _ := h.Locate(playerOf(n))
			_, failures[n] = h.Submit(ctx, at.Sector, host.Command{Player: game.Player{ID: playerOf(n)}, ID: id, Payload: act{}})
		})
	}
	players.Wait()
	must.Do(errors.Join(failures...))
	must.Do(h.Settle(ctx))
}

func checkWins(w *ecs.World, heroes, want int) error {
	for n := range heroes {
		e, _ := w.Lookup(playerOf(n))
		if h, _ := ecs.Of[hero](w).Get(e); h.Wins != want {
			return fmt.Errorf("%s is back with %d wins of %d", playerOf(n), h.Wins, want)
		}
	}
	return nil
}

func bytesIn(folder string) (total float64) {
	must.Do(filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			total += float64(must.Get(entry.Info()).Size())
		}
		return err
	}))
	return total
}
