package scene_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/hierarchy"
	"github.com/orrery/orrery/scene"
	"github.com/orrery/orrery/transform"
)

// spawned is what a world holds for a node.
type spawned struct {
	Name            hierarchy.Name
	Parent, Carrier int // positions in the scene, or -1
	World           [16]float64
	Extras          scene.Extras
	Bounds          *geom.Box
	HasOffset       bool
}

func newWorld(t *testing.T, options ...ecs.WorldOption) *ecs.World {
	return ecs.NewWorld(append(options, ecs.OnError(func(err error) { t.Error(err) }))...)
}

func spawn(t *testing.T, s *scene.Scene, w *ecs.World, parent ecs.Entity) []ecs.Entity {
	t.Helper()
	entities, err := s.Spawn(w, parent)
	if err != nil {
		t.Fatal(err)
	}
	return entities
}

func read(w *ecs.World, entities []ecs.Entity) []spawned {
	transform.Of(w).Propagate()
	nodes := make([]spawned, len(entities))
	for i, e := range entities {
		parent, _ := w.Parent(e)
		carrier, _ := ecs.RelationOf[transform.AttachedTo](w).Target(e)
		pose, _ := ecs.Of[transform.WorldPose](w).Get(e)
		node := &nodes[i]
		node.Parent, node.Carrier, node.World = slices.Index(entities, parent), slices.Index(entities, carrier), pose.ColumnMajor()
		node.Name, _ = ecs.Of[hierarchy.Name](w).Get(e)
		node.Extras, _ = ecs.Of[scene.Extras](w).Get(e)
		node.HasOffset = ecs.Of[transform.Offset](w).Has(e)
		if bounds, ok := ecs.Of[transform.Bounds](w).Get(e); ok {
			node.Bounds = &bounds.Box
		}
	}
	return nodes
}

func spawnAndRead(t *testing.T, s *scene.Scene) []spawned {
	t.Helper()
	w := newWorld(t)
	return read(w, spawn(t, s, w, 0))
}

