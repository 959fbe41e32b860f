package gametest_test

import (
	"reflect"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
)

type (
	Greeted  struct{ By string }
	Greeting Greeted
)

func (Greeting) Audience() game.Audience { return game.ServerOnly() }

func TestAnAvatarIsMadeOnceAndGetsItsMessages(t *testing.T) {
	p := game.NewPlugin("greetings", "1.0.0")
	game.DefineTrait[Greeted](p, "Greeted")
	game.DefineEvent[Greeting](p, "Greeting")
	game.Avatar(p, "town", func(r *game.Reaction, _ string) (ecs.Entity, error) { return r.Spawn(), nil })
	game.React(p, "greet", func(r *game.Reaction, e Greeting) error {
		if ada, _ := game.AvatarOf(r, "ada"); ada == r.Addressee() {
			game.Set(r, ada, Greeted(e))
		}
		r.SendTo("avatar/"+e.By, Greeting{"ada"})
		r.ErasePlayer("cy")
		return nil
	}, game.Writes[Greeted]())
	g, err := game.New(p)
	if err != nil {
		t.Fatal(err)
	}
	s := gametest.New(t, g)
	ada := s.Visit("ada")
	if owner, _ := ecs.Of[game.Owner](s.World()).Get(ada); s.Visit("ada") != ada || owner.Player != "ada" {
		t.Errorf("there are %d entities, and the first is %q's", s.World().Len(), owner.Player)
	}
	game.SectorOf(s.World()).SendToEntity(ada, Greeting{"bob"})
	s.Wait(0)
	if greeted, _ := ecs.Of[Greeted](s.World()).Get(ada); greeted.By != "bob" {
		t.Errorf("she is greeted by %q", greeted.By)
	}
	if want := []gametest.Message{{Key: "avatar/bob", Event: Greeting{"ada"}}}; !reflect.DeepEqual(s.Sent(), want) {
		t.Errorf("%+v is sent, want %+v", s.Sent(), want)
	}
	if removed := s.Removed(); len(removed) != 1 || removed[0].Player != "cy" {
		t.Errorf("%+v is removed", removed)
	}
}
