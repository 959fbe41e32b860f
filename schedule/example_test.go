package schedule_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

func Example() {
	type Position struct{ X float64 }
	type Velocity struct{ X float64 }

	w := ecs.NewWorld()
	ship := w.Spawn(Position{}, Velocity{X: 2})

	s := schedule.Of(w)
	moving := ecs.NewQuery2[Position, Velocity](w, ecs.ReadOnly[Velocity]())
	schedule.Match(s.Add("move"), moving).Each(func(tick schedule.Tick, _ ecs.Entity, row ecs.Row2[Position, Velocity]) {
		p, v := row.Get()
		p.X += v.X * tick.Delta.Seconds()
	})
	s.Add("report", schedule.In(schedule.Store), schedule.On(schedule.Every(time.Second))).Run(func(tick schedule.Tick) {
		p, _ := ecs.Of[Position](w).Get(ship)
		fmt.Println("at", tick.Time, "x is", p.X)
	})

	for range 8 {
		if err := s.Step(250 * time.Millisecond); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// at 1s x is 2
	// at 2s x is 4
}

// A system hears when an entity starts to match, changes and stops matching.
func ExampleMatch() {
	type Hull struct{ Points int }
	type Docked struct{}

	w := ecs.NewWorld()
	s := schedule.Of(w)
	flying := schedule.Match(s.Add("radar"), ecs.NewQuery1[Hull](w, ecs.Without[Docked]()))
	flying.Enter(func(_ ecs.Entity, row ecs.Row1[Hull]) { fmt.Println("launched with", row.Get().Points) })
	flying.Exit(func(_ ecs.Entity, row ecs.Row1[Hull]) { fmt.Println("gone with", row.Get().Points) })
	schedule.OnUpdate[Hull](flying, func(_ ecs.Entity, row ecs.Row1[Hull]) { fmt.Println("down to", row.Get().Points) })

	tick := func() {
		if err := s.Step(time.Second / 60); err != nil {
			log.Fatal(err)
		}
	}
	ship := w.Spawn(Hull{100})
	tick()
	hull := ecs.Of[Hull](w)
	hull.Mut(ship).Points -= 30
	hull.Mut(ship).Points -= 30 // two changes, one update
	tick()
	if err := w.Destroy(ship); err != nil {
		log.Fatal(err)
	}
	tick()
	// Output:
	// launched with 100
	// down to 40
	// gone with 40
}

// Exit can read the parent of a turret, though both have been destroyed.
func ExampleProject() {
	type Ship struct{ Name string }
	type Turret struct{}

	w := ecs.NewWorld()
	s := schedule.Of(w)
	mounted := ecs.NewQuery1[Turret](w, ecs.Related[ecs.ChildOf](ecs.With[Ship]()))
	turrets := schedule.Match(s.Add("salvage"), mounted)
	parent := schedule.Project(turrets, ecs.NewProjection1[Ship](w, ecs.FirstTarget[ecs.ChildOf]()))
	turrets.Exit(func(ecs.Entity, ecs.Row1[Turret]) {
		for ship, row := range parent.All() {
			fmt.Println("a turret of the", row.Get().Name, "is lost; ship alive:", w.Alive(ship))
		}
	})

	ship, turret := w.Spawn(Ship{"Kestrel"}), w.Spawn(Turret{})
	if err := errors.Join(w.SetParent(turret, ship), w.Destroy(ship), s.Step(time.Second/60)); err != nil {
		log.Fatal(err)
	}
	// Output: a turret of the Kestrel is lost; ship alive: false
}

// Events are delivered when the tick ends, while a held destroy still waits.
func ExampleEventsOf() {
	type Hull struct{ Points int }
	type Wrecked struct{ Ship ecs.Entity }

	w := ecs.NewWorld()
	s := schedule.Of(w)
	wrecks := schedule.EventsOf[Wrecked](w)
	wrecks.Handle("score", func(event Wrecked) { fmt.Println("alive in the handler:", w.Alive(event.Ship)) })
	schedule.Match(s.Add("wreck"), ecs.NewQuery1[Hull](w)).Each(func(_ schedule.Tick, ship ecs.Entity, row ecs.Row1[Hull]) {
		if row.Get().Points <= 0 && s.DestroyLater(ship) == nil {
			wrecks.Emit(Wrecked{ship})
		}
	})

	ship := w.Spawn(Hull{0})
	if err := s.Step(time.Second / 60); err != nil {
		log.Fatal(err)
	}
	fmt.Println("alive after the tick:", w.Alive(ship))
	// Output:
	// alive in the handler: true
	// alive after the tick: false
}

// A module loads what it requires, once per world.
func ExampleModule() {
	const Physics schedule.Phase = "Physics"
	physics := schedule.Module{Name: "physics", Setup: func(s *schedule.Schedule) {
		s.AddPhase(Physics, schedule.Update)
		s.Add("physics.integrate", schedule.In(Physics))
	}}
	engines := schedule.Module{Name: "engines", Requires: []schedule.Module{physics}, Setup: func(s *schedule.Schedule) {
		s.Add("engines.thrust", schedule.In(Physics), schedule.Before("physics.integrate"))
		s.Add("engines.steer")
	}}

	s := schedule.Of(ecs.NewWorld())
	s.Load(engines, physics)
	for _, system := range s.Systems() {
		fmt.Println(system.Phase(), system.Name())
	}
	// Output:
	// Update engines.steer
	// Physics engines.thrust
	// Physics physics.integrate
}

// A game that owns its loop advances by the time of each frame, and then draws.
func ExampleRunner_Advance() {
	w := ecs.NewWorld()
	runner := &schedule.Runner{World: func() *ecs.World { return w }, Interval: 20 * time.Millisecond}
	schedule.Of(w).Add("draw", schedule.In(schedule.Draw)).Run(func(tick schedule.Tick) {
		fmt.Println("drawing tick", tick.Number, "and", runner.Fraction())
	})

	for range 3 {
		if _, err := runner.Advance(15 * time.Millisecond); err != nil {
			log.Fatal(err)
		}
		if err := runner.RunPhase(schedule.Draw); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// drawing tick 0 and 0.75
	// drawing tick 1 and 0.5
	// drawing tick 2 and 0.25
}

// A system asks for the next level, and the swap happens between ticks.
func ExampleRunner_QueueTransition() {
	menu, level := ecs.NewWorld(), ecs.NewWorld()
	current := menu
	runner := &schedule.Runner{World: func() *ecs.World { return current }}
	runner.AfterTick = func(schedule.Tick) error {
		_, err := runner.ApplyNext()
		return err
	}

	schedule.Of(menu).Add("start").Run(func(schedule.Tick) {
		fmt.Println("in the menu")
		runner.QueueTransition(func() error {
			current = level
			return nil
		})
	})
	schedule.Of(level).Add("play").Run(func(schedule.Tick) { fmt.Println("in the level") })

	if err := errors.Join(runner.Step(), runner.Step()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// in the menu
	// in the level
}
