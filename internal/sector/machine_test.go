package sector_test

import (
	"errors"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/results"
	"github.com/orrery/orrery/schedule"
)

// These tests hold the contract in the package's comment. Package internal/testkit/sim plays whole games.

type (
	// Spend takes coins from the purse, and sends them away. A hook panics if that leaves a debt.
	Spend struct{ Coins int }
	Spent struct{ Coins int }
	Purse struct{ Coins int }
	Debt  struct{}
)

func (Spent) Audience() game.Audience { return game.Everyone() }

func shop(t *testing.T) *rules.Game {
	p := game.NewPlugin("shop", "1.0.0")
	game.DefineCommand[Spend](p, "Spend")
	game.DefineEvent[Spent](p, "Spent")
	game.DefineResource[Purse](p, "Purse", game.Replicated())
	game.DefineComponent[Debt](p, "Debt")
	game.Handle(p, func(*game.Check, Spend) (bool, error) { return true, nil }, func(d *game.Decision, s Spend, _ bool) error {
		d.Emit(Spent(s))
		return nil
	})
	game.React(p, "spend", func(r *game.Reaction, e Spent) error {
		purse, _ := game.GetResource[Purse](r)
		game.SetResource(r, Purse{purse.Coins - e.Coins})
		if purse.Coins < e.Coins {
			r.Spawn(Debt{})
		}
		r.Send("bank", e)
		return nil
	}, game.Writes[Purse](), game.Writes[Debt](), game.Spawns())
	game.Load(p, schedule.Module{Name: "debts", Setup: func(s *schedule.Schedule) {
		ecs.Of[Debt](s.World()).OnAdd(func(ecs.Entity, *Debt) { panic("a debt") })
	}})
	g, err := game.New(p)
	if err != nil {
		t.Fatal(err)
	}
	return rules.Open(g)
}

// driver is the least that can drive a machine. It is its peers, its monitor and one player's connection too.
type driver struct {
	t       testing.TB
	config  *sector.Config
	machine *sector.Machine
	now     sector.Time
	player  game.Player
	log     [][]byte
}

func (*driver) CheckExists(string) error             { return nil }
func (*driver) Locate(string, string) (string, bool) { return "", false }
func (*driver) Warn(string, error)                   {}
func (*driver) Log(slog.Level, string, ...any)       {}
func (*driver) CountCommand(game.Status)             {}
func (*driver) CountHandoff(byte)                    {}
func (*driver) CountPanic(string)                    {}
func (*driver) ShowFaults(sector.Faults)             {}
func (d *driver) Connection() any                    { return d }
func (d *driver) Player() *game.Player               { return &d.player }
func (*driver) Ended() bool                          { return false }
func (*driver) Left() (game.Left, bool)              { return game.Left{}, true }
func (*driver) Refuse(*game.Player, string)          {}

// start returns a sector with ten coins, whose first record is in the log.
func start(t *testing.T) *driver { return startGame(t, shop(t)) }

func startGame(t *testing.T, g *rules.Game) *driver {
	d := &driver{t: t, now: sector.Time{Game: time.Unix(100, 0).UTC()}, player: game.Player{ID: "ada"}}
	d.config = &sector.Config{
		Name: "town", Game: g, Memory: &sector.Memory{}, Peers: d, Monitor: d, Entropy: rand.NewChaCha8([32]byte{}), ListEvents: true,
		Limits: sector.Limits{Interval: time.Second, HandoffTimeout: time.Minute, KeepResults: 10},
	}
	var err error
	d.machine, err = sector.Seed(d.config, d.now, nil, func(w *ecs.World) error {
		ecs.ResourceOf[Purse](w).Set(Purse{10})
		return nil
	})
	d.must(err)
	d.step(sector.Start{})
	d.seal()
	return d
}

func (d *driver) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *driver) step(input sector.Input) {
	d.t.Helper()
	d.must(d.machine.Step(d.now, input))
}

// seal returns the one batch that there must be, and adds its record to the log.
func (d *driver) seal() sector.Batch {
	d.t.Helper()
	d.step(sector.Seal{})
	batches := d.machine.TakeBatches()
	if len(batches) != 1 {
		d.t.Fatalf("a seal gives %d batches", len(batches))
	}
	if batches[0].Record != nil {
		d.log = append(d.log, batches[0].Record)
	}
	return batches[0]
}

// reload throws the machine away, and loads another from the log.
func (d *driver) reload() {
	d.t.Helper()
	var types change.TypeCache
	var table record.Table
	state, world := &record.State{Ledger: &record.Ledger{}}, change.NewState(&change.Change{})
	for _, data := range d.log {
		rec, err := record.Decode(&types, &table, data)
		d.must(err)
		for _, entry := range rec.Entries {
			d.must(world.Apply(entry.Change))
			state.Ledger.Apply(entry.Postings)
		}
		state.Advance(rec)
	}
	var err error
	state.World, err = world.Whole()
	d.must(err)
	d.machine, _, err = sector.Load(d.config, state, d.now)
	d.must(err)
	d.step(sector.Start{})
}

func (d *driver) spend(id uint64, coins int) *sector.Command {
	payload, err := d.config.Game.NewCommand(Spend{coins})
	d.must(err)
	return &sector.Command{
		Call: sector.Call{Player: d.player, Payload: payload, Caller: d},
		ID:   results.IDOf(d.player.ID, protocol.Call{ID: id}),
	}
}

