package view_test

import (
	"errors"
	"log/slog"
	"maps"
	"math"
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
	"github.com/orrery/orrery/transform"
)

// This file is a map that wraps, run by real sectors on virtual time, with mail that is late and lost.

type (
	// Body roams. Number 0 is Ada's avatar.
	Body struct{ N int32 }
	// Part belongs to the body N, which is Whole.
	Part struct {
		N     int32
		Whole ecs.Entity
	}
	// Secret is for game masters only.
	Secret struct{ N int32 }
)

const (
	tick       = 50 * time.Millisecond
	cellSize   = 40
	sightRange = 24
	speed      = 0.75
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// land returns the game. refuses says whether a cell is to refuse a tree.
func land(t testing.TB, cells int, refuses func() bool) *rules.Game {
	p := game.NewPlugin("land", "1.0.0")
	game.Grid(p, "land", game.Cells(cells, cells, cellSize), game.Margin(4), game.Wrapping())
	game.Configure[transform.Local](p, game.Replicated(), game.Quantized("Position", 1.0/64))
	game.DefineComponent[Body](p, "Body", game.Replicated())
	game.DefineComponent[Part](p, "Part", game.Replicated())
	game.DefineComponent[Secret](p, "Secret", game.Replicated())
	game.Restrict[Body](p, game.Nearby())
	game.Restrict[Secret](p, game.WithRole("gm"))
	game.Roam[Body](p)
	game.Avatar(p, "land-0-0", func(*game.Reaction, string) (ecs.Entity, error) { return 0, errors.New("it is seeded") }, game.ParkAfter(time.Hour))
	game.AdmitTree(p, func(*game.Check, ecs.Entity, string) error {
		if refuses() {
			return errors.New("not now")
		}
		return nil
	})
	g, err := game.New(p)
	must(t, err)
	return rules.Open(g)
}

// world is the servers' side, and the peers and the monitor of each sector.
type world struct {
	t      *testing.T
	random *rand.Rand
	game   *rules.Game
	ticks  int
	cells  map[string]*sector.Machine
	// later has what is to happen at each tick.
	later map[int][]func()
	// positions has where each body has last been, and headings where it goes.
	positions []geom.Vec3
	headings  []float64
	resting   bool
	refused   int
}

func (*world) CheckExists(string) error             { return nil }
func (*world) Locate(string, string) (string, bool) { return "", false }
func (w *world) Warn(what string, err error)        { w.t.Errorf("%s: %v", what, err) }
func (*world) Log(slog.Level, string, ...any)       {}
func (*world) CountCommand(game.Status)             {}
func (*world) CountHandoff(byte)                    {}
func (*world) CountPanic(string)                    {}
func (*world) ShowFaults(sector.Faults)             {}

func newWorld(t *testing.T, seed uint64, cells, bodies int) *world {
	w := &world{t: t, random: rand.New(rand.NewPCG(seed, 1)), cells: map[string]*sector.Machine{}, later: map[int][]func(){}}
	w.game = land(t, cells, func() bool {
		refuses := w.random.IntN(8) == 0
		if refuses {
			w.refused++
		}
		return refuses
	})
	// All start around a corner on the seam, where four cells meet.
	for range bodies {
		side := float64(cells * cellSize)
		near := func() float64 { return math.Mod(side+w.random.Float64()*30-15, side) }
		w.positions = append(w.positions, geom.Vec3{X: near(), Y: near()})
		w.headings = append(w.headings, w.random.Float64()*2*math.Pi)
	}
	for n := range cells * cells {
		cell := rules.Cell{Column: n % cells, Row: n / cells}
		config := &sector.Config{
			Name: w.game.Grid.SectorName(cell), Game: w.game, Memory: &sector.Memory{}, Peers: w, Monitor: w, Entropy: rand.NewChaCha8([32]byte{byte(n)}),
			Limits: sector.Limits{Interval: tick, HandoffTimeout: time.Minute, KeepResults: 10},
		}
		m, err := sector.Seed(config, w.time(), nil, func(into *ecs.World) error { return w.seed(into, cell) })
		must(t, err)
		w.cells[config.Name] = m
		w.step(m, sector.Start{})
	}
	return w
}

func (w *world) seed(into *ecs.World, cell rules.Cell) (err error) {
	for n, position := range w.positions {
		if w.game.Grid.CellAt(position) != cell {
			continue
		}
		body := into.Spawn(Body{int32(n)}, transform.At(position.X, position.Y, 0))
		err = errors.Join(err, into.SetParent(into.Spawn(Secret{int32(n)}), body), into.SetParent(into.Spawn(Part{int32(n), body}), body))
		if n == 0 {
			err = errors.Join(err, ecs.Of[game.Owner](into).Set(body, game.Owner{Player: "ada"}))
			err = errors.Join(err, ecs.Of[game.Sight](into).Set(body, game.Sight{Range: sightRange}))
			err = errors.Join(err, into.SetKey(body, w.game.Avatars.Key("ada")))
		}
	}
	return err
}

func (w *world) now() time.Duration { return time.Duration(w.ticks) * tick }
func (w *world) time() sector.Time  { return sector.Time{Game: time.Unix(100, 0).UTC().Add(w.now())} }

// after has something happen some ticks from now, and no sooner than the next.
func (w *world) after(ticks int, f func()) {
	at := w.ticks + max(ticks, 1)
	w.later[at] = append(w.later[at], f)
}

func (w *world) step(m *sector.Machine, input sector.Input) {
	w.t.Helper()
	must(w.t, m.Step(w.time(), input))
	for _, mail := range m.TakeMotion() {
		if mail.Kind == sector.SightsMail && w.random.IntN(10) > 0 {
			w.after(1+w.random.IntN(2), func() { w.step(w.cells[mail.To], &mail) })
		}
	}
	for _, b := range m.TakeBatches() {
		for _, mail := range b.Mail {
			w.after(1+w.random.IntN(3), func() { w.step(w.cells[mail.To], new(sector.Mail(mail))) })
		}
		for _, frame := range b.Frames {
			frame.To.(*watch).deliver(slices.Concat(frame.Head, frame.Body))
		}
	}
}

// advance passes one tick.
func (w *world) advance() {
	for _, f := range w.later[w.ticks] {
		f()
	}
	delete(w.later, w.ticks)
	for _, name := range slices.Sorted(maps.Keys(w.cells)) {
		m := w.cells[name]
		w.step(m, sector.ReviewWatches{})
		w.step(m, &sector.Edit{Func: w.move})
		w.step(m, &sector.Tick{Delta: tick})
		w.step(m, sector.Maintain{})
		w.step(m, sector.Seal{})
	}
}

// move has the avatar wander, and the others head for it now and then.
func (w *world) move(in *ecs.World) error {
	for _, e := range (*core.World)(in).Entities() {
		body, ok := ecs.Of[Body](in).Get(e)
		if !ok {
			continue
		}
		pose, _ := ecs.Of[transform.Local](in).Get(e)
		if toAvatar := w.between(pose.Position, w.positions[0]); w.random.IntN(40) == 0 && body.N > 0 {
			w.headings[body.N] = math.Round(math.Atan2(toAvatar.Y, toAvatar.X)*16) / 16
		} else if w.random.IntN(40) == 0 {
			w.headings[body.N] = w.random.Float64() * 2 * math.Pi
		}
		if sin, cos := math.Sincos(w.headings[body.N]); !w.resting {
			pose.Position = pose.Position.Add(geom.Vec3{X: math.Round(cos*speed*64) / 64, Y: math.Round(sin*speed*64) / 64})
			if err := ecs.Of[transform.Local](in).Set(e, pose); err != nil {
				return err
			}
		}
		w.positions[body.N] = pose.Position
	}
	return nil
}

// between returns the shortest way from one position to another.
func (w *world) between(from, to geom.Vec3) geom.Vec3 {
	period := w.game.Grid.Period()
	return geom.Vec3{X: math.Remainder(to.X-from.X, period.X), Y: math.Remainder(to.Y-from.Y, period.Y)}
}