func TestNodesGetTheirComponentsAndBothRelations(t *testing.T) {
	want := []spawned{
		{Name: "hull", Parent: -1, Carrier: -1, World: [16]float64{0: 1, 5: 1, 10: 1, 15: 1},
			Bounds: &geom.Box{Min: geom.Vec3{X: -4, Y: -1, Z: -1}, Max: geom.Vec3{X: 4, Y: 1, Z: 1}}},
		{Name: "fin", World: [16]float64{0: 1, 4: 0.5, 5: 1, 10: 1, 12: -4, 15: 1}, HasOffset: true},
		{Name: "turret", World: [16]float64{0: 2, 5: 2, 10: 2, 13: 2, 15: 1}, Extras: `{"damage":12}`},
		{Name: "barrel", Parent: 2, Carrier: 2, World: [16]float64{0: 2, 5: 2, 10: 2, 12: 3, 13: 2, 15: 1}},
	}
	if diff := cmp.Diff(want, spawnAndRead(t, loadShip(t)), within(1e-12)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSpawnsAreIndependent(t *testing.T) {
	s, w := loadShip(t), newWorld(t)
	want := spawnAndRead(t, s)
	parent := w.Spawn()
	first, second := spawn(t, s, w, parent), spawn(t, s, w, 0)
	if !ecs.RelationOf[transform.AttachedTo](w).Has(first[0], parent) {
		t.Error("the root is not attached to the parent")
	}
	ecs.Of[transform.Local](w).Mut(first[0]).Position.X = 9
	if err := w.Destroy(parent); err != nil || w.Len() != s.Len() {
		t.Fatalf("%d entities outlive the parent (%v)", w.Len(), err)
	}
	third := spawn(t, s, w, 0) // in reused slots
	for _, entities := range [][]ecs.Entity{second, third} {
		if diff := cmp.Diff(want, read(w, entities)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		if children, _ := w.Children(entities[0]); !slices.Equal(children, entities[1:3]) {
			t.Errorf("children %v are not in the file's order %v", children, entities[1:3])
		}
	}
}

func TestAnEmptySceneSpawnsNothing(t *testing.T) {
	for _, s := range []*scene.Scene{{}, load(t, withAsset(`"nodes":[]`))} {
		if w := newWorld(t); len(spawn(t, s, w, 0)) != 0 || w.Len() != 0 {
			t.Errorf("%d entities", w.Len())
		}
	}
}

func TestAFailedSpawnLeavesNothing(t *testing.T) {
	s := loadShip(t)
	for _, deferred := range []bool{false, true} {
		w := newWorld(t, ecs.EntityLimit(s.Len()))
		ecs.Of[transform.Local](w).OnAdd(func(ecs.Entity, *transform.Local) { t.Error("a node was spawned") })
		dead, alive := w.Spawn(), w.Spawn()
		if err := w.Destroy(dead); err != nil {
			t.Fatal(err)
		}
		try := func() {
			for parent, want := range map[ecs.Entity]error{dead: ecs.ErrDead, alive: ecs.ErrEntityLimit} {
				if entities, err := s.Spawn(w, parent); !errors.Is(err, want) || entities != nil {
					t.Errorf("deferred %v: got %v, %v; want %v", deferred, entities, err, want)
				}
			}
		}
		if deferred {
			w.Defer(try)
		} else {
			try()
		}
		if w.Len() != 1 {
			t.Errorf("deferred %v: %d entities", deferred, w.Len())
		}
	}
}

func TestSpawnWhileDeferred(t *testing.T) {
	s, w := loadShip(t), newWorld(t)
	var parent ecs.Entity
	var entities []ecs.Entity
	w.Defer(func() {
		parent = w.Spawn()
		entities = spawn(t, s, w, parent)
		if err := w.SetKey(entities[3], "barrel"); err != nil || w.Len() != 0 {
			t.Errorf("before the flush: %d entities, %v", w.Len(), err)
		}
	})
	if diff := cmp.Diff(spawnAndRead(t, s), read(w, entities)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	above, _ := w.Parent(entities[0])
	if keyed, _ := w.Lookup("barrel"); above != parent || keyed != entities[3] {
		t.Errorf("the root is under %v, and the key is on %v", above, keyed)
	}
}

func TestNodesDieWithAParentThatDiesFirst(t *testing.T) {
	s, w := loadShip(t), newWorld(t)
	top, parent := w.Spawn(), w.Spawn()
	if err := w.SetParent(parent, top); err != nil {
		t.Fatal(err)
	}
	w.Defer(func() {
		if err := w.Destroy(top); err != nil {
			t.Error(err)
		}
		clear(spawn(t, s, w, parent)) // the slice is the caller's own
	})
	if w.Len() != 0 {
		t.Errorf("%d orphans", w.Len())
	}
}

func TestAHookThatDestroysTheParentLeavesNothing(t *testing.T) {
	w := newWorld(t)
	parent := w.Spawn()
	ecs.Of[hierarchy.Name](w).OnAdd(func(ecs.Entity, *hierarchy.Name) { _ = w.Destroy(parent) })
	if _, err := loadShip(t).Spawn(w, parent); !errors.Is(err, ecs.ErrDead) || w.Len() != 0 {
		t.Errorf("%v, with %d entities", err, w.Len())
	}
}

func TestAQueuedSpawnIsOneChange(t *testing.T) {
	s, w := loadShip(t), ecs.NewWorld(ecs.QueueLimit(1), ecs.OnError(func(error) {}))
	var err error
	w.Defer(func() {
		spawn(t, s, w, 0)
		_, err = s.Spawn(w, 0)
	})
	if !errors.Is(err, ecs.ErrQueueFull) || w.Len() != s.Len() {
		t.Errorf("%v, with %d entities; want one whole scene and nothing of the other", err, w.Len())
	}
}

func TestAnExtrasHookMayPruneTheTree(t *testing.T) {
	s := load(t, withAsset(`"nodes":[{"children":[1]},{"extras":"editor","children":[2]},{"extras":"inner"}]`))
	for _, deferred := range []bool{false, true} {
		w := newWorld(t)
		ecs.Of[scene.Extras](w).OnAdd(func(e ecs.Entity, _ *scene.Extras) { _ = w.Destroy(e) })
		if deferred {
			w.Defer(func() { spawn(t, s, w, 0) })
		} else {
			spawn(t, s, w, 0)
		}
		if w.Len() != 1 {
			t.Errorf("deferred %v: %d entities, want the root alone", deferred, w.Len())
		}
	}
}
