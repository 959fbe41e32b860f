package sector_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/sector"
	"github.com/orrery/orrery/internal/sector/inputs"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

func TestInputsAreAppliedInOrderOneATickAndAreNotLogged(t *testing.T) {
	f := newField(t, walk(t), "west", spawnAda)
	f.give("ada", 7, Stride{N: 2}, Stride{N: 1}, Stride{N: 1})
	f.give("bob", 7, strides(1, 9)...)
	f.run(1)
	f.expectTrail(f.walker(), "[1]")
	f.give("ada", 7, strides(1, 200)...)
	if _, records := f.run(5); records != 0 {
		t.Errorf("ticks with nothing but inputs have made %d records", records)
	}
	f.expectTrail(f.walker(), "[1 2 3 4 5 6]")
	// The window has room for 30 past the first.
	if counts := f.machine.TakeInputCounts(); counts != (sector.InputCounts{Applied: 6, Dropped: 1 + 9 + 2 + 169}) {
		t.Errorf("the counts are %+v", counts)
	}
}

func TestNewStreamsGainNoSteps(t *testing.T) {
	f := newField(t, walk(t), "west", spawnAda)
	for stream := range uint64(30) {
		f.give("ada", 1+stream, strides(1, 5)...)
		if stream%10 == 9 {
			f.run(1)
		}
	}
	f.expectTrail(f.walker(), "[1 1 1]")
}

func TestASectorTicksOnlyWhileItsStepsHaveWork(t *testing.T) {
	f := newField(t, walk(t), "west", spawnAda)
	expectTicks := func(after string, least, most int) {
		t.Helper()
		if ran, _ := f.run(30); ran < least || ran > most {
			t.Errorf("after %s it ticks %d times, want %d to %d", after, ran, least, most)
		}
	}
	expectTicks("its start", 1, 2)
	expectTicks("nothing", 0, 0)
	f.give("ada", 1, Stride{N: 1})
	expectTicks("an input, and five ticks of waiting", 7, 8)
	f.edit(func(w *ecs.World) error { return ecs.Of[Falling](w).Set(f.walker(), Falling{10}) })
	expectTicks("the floor has gone", 10, 11)
	f.edit(func(w *ecs.World) error { w.Spawn(Stone{Life: 4}); return nil })
	expectTicks("a stone is thrown", 4, 5)
	if falling, _ := ecs.Of[Falling](f.world()).Get(f.walker()); falling.Height != 0 || f.machine.Engine().World.Len() != 1 {
		t.Errorf("the walker is at %d, among %d entities", falling.Height, f.machine.Engine().World.Len())
	}
}

func TestAStepsEventIsAFactExactlyOnce(t *testing.T) {
	all := []Stride{{N: 1}, {N: 2, Fire: true}, {N: 3}, {N: 4, Throw: true}, {N: 5}, {N: 6, Fire: true}, {N: 7}}
	for crashAfter := range len(all) + 1 {
		for _, sealed := range []bool{true, false} {
			f := newField(t, walk(t), "west", spawnAda)
			f.give("ada", 1, all...)
			f.run(crashAfter)
			if !sealed {
				f.step(&sector.Tick{Delta: tickLength})
			}
			f.reload()
			// The client sends everything again, and slowly enough for a stopped entity to skip none.
			for _, s := range all {
				f.give("ada", 1, s)
				f.run(1)
			}
			f.expectShots("[2 6]")
			f.expectTrail(f.walker(), "[1 2 3 4 5 6 7]")
		}
	}
}

func TestAStepsEventIsCausedByItsPlayer(t *testing.T) {
	f := newField(t, walk(t), "west", spawnAda)
	f.give("ada", 1, Stride{N: 1, Fire: true})
	f.step(&sector.Tick{Delta: tickLength})
	if b := f.seal(); len(b.Transactions) != 1 || b.Transactions[0].Player != "ada" || b.Record == nil {
		t.Errorf("the batch is %+v", b)
	}
}

func TestABadInputCountsAsTheZeroInput(t *testing.T) {
	f := newField(t, walk(t), "west", func(w *ecs.World) { w.Spawn(game.Controller{Player: "ada"}, Walker{}, Falling{5}) })
	bad := f.input(1, Stride{N: 1})
	bad.Value[1] = 7 // no bool
	f.step(&sector.Inputs{List: []sector.PlayerInput{{Player: "ada", Input: bad}}})
	f.give("ada", 1, Stride{N: 2})
	f.run(2)
	f.expectTrail(f.walker(), "[2]")
	if falling, _ := ecs.Of[Falling](f.world()).Get(f.walker()); falling.Height != 3 {
		t.Errorf("after two steps the height is %d", falling.Height)
	}
}

