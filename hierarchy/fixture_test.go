package hierarchy_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
)

type follows struct{}

type hit struct{ Damage int }

// family is a world with the tree a(b(d e) c(f)), in which each has its name.
type family struct {
	w                *ecs.World
	tree             hierarchy.Tree
	a, b, c, d, e, f ecs.Entity
}

func newFamily(t *testing.T) family {
	w := ecs.NewWorld(ecs.OnError(func(err error) { t.Error(err) }))
	f := family{w: w, tree: hierarchy.Of(w)}
	f.a = spawn(w, 0, "a")
	f.b, f.c = spawn(w, f.a, "b"), spawn(w, f.a, "c")
	f.d, f.e, f.f = spawn(w, f.b, "d"), spawn(w, f.b, "e"), spawn(w, f.c, "f")
	return f
}

func spawn(w *ecs.World, parent ecs.Entity, name hierarchy.Name) ecs.Entity {
	e := w.Spawn(name)
	check(w.SetParent(e, parent))
	return e
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func sameList[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func fails(t *testing.T, err error, op string, cause error, text string) {
	t.Helper()
	var failed *ecs.Error
	if !errors.As(err, &failed) || failed.Op != op || !errors.Is(err, cause) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %s to fail with %q and say %q", err, op, cause, text)
	}
}

// record returns a handler that logs a label.
func record(log *[]string, label string, step hierarchy.Flow) hierarchy.Handler[hit] {
	return func(_, _ ecs.Entity, _ *hit) hierarchy.Flow {
		*log = append(*log, label)
		return step
	}
}
