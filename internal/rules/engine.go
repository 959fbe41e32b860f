package rules

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/clone"
	"github.com/orrery/orrery/internal/value/codec"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/search"
	"github.com/orrery/orrery/internal/world/spell"
	"github.com/orrery/orrery/schedule"
)

// Engine runs a game's rules in one world.
type Engine struct {
	Game    *Game
	World   *core.World
	Catalog *persist.Catalog
	Sector  string

	// The host keeps these, and restores them.
	Now            time.Time
	Random         rand.ChaCha8
	Events, Timers uint64 // the last event number and timer id that were given

	// Listings, which may be nil, has the open instances of the game.
	Listings *Listings

	// Effects has what systems and committed transactions have asked for, oldest first.
	Effects []Effect

	// Sees reports whether a player may see an entity's pose now, and has been able to ever since a time of the
	// world's clock. The sector sets it. While it is nil, nobody sees anything.
	Sees func(player string, since time.Duration, e Entity) bool
	// Ghosts is nil unless the world is a cell that has neighbours to read.
	Ghosts Ghosts
	// viewTimes has the time that each player who sends inputs was last drawing.
	viewTimes map[string]time.Duration
	// index is the spatial index, if a module has set one up.
	index *search.Index

	handles map[reflect.Type]*handle
	replies map[reflect.Type]*Definition
	cloner  clone.Cloner
	scratch []byte
}

// EngineOf returns the engine of a world. Its Game is nil if the world has none.
func EngineOf(w *core.World) *Engine {
	return core.Extra(w, func(e *Engine, w *core.World) { e.World = w })
}

func (g *Game) newEngine(w *core.World, sector string) *Engine {
	e := EngineOf(w)
	e.Game, e.Catalog, e.Sector, e.handles = g, persist.Of(w), sector, map[reflect.Type]*handle{}
	e.replies = map[reflect.Type]*Definition{}
	e.Random.Seed([32]byte{})
	e.Timers = record.TimerBase(sector)
	e.cloner.Rename = func(id Entity) Entity { return id }
	return e
}

// Install registers the game's types and loads its modules in a new world.
func (g *Game) Install(w *core.World, sector string) *Engine {
	e := g.newEngine(w, sector)
	for _, d := range g.Definitions {
		e.register(d)
	}
	for _, p := range g.Plugins {
		e.load(p.Modules...)
	}
	e.Catalog.ShieldTraits()
	e.index = search.Find(w)
	if len(g.Inputs) == 0 { // the game may have had some when its data was stored
		e.Catalog.Retire(Builtin + "." + ControllerName)
		e.Catalog.Retire(Builtin + "." + InputProgressName)
	}
	return e
}

func (e *Engine) register(d *Definition) {
	if d.isMessage() || d.Kind == Slot {
		return
	}
	if d.Kind != Configured {
		d.Register(e.World, d.Name)
	}
	if d.Kind == Trait {
		e.World.FindComponent(d.Go).Protect()
	}
	*e.Catalog.Declaration(d.Go) = d.declaration
}

func (e *Engine) load(modules ...schedule.Module) {
	schedule.Of((*ecs.World)(e.World)).Load(modules...)
}

// handle is a component, a relation or a resource, as rules reach it.
type handle struct {
	kind      *core.Kind
	component *core.Component
	relation  *core.Relation
	resource  *core.Resource
	plan      *clone.Plan
	// unshare is set if the plan would leave a stored field shared with the world.
	unshare *clone.Detacher
	// encoder is set if a value could turn out to have no encoding.
	encoder      *codec.Encoder
	checkpointed bool
	// shallow means that a copy shares with the world what a custom policy stores.
	shallow bool
}

func (e *Engine) handleOf(t reflect.Type) (*handle, error) {
	if h := e.handles[t]; h != nil {
		return h, nil
	}
	h := &handle{component: e.World.FindComponent(t), relation: e.World.FindRelation(t), checkpointed: e.Game.Durability(t) == Checkpointed}
	for _, r := range e.World.Resources() {
		if r.Type().Go == t {
			h.resource, h.kind = r, &r.Kind
		}
	}
	if h.component != nil && !h.component.IsAlias() {
		h.kind = &h.component.Kind
	} else if h.relation != nil {
		h.kind = &h.relation.Kind
	}
	if h.kind == nil {
		return nil, fmt.Errorf("%s is %w: no plugin defines it and no module registers it; %s", spell.Type(t), core.ErrUnknown, howToRegister(t))
	}
	// A value with a custom policy is a handle, and one that is never copied may hold anything.
	mode := cargo.Of(e.World).Policy(t).Mode
	h.shallow = mode == cargo.Custom
	var err error
	h.plan, err = clone.Compile(t, mode == cargo.Custom || mode == cargo.Never)
	if err != nil {
		return nil, err
	}
	if mode != cargo.Custom && e.Catalog.Stores(t) && !h.kind.Type().Plain {
		if d := clone.NewDetacher(h.kind.Type()); d.CopiesShared {
			h.unshare = d
		}
		layout, err := e.Catalog.LayoutOf(h.kind)
		if err != nil {
			return nil, err
		}
		h.encoder = layout.Encoder
	}
	e.handles[t] = h
	return h, nil
}

// detach gives the value at p its own copies of its maps, slices and pointers.
func (e *Engine) detach(h *handle, p mem.Ptr) error {
	if h.unshare != nil {
		h.unshare.Detach(p)
	}
	if h.plan == nil || h.kind.Type().Plain {
		return nil
	}
	defer e.cloner.Reset()
	return e.cloner.Apply(h.plan, h.kind.Type(), p)
}
