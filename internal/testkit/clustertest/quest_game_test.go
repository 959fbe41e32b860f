//go:build linux

package clustertest

import (
	"errors"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/transform"
)

// The quest is a game of avatars and instances. Heroes and mules roam a grid, open dungeons, join matches and tip each
// other. A coin that bounces goes to the town's bank, so the coins always add up.

const (
	town          = "town"
	heroKey       = "hero/"
	packName      = "'s pack"
	startingCoins = 1000
	// The sleeper stays parked in the end, and the outcast is erased. Neither has coins, or is sent any.
	sleeper, outcast = "zed", "eve"
)

var (
	heroes = []string{"ada", "bob", "cy", "di"}
	mules  = []string{"mule-1", "mule-2"}
)

type (
	// purse is on each entity. Name is a root's key, and for its pack that and packName.
	purse struct {
		Name  string
		Coins int
	}
	bank struct{ Coins int }

	dungeon struct{ Level int }
	match   struct{ Map int }

	// errand has a tree do one of the deeds. To is a key.
	errand struct {
		Root ecs.Entity
		Deed int
		To   string
	}
	tip     struct{ Coins int }
	deposit struct{ Coins int }
)

// The deeds.
const (
	roam = iota
	delve
	joinMatch
	giveTip
	closeInstance
	deeds
)

func (errand) Audience() game.Audience  { return game.ServerOnly() }
func (tip) Audience() game.Audience     { return game.ServerOnly() }
func (deposit) Audience() game.Audience { return game.ServerOnly() }

func questGame() (*game.Game, error) {
	p := game.NewPlugin("quest", "1.0.0")
	game.DefineTrait[purse](p, "Purse")
	game.DefineResource[bank](p, "Bank")
	game.DefineEvent[errand](p, "Errand")
	game.DefineEvent[tip](p, "Tip")
	game.DefineEvent[deposit](p, "Deposit")
	game.Grid(p, "land", game.Cells(2, 1, 100))
	game.Roam[game.Owner](p)
	game.DefineSectorKind[dungeon](p, "dungeon", nil, game.CloseWhenEmpty(time.Second))
	game.DefineSectorKind[match](p, "match", nil, game.Capacity(2), game.CloseWhenEmpty(time.Second))
	game.Avatar(p, town, func(r *game.Reaction, player string) (ecs.Entity, error) {
		held := purse{heroKey + player, startingCoins}
		if player == sleeper || player == outcast {
			held.Coins = 0
		}
		hero := r.Spawn(held, transform.At(1, 1, 0))
		game.SetEdge(r, r.Spawn(purse{Name: held.Name + packName}), hero, ecs.ChildOf{})
		return hero, nil
	}, game.KeyPrefix(heroKey), game.ParkAfter(time.Second), game.Writes[purse](), game.Writes[transform.Local](), game.Writes[ecs.ChildOf]())
	game.React(p, "Run", runErrand, game.Writes[purse]())
	game.React(p, "Receive", func(r *game.Reaction, e tip) error {
		addCoins(r, r.Addressee(), e.Coins)
		return nil
	}, game.Writes[purse]())
	game.React(p, "Refund", func(r *game.Reaction, _ game.Bounced) error {
		if r.Sector() == town {
			r.Emit(deposit{1})
		} else {
			r.Send(town, deposit{1})
		}
		return nil
	})
	game.React(p, "Save", func(r *game.Reaction, e deposit) error {
		held, _ := game.GetResource[bank](r)
		game.SetResource(r, bank{held.Coins + e.Coins})
		return nil
	}, game.Writes[bank]())
	return game.New(p)
}

func runErrand(r *game.Reaction, e errand) error {
	switch e.Deed {
	case roam:
		r.Handoff(e.Root, "land-1-0") // from where it roams to the cell that its position is in
	case delve:
		r.Handoff(e.Root, game.OpenSector(r, dungeon{1}))
	case joinMatch:
		game.JoinSector(r, e.Root, match{1})
	case closeInstance:
		game.CloseSector(r)
	case giveTip:
		if held, _ := game.Get[purse](r, e.Root); held.Coins > 0 {
			addCoins(r, e.Root, -1)
			r.SendTo(e.To, tip{1})
		}
	}
	return nil
}

func addCoins(r *game.Reaction, to ecs.Entity, coins int) {
	held, _ := game.Get[purse](r, to)
	held.Coins += coins
	game.Set(r, to, held)
}

func seedTown(w *ecs.World) (err error) {
	for _, key := range mules {
		mule := w.Spawn(purse{key, startingCoins}, transform.At(1, 1, 0), game.Owner{Player: key + "'s drover"})
		err = errors.Join(err, w.SetKey(mule, key), w.SetParent(w.Spawn(purse{Name: key + packName}), mule))
	}
	return err
}