func TestAPlayerWhoseStepsKeepFailingTheSectorIsRested(t *testing.T) {
	f := newField(t, walk(t, func(p *game.Plugin) {
		game.Load(p, schedule.Module{Name: "trap", Setup: func(s *schedule.Schedule) {
			ecs.Of[Stone](s.World()).OnAdd(func(ecs.Entity, *Stone) { panic("a trap") })
		}})
	}), "west", spawnAda)
	failures := 0
	for range 10 {
		f.give("ada", 1, Stride{N: 1, Throw: true})
		if f.machine.Step(f.now, &sector.Tick{Delta: tickLength}) != nil {
			failures++
			f.reload()
		}
	}
	if failures != 3 {
		t.Errorf("the sector has failed %d times", failures)
	}
}

func TestInputsFollowTheirEntityAlongAChain(t *testing.T) {
	g := walk(t)
	a, b, c := newField(t, g, "a", spawnAda), newField(t, g, "b", nil), newField(t, g, "c", nil)
	a.watch()
	a.give("ada", 1, strides(1, 5)...)
	a.run(2)
	a.handOff(b)
	if s := a.state(); s.Status != protocol.ControlLeft || s.To != "b" || s.Consumed != 2 {
		t.Errorf("the state is %+v", s)
	}
	a.motionTo(b) // before the tree
	b.run(3)
	a.mailTo(b)
	b.mailTo(a)
	b.run(3)
	b.expectTrail(b.walker(), "[1 2 3 4]")
	b.handOff(c)
	b.mailTo(c)
	a.give("ada", 1, strides(3, 7)...)
	a.motionTo(b)
	b.motionTo(c)
	c.give("ada", 1, strides(7, 8)...)
	c.run(6)
	c.expectTrail(c.walker(), "[1 2 3 4 5 6 7 8]")

	a.run(int(11 * time.Second / tickLength))
	a.give("ada", 1, Stride{N: 9})
	if s := a.state(); a.motionTo(b) != 0 || s.Status != protocol.ControlNone || len(a.machine.Ledger().Under("left/")) != 0 {
		t.Errorf("eleven seconds later the source still forwards, or has the state %+v", s)
	}
}

func TestInputsDoNotBounceBetweenTwoSectors(t *testing.T) {
	g := walk(t)
	a, b := newField(t, g, "a", spawnAda), newField(t, g, "b", nil)
	a.give("ada", 1, strides(1, 2)...)
	a.run(1)
	a.handOff(b)
	a.mailTo(b)
	b.mailTo(a)
	a.motionTo(b)
	b.run(2)
	b.handOff(a)
	b.give("ada", 1, strides(3, 4)...)
	b.motionTo(a)
	if a.motionTo(b) != 0 {
		t.Error("inputs go back to where they have come from")
	}
	b.mailTo(a)
	a.run(3)
	a.expectTrail(a.walker(), "[1 2 3 4]")
}

func TestATreeThatReturnsGoesOnWithItsInputs(t *testing.T) {
	g := walk(t, func(p *game.Plugin) {
		game.AdmitTree(p, func(*game.Check, ecs.Entity, string) error { return errors.New("closed") })
	})
	a, b := newField(t, g, "a", spawnAda), newField(t, g, "b", nil)
	a.watch()
	a.give("ada", 1, strides(1, 3)...)
	a.run(1)
	a.handOff(b)
	a.give("ada", 1, strides(4, 5)...)
	a.run(int(15 * time.Second / tickLength))
	a.mailTo(b)
	b.mailTo(a)
	a.run(5)
	a.expectTrail(a.walker(), "[1 2 3 4 5]")
	if s := a.state(); s.Status != protocol.ControlHere || s.Consumed != 5 {
		t.Errorf("the state is %+v", s)
	}
}

func TestWhereAnEntityHasGoneOutlivesACrash(t *testing.T) {
	g := walk(t)
	a, b := newField(t, g, "a", spawnAda), newField(t, g, "b", nil)
	a.give("ada", 1, Stride{N: 1})
	a.run(1)
	a.handOff(b)
	a.reload()
	a.watch()
	if s := a.state(); s.Status != protocol.ControlLeft || s.To != "b" {
		t.Errorf("the state is %+v", s)
	}
	a.give("ada", 1, strides(1, 2)...)
	a.mailTo(b)
	a.motionTo(b)
	b.run(3)
	b.expectTrail(b.walker(), "[1 2]")
}

