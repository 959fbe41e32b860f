package snapshot_test

import (
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
)

func TestTheZeroOptionSetsNothing(t *testing.T) {
	from, to := newWorld(t), newWorld(t)
	ecs.Of[Name](to)
	ship, gun := from.Spawn(Name("ship")), from.Spawn(Name("gun"))
	must(t, from.SetParent(gun, ship))

	moved, err := snapshot.Move(from, to, []ecs.Entity{ship}, snapshot.Option{})
	must(t, err)
	equal(t, "entities", []int{from.Len(), to.Len()}, []int{0, 2})
	equal(t, "name", first(ecs.Of[Name](to).Get(moved.Entity(gun))), "gun")
	equal(t, "parent", first(to.Parent(moved.Entity(gun))), moved.Entity(ship))
}
