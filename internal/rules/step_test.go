package rules_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

type (
	// steer is an input. bolt and pack are predicted, and speed is only read.
	steer struct {
		Way  geom.Vec3
		Fire bool
	}
	bolt    struct{ Ticks int }
	pack    struct{ Items []string }
	speed   struct{ Value float64 }
	gravity struct{ Value float64 }
)

func (m steer) Check() error {
	if m.Way.Length() > 2 {
		return errors.New("too fast")
	}
	return nil
}

var forward = steer{Way: geom.Vec3{X: 1}}

// moving returns a plugin with the types above, whose input has a step.
func moving(step func(*game.Step, ecs.Entity, steer)) *game.Plugin {
	p := definitions()
	game.Load(p, spatial.Module(spatial.History(time.Second)))
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated(), game.Quantized("Position", 0.25))
	game.DefineComponent[bolt](p, "Bolt", game.Checkpointed(), game.Replicated())
	game.DefineComponent[pack](p, "Pack", game.Checkpointed(), game.Replicated())
	game.DefineComponent[speed](p, "Speed", game.Replicated(), game.Quantized("", 0.5))
	game.DefineResource[gravity](p, "Gravity", game.Replicated(), game.Quantized("", 0.5))
	game.DefineInput[steer](p, "Move")
	game.Control(p, step, game.Predicts[transform.Local](), game.Predicts[pack]())
	return p
}

func walk(s *game.Step, e ecs.Entity, in steer) {
	pose, _ := game.Get[transform.Local](s, e)
	pose.Position = pose.Position.Add(in.Way.Scale(s.Delta().Seconds()))
	game.Set(s, e, pose)
}

func fly(s *game.Step, e ecs.Entity) {
	b, _ := game.Get[bolt](s, e)
	if b.Ticks == 2 {
		s.Destroy(e)
		return
	}
	game.Set(s, e, bolt{b.Ticks + 1})
}

// stage is a world with a hero, and a stepper of either form.
type stage struct {
	*rules.Stepper
	t       testing.TB
	game    *rules.Game
	world   *ecs.World
	subject rules.Subject
}

func newStage(t testing.TB, p *game.Plugin, predicts bool) *stage {
	t.Helper()
	g, err := game.New(p)
	if err != nil {
		t.Fatal(err)
	}
	s := &stage{t: t, game: rules.Open(g), world: ecs.NewWorld()}
	engine := s.game.Install((*core.World)(s.world), "test")
	s.subject.Entity = s.world.Spawn(transform.At(0.1, 0, 0), speed{1.1})
	if predicts {
		s.Stepper, s.subject.Body = engine.NewBodyStepper(), &rules.Body{}
	} else {
		s.Stepper = engine.NewStepper()
	}
	return s
}

func (s *stage) encode(in steer) []byte {
	value, err := s.game.NewInput(in)
	if err != nil {
		s.t.Fatal(err)
	}
	return value.Data
}

func (s *stage) try(in steer) (*rules.Outcome, error) {
	s.BeginTick(time.Second)
	return s.Control(s.subject, s.game.Inputs[0], s.encode(in))
}

func (s *stage) step(in steer) *rules.Outcome {
	s.t.Helper()
	outcome, err := s.try(in)
	if err != nil {
		s.t.Fatal(err)
	}
	return outcome
}

// ofHero returns a component of the hero, from where the stepper writes it.
func ofHero[T any](s *stage) (value T) {
	if s.subject.Body != nil {
		if p, known := s.subject.Body.Get(reflect.TypeFor[T]()); known && !p.IsNil() {
			return *mem.As[T](p)
		} else if known {
			return value
		}
	}
	value, _ = ecs.Of[T](s.world).Get(s.subject.Entity)
	return value
}

func inBothForms(t *testing.T, test func(t *testing.T, predicts bool)) {
	t.Run("sector", func(t *testing.T) { test(t, false) })
	t.Run("predictor", func(t *testing.T) { test(t, true) })
}

func TestAStepMovesItsEntityExactlyAndSaysWhetherItHas(t *testing.T) {
	inBothForms(t, func(t *testing.T, predicts bool) {
		s := newStage(t, moving(walk), predicts)
		hooks := 0
		ecs.Of[transform.Local](s.world).OnSet(func(ecs.Entity, *transform.Local) { hooks++ })
		if !s.step(forward).Changed || s.step(steer{}).Changed {
			t.Error("only the first step has changed anything")
		}
		if x := ofHero[transform.Local](s).Position.X; x != 1.1 {
			t.Errorf("it is at %v", x)
		}
		inWorld, _ := ecs.Of[transform.Local](s.world).Get(s.subject.Entity)
		if predicts && (hooks != 0 || inWorld.Position.X != 0.1) || !predicts && hooks != 1 {
			t.Errorf("%d hooks have run, and the world has it at %v", hooks, inWorld)
		}
	})
}

