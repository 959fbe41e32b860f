package game_test

import (
	"fmt"
	"log"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// Keys is an input. Its zero value means that nothing is pressed.
type Keys struct {
	Way  geom.Vec3
	Fire bool
}

type Wall struct{}

// Arrow flies along X for some more ticks.
type Arrow struct{ Ticks int }

type Struck struct{ Target ecs.Entity }

func (s Struck) Audience() game.Audience { return game.WhoSees(s.Target) }

// newField returns a plugin with poses that steps can predict, and an input.
func newField() *game.Plugin {
	p := game.NewPlugin("field", "1.0.0")
	game.Load(p, spatial.Module(spatial.History(400*time.Millisecond)))
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated(), game.Quantized("Position", 0.01))
	game.DefineInput[Keys](p, "Keys")
	return p
}

func newScenario(p *game.Plugin) *gametest.Scenario {
	g, err := game.New(p)
	if err != nil {
		log.Fatal(err)
	}
	return gametest.New(fatal{log.Default()}, g)
}

func ExampleControl() {
	p := newField()
	game.DefineComponent[Wall](p, "Wall", game.Replicated())
	game.Control(p, func(s *game.Step, hero ecs.Entity, in Keys) {
		const speed = 4
		pose, _ := game.Get[transform.Local](s, hero)
		way := in.Way.Scale(1 / max(1, in.Way.Length())) // a player can send any length
		pose.Position = pose.Position.Add(way.Scale(speed * s.Delta().Seconds()))

		var buffer [8]spatial.Hit
		if len(s.Space().Within(buffer[:0], pose.Position, 0.5, spatial.With[Wall]())) == 0 {
			game.Set(s, hero, pose)
		}
	}, game.Predicts[transform.Local]())

	var hero ecs.Entity
	s := newScenario(p).Seed(func(w *ecs.World) error {
		hero = w.Spawn(game.Controller{Player: "ada"}, transform.At(0, 0, 0))
		w.Spawn(Wall{}, transform.At(4, 0, 0), spatial.Sphere{Radius: 1})
		return nil
	})
	for range 3 {
		s.Input(game.Player{ID: "ada"}, Keys{Way: geom.Vec3{X: 1}}).Tick(time.Second / 4)
		pose, _ := ecs.Of[transform.Local](s.World()).Get(hero)
		fmt.Println(pose.Position.X)
	}
	// Output:
	// 1
	// 2
	// 2
}

func ExampleSimulate() {
	p := newField()
	game.DefineComponent[Arrow](p, "Arrow", game.Checkpointed(), game.Replicated())
	game.Control(p, func(s *game.Step, hero ecs.Entity, in Keys) {
		if pose, _ := game.Get[transform.Local](s, hero); in.Fire {
			s.Spawn(Arrow{Ticks: 2}, pose)
		}
	})
	game.Simulate[Arrow](p, func(s *game.Step, e ecs.Entity) {
		arrow, _ := game.Get[Arrow](s, e)
		if arrow.Ticks == 0 {
			s.Destroy(e)
			return
		}
		pose, _ := game.Get[transform.Local](s, e)
		pose.Position.X += 20 * s.Delta().Seconds()
		game.Set(s, e, pose)
		game.Set(s, e, Arrow{Ticks: arrow.Ticks - 1})
	}, game.Predicts[transform.Local](), game.Predicts[Arrow]())

	s := newScenario(p).Seed(func(w *ecs.World) error {
		w.Spawn(game.Controller{Player: "ada"}, transform.At(0, 0, 0))
		return nil
	})
	s.Input(game.Player{ID: "ada"}, Keys{Fire: true})
	for range 3 {
		s.Tick(time.Second / 4)
		arrows := spatial.Of(s.World()).Now().Within(nil, geom.Vec3{}, 100, spatial.With[Arrow]())
		if len(arrows) == 0 {
			fmt.Println("gone")
		} else {
			fmt.Println(arrows[0].Point.X)
		}
	}
	// Output:
	// 5
	// 10
	// gone
}

func ExampleStep_SpaceAsSeen() {
	p := newField()
	game.DefineEvent[Struck](p, "Struck")
	game.Control(p, func(s *game.Step, hero ecs.Entity, in Keys) {
		if !in.Fire {
			pose, _ := game.Get[transform.Local](s, hero)
			pose.Position = pose.Position.Add(in.Way.Scale(1 / max(1, in.Way.Length())))
			game.Set(s, hero, pose)
			return
		}
		pose, _ := game.Pose(s, hero)
		if hit, ok := s.SpaceAsSeen().Ray(pose.Translation(), in.Way, 50); ok {
			s.Emit(Struck{Target: hit.Entity})
		}
	}, game.Predicts[transform.Local]())

	s := newScenario(p).Seed(func(w *ecs.World) error {
		w.Spawn(game.Controller{Player: "ada"}, transform.At(0, 0, 0))
		w.Spawn(game.Controller{Player: "bo"}, transform.At(10, 0, -2), spatial.Sphere{Radius: 0.5})
		return nil
	})
	ada, bo := game.Player{ID: "ada"}, game.Player{ID: "bo"}
	s.Watch(ada)

	// Bo runs across Ada's line of fire, and is 100 ms past it.
	const tick = 50 * time.Millisecond
	for range 4 {
		s.Input(bo, Keys{Way: geom.Vec3{Z: 1}}).Tick(tick)
	}
	shot := Keys{Way: geom.Vec3{X: 1}, Fire: true}
	fmt.Println(s.Lag(ada, 100*time.Millisecond).Input(ada, shot).Tick(tick).Events)
	fmt.Println(s.Lag(ada, 0).Input(ada, shot).Tick(tick).Events)
	// Output:
	// [{2v0}]
	// []
}
