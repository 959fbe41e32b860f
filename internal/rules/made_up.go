package rules

import (
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/value/gotype"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/search"
	"github.com/orrery/orrery/spatial"
	"github.com/orrery/orrery/transform"
)

// This file has the world that the trials of the step hash see. All of it follows from the number of the trial and the
// names of the types that a step asks for, so a server with further types agrees with its clients.

const neighborCount = 16

// madeUp gives the entity of a trial each replicated component that its step asks for, and each neighbor about half of them.
type madeUp struct {
	game  *Game
	trial int
	// isSpawn means that the entity has only what it was spawned with, and isAlone that it has no neighbors.
	isSpawn, isAlone bool

	// places has the neighbors' poses and extents. It is no world of the game's, so no hook of the server's runs in it.
	places    *core.World
	own       Entity
	neighbors []Entity
}

func newMadeUp(g *Game) *madeUp {
	w := ecs.NewWorld()
	m := &madeUp{game: g, places: (*core.World)(w), own: w.Spawn()}
	// No number is round, so that no search is decided by a last bit.
	random := rand.New(rand.NewPCG(1, 1))
	for n := range neighborCount {
		reach := float64(int(1) << (n / 4))
		within := func() float64 { return reach * (2*random.Float64() - 1) }
		pose, size := transform.At(within(), within(), within()/8), reach*(1+random.Float64())/6
		if n%4 == 3 { // for games whose ground is the other plane
			pose.Position.Y, pose.Position.Z = pose.Position.Z, pose.Position.Y
		}
		corner := geom.Vec3{X: size, Y: size, Z: size}
		var extent any = spatial.Sphere{Radius: size}
		if n%2 == 0 {
			extent = transform.Bounds{Box: geom.Box{Min: corner.Scale(-1), Max: corner}}
		}
		m.neighbors = append(m.neighbors, w.Spawn(pose, extent))
	}
	spatial.Of(w)
	search.Find(m.places).Pretend(m.has)
	return m
}

func (m *madeUp) random(e Entity, name string) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(m.trial), mix(digestText(name), uint64(e))))
}

// value makes up an entity's value of a type.
func (m *madeUp) value(e Entity, t reflect.Type, name string) mem.Ptr {
	value := reflect.New(t)
	maker := trial{random: m.random(e, name), parts: maxTrialParts, small: true}
	maker.fill(gotype.Of(t), value.Elem())
	return mem.Target(value)
}

func (m *madeUp) complete(body *Body, t reflect.Type) {
	if _, known := body.Get(t); known || m.isSpawn {
		return
	}
	if r := m.game.FindReplicated(t); r != nil {
		body.Set(t, m.value(m.own, t, r.Name))
	}
}

// present returns the neighbors that the running step has.
func (m *madeUp) present() []Entity {
	if m.isAlone {
		return nil
	}
	return m.neighbors
}

func (m *madeUp) space() search.View {
	if m.isAlone {
		return search.View{}
	}
	return search.Find(m.places).Now().Sorted()
}

// has reports whether e is a neighbor with a type.
func (m *madeUp) has(t reflect.Type, e Entity) bool {
	r := m.game.FindReplicated(t)
	if r == nil || !slices.Contains(m.present(), e) {
		return false
	}
	if isPlace(t) {
		return !m.places.FindComponent(t).Get(e).IsNil()
	}
	return !slices.Contains(reparented, t) && m.random(e, "has "+r.Name).IntN(2) == 0
}

// get returns the address of a neighbor's value, or nil.
func (m *madeUp) get(t reflect.Type, e Entity) mem.Ptr {
	switch {
	case !m.has(t, e):
		return mem.Ptr{}
	case isPlace(t):
		return m.places.FindComponent(t).Get(e)
	}
	return m.value(e, t, m.game.FindReplicated(t).Name)
}

func isPlace(t reflect.Type) bool {
	return t == reflect.TypeFor[transform.Local]() || slices.Contains(extents, t)
}
