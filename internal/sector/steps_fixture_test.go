package sector_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/inputs"
	"github.com/orrery/orrery/internal/value/wire"
)

type (
	// Stride is an input that carries its own number. Any but the zero one is added to the walker's Trail.
	Stride struct {
		N           uint8
		Fire, Throw bool
	}
	Walker struct {
		Trail []uint8
		X     float64
	}
	// Falling makes each step of a walker change it, until it has landed.
	Falling struct{ Height int }
	Stone   struct{ Life int }
	Hidden  struct{}
	Fired   struct{ N uint8 }
	// Shots is what the reactor of Fired keeps.
	Shots struct{ N []uint8 }
)

func (Fired) Audience() game.Audience { return game.Everyone() }

const tickLength = 50 * time.Millisecond

func walk(t *testing.T, extras ...func(*game.Plugin)) *rules.Game {
	p := game.NewPlugin("walk", "1.0.0")
	game.DefineInput[Stride](p, "Stride")
	game.DefineComponent[Walker](p, "Walker", game.Checkpointed(), game.Replicated(), game.Quantized("X", 1))
	game.DefineComponent[Falling](p, "Falling", game.Checkpointed(), game.Replicated())
	game.DefineComponent[Stone](p, "Stone", game.Checkpointed(), game.Replicated())
	game.DefineComponent[Hidden](p, "Hidden")
	game.Restrict[Hidden](p, game.WithRole("gm"))
	game.DefineResource[Shots](p, "Shots")
	game.DefineEvent[Fired](p, "Fired")
	game.Control(p, func(s *game.Step, e ecs.Entity, in Stride) {
		if falling, _ := game.Get[Falling](s, e); falling.Height > 0 {
			game.Set(s, e, Falling{falling.Height - 1})
		}
		if in.N == 0 {
			return
		}
		w, _ := game.Get[Walker](s, e)
		game.Set(s, e, Walker{append(w.Trail, in.N), w.X + 0.125})
		if in.Fire {
			s.Emit(Fired{in.N})
		}
		if in.Throw {
			s.Spawn(Stone{Life: 3})
		}
	}, game.Predicts[Walker](), game.Predicts[Falling]())
	game.Simulate[Stone](p, func(s *game.Step, e ecs.Entity) {
		if stone, _ := game.Get[Stone](s, e); stone.Life > 1 {
			game.Set(s, e, Stone{stone.Life - 1})
		} else {
			s.Destroy(e)
		}
	}, game.Predicts[Stone]())
	game.React(p, "count", func(r *game.Reaction, e Fired) error {
		shots, _ := game.GetResource[Shots](r)
		game.SetResource(r, Shots{append(shots.N, e.N)})
		return nil
	}, game.Writes[Shots]())
	for _, extra := range extras {
		extra(p)
	}
	g, err := game.New(p)
	if err != nil {
		t.Fatal(err)
	}
	return rules.Open(g)
}

// field is a sector of that game, which Ada may watch.
type field struct {
	*driver
	// control is what her watch's Control returns, and paused holds its frames back.
	control uint64
	paused  bool
	// told has what she has been sent. A plain frame has no State.
	told []protocol.ControlledMessage
	mail []sector.Mail
}

func newField(t *testing.T, g *rules.Game, name string, seed func(*ecs.World)) *field {
	f := &field{driver: &driver{t: t, now: sector.Time{Game: time.Unix(100, 0).UTC()}, player: game.Player{ID: "ada"}}}
	f.config = &sector.Config{
		Name: name, Game: g, Memory: &sector.Memory{}, Peers: f, Monitor: f, Entropy: rand.NewChaCha8([32]byte{}), ListEvents: true,
		Limits: sector.Limits{Interval: tickLength, HandoffTimeout: time.Minute, KeepResults: 10},
		Plan:   func(w *sector.Watch) sector.Frame { return w.Plan(f.paused) },
	}
	var err error
	f.machine, err = sector.Seed(f.config, f.now, nil, func(w *ecs.World) error {
		if seed != nil {
			seed(w)
		}
		return nil
	})
	f.must(err)
	f.step(sector.Start{})
	f.flush()
	return f
}

func spawnAda(w *ecs.World) { w.Spawn(game.Controller{Player: "ada"}, Walker{}) }

func (f *field) world() *ecs.World { return (*ecs.World)(f.machine.Engine().World) }

func (f *field) edit(edit func(*ecs.World) error) {
	f.t.Helper()
	input := &sector.Edit{Func: edit}
	f.step(input)
	f.must(input.Err)
}

