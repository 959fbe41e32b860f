package game_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/save"
)

func TestAnEarlierNameNeedsNoPrefix(t *testing.T) {
	for stored, was := range map[string]string{"base.Life": "Life", "other.Life": "other.Life", "Life": "Life"} {
		old := ecs.NewWorld()
		ecs.Of[health](old, ecs.Named(stored))
		e := old.Spawn(health{7})
		file, err := save.Capture(old)
		if err != nil {
			t.Fatal(err)
		}
		p := game.NewPlugin("base", "1.0.0")
		game.DefineComponent[health](p, "Health", game.Stored(save.Was(was)))
		w := gametest.New(t, newGame(t, p)).World()
		_, err = file.Load(w)
		if got, _ := ecs.Of[health](w).Get(e); got.N != 7 {
			t.Errorf("%s, given as %s, loads as %v: %v", stored, was, got, err)
		}
	}
}

func TestAnEmbeddedAudienceLeavesNoField(t *testing.T) {
	type (
		open struct {
			game.Public
			N int
		}
		secret struct {
			N int
			game.Private
		}
	)
	p := game.NewPlugin("base", "1.0.0")
	game.DefineEvent[open](p, "Open")
	game.DefineEvent[secret](p, "Secret")
	g := (*rules.Sealed[*rules.Game])(newGame(t, p)).Open()
	for event, audience := range map[game.Event]game.Audience{open{N: 1}: game.Everyone(), secret{N: 2}: game.ServerOnly()} {
		emitted, err := g.NewEvent(nil, event)
		if err != nil {
			t.Fatal(err)
		}
		if fields := emitted.Type.Schema.Fields; len(fields) != 1 || fields[0].Name != "N" || fmt.Sprint(emitted.Audience) != fmt.Sprint(audience) {
			t.Errorf("%T has the fields %v and the audience %v", event, fields, emitted.Audience)
		}
		if back, err := g.Payload(emitted.Value); back != event {
			t.Errorf("%v is read back as %v: %v", event, back, err)
		}
	}
}