func TestAStepThatReadsSearchesAndWritesAllocatesNothing(t *testing.T) {
	inBothForms(t, func(t *testing.T, predicts bool) {
		hits, found := make([]spatial.Hit, 0, 8), 0
		s := newStage(t, moving(func(s *game.Step, e ecs.Entity, in steer) {
			for _, hit := range s.Space().Within(hits, geom.Vec3{}, 9) {
				game.Get[transform.Local](s, hit.Entity)
				game.Pose(s, hit.Entity)
				found++
			}
			game.GetResource[gravity](s)
			walk(s, e, in)
		}), predicts)
		found = 0 // New has tried the step
		s.world.Spawn(transform.At(3.333, 0, 0))
		ecs.ResourceOf[gravity](s.world).Set(gravity{9.8})
		s.step(forward)
		value := s.encode(forward)
		allocations := testing.AllocsPerRun(20, func() { _, _ = s.Control(s.subject, s.game.Inputs[0], value) })
		if allocations != 0 || found != 22 {
			t.Errorf("%v allocations, and %d hits", allocations, found)
		}
	})
}

func TestAStepThatFailsLeavesNoTrace(t *testing.T) {
	mistakes := map[string]func(*game.Step, ecs.Entity){
		"boom":                            func(*game.Step, ecs.Entity) { panic("boom") },
		"add game.Predicts[rules_test.sp": func(s *game.Step, e ecs.Entity) { game.Set(s, e, speed{}) },
		"only its own entity;":            func(s *game.Step, e ecs.Entity) { game.Set(s, e+1, pack{}) },
		"Destroy":                         func(s *game.Step, e ecs.Entity) { s.Destroy(e + 1) },
		"SetResource":                     func(s *game.Step, _ ecs.Entity) { game.SetResource(s, gravity{}) },
		"SetEdge":                         func(s *game.Step, e ecs.Entity) { game.SetEdge(s, e, e, holds{}) },
		"Detach":                          func(s *game.Step, e ecs.Entity) { game.Detach(s, e, transform.KeepWorld) },
		"is a trait":                      func(s *game.Step, _ ecs.Entity) { s.Spawn(health{}) },
		"component 1 is nil":              func(s *game.Step, _ ecs.Entity) { s.Spawn(nil) },
		"not alive":                       func(s *game.Step, e ecs.Entity) { s.Destroy(e); game.Set(s, e, pack{}) },
		"Remove":                          func(s *game.Step, e ecs.Entity) { panicOf(func() { game.Remove[speed](s, e) }) },
	}
	inBothForms(t, func(t *testing.T, predicts bool) {
		var mistake func(*game.Step, ecs.Entity)
		s := newStage(t, moving(func(s *game.Step, e ecs.Entity, in steer) {
			walk(s, e, in)
			if mistake != nil {
				s.Emit(echoed{})
				s.Spawn(bolt{})
				mistake(s, e)
			}
		}), predicts)
		for text, f := range mistakes {
			mistake = f
			outcome, err := s.try(forward)
			if err == nil {
				t.Fatalf("%s: no error", text)
			}
			mustSay(t, err.Error(), "the step of base.Move", text)
			if outcome.Changed || outcome.Destroyed || len(outcome.Emitted)+len(outcome.Bodies) > 0 || s.world.Len() != 1 {
				t.Errorf("%s: the outcome is %+v", text, outcome)
			}
		}
		mistake = nil
		s.step(forward)
		if x := ofHero[transform.Local](s).Position.X; x != 1.1 {
			t.Errorf("it is at %v", x)
		}
	})
}

func TestABadInputCountsAsTheZeroOne(t *testing.T) {
	var got steer
	s := newStage(t, moving(func(_ *game.Step, _ ecs.Entity, in steer) { got = in }), false)
	for text, value := range map[string][]byte{
		"steer.Way.Y is not a finite number": s.encode(steer{Way: geom.Vec3{Y: math.NaN()}, Fire: true}),
		"too fast":                           s.encode(steer{Way: geom.Vec3{X: 3}}),
		"damaged":                            s.encode(forward)[:9],
		"the limit is 256":                   make([]byte, 257),
	} {
		s.step(forward)
		outcome, err := s.Control(s.subject, s.game.Inputs[0], value)
		if err != nil || outcome.BadInput == nil || got != (steer{}) {
			t.Fatalf("%s: the step got %v, with %v and %v", text, got, outcome.BadInput, err)
		}
		mustSay(t, outcome.BadInput.Error(), text)
	}
}

