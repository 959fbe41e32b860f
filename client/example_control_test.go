package client_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/orrery/orrery/client"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/transform"
)

type (
	Walk   struct{ Forward bool }
	Walker struct{}
	Bumped struct{ At float64 }
)

func (Bumped) Audience() game.Audience { return game.Everyone() }

// corridor is the shared plugin. A walker goes one unit a tick, up to a wall at 5.
func corridor() *game.Plugin {
	p := game.NewPlugin("corridor", "1.0.0")
	game.Load(p, transform.Module())
	game.Configure[transform.Local](p, game.Checkpointed(), game.Replicated())
	game.DefineComponent[Walker](p, "Walker", game.Replicated())
	game.DefineEvent[Bumped](p, "Bumped")
	game.DefineInput[Walk](p, "Walk")
	game.Control(p, func(s *game.Step, walker ecs.Entity, in Walk) {
		pose, _ := game.Get[transform.Local](s, walker)
		if in.Forward && pose.Position.X < 5 {
			pose.Position.X++
			game.Set(s, walker, pose)
			if pose.Position.X == 5 {
				s.Emit(Bumped{At: 5})
			}
		}
	}, game.Predicts[transform.Local]())
	return p
}

func ExampleControl() {
	ctx := context.Background()
	g, err := game.New(corridor())
	check(err)
	h, err := host.Start(ctx, host.Config{Game: g, Interval: time.Second / 60})
	check(err)
	check(h.Add(ctx, "hall", func(w *ecs.World) error {
		w.Spawn(game.Controller{Player: "ada"}, Walker{}, transform.At(0, 0, 0))
		return nil
	}))
	ada := func(*http.Request, string) (game.Player, error) { return game.Player{ID: "ada"}, nil }
	server := httptest.NewServer(h.Handler(host.HandlerConfig{Authenticate: ada}))
	defer server.Close()
	c, err := client.Dial(ctx, client.Config{URL: server.URL, Game: g})
	check(err)

	c.Watch("hall")
	me, err := client.Control(c, func() Walk { return Walk{Forward: true} }) // sampled once a tick
	check(err)
	client.OnEffect(me, func(e client.Effect[Bumped]) { fmt.Println("thud at", e.Payload.At) }) // at once, and only once
	motion := client.NewMotion(c, client.MotionConfig{})
	for x := 0.0; x < 5; {
		<-c.Ready()
		check(c.Update())
		for body := range client.Bodies[Walker](motion) { // mine is predicted, and others are interpolated
			x = body.Pose.Translation().X
		}
	}
	pose, _ := client.Predicted[transform.Local](me)
	fmt.Println(me.Status(), pose.Position.X)

	c.Close()
	check(h.Close(ctx))
	// Output:
	// thud at 5
	// active 5
}
