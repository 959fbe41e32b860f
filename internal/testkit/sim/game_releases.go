package sim

import (
	"sync"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/server/release"
)

// The game has two releases. The second has renamed, widened and added fields in a trait, in a message and in the
// event of a timer. The rules and the checks are written for the second, and convert to and from the first.

type (
	// cargo has the ship's key in Flag, and some ore for each command that it has had.
	cargo struct {
		Ore   int64
		Flag  string `orrery:"was=Banner"`
		Grade int
	}
	oldCargo struct {
		Ore    int16
		Banner string
	}
	// untaggedCargo is a rename that lacks its tag, which no sector may load.
	untaggedCargo struct {
		Ore  int64
		Flag string
	}

	// payment is a message. Payer must arrive as zero.
	payment struct {
		Name  string `orrery:"was=Receipt"`
		Coins int64
		Payer ecs.Entity
		Memo  string
	}
	oldPayment struct {
		Receipt string
		Coins   int16
		Payer   ecs.Entity
	}

	// alarm is the event of a timer that fires once, and then does an action.
	alarm struct {
		Name    string `orrery:"was=Title"`
		Subject ecs.Entity
		Action  action
		Volume  int
	}
	oldAlarm struct {
		Title   string
		Subject ecs.Entity
		Action  action
	}
)

// form is a release's type for what the second has as Latest.
type form[Self, Latest any] interface {
	latest() Latest
	from(Latest) Self
}

type eventForm[Self, Latest any] interface {
	form[Self, Latest]
	game.Event
}

// convert returns a value in a release's form.
func convert[F form[F, Latest], Latest any](value Latest) F {
	var zero F
	return zero.from(value)
}

func (c cargo) latest() cargo                    { return c }
func (cargo) from(c cargo) cargo                 { return c }
func (c oldCargo) latest() cargo                 { return cargo{Ore: int64(c.Ore), Flag: c.Banner} }
func (oldCargo) from(c cargo) oldCargo           { return oldCargo{int16(c.Ore), c.Flag} }
func (c untaggedCargo) latest() cargo            { return cargo{Ore: c.Ore, Flag: c.Flag} }
func (untaggedCargo) from(c cargo) untaggedCargo { return untaggedCargo{c.Ore, c.Flag} }

func (p payment) latest() payment      { return p }
func (payment) from(p payment) payment { return p }
func (p oldPayment) latest() payment {
	return payment{Name: p.Receipt, Coins: int64(p.Coins), Payer: p.Payer}
}
func (oldPayment) from(p payment) oldPayment { return oldPayment{p.Name, int16(p.Coins), p.Payer} }
func (payment) Audience() game.Audience      { return game.ServerOnly() }
func (oldPayment) Audience() game.Audience   { return game.ServerOnly() }

func (a alarm) latest() alarm            { return a }
func (alarm) from(a alarm) alarm         { return a }
func (a oldAlarm) latest() alarm         { return alarm{Name: a.Title, Subject: a.Subject, Action: a.Action} }
func (oldAlarm) from(a alarm) oldAlarm   { return oldAlarm{a.Name, a.Subject, a.Action} }
func (alarm) Audience() game.Audience    { return game.ServerOnly() }
func (oldAlarm) Audience() game.Audience { return game.ServerOnly() }

// program is one release of the game. It never changes, so simulations share it.
type program struct {
	release release.Release
	game    *game.Game
	// server is the same game as the machine takes it. client has only its types.
	server, client *rules.Game
	seed           func(*ecs.World) error
	cargoOf        func(*ecs.World, ecs.Entity) cargo
}

var (
	firstRelease    = sync.OnceValue(func() *program { return newProgram[oldCargo, oldPayment, oldAlarm](1) })
	secondRelease   = sync.OnceValue(func() *program { return newProgram[cargo, payment, alarm](2) })
	untaggedRelease = sync.OnceValue(func() *program { return newProgram[untaggedCargo, oldPayment, oldAlarm](3) })
)

func newProgram[C form[C, cargo], P eventForm[P, payment], A eventForm[A, alarm]](number uint64) *program {
	build := func(parts ...func(*game.Plugin)) (*game.Game, *rules.Game) {
		p := game.NewPlugin("sea", "1.0.0")
		defineTypes(p)
		defineInputs(p)
		game.DefineTrait[C](p, "Cargo", game.Replicated())
		game.DefineEvent[P](p, "Payment")
		game.DefineEvent[A](p, "Alarm")
		for _, add := range parts {
			add(p)
		}
		g, err := game.New(p)
		if err != nil {
			panic(err)
		}
		return g, rules.Open(g)
	}
	p := &program{seed: seedSector[C]}
	p.game, p.server = build(addCommands[C], addActions[P, A], addPayments[P], addTimers[A], addAdmission, addSteering, addSystems)
	_, p.client = build()
	p.release = release.New(p.server.Stored, nil)
	p.release.Number = number
	p.cargoOf = func(w *ecs.World, e ecs.Entity) cargo { return componentOf[C](w, e).latest() }
	return p
}