func TestASectorsStepReadsWhatIsNotPredictedAsAClientHasIt(t *testing.T) {
	var wall ecs.Entity
	var got []float64
	s := newStage(t, moving(func(s *game.Step, e ecs.Entity, in steer) {
		walk(s, e, in)
		mine, _ := game.Pose(s, e)
		local, _ := game.Get[transform.Local](s, wall)
		pose, _ := game.Pose(s, wall)
		hit, _ := s.Space().Ray(geom.Vec3{}, geom.Vec3{X: 1}, 9)
		v, _ := game.Get[speed](s, e)
		g, _ := game.GetResource[gravity](s)
		got = []float64{mine.Translation().X, local.Position.X, pose.Translation().X, hit.Distance, v.Value, g.Value}
	}), false)
	wall = s.world.Spawn(transform.At(3.333, 0, 0), spatial.Sphere{Radius: 1})
	ecs.ResourceOf[gravity](s.world).Set(gravity{9.8})
	// The ray starts inside the hero, whom a step's searches leave out.
	if err := ecs.Of[spatial.Sphere](s.world).Set(s.subject.Entity, spatial.Sphere{Radius: 1}); err != nil {
		t.Fatal(err)
	}
	s.step(forward)
	if want := []float64{1.1, 3.25, 3.25, 2.25, 1, 10}; !slices.Equal(got, want) {
		t.Errorf("it has read %v, want %v", got, want)
	}
	if s.game.FindReplicated(reflect.TypeFor[spatial.Sphere]()) == nil {
		t.Error("clients are not sent the wall's size")
	}
}

func TestAStepSharesNoMemoryWithWhatItWrites(t *testing.T) {
	inBothForms(t, func(t *testing.T, predicts bool) {
		s := newStage(t, moving(func(s *game.Step, e ecs.Entity, in steer) {
			if old, ok := game.Get[pack](s, e); ok {
				old.Items[0] = "spoiled"
			}
			items := []string{"rope"}
			game.Set(s, e, pack{items})
			items[0] = "spoiled"
			if in.Fire {
				game.Remove[pack](s, e)
			}
		}), predicts)
		if !s.step(steer{}).Changed || s.step(steer{}).Changed || ofHero[pack](s).Items[0] != "rope" {
			t.Errorf("it has %v, or a change is misjudged", ofHero[pack](s))
		}
		if !s.step(steer{Fire: true}).Changed || s.step(steer{Fire: true}).Changed || ofHero[pack](s).Items != nil {
			t.Errorf("it still has %v, or a change is misjudged", ofHero[pack](s))
		}
	})
}

func shooting(simulate func(*game.Step, ecs.Entity)) *game.Plugin {
	p := moving(func(s *game.Step, e ecs.Entity, in steer) {
		walk(s, e, in)
		if in.Fire {
			s.Spawn(bolt{}, transform.Local{})
			s.Emit(echoed{N: 7})
		}
	})
	game.Simulate[bolt](p, simulate, game.Predicts[bolt]())
	return p
}

func TestASpawnIsSimulatedUntilItDestroysItself(t *testing.T) {
	sector, client := newStage(t, shooting(fly), false), newStage(t, shooting(fly), true)
	fired := sector.step(steer{Fire: true})
	if len(fired.Spawned) != 1 || len(fired.Emitted) != 1 || !fired.Changed {
		t.Fatalf("the outcome is %+v", fired)
	}
	predicted := rules.Subject{Body: client.step(steer{Fire: true}).Bodies[0]}
	step := client.game.Simulations[0]
	if !client.Applies(predicted, step) || client.Applies(client.subject, step) || client.world.Len() != 1 {
		t.Fatal("only the predicted spawn is a bolt, and the mirror does not have it")
	}
	for tick := range 3 {
		sector.SimulateAll(func(_ ecs.Entity, _ *rules.Outcome, err error) bool { return err == nil })
		outcome, err := client.Simulate(predicted, step)
		if last := tick == 2; err != nil || outcome.Destroyed != last || sector.HasSimulated() == last {
			t.Fatalf("in tick %d: %+v, %v", tick, outcome, err)
		}
	}
}

