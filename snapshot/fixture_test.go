package snapshot_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/core"
)

func newWorld(t *testing.T, options ...ecs.WorldOption) *ecs.World {
	t.Helper()
	w := ecs.NewWorld(append(options, ecs.OnError(func(err error) { t.Errorf("error handler: %v", err) }))...)
	t.Cleanup(func() {
		equal(t, "deferred at the end", w.Deferred(), false)
		must(t, (*core.World)(w).Check())
	})
	return w
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func first[A, B any](a A, _ B) A { return a }

func million() int {
	if testing.Short() {
		return 100_000
	}
	return 1_000_000
}

type (
	Name   string
	Target struct{ Entity ecs.Entity }
	Holder struct{ Value any }
	Guards struct{ Relief ecs.Entity }
)

type ids = []ecs.Entity

// trip is two worlds, with a ship of two crew in a dock of the first.
type trip struct {
	from, to                  *ecs.World
	dock, ship, pilot, gunner ecs.Entity
}

func newTrip(t *testing.T, destination ...ecs.WorldOption) trip {
	t.Helper()
	from, to := newWorld(t), newWorld(t, destination...)
	for _, w := range []*ecs.World{to, from} {
		ecs.Of[Name](w)
		ecs.Of[Target](w)
		ecs.Of[Holder](w)
		ecs.RelationOf[Guards](w)
	}
	p := trip{from, to, from.Spawn(Name("dock")), from.Spawn(Name("ship")), from.Spawn(Name("pilot")), from.Spawn(Name("gunner"))}
	must(t, from.SetParent(p.ship, p.dock), from.SetParent(p.gunner, p.ship), from.SetParent(p.pilot, p.ship), from.SetKey(p.ship, "ship"))
	must(t, to.SetKey(to.Spawn(Name("resident")), "resident"))
	return p
}

// describe lists a world's entities with their keys, components and edges.
func describe(w *ecs.World) (lines []string) {
	for _, e := range slices.Sorted(ecs.NewQuery(w).All()) {
		line := fmt.Sprintln(e, first(w.Key(e)), first(w.Parent(e)), ecs.RelationOf[Guards](w).Targets(e))
		for _, name := range first(w.Components(e)) {
			line += fmt.Sprintln(name, first(w.Read(e, name)))
		}
		lines = append(lines, line)
	}
	return lines
}