func TestHeldInputsAreBoundedAndExpire(t *testing.T) {
	g := walk(t)
	b := newField(t, g, "b", nil)
	var data []byte
	for n := range 5000 {
		data = wire.AppendString(wire.AppendString(data, fmt.Sprint("guest", n)), g.Defined("walk.Stride").Type.Encoded())
		data = wire.AppendString(append(data, 1, 1, 1, 0), []byte{1, 0, 0})
	}
	for range 2 {
		b.step(&sector.Motion{From: "a", To: "b", Kind: sector.ForwardedInputs, Data: data})
		if dropped := b.machine.TakeInputCounts().Dropped; dropped != 5000-4096 {
			t.Errorf("%d are dropped", dropped)
		}
		b.run(int(2 * time.Second / tickLength))
	}
}

func FuzzForwardedInputs(f *testing.F) {
	f.Add([]byte("\x03ada\x01x\x01\x01\x01\x00\x03\x01\x00\x00"), []byte("\x01\x01\x01\x09\x03\x01\x01\x01"))
	f.Fuzz(func(t *testing.T, whole, afterType []byte) {
		g := walk(t)
		b := newField(t, g, "b", spawnAda)
		b.give("ada", 1, Stride{N: 2})
		start := wire.AppendString(wire.AppendString(nil, "ada"), g.Defined("walk.Stride").Type.Encoded())
		for _, data := range [][]byte{whole, append(start, afterType...)} {
			b.step(&sector.Motion{From: "a", To: "b", Kind: sector.ForwardedInputs, Data: data})
		}
		b.run(3)
	})
}

func TestARespawnGetsNoInputTwice(t *testing.T) {
	f := newField(t, walk(t), "west", spawnAda)
	f.watch()
	f.give("ada", 1, Stride{N: 1, Fire: true})
	f.run(1)
	f.edit(func(w *ecs.World) error { return w.Destroy(f.walker()) })
	f.run(1)
	if s := f.state(); s.Status != protocol.ControlNone {
		t.Errorf("the state is %+v", s)
	}
	f.edit(func(w *ecs.World) error { spawnAda(w); return nil })
	f.give("ada", 1, Stride{N: 1, Fire: true}, Stride{N: 2})
	f.run(2)
	f.expectShots("[1]")
	f.expectTrail(f.walker(), "[2]")
}

func TestInputsGoByTheController(t *testing.T) {
	var first, second ecs.Entity
	f := newField(t, walk(t), "west", func(w *ecs.World) {
		first, second = w.Spawn(game.Controller{Player: "ada"}, Walker{}), w.Spawn(game.Controller{Player: "ada"}, Walker{})
	})
	f.give("ada", 1<<40, strides(1, 3)...)
	f.run(1)
	f.edit(func(w *ecs.World) error {
		ecs.Of[game.Controller](w).Mut(first).Player = "bob"
		return nil
	})
	f.give("bob", 1, strides(1, 2)...)
	f.run(2)
	f.expectTrail(first, "[1 1 2]")
	f.expectTrail(second, "[2 3]")
	f.edit(func(w *ecs.World) error { return ecs.Of[game.Controller](w).Remove(second) })
	f.give("ada", 1<<40, Stride{N: 4})
	f.run(1)
	f.expectTrail(second, "[2 3]")
}

func TestAStateHasTheStepHashOfTheInputThatItsPlayerSends(t *testing.T) {
	type Soar struct{ Up bool }
	f := newField(t, walk(t, func(p *game.Plugin) { game.DefineInput[Soar](p, "Soar") }), "west", spawnAda)
	f.watch()
	f.run(1)
	if hash := f.state().StepHash; hash != 0 {
		t.Errorf("before any input the hash is %x", hash)
	}
	f.give("ada", 9, Stride{N: 1}, Stride{N: 2}, Stride{N: 3})
	f.run(2)
	if got, want := f.state().StepHash, walk(t).StepHashes[0]; got != want {
		t.Errorf("the hash is %x, and that of a client without the other input is %x", got, want)
	}
}

