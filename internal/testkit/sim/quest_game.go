package sim

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/server/release"
	"github.com/orrery/orrery/transform"
)

// The quest is a game of avatars, and of sectors that come and go. Its trees are heroes, which are avatars, and mules,
// which are not. Each has a pack. They roam a grid, open dungeons, join matches, and send each other coins.

const (
	// The town is always there. The inn is removed and added again, as the cells are.
	town, inn = "town", "inn"
	heroKey   = "hero/"
	packName  = "'s pack"

	cellCount, cellSize = 3, 100
	entitiesPerTree     = 2
	matchCapacity       = 2
	parkAfter           = time.Second
)

var (
	questPlayers = []string{"ada", "bob", "cy", "di"}
	mules        = []string{"mule-1", "mule-2"}
	questCells   = []string{"land-0-0", "land-1-0", "land-2-0"}
)

// token is on each entity. No two ever have one name, so it tells a hero from the player's earlier ones.
type token struct {
	Name  string
	Coins int
}

// The parameters of the two kinds of instance. The seed of a dungeon of level 0 fails.
type (
	dungeon struct{ Level int }
	match   struct{}
)

// errand is an event that has the reactors do something with a tree.
type errand struct {
	Root ecs.Entity
	Deed deed
	// To is a sector, a key or a player. Number differs from that of any other errand.
	To     string
	Number int
}

type deed uint8

const (
	travel deed = iota
	walk
	delve
	joinMatch
	closeInstance
	tipKey
	tipEntity
	windClock
	slay
	banish
)

// The other events.
type (
	// coin is a message to an entity.
	coin struct{ Number int }
	// chime is the event of a timer.
	chime struct {
		Root   ecs.Entity
		Number int
	}
	// questNews tells the checks what has happened. Name is a token's.
	questNews struct {
		What         questStep
		Player, Name string
		Number       int
	}
)

type questStep string

const (
	born, slain, banished                questStep = "born", "slain", "banished"
	coinSent, coinReceived, coinRefunded questStep = "sent", "received", "refunded"
	clockWound, clockChimed              questStep = "wound", "chimed"
)

func (errand) Audience() game.Audience    { return game.ServerOnly() }
func (coin) Audience() game.Audience      { return game.ServerOnly() }
func (chime) Audience() game.Audience     { return game.ServerOnly() }
func (questNews) Audience() game.Audience { return game.ServerOnly() }

// questReleases differ as the sea's do in their cargo, which a parked avatar must migrate.
var questReleases = sync.OnceValue(func() [2]*program { return [2]*program{newQuestProgram[oldCargo](1), newQuestProgram[cargo](2)} })

func newQuestProgram[C form[C, cargo]](number uint64) *program {
	p := game.NewPlugin("quest", "1.0.0")
	game.DefineComponent[token](p, "Token")
	game.DefineTrait[C](p, "Cargo")
	game.DefineEvent[errand](p, "Errand")
	game.DefineEvent[coin](p, "Coin")
	game.DefineEvent[chime](p, "Chime")
	game.DefineEvent[questNews](p, "News")
	game.Grid(p, "land", game.Cells(cellCount, 1, cellSize))
	game.Roam[C](p)
	game.DefineSectorKind(p, "dungeon", func(_ *ecs.World, d dungeon) error {
		if d.Level == 0 {
			return errors.New("it has no such level")
		}
		return nil
	}, game.CloseWhenEmpty(3*time.Second))
	game.DefineSectorKind[match](p, "match", nil, game.Capacity(matchCapacity), game.CloseWhenEmpty(3*time.Second))
	addHeroes[C](p)
	addErrands(p)
	addCoinsAndClocks(p)
	g, err := game.New(p)
	if err != nil {
		panic(err)
	}
	built := &program{game: g, server: rules.Open(g), seed: seedTown[C]}
	built.release = release.New(built.server.Stored, nil)
	built.release.Number = number
	return built
}