// watch starts Ada's watch, with states.
func (f *field) watch() {
	f.control++
	w := &sector.Watch{Watcher: f.driver, Unannounced: true, Control: func() uint64 { return f.control }}
	w.Viewer.Backlog = 1 << 20
	f.step(w)
	f.flush()
}

// flush seals, and reports whether that has made a record.
func (f *field) flush() (logged bool) {
	f.t.Helper()
	b := f.seal()
	for _, mail := range b.Mail {
		f.mail = append(f.mail, sector.Mail(mail))
	}
	for _, frame := range b.Frames {
		r := wire.NewReader(slices.Concat(frame.Head, frame.Body))
		if r.Byte() == protocol.Frame {
			f.told = append(f.told, protocol.ControlledMessage{Frame: protocol.ReadFrame(r, f.config.Game.Manifest)})
		} else {
			f.told = append(f.told, *protocol.ReadControlled(r, f.config.Game.Manifest))
		}
		f.must(r.End())
	}
	return b.Record != nil
}

func (f *field) state() protocol.ControlState { return f.told[len(f.told)-1].State }

// run passes some ticks, each with its seal. It returns how many were not skipped, and how many made a record.
func (f *field) run(ticks int) (ran, records int) {
	f.t.Helper()
	for range ticks {
		f.now.Game = f.now.Game.Add(tickLength)
		tick := &sector.Tick{Delta: tickLength, UnlessIdle: true}
		f.step(tick)
		if !tick.Skipped {
			ran++
		}
		if f.flush() {
			records++
		}
	}
	return ran, records
}

func (f *field) input(stream uint64, s Stride) inputs.Input {
	return inputs.Input{
		Position: inputs.Position{Stream: stream, Number: uint64(s.N)}, Type: f.config.Game.Defined("walk.Stride").Position,
		Value: wire.AppendBool(wire.AppendBool([]byte{s.N}, s.Fire), s.Throw),
	}
}

func (f *field) give(player string, stream uint64, strides ...Stride) {
	f.t.Helper()
	var list sector.Inputs
	for _, s := range strides {
		list.List = append(list.List, sector.PlayerInput{Player: player, Input: f.input(stream, s)})
	}
	f.step(&list)
}

// strides returns plain inputs with the numbers from first to last.
func strides(first, last uint8) (all []Stride) {
	for n := first; n <= last; n++ {
		all = append(all, Stride{N: n})
	}
	return all
}

// walker returns the lowest entity that is one.
func (f *field) walker() (e ecs.Entity) {
	for _, e := range slices.Sorted(slices.Values(f.machine.Engine().World.Entities())) {
		if ecs.Of[Walker](f.world()).Has(e) {
			return e
		}
	}
	f.t.Fatal("there is no walker")
	return 0
}

func (f *field) expectTrail(e ecs.Entity, want string) {
	f.t.Helper()
	if w, _ := ecs.Of[Walker](f.world()).Get(e); fmt.Sprintf("%d", w.Trail) != want {
		f.t.Fatalf("in %s the trail is %v, want %s", f.config.Name, w.Trail, want)
	}
}

func (f *field) expectShots(want string) {
	f.t.Helper()
	if shots, _ := ecs.ResourceOf[Shots](f.world()).Get(); fmt.Sprintf("%d", shots.N) != want {
		f.t.Fatalf("the shots are %v, want %s", shots.N, want)
	}
}

func (f *field) handOff(to *field) {
	f.t.Helper()
	f.edit(func(w *ecs.World) error {
		game.SectorOf(w).Handoff(f.walker(), to.config.Name)
		return nil
	})
	f.flush()
}

// mailTo delivers the offers and verdicts that are for another sector.
func (f *field) mailTo(to *field) {
	f.t.Helper()
	f.mail = slices.DeleteFunc(f.mail, func(mail sector.Mail) bool {
		if mail.To == to.config.Name {
			to.step(&mail)
		}
		return mail.To == to.config.Name
	})
	to.flush()
}

// motionTo delivers all the motion mail, which must be for another sector, and returns how much there was.
func (f *field) motionTo(to *field) int {
	f.t.Helper()
	all := f.machine.TakeMotion()
	for _, mail := range all {
		if mail.To != to.config.Name {
			f.t.Fatalf("there is motion mail for %q", mail.To)
		}
		to.step(&mail)
	}
	return len(all)
}
