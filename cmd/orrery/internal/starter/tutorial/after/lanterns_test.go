package lanterns_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"

	"github.com/orrery/orrery/cmd/orrery/internal/starter/mygame/walkers"
	lanterns "github.com/orrery/orrery/cmd/orrery/internal/starter/tutorial/after"
)

func TestAWalkerHoldsOneLantern(t *testing.T) {
	g, err := game.New(walkers.Plugin(), lanterns.Plugin())
	if err != nil {
		t.Fatal(err)
	}
	ada := game.Player{ID: "ada"}
	s := gametest.New(t, g, gametest.Named(walkers.Start))
	w, walker := s.World(), s.Visit(ada.ID)

	s.When(ada, lanterns.Take{}).Then(lanterns.Taken{Walker: walker})
	s.When(ada, lanterns.Take{}).ThenRejected("your hand is full")

	var places []geom.Vec3
	for lantern := range ecs.NewQuery1[lanterns.Lantern](w, ecs.ReadOnly[lanterns.Lantern]()).All() {
		pose, err := transform.Of(w).Pose(lantern)
		if err != nil {
			t.Fatal(err)
		}
		places = append(places, pose.Translation())
	}
	if len(places) != 1 || places[0] != geom.XY(5.5, 4.5) {
		t.Errorf("the lanterns are at %v", places)
	}
}