func TestAStateHasExactValuesAndTheStepsNews(t *testing.T) {
	f := newField(t, walk(t), "west", spawnAda)
	f.watch()
	f.give("ada", 9, Stride{N: 1}, Stride{N: 2, Fire: true, Throw: true}, Stride{N: 3})
	f.run(2)
	last := f.told[len(f.told)-1]
	walker := f.config.Game.FindReplicated(reflect.TypeFor[Walker]())
	want := protocol.ControlState{
		Status: protocol.ControlHere, StepHash: f.config.Game.StepHashes[0], Tick: last.Frame.Tick, Time: last.Frame.Time, Stream: 9, Consumed: 2, Entity: f.walker(), Slack: 1,
		Values:  []protocol.ExactValue{{Type: walker.Position, Value: []byte{3, 1, 2, 0, 0, 0, 0, 0, 0, 0xd0, 0x3f}}},
		Emitted: []protocol.Emitted{{Input: 2}}, Spawned: []protocol.Spawned{{Input: 2, Entity: last.Frame.Born[0]}},
	}
	if !reflect.DeepEqual(last.State, want) {
		t.Errorf("the state is\n%+v, want\n%+v", last.State, want)
	}
	f.run(3)
	if s := f.state(); s.Slack != -2 || s.Stopped {
		t.Errorf("after two ticks of waiting the state is %+v", s)
	}
	f.run(10)
	told := len(f.told)
	f.step(&sector.Tick{Delta: tickLength})
	f.flush()
	if s := f.state(); !s.Stopped || len(f.told) != told {
		t.Errorf("the state of an entity at rest is %+v, and is sent %d more times", s, len(f.told)-told)
	}
	f.control++
	f.flush()
	if len(f.told) != told+1 {
		t.Error("asking again brings no state")
	}
	f.control = 0
	f.give("ada", 9, Stride{N: 4})
	f.run(1)
	if last := f.told[len(f.told)-1]; last.Frame == nil || last.State.Status != protocol.ControlNone {
		t.Errorf("with control off the message is %+v", last)
	}
}

func TestAStateShowsNothingThatIsHidden(t *testing.T) {
	f := newField(t, walk(t), "west", func(w *ecs.World) { w.Spawn(game.Controller{Player: "ada"}, Walker{}, Hidden{}) })
	f.watch()
	f.give("ada", 1, Stride{N: 1})
	f.run(1)
	f.expectTrail(f.walker(), "[1]")
	if s := f.state(); len(f.told) != 1 || s.Status != protocol.ControlNone || s.Values != nil || s.Stream != 0 {
		t.Errorf("the messages are %+v", f.told)
	}
}

func TestAPausedWatchGetsAllTheNewsWithItsNextFrame(t *testing.T) {
	f := newField(t, walk(t), "west", spawnAda)
	f.watch()
	f.paused = true
	f.give("ada", 1, Stride{N: 1, Fire: true, Throw: true}, Stride{N: 2}, Stride{N: 3}, Stride{N: 4, Fire: true, Throw: true})
	f.run(4)
	f.paused = false
	f.flush()
	s := f.state()
	emitted := []protocol.Emitted{{Input: 1, Position: 0}, {Input: 4, Position: 1}}
	if len(f.told) != 2 || !slices.Equal(s.Emitted, emitted) || len(s.Spawned) != 2 || s.Spawned[0].Entity != 0 || s.Spawned[1].Entity == 0 {
		t.Errorf("after %d messages the state is %+v", len(f.told), s)
	}
}

func TestAStateIsOfTheSameMomentAsASnapshotInSlices(t *testing.T) {
	f := newField(t, walk(t), "west", func(w *ecs.World) {
		spawnAda(w)
		for range 100_000 {
			w.Spawn(Falling{})
		}
	})
	f.watch()
	for n := uint8(1); len(f.told) == 0; n++ {
		f.give("ada", 1, Stride{N: n, Fire: true})
		f.run(1)
	}
	for _, m := range f.told {
		events, emitted := m.Frame.Events, m.State.Emitted
		if m.State.Tick != m.Frame.Tick || len(emitted) != len(events) || uint64(events[len(events)-1].Value[0]) != m.State.Consumed {
			t.Errorf("the state %+v comes with tick %d and the events %v", m.State, m.Frame.Tick, events)
		}
	}
	if len(f.told) < 2 || !f.told[0].Frame.Snapshot {
		t.Errorf("%d messages come together", len(f.told))
	}
}

func TestFramesAreAWholeNumberOfTicksApart(t *testing.T) {
	f := newField(t, walk(t), "west", spawnAda)
	f.config.FrameInterval = 3 * tickLength
	f.watch()
	f.give("ada", 1, append([]Stride{{N: 1, Fire: true}}, strides(2, 20)...)...)
	f.run(7)
	f.edit(func(*ecs.World) error { return nil })
	f.flush()
	f.run(1)
	f.control++
	f.flush()
	var consumed []uint64
	for _, m := range f.told {
		consumed = append(consumed, m.State.Consumed)
	}
	if !slices.Equal(consumed, []uint64{0, 3, 6, 7, 8}) || len(f.told[1].Frame.Events) != 1 || len(f.told[1].State.Emitted) != 1 {
		t.Errorf("the states are of the inputs %v, and the second has %+v", consumed, f.told[1].Frame.Events)
	}
}