func seedTown[C form[C, cargo]](w *ecs.World) (err error) {
	sector := game.SectorOf(w)
	if sector.Name() != town {
		return nil
	}
	for _, name := range mules {
		mule := w.Spawn(token{Name: name}, convert[C](cargo{Flag: name}), transform.At(1, 1, 0), game.Owner{Player: name + "'s drover"})
		err = errors.Join(err, w.SetKey(mule, name), w.SetParent(w.Spawn(token{Name: name + packName}), mule))
		sector.Emit(questNews{What: born, Player: name, Name: name})
	}
	return err
}

func addHeroes[C form[C, cargo]](p *game.Plugin) {
	game.Avatar(p, town, func(r *game.Reaction, player string) (ecs.Entity, error) {
		name := fmt.Sprintf("%s#%d", player, uint64(r.NewID()))
		hero := r.Spawn(token{Name: name}, convert[C](cargo{Flag: name}), transform.At(1, 1, 0))
		game.SetEdge(r, r.Spawn(token{Name: name + packName}), hero, ecs.ChildOf{})
		r.Emit(questNews{What: born, Player: player, Name: name})
		return hero, nil
	}, game.KeyPrefix(heroKey), game.ParkAfter(parkAfter),
		game.Writes[token](), game.Writes[C](), game.Writes[transform.Local](), game.Writes[ecs.ChildOf]())

	// So a hero is at times refused where it came from, and where it was parked.
	game.AdmitTree(p, func(c *game.Check, root ecs.Entity, _ string) error {
		if t, _ := game.Get[token](c, root); c.Sector() != town && isHero(t.Name) && t.Coins%3 == 1 {
			return errors.New("not with that purse")
		}
		return nil
	})
}

func isHero(name string) bool { return strings.Contains(name, "#") }

func addErrands(p *game.Plugin) {
	game.React(p, "Run", func(r *game.Reaction, e errand) error {
		t, _ := game.Get[token](r, e.Root)
		news := func(what questStep) { r.Emit(questNews{what, e.To, t.Name, e.Number}) }
		switch e.Deed {
		case travel:
			r.Handoff(e.Root, e.To)
		case walk:
			game.Set(r, e.Root, transform.At(float64(e.Number*37%((cellCount+1)*cellSize)), 1, 0))
		case delve:
			r.Handoff(e.Root, game.OpenSector(r, dungeon{e.Number % 5}))
		case joinMatch:
			game.JoinSector(r, e.Root, match{})
		case closeInstance:
			game.CloseSector(r)
		case tipKey:
			r.SendTo(e.To, coin{e.Number})
			news(coinSent)
		case tipEntity:
			r.Handoff(e.Root, e.To) // so the coin must follow it
			r.SendToEntity(e.Root, coin{e.Number})
			r.Emit(questNews{What: coinSent, Name: t.Name, Number: e.Number})
		case windClock:
			r.EmitAt(r.Now().Add(time.Duration(e.Number%8)*time.Second/2), chime{e.Root, e.Number})
			news(clockWound)
		case slay:
			r.Destroy(e.Root)
			news(slain)
		case banish:
			r.ErasePlayer(e.To)
			news(banished)
		}
		return nil
	}, game.Reads[token](), game.Writes[transform.Local](), game.Destroys())
}

func addCoinsAndClocks(p *game.Plugin) {
	game.React(p, "Receive", func(r *game.Reaction, e coin) error {
		t, _ := game.Get[token](r, r.Addressee())
		t.Coins++
		game.Set(r, r.Addressee(), t)
		r.Emit(questNews{What: coinReceived, Name: t.Name, Number: e.Number})
		if e.Number%11 == 0 {
			return errors.New("it is false")
		}
		return nil
	}, game.Writes[token]())
	game.React(p, "Refund", func(r *game.Reaction, e game.Bounced) error {
		event, err := e.Event(r.Game())
		if c, is := event.(coin); is {
			r.Emit(questNews{What: coinRefunded, Number: c.Number})
		}
		return err
	})
	game.React(p, "Strike", func(r *game.Reaction, e chime) error {
		t, _ := game.Get[token](r, e.Root)
		r.Emit(questNews{What: clockChimed, Name: t.Name, Number: e.Number})
		return nil
	}, game.Reads[token]())
}
