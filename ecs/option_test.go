package ecs_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
)

func TestZeroOptionsSetNothing(t *testing.T) {
	w := ecs.NewWorld(ecs.WorldOption{}, ecs.EntityLimit(1), ecs.WorldOption{})
	e := w.Spawn(Position{})
	refused(t, second(w.AllocateID()), ecs.ErrEntityLimit)

	same(t, "names", []string{
		ecs.Of[Position](w, ecs.TypeOption{}).Name(),
		ecs.RelationOf[Likes](w, ecs.TypeOption{}, ecs.Named("Fancies")).Name(),
		ecs.ResourceOf[Health](w, ecs.TypeOption{}).Name(),
	}, "Position", "Fancies", "Health")
	equal(t, "matched", ecs.NewQuery1[Position](w, nil, ecs.Filter{}).Matches(e), true)
}
