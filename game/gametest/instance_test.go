package gametest_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
)

type (
	crypt      struct{ Level int }
	cryptEvent struct{ Inside bool }
)

func (cryptEvent) Audience() game.Audience { return game.ServerOnly() }

func TestAScenarioOpensAnInstanceOrIsOne(t *testing.T) {
	p := game.NewPlugin("crypts", "1.0.0")
	game.DefineSectorKind(p, "crypt", func(w *ecs.World, _ crypt) error { return w.SetKey(w.Spawn(game.Owner{Player: "ada"}), "ada") })
	game.DefineEvent[cryptEvent](p, "Event")
	game.React(p, "Act", func(r *game.Reaction, e cryptEvent) error {
		if e.Inside {
			game.Publish(r, crypt{2})
			game.CloseSector(r)
		} else {
			game.OpenSector(r, crypt{1})
		}
		return nil
	})
	game.DefineRequest[string, []game.Listing[crypt]](p, "List")
	game.Answer(p, func(c *game.Check, _ string) ([]game.Listing[crypt], error) { return game.ListSectors[crypt](c), nil })
	g, err := game.New(p)
	if err != nil {
		t.Fatal(err)
	}
	town := gametest.New(t, g).Given(cryptEvent{})
	if sent := town.Sent(); len(sent) != 1 || sent[0].Parameters != (crypt{1}) || !strings.HasPrefix(sent[0].To, "crypt~") {
		t.Errorf("the opener has sent %+v", sent)
	}
	want := []game.Listing[crypt]{{Name: town.List(3, crypt{4}), Players: 3, Published: crypt{4}}}
	if got, err := game.ReplyOf[[]game.Listing[crypt]](town.Request(game.Player{ID: "ada"}, "").Result); !reflect.DeepEqual(got, want) {
		t.Errorf("the listings are %v (%v), want %v", got, err, want)
	}

	s := gametest.New(t, g, gametest.Instance(crypt{1}), gametest.Named("town"))
	if s.AdmitPlayer(game.Player{ID: "ada"}).Result.Status != game.Applied || s.AdmitPlayer(game.Player{ID: "bo"}).Result.Status != game.Rejected {
		t.Error("it does not admit just the player who has a tree")
	}
	ada, _ := s.World().Lookup("ada")
	s.Given(cryptEvent{Inside: true})
	if !s.Closed() || s.Published() != (crypt{2}) || !reflect.DeepEqual(s.Sent(), []gametest.Message{{To: "town", Root: ada}}) {
		t.Errorf("closed is %v, and it has published %v and sent %+v", s.Closed(), s.Published(), s.Sent())
	}
}

func TestAKindWithWrongOptionsIsRefused(t *testing.T) {
	p := game.NewPlugin("crypts", "1.0.0")
	game.DefineSectorKind[crypt](p, "crypt", nil, game.Capacity(0), game.CloseWhenEmpty(-1), game.Transient())
	game.DefineEvent[cryptEvent](p, "Event", game.Public())
	_, err := game.New(p)
	for _, want := range []string{"at least 1", "must be positive", "game.Transient does not apply", "game.Public does not apply"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
