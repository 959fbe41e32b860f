package sector_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

type (
	// Rover roams. Badge tells entities apart in every cell, and Pal names another of the same cell.
	Rover struct{}
	Badge struct {
		Number int
		Notes  []string
		Pal    ecs.Entity
	}
)

const landTick = 50 * time.Millisecond

// land is the cells of a grid, with the network and the disks between them.
type land struct {
	t      testing.TB
	grid   *rules.Grid
	cells  []*cell
	random *rand.Rand
	now    sector.Time
	// Mail takes up to lag ticks, as does a record. Of the mail, one in loseOneIn is lost, and as much is repeated.
	lag, loseOneIn int
	posts          []post
	ticks          int
	ghostBytes     int
}

type post struct {
	at    int
	to    string
	input sector.Input
}

type cell struct {
	*driver
	place   rules.Cell
	writing []sector.Batch
	down    bool
}

// newLand has cells of 100 with a reach of 21. more may add to the game.
func newLand(t testing.TB, seed uint64, more func(*game.Plugin), options ...game.GridOption) *land {
	p := game.NewPlugin("land", "1.0.0")
	game.DefineComponent[Rover](p, "Rover")
	game.DefineComponent[Badge](p, "Badge", game.Replicated())
	game.Grid(p, "land", append([]game.GridOption{game.Cells(2, 2, 100), game.Margin(20), game.Hysteresis(1)}, options...)...)
	game.Roam[Rover](p)
	game.Load(p, spatial.Module(spatial.History(time.Second)))
	if more != nil {
		more(p)
	}
	made, err := game.New(p)
	if err != nil {
		t.Fatal(err)
	}
	g := rules.Open(made)
	l := &land{t: t, grid: g.Grid, random: rand.New(rand.NewPCG(seed, 0)), now: sector.Time{Game: time.Unix(100, 0).UTC()}}
	for n := range g.Grid.Columns * g.Grid.Rows {
		c := &cell{driver: &driver{t: t, now: l.now, player: game.Player{ID: "ada"}}, place: rules.Cell{Column: n % g.Grid.Columns, Row: n / g.Grid.Columns}}
		c.config = &sector.Config{
			Name: g.Grid.SectorName(c.place), Game: g, Memory: &sector.Memory{}, Peers: c, Monitor: c, Entropy: rand.NewChaCha8([32]byte{}),
			Limits: sector.Limits{Interval: landTick, HandoffTimeout: time.Minute, KeepResults: 10},
		}
		c.machine, err = sector.Seed(c.config, l.now, nil, nil)
		c.must(err)
		c.step(sector.Start{})
		c.seal()
		c.step(sector.Durable(1))
		l.cells = append(l.cells, c)
	}
	return l
}

func (l *land) send(to string, input sector.Input) {
	copies := 1
	if l.loseOneIn > 0 {
		copies = min(l.random.IntN(l.loseOneIn), 2)
		copies = []int{0, 2, 1}[copies]
	}
	for range copies {
		l.posts = append(l.posts, post{l.ticks + 1 + l.random.IntN(l.lag+1), to, input})
	}
}

// run gives every cell some ticks. check, unless it is nil, follows each input.
func (l *land) run(ticks int, check func(*cell)) {
	for range ticks {
		l.ticks++
		l.now.Game = l.now.Game.Add(landTick)
		for _, c := range l.cells {
			l.turn(c, check)
		}
		l.posts = slices.DeleteFunc(l.posts, func(p post) bool { return p.at <= l.ticks })
	}
}

func (l *land) turn(c *cell, check func(*cell)) {
	if c.down {
		return
	}
	c.now = l.now
	var inputs []sector.Input
	for _, p := range l.posts {
		if p.at == l.ticks && p.to == c.config.Name {
			inputs = append(inputs, p.input)
		}
	}
	for _, input := range append(inputs, sector.Maintain{}, &sector.Tick{Delta: landTick}, sector.Seal{}) {
		c.step(input)
		if check != nil {
			check(c)
		}
	}
	c.writing = append(c.writing, c.machine.TakeBatches()...)
	if l.random.IntN(l.lag+1) == 0 || len(c.writing) > l.lag {
		l.write(c)
	}
	for _, mail := range c.machine.TakeMotion() {
		l.ghostBytes += len(mail.Data)
		l.send(mail.To, &mail)
	}
}

func (l *land) write(c *cell) {
	for _, b := range c.writing {
		if b.Record != nil {
			c.log = append(c.log, b.Record)
		}
		for _, mail := range b.Mail {
			l.send(mail.To, (*sector.Mail)(&mail))
		}
		c.step(sector.Durable(b.Sequence))
	}
	c.writing = nil
}

// crash loses what a cell has not written.
func (c *cell) crash() {
	c.writing = nil
	c.reload()
}

func (c *cell) world() *ecs.World { return (*ecs.World)(c.machine.Engine().World) }

func (c *cell) edit(f func(w *ecs.World)) {
	c.step(&sector.Edit{Func: func(w *ecs.World) error {
		f(w)
		return nil
	}})
}

func (c *cell) spawn(components ...any) (e ecs.Entity) {
	c.edit(func(w *ecs.World) { e = w.Spawn(components...) })
	return e
}

func (c *cell) move(e ecs.Entity, x, y float64) {
	c.edit(func(w *ecs.World) { ecs.Of[transform.Local](w).Mut(e).Position = geom.XY(x, y) })
}

// badgeOf reads the badge of an entity or a ghost.
func (c *cell) badgeOf(e ecs.Entity) Badge {
	engine := c.machine.Engine()
	badges := core.ComponentOf[Badge](engine.World)
	if engine.IsGhost(e) {
		return *mem.As[Badge](engine.Ghosts.Value(badges, e))
	}
	return *core.Find[Badge](badges, e)
}

// found returns all that a search of the cell finds, by the numbers of their badges.
func (c *cell) found() map[int][]spatial.Hit {
	found := map[int][]spatial.Hit{}
	for _, hit := range spatial.Of(c.world()).Now().Within(nil, geom.Vec3{}, 1e6, spatial.With[Badge]()) {
		number := c.badgeOf(hit.Entity).Number
		found[number] = append(found[number], hit)
	}
	return found
}

// owned returns the cell's own entities that have badges.
func (c *cell) owned() []ecs.Entity {
	return slices.Sorted(core.ComponentOf[Badge](c.machine.Engine().World).Holders)
}

func (c *cell) positionOf(e ecs.Entity) geom.Vec3 {
	pose, _ := ecs.Of[transform.Local](c.world()).Get(e)
	return pose.Position
}