func TestAPredictorsStepFindsNothingOfWhatOnlyTheServerHas(t *testing.T) {
	type secret struct{ public }
	s := newStage(t, moving(func(s *game.Step, e ecs.Entity, _ steer) {
		_, hasResource := game.GetResource[secret](s)
		if hasResource || game.Has[secret](s, e) || game.Targets[secret](s, e) != nil {
			t.Error("it has found a secret")
		}
		s.Emit(secret{})
		s.Spawn(secret{}, bolt{})
	}), true)
	if outcome := s.step(forward); len(outcome.Emitted) != 0 || len(outcome.Bodies) != 1 {
		t.Errorf("the outcome is %+v", outcome)
	}
}

func TestAStepAndItsViewsAreDeadOnceItHasReturned(t *testing.T) {
	var kept *game.Step
	var view spatial.View
	newStage(t, moving(func(s *game.Step, _ ecs.Entity, _ steer) { kept, view = s, s.Space() }), false).step(forward)
	if panicOf(func() { kept.Alive(1) }) == nil || panicOf(func() { view.Within(nil, geom.Vec3{}, 1) }) == nil {
		t.Error("one still works")
	}
}

type grazed struct{}

func (grazed) Audience() game.Audience { return game.Everyone() }

func TestTheStepHashTellsRulesApartAndIgnoresWhatOnlyTheServerHas(t *testing.T) {
	hash := func(plugins ...*game.Plugin) uint32 { return rules.Open(newGame(t, plugins...)).StepHash(nil) }
	shared := hash(shooting(fly))

	type monster struct{ Rage int }
	server, other := shooting(fly), game.NewPlugin("aaa", "1.0.0")
	game.DefineComponent[monster](server, "Monster", game.Replicated(), game.Checkpointed())
	game.Simulate[monster](server, func(s *game.Step, e ecs.Entity) { game.Set(s, e, monster{1}) }, game.Predicts[monster]())
	game.DefineEvent[grazed](server, "Grazed")
	game.Simulate[bolt](server, func(s *game.Step, _ ecs.Entity) { s.Emit(grazed{}) }) // which changes nothing that a client predicts
	game.Load(other, schedule.Module{Name: "preset", Setup: func(s *schedule.Schedule) { ecs.ResourceOf[gravity](s.World()).Set(gravity{1}) }})
	if got := hash(other, server); got != shared {
		t.Errorf("the server has %x, and the client %x", got, shared)
	}

	scaled := func(factor float64) uint32 {
		return hash(moving(func(s *game.Step, e ecs.Entity, in steer) {
			v, _ := game.Get[speed](s, e)
			walk(s, e, steer{Way: in.Way.Scale(5 * factor * v.Value)})
		}))
	}
	if scaled(1) != scaled(1+1e-15) || scaled(1) == scaled(1.01) {
		t.Error("the last bits of a float must not count, and a hundredth must")
	}
	if hash(shooting(func(s *game.Step, e ecs.Entity) { game.Set(s, e, bolt{5}) })) == shared {
		t.Error("a change to the flight of a bolt goes unnoticed")
	}
	if hash(definitions()) != 0 {
		t.Error("a game with no inputs has a hash")
	}
}

func TestTheStepHashNoticesHowStepsTreatTheirNeighbors(t *testing.T) {
	hash := func(p *game.Plugin) uint32 { return rules.Open(newGame(t, p)).StepHash(nil) }
	blocked := func(radius, least float64, filter spatial.Filter) *game.Plugin {
		return moving(func(s *game.Step, e ecs.Entity, in steer) {
			pose, _ := game.Get[transform.Local](s, e)
			for _, hit := range s.Space().Within(nil, pose.Position, radius, filter) {
				if v, _ := game.Get[speed](s, hit.Entity); v.Value >= least {
					return
				}
			}
			walk(s, e, in)
		})
	}
	stopsWithin := func(radius float64) func(*game.Step, ecs.Entity) {
		return func(s *game.Step, e ecs.Entity) {
			if len(s.Space().Within(nil, geom.Vec3{}, radius, spatial.With[pack]())) > 0 {
				s.Destroy(e)
			}
		}
	}
	wall := spatial.With[pack]()
	shared := hash(blocked(0.5, 0, wall))
	for what, p := range map[string]*game.Plugin{
		"radius": blocked(0.6, 0, wall), "value": blocked(0.5, 0.25, wall), "filter": blocked(0.5, 0, spatial.With[bolt]()),
	} {
		if hash(p) == shared {
			t.Errorf("another %s goes unnoticed", what)
		}
	}
	if hash(shooting(stopsWithin(0.5))) == hash(shooting(stopsWithin(2))) {
		t.Error("a change to what stops a bolt goes unnoticed")
	}

	type armor struct{ Value int }
	server := blocked(0.5, 0, wall)
	game.DefineComponent[armor](server, "Armor", game.Replicated())
	judged := shooting(fly)
	game.Simulate[bolt](judged, stopsWithin(2))
	if hash(server) != shared || hash(judged) != hash(shooting(fly)) {
		t.Error("a type or a test for hits that only the server has counts")
	}
}

