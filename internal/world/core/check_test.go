package core

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type (
	childOf struct{}
	number  int
	text    string
)

// populate returns a world with entities whose number and text are their position.
func populate(count int) (*World, []Entity) {
	w := NewWorld[childOf](Config{})
	entities := make([]Entity, count)
	for n := range entities {
		entities[n], _ = w.Spawn([]any{number(n), text(strconv.Itoa(n))}) // the world has room
	}
	return w, entities
}

func TestCheckFindsBrokenInvariants(t *testing.T) {
	for want, damage := range map[string]func(*World, []Entity){
		"not in its row":   func(w *World, e []Entity) { w.index.Find(e[0]).Row++ },
		"half way":         func(w *World, e []Entity) { w.index.Find(e[0]).Flags |= flagDestroying },
		"lead back":        func(w *World, e []Entity) { w.index.Find(e[0]).Flags |= flagKeyed },
		"not flagged":      func(w *World, e []Entity) { w.childOf.tree.Link(e[0].Index(), e[1].Index()) },
		"tracker 0":        func(w *World, e []Entity) { w.Track(&Filter{}).members.Remove(e[0].Index()) },
		"left over":        func(w *World, e []Entity) { w.enqueue(opDestroy, 0, 0, e[0], 0) },
		"hears of a spawn": func(w *World, _ []Entity) { w.entityFeed.add(&Watcher{}) },
		"passes over": func(w *World, e []Entity) {
			ComponentOf[number](w).transition(w.index.Find(e[0]).Table, false)
			ComponentOf[number](w).feed.add(&Watcher{Only: Removed})
		},
	} {
		w, entities := populate(2)
		if err := w.Check(); err != nil {
			t.Fatal(err)
		}
		damage(w, entities)
		if err := w.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Check gives %v, want an error with %q", err, want)
		}
	}
}

func TestMovingManyRowsAtOnceKeepsTheInvariants(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for count := range 40 {
		w, entities := populate(count + 1)
		numbers, texts := ComponentOf[number](w), ComponentOf[text](w)
		var moved []Entity
		for _, n := range random.Perm(len(entities))[:1+random.IntN(len(entities))] {
			moved = append(moved, entities[n])
		}
		w.move(numbers.transition(w.index.Find(moved[0]).Table, false), moved...)
		if err := w.Check(); err != nil {
			t.Fatal(err)
		}
		for n, e := range entities {
			got := Find[number](numbers, e)
			if *Find[text](texts, e) != text(strconv.Itoa(n)) || (got == nil) != slices.Contains(moved, e) || got != nil && *got != number(n) {
				t.Fatalf("entity %d of %d has the wrong values", n, len(entities))
			}
		}
	}
}