func (d *driver) expectCoins(want int) {
	d.t.Helper()
	d.step(&sector.Peek{Func: func(w *ecs.World) error {
		if purse, _ := ecs.ResourceOf[Purse](w).Get(); purse.Coins != want {
			d.t.Errorf("the purse has %d coins, want %d", purse.Coins, want)
		}
		return nil
	}})
}

func TestNothingLeavesBeforeItsBatch(t *testing.T) {
	d := start(t)
	d.step(&sector.Watch{Watcher: d, Unannounced: true})
	d.seal()
	d.step(d.spend(1, 3))
	d.step(d.spend(2, 4))
	if early := d.machine.TakeBatches(); len(early) > 0 {
		t.Fatalf("before a seal there is %+v", early)
	}
	b := d.seal()
	got := []int{len(b.Transactions), len(b.Mail), len(b.Frames), len(b.Answers), int(b.Sequence), int(b.LastEvent)}
	if want := []int{2, 2, 1, 2, 2, 2}; b.Record == nil || !slices.Equal(got, want) {
		t.Errorf("the transactions, mail, frames, answers, number and last event of the batch are %v, want %v", got, want)
	}
	if next := d.seal(); !next.IsEmpty() || next.Sequence != b.Sequence {
		t.Errorf("with no input since, a seal gives %+v", next)
	}
}

func TestALoadHasWhatWasSealedAndNoMore(t *testing.T) {
	d := start(t)
	d.step(d.spend(1, 3))
	d.seal()
	d.step(d.spend(2, 4))
	d.reload()
	d.expectCoins(7)

	kept, lost := d.spend(1, 3), d.spend(2, 4)
	d.step(kept)
	d.step(lost)
	if kept.Applied || !lost.Applied || kept.Result.Status != game.Applied {
		t.Errorf("the repeats of a command that was sealed and of one that was not are %+v and %+v", kept, lost)
	}
	d.expectCoins(3)
}

func TestAMachineThatHasFailedTakesNoInputAndKeepsItsBatches(t *testing.T) {
	d := start(t)
	d.step(d.spend(1, 3))
	d.step(sector.Seal{})
	failure := d.machine.Step(d.now, d.spend(2, 100))
	if failure == nil {
		t.Fatal("a hook's panic is no error")
	}
	later := d.spend(3, 1)
	for _, input := range []sector.Input{later, sector.Seal{}} {
		if err := d.machine.Step(d.now, input); !errors.Is(err, failure) {
			t.Errorf("after a failure, %T gives %v", input, err)
		}
	}
	batches := d.machine.TakeBatches()
	if later.Applied || len(batches) != 1 || len(batches[0].Answers) != 1 || len(d.machine.Unanswered()) != 1 {
		t.Errorf("a later command is %+v, the batches are %+v, and %d calls are unanswered", later, batches, len(d.machine.Unanswered()))
	}
}

func TestTheMemoryCarriesTheBlameToTheNextMachine(t *testing.T) {
	d := start(t)
	for range 3 {
		if d.machine.Step(d.now, d.spend(1, 100)) == nil {
			t.Fatal("a hook's panic is no error")
		}
		d.reload()
	}
	blamed := d.spend(1, 100)
	d.step(blamed)
	if blamed.Result.Status != game.Failed {
		t.Errorf("after three failures the command is %v", blamed.Result)
	}
	d.expectCoins(10)

	d.config.Memory = &sector.Memory{}
	d.reload()
	if d.machine.Step(d.now, d.spend(1, 100)) == nil {
		t.Error("with a new memory the command is not tried again")
	}
}

func TestTheGamesTimeNeverGoesBack(t *testing.T) {
	d := start(t)
	last := d.now.Game
	d.now.Game = last.Add(-time.Hour)
	for _, when := range []string{"in a running machine", "after a load"} {
		d.step(&sector.Peek{Func: func(w *ecs.World) error {
			if now := game.SectorOf(w).Now(); !now.Equal(last) {
				t.Errorf("%s the time is %v, want %v", when, now, last)
			}
			return nil
		}})
		d.reload()
	}
}

func TestARemovalGoesWithItsRecordWhenATickSealsByItself(t *testing.T) {
	p := game.NewPlugin("bans", "1.0.0")
	game.DefineComponent[Debt](p, "Debt")
	game.Load(p, schedule.Module{Name: "bans", Setup: func(s *schedule.Schedule) {
		w := s.World()
		s.Add("ban").Run(func(schedule.Tick) {
			if _, banned := w.Lookup("ban"); !banned {
				_ = w.SetKey(w.Spawn(Debt{}), "ban")
				game.SectorOf(w).RemovePlayer("bob", "cheating")
			}
		})
		schedule.Match(s.Add("collect", schedule.After("ban")), ecs.NewQuery1[Debt](w)).Enter(func(ecs.Entity, ecs.Row1[Debt]) { panic("a debt") })
	}})
	game.DefineResource[Purse](p, "Purse")
	g, err := game.New(p)
	if err != nil {
		t.Fatal(err)
	}
	d := startGame(t, rules.Open(g))
	// Once the entity is set aside, the tick that spawns it is sealed before it gets a try of its own.
	for range 10 {
		err := d.machine.Step(d.now, &sector.Tick{Delta: time.Second})
		if batches := d.machine.TakeBatches(); len(batches) > 0 {
			if len(batches[0].Removals) != 1 {
				t.Fatalf("the record of the ban has the removals %v", batches[0].Removals)
			}
			return
		}
		if err != nil {
			d.reload()
		}
	}
	t.Fatal("no tick has sealed")
}
