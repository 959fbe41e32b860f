package trees

import (
	"fmt"

	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/transform"
)

// A ship is a tree of ten with what a game's trees have. Each node has a Local, and the root has a key.
// The nine others are attached to their parents, and have a part, whose add hook counts them.

// part has an entity field, which a move or a restore must point at the new root.
type part struct {
	Ship ecs.Entity
	Slot int
}

func shipKeys(size int) []string {
	keys := make([]string, size/input.TreeSize)
	for n := range keys {
		keys[n] = fmt.Sprint("ship ", n)
	}
	return keys
}

// shipPoses holds the Local of each node of a ship.
var shipPoses = func() (poses [input.TreeSize]transform.Local) {
	for slot := range poses {
		poses[slot] = transform.At(float64(slot), 1, 0)
	}
	return poses
}()

// A shipyard is a world for ships, with the handles that a user would keep.
type shipyard struct {
	world       *ecs.World
	space       *transform.Space
	locals      ecs.Component[transform.Local]
	parts       ecs.Component[part]
	attached    ecs.Relation[transform.AttachedTo]
	rootSpawner *ecs.Spawner1[transform.Local]
	partSpawner *ecs.Spawner2[transform.Local, part]
	added       int // calls of the hook
}

// warmShipyard returns a world that has held a ship for each key, and is empty.
func warmShipyard(keys []string) *shipyard {
	w := ecs.NewWorld()
	y := &shipyard{
		world:       w,
		space:       transform.Of(w),
		locals:      ecs.Of[transform.Local](w),
		parts:       ecs.Of[part](w),
		attached:    ecs.RelationOf[transform.AttachedTo](w),
		rootSpawner: ecs.NewSpawner1[transform.Local](w),
		partSpawner: ecs.NewSpawner2[transform.Local, part](w),
	}
	y.parts.OnAdd(func(ecs.Entity, *part) { y.added++ })
	must.Do(y.buildEach(make([]ecs.Entity, len(keys)), keys))
	y.space.Propagate()
	must.Do(w.Clear())
	y.space.Propagate()
	y.added = 0
	return y
}

// buildEach builds a ship for each key with spawners, and stores its root.
//
//go:noinline
func (y *shipyard) buildEach(roots []ecs.Entity, keys []string) (err error) {
	var ids [input.TreeSize]ecs.Entity
	for n, key := range keys {
		ids[0], err = y.rootSpawner.Spawn(shipPoses[0])
		if err != nil {
			return err
		}
		for slot := 1; slot < input.TreeSize; slot++ {
			ids[slot], err = y.partSpawner.Spawn(shipPoses[slot], part{ids[0], slot})
			if err != nil {
				return err
			}
			parent := ids[input.ParentInTree[slot]]
			if err := y.world.SetParent(ids[slot], parent); err != nil {
				return err
			}
			if err := y.attached.Add(ids[slot], parent); err != nil {
				return err
			}
		}
		if err := y.world.SetKey(ids[0], key); err != nil {
			return err
		}
		roots[n] = ids[0]
	}
	return nil
}

// sum adds the size of the world, the calls of the hook, and each ship that its key leads to.
func (y *shipyard) sum(sum *trial.Checksum, roots []ecs.Entity, keys []string) {
	sum.AddCount(y.world.Len())
	sum.AddCount(y.added)
	for n, root := range roots {
		if found, _ := y.world.Lookup(keys[n]); found == root {
			sum.Add(y.treeSum(root, root))
		}
	}
}

// treeSum does not depend on the order of siblings. It leaves out a child whose edge or field is wrong.
func (y *shipyard) treeSum(e, root ecs.Entity) uint64 {
	var sum trial.Checksum
	for _, child := range must.Get(y.world.Children(e)) {
		if p, _ := y.parts.Get(child); p.Ship == root && y.attached.Has(child, e) {
			sum += trial.Checksum(y.treeSum(child, root))
		}
	}
	local, _ := y.locals.Get(e)
	p, _ := y.parts.Get(e)
	sum.AddFloats(local.Position.X, local.Position.Y)
	sum.AddCount(p.Slot)
	return uint64(sum)
}
