package walkers

import (
	"testing"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/game/gametest"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/transform"
)

var ada = game.Player{ID: "ada"}

// joined returns the first cell, with no server, and Ada's walker in it.
func joined(t *testing.T) (*gametest.Scenario, ecs.Entity) {
	t.Helper()
	g, err := game.New(Plugin())
	if err != nil {
		t.Fatal(err)
	}
	s := gametest.New(t, g, gametest.Named(Start))
	return s, s.Visit(ada.ID)
}

func TestAWalkerGoesWhereItIsSent(t *testing.T) {
	s, walker := joined(t)
	s.When(ada, Walk{X: 8, Y: 9}).Then(SetOut{Walker: walker, To: geom.XY(8, 9)})
	s.Tick(time.Second)
	if pose, _ := ecs.Of[transform.Local](s.World()).Get(walker); pose.Position != geom.XY(8, 9) {
		t.Errorf("the walker is at %v", pose.Position)
	}
}

func TestBadWalksAreRejected(t *testing.T) {
	s, _ := joined(t)
	s.When(ada, Walk{X: 99}).ThenRejected("outside the field")
	s.When(game.Player{ID: "bo"}, Walk{}).ThenRejected("no walker")
}

func TestAWalkerOverTheBorderIsHandedOff(t *testing.T) {
	s, walker := joined(t)
	s.When(ada, Walk{X: 11, Y: 5}).Then(SetOut{Walker: walker, To: geom.XY(11, 5)})
	s.Tick(time.Second)
	if sent := s.Sent(); len(sent) != 1 || sent[0].Root != walker || sent[0].To != "field-1-0" {
		t.Errorf("the sector has sent %+v", sent)
	}
}
