// Package restart has the row that starts a large sector from its checkpoint.
package restart

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"

	"github.com/orrery/orrery/bench/internal/datafolder"
	"github.com/orrery/orrery/bench/internal/input"
	"github.com/orrery/orrery/bench/internal/must"
	"github.com/orrery/orrery/bench/internal/trial"
	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/host"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/store"
	"github.com/orrery/orrery/transform"
)

const sector = "space"

// Entities is the size of the sector.
func Entities(size int) int { return 10 * size }

// part is on each node of a ship but its root.
type part struct {
	Ship ecs.Entity
	Slot int
}

// A fleet is the ships of a sector, as those of the row move-ship are: trees of ten, with a key and an add hook.
type fleet struct {
	keys  []string
	poses []transform.Local // of the roots
	added int               // calls of the hook
}

func newFleet(size int) *fleet {
	f, random := &fleet{}, rand.New(rand.NewPCG(1, 2))
	for n := range Entities(size) / input.TreeSize {
		pose := transform.At(1e4*random.Float64(), 1e4*random.Float64(), 0)
		pose.Rotation = geom.Heading(2 * math.Pi * random.Float64())
		f.keys = append(f.keys, fmt.Sprint("ship ", n))
		f.poses = append(f.poses, pose)
	}
	return f
}

// setUp is what a world needs before it has ships, hosted or not.
func (f *fleet) setUp(s *schedule.Schedule) {
	transform.Of(s.World())
	ecs.Of[part](s.World()).OnAdd(func(ecs.Entity, *part) { f.added++ })
}

//go:noinline
func (f *fleet) build(w *ecs.World) (err error) {
	roots, parts := ecs.NewSpawner1[transform.Local](w), ecs.NewSpawner2[transform.Local, part](w)
	attached := ecs.RelationOf[transform.AttachedTo](w)
	var ids [input.TreeSize]ecs.Entity
	for n, key := range f.keys {
		ids[0], err = roots.Spawn(f.poses[n])
		if err != nil {
			return err
		}
		for slot := 1; slot < input.TreeSize; slot++ {
			ids[slot], err = parts.Spawn(transform.At(float64(slot), 1, 0), part{ids[0], slot})
			if err != nil {
				return err
			}
			parent := ids[input.ParentInTree[slot]]
			if err := w.SetParent(ids[slot], parent); err != nil {
				return err
			}
			if err := attached.Add(ids[slot], parent); err != nil {
				return err
			}
		}
		if err := w.SetKey(ids[0], key); err != nil {
			return err
		}
	}
	return nil
}

// sum adds the calls of the hook since the last, and every entity with its key, values and edges.
func (f *fleet) sum(sum *trial.Checksum, w *ecs.World) {
	sum.AddCount(f.added)
	f.added = 0
	parts, attached := ecs.Of[part](w), ecs.RelationOf[transform.AttachedTo](w)
	var all trial.Checksum // does not depend on the order of the rows
	for e, row := range ecs.NewQuery1[transform.Local](w, ecs.ReadOnly[transform.Local]()).All() {
		var one trial.Checksum
		p, _ := parts.Get(e)
		parent := must.Get(w.Parent(e))
		one.Add(uint64(e))
		one.Add(uint64(p.Ship))
		one.AddFloats(row.Get().Position.X, row.Get().Position.Y)
		if attached.Has(e, parent) {
			one.Add(uint64(parent))
		}
		all += one
	}
	sum.Add(uint64(all))
	for _, key := range f.keys {
		root, _ := w.Lookup(key)
		sum.Add(uint64(root))
	}
}

// FromCheckpoint times a host on a data folder from its start until the sector has answered a call.
func FromCheckpoint(size int) trial.Round {
	ctx, f := context.Background(), newFleet(size)
	p := game.NewPlugin("restart", "1.0.0")
	game.DefineComponent[part](p, "Part")
	game.Load(p, transform.Module(), schedule.Module{Name: "ships", Setup: f.setUp})
	rules := must.Get(game.New(p))
	start := func(data store.Store) *host.Host {
		return must.Get(host.Start(ctx, host.Config{Game: rules, Store: data, Manual: true}))
	}

	stored := store.NewMemory()
	first := start(stored)
	must.Do(errors.Join(first.Add(ctx, sector, f.build), first.Close(ctx)))
	return func(s *trial.Sample) {
		datafolder.With(func(data store.Store, _ string) {
			must.Do(host.Copy(ctx, stored, data))
			var h *host.Host
			f.added = 0
			runtime.GC()
			s.Time(func() {
				h = start(data)
				must.Do(h.Do(ctx, sector, func(*ecs.World) error { return nil }))
			})
			defer must.Close(func() error { return h.Close(ctx) })
			must.Do(h.Peek(ctx, sector, func(w *ecs.World) error {
				f.sum(&s.Sum, w)
				return nil
			}))
		})
	}
}

// WithSpawners is the baseline: it builds the same ships in a new bare world.
func WithSpawners(size int) trial.Round {
	f := newFleet(size)
	return func(s *trial.Sample) {
		var w *ecs.World
		runtime.GC()
		s.Time(func() {
			w = ecs.NewWorld()
			f.setUp(schedule.Of(w))
			must.Do(f.build(w))
		})
		f.sum(&s.Sum, w)
	}
}
