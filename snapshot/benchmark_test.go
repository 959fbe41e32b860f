package snapshot_test

import (
	"fmt"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/transform"
)

// shipKinds has what each part of a ship has besides a pose and an entity field, by its position in the ship.
var shipKinds = []struct {
	name  string
	extra func(part int) []any
}{
	{"alike", func(int) []any { return nil }},
	{"mixed", func(part int) []any { return [][]any{nil, {Name("turret")}, {ammunition(5)}}[part%3] }},
	{"slices", func(part int) []any { return []any{manifest{Owner: "crew", Counts: []int{part, 2, 3}}} }},
}

type (
	ammunition int32
	manifest   struct {
		Owner  string
		Counts []int
	}
)

const shipSize = 10

func newShipyard() *ecs.World {
	w := ecs.NewWorld()
	transform.Of(w)
	ecs.Of[Target](w).OnAdd(func(ecs.Entity, *Target) {})
	ecs.Of[Name](w)
	ecs.Of[ammunition](w)
	ecs.Of[manifest](w)
	return w
}

// buildShip returns the root of a tree that has what a game's has: poses, AttachedTo, and an entity field with
// an add hook in each part.
func buildShip(w *ecs.World, extra func(part int) []any) ecs.Entity {
	tree := []ecs.Entity{w.Spawn(transform.At(1, 0, 0))}
	for k := 1; k < shipSize; k++ {
		tree = append(tree, w.Spawn(append(extra(k), transform.At(0, 1, 0), Target{tree[0]})...))
		check(transform.Of(w).Reparent(tree[k], tree[(k-1)/3], transform.KeepLocal))
	}
	return tree[0]
}

// BenchmarkMoveShip moves ships with keys to and fro.
func BenchmarkMoveShip(b *testing.B) {
	const ships = 10_000
	for _, kind := range shipKinds {
		b.Run(kind.name, func(b *testing.B) {
			worlds, roots := [2]*ecs.World{newShipyard(), newShipyard()}, make([]ecs.Entity, ships)
			for n := range roots {
				roots[n] = buildShip(worlds[0], kind.extra)
				check(worlds[0].SetKey(roots[n], fmt.Sprint("ship ", n)))
			}
			b.ReportAllocs()
			moves := 0
			for b.Loop() {
				side, n := moves/ships%2, moves%ships
				moved, err := snapshot.Move(worlds[side], worlds[1-side], roots[n:n+1])
				check(err)
				roots[n] = moved.Roots()[0]
				moves++
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(moves*shipSize), "ns/entity")
		})
	}
}