func TestAnInputThatOnlyTheServerHasLeavesItsClientsMatched(t *testing.T) {
	type soar struct{ Up bool }
	p := moving(walk)
	game.DefineInput[soar](p, "Soar")
	game.Control(p, func(s *game.Step, e ecs.Entity, _ soar) { game.Set(s, e, bolt{}) }, game.Predicts[bolt]())
	server, client, other := rules.Open(newGame(t, p)), rules.Open(newGame(t, moving(walk))), rules.Open(newGame(t, shooting(fly)))
	input, err := server.InputOf(reflect.TypeFor[steer]())
	if err != nil {
		t.Fatal(err)
	}
	if !client.Matches(server.StepHash(nil)) || !client.Matches(server.StepHash(input)) {
		t.Error("the client does not match")
	}
	if other.Matches(server.StepHash(input)) {
		t.Error("a client with another step matches")
	}
}

func TestAFilterOnATypeThatTheGameLacksFailsASectorsStep(t *testing.T) {
	type stranger struct{}
	p := moving(func(s *game.Step, _ ecs.Entity, _ steer) {
		s.Space().Within(nil, geom.Vec3{}, 1, spatial.Without[stranger]())
	})
	if _, err := newStage(t, p, false).try(forward); !errors.Is(err, core.ErrUnknown) {
		t.Errorf("the error is %v", err)
	}
	newStage(t, p, true).step(forward) // to a predictor it may be a type of the server's
}

func TestNewReportsEveryProblemOfInputsAndSteps(t *testing.T) {
	type (
		aim   struct{ At ecs.Entity }
		huge  struct{ Bytes [257]byte }
		loose struct{}
	)
	p := definitions()
	game.Load(p, transform.Module())
	game.DefineInput[steer](p, "Move")
	game.DefineInput[aim](p, "Aim")
	game.DefineInput[huge](p, "Huge")
	game.DefineInput[speed](p, "Speed", game.Replicated())
	game.Control(p, walk, game.Predicts[transform.Local](), game.Predicts[transform.WorldPose](), game.Predicts[health](), game.Predicts[stock](), game.Prediction{})
	game.Control(p, walk)
	game.Control[loose](p, nil)
	game.Simulate[bolt](p, fly, game.Predicts[glow]())
	_, err := game.New(p)
	if err == nil {
		t.Fatal("no error")
	}
	problems := []string{
		"base.Aim: it holds an entity", "base.Huge: it takes at least 257 bytes", "game.Replicated does not apply",
		"give game.Replicated() to game.Configure[transform.Local]", "give game.Checkpointed() or game.Transient() to game.Configure[transform.Local]",
		"predict transform.Local", "use game.DefineComponent", "it is no component", "base.Move has two steps",
		"game.Control is given no function", "call game.DefineInput", "game.Simulate[rules_test.bolt]", "give game.Replicated() to its definition",
	}
	mustSay(t, err.Error(), problems...)
	if got := strings.Count(err.Error(), "\n") + 1; got != len(problems) {
		t.Errorf("there are %d problems:\n%v", got, err)
	}
}

func BenchmarkStep(b *testing.B) {
	s := newStage(b, moving(walk), false)
	(*core.World)(s.world).RecordActivities(&core.Activities{})
	s.BeginTick(time.Second)
	value := s.encode(forward)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := s.Control(s.subject, s.game.Inputs[0], value); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkIndexedStep also counts the upkeep of the spatial index, and of its rounded twin.
func BenchmarkIndexedStep(b *testing.B) {
	s := newStage(b, moving(walk), false)
	var heroes []ecs.Entity
	for n := range 200 {
		heroes = append(heroes, s.world.Spawn(transform.At(0, 0, float64(n)), spatial.Sphere{Radius: 0.5}))
	}
	value, systems := s.encode(forward), schedule.Of(s.world)
	for n := 0; b.Loop(); n++ {
		if n%len(heroes) == 0 {
			if err := systems.Step(time.Second / 4); err != nil {
				b.Fatal(err)
			}
			s.BeginTick(time.Second / 4)
		}
		if _, err := s.Control(rules.Subject{Entity: heroes[n%len(heroes)]}, s.game.Inputs[0], value); err != nil {
			b.Fatal(err)
		}
	}
}