func TestEachOfAPlayersWatchesGetsTheStatesOfTheHigherStream(t *testing.T) {
	f := newField(t, walk(t), "west", spawnAda)
	f.watch()
	f.watch()
	f.give("ada", 1, strides(1, 3)...)
	f.run(1)
	f.give("ada", 2, Stride{N: 1, Fire: true, Throw: true})
	f.give("ada", 1, Stride{N: 4})
	f.told = nil
	f.run(1)
	for _, m := range f.told {
		if s := m.State; s.Stream != 2 || s.Consumed != 1 || len(s.Emitted) != 1 || len(s.Spawned) != 1 {
			t.Errorf("a state is %+v", s)
		}
	}
	if len(f.told) != 2 {
		t.Errorf("two watches get %d messages", len(f.told))
	}
	f.run(4)
	f.expectTrail(f.walker(), "[1 1]")
}

func TestAViewTimeNeverGoesBackAndCrossesAsAnAge(t *testing.T) {
	type Peep struct{ N uint8 }
	var found []float64
	g := walk(t, func(p *game.Plugin) {
		game.Load(p, transform.Module(), spatial.Module(spatial.History(10*tickLength)), schedule.Module{Name: "hand", Setup: func(s *schedule.Schedule) {
			s.Add("turn").Run(func(now schedule.Tick) {
				if hand, ok := s.World().Lookup("hand"); ok {
					ecs.Of[transform.Local](s.World()).Mut(hand).Position.X = float64(now.Number)
				}
			})
		}})
		game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated())
		game.DefineInput[Peep](p, "Peep")
		// It finds the number of the tick that the player has seen.
		game.Control(p, func(s *game.Step, _ ecs.Entity, in Peep) {
			if hit, ok := s.SpaceAsSeen().Ray(geom.Vec3{X: -1}, geom.Vec3{X: 1}, 1000); ok && in.N != 0 {
				found = append(found, math.Round(hit.Distance))
			}
		})
	})
	found = nil // New has tried the step
	withHand := func(w *ecs.World) { _ = w.SetKey(w.Spawn(transform.At(0, 0, 0), spatial.Sphere{Radius: 1}), "hand") }
	a, b := newField(t, g, "a", func(w *ecs.World) { spawnAda(w); withHand(w) }), newField(t, g, "b", withHand)
	a.watch()
	b.watch()
	a.run(20)
	b.run(100)
	peep := func(stream, number uint64, ticks time.Duration) {
		in := inputs.Input{Position: inputs.Position{Stream: stream, Number: number}, Type: g.Defined("walk.Peep").Position, Value: []byte{1}}
		in.ViewTime = protocol.ViewTime(ticks * tickLength)
		a.step(&sector.Inputs{List: []sector.PlayerInput{{Player: "ada", Input: in}}})
	}
	for n, ticks := range []time.Duration{1, 17, 15} {
		peep(1, uint64(n+1), ticks)
	}
	a.run(3)
	peep(2, 1, 15) // nor does a new stream take it back
	peep(2, 2, 1000)
	a.run(2)
	a.handOff(b)
	peep(2, 3, 25-3)
	a.motionTo(b)
	a.mailTo(b)
	b.run(2)
	if want := []float64{10, 17, 17, 17, 24, 100 - 3}; !slices.Equal(found, want) {
		t.Errorf("the player has seen the ticks %v, want %v", found, want)
	}
}

func TestAnInputCostsNoAllocation(t *testing.T) {
	const players = 200
	f := newField(t, walk(t), "west", func(w *ecs.World) {
		for n := range players {
			w.Spawn(game.Controller{Player: fmt.Sprint(n)}, Falling{1000})
		}
	})
	var list sector.Inputs
	for n := range players {
		list.List = append(list.List, sector.PlayerInput{Player: fmt.Sprint(n), Input: f.input(1, Stride{})})
	}
	allocations := testing.AllocsPerRun(10, func() {
		for n := range list.List {
			list.List[n].Number++
		}
		f.step(&list)
		f.step(&sector.Tick{Delta: tickLength})
	})
	if applied := f.machine.TakeInputCounts().Applied; applied != 11*players || allocations > players/10 {
		t.Errorf("%d inputs are applied, with %v allocations for each %d", applied, allocations, players)
	}
}
