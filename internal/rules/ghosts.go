package rules

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file has the ids of ghosts, and how rules read them.

// A ghost's id is its owner's, with one more than the direction of the owner's cell in the top four bits of the index.
const (
	directionShift = entity.GhostShift
	// MaxCellEntities is the highest entity limit of a cell, which keeps those bits free.
	MaxCellEntities = 1 << (directionShift - 1)
)

// ErrGhost is the cause of an error. Package game documents it.
var ErrGhost = errors.New("it is a ghost, which only its own sector can change; send it a message")

var errGhostInReactor = errors.New("it is a ghost, which a replay would not have; read it in a validate, a step or a system, and put what is needed in the event")

// GhostID returns the id under which a cell knows an entity of its neighbour in a direction. [Centre] is for an entity
// of the cell's own that has left it.
func GhostID(d Direction, e Entity) Entity {
	return entity.New(e.Index()|uint32(d+1)<<directionShift, e.Generation())
}

// SplitGhost undoes GhostID. An id that is no ghost's comes back as it is, with [Centre].
func SplitGhost(id Entity) (d Direction, e Entity, isGhost bool) {
	tag := Direction(id.Index() >> directionShift)
	if tag == 0 || tag > Directions {
		return Centre, id, false
	}
	return tag - 1, entity.New(id.Index()&(1<<directionShift-1), id.Generation()), true
}

// Translate returns the id under which a cell knows what its neighbour in a direction calls id. That is zero for
// a ghost from a cell that is further away.
func (g *Grid) Translate(c Cell, d Direction, id Entity) Entity {
	onward, e, _ := SplitGhost(id)
	if e == 0 {
		return 0
	}
	if onward == Centre {
		return GhostID(d, e)
	}
	neighbour, _, _ := g.Neighbour(c, d)
	owner, _, _ := g.Neighbour(neighbour, onward)
	if owner == c {
		return e
	}
	if way, ok := g.Toward(c, owner); ok && g.Has(owner) {
		return GhostID(way, e)
	}
	return 0
}

// Ghosts is what an engine reads of other cells' entities, besides what searches find through search.Index.SetNeighbours.
// A sector has copies that its neighbours send, and a predictor the mirrors of those.
//
// Each method takes ids of [GhostID], and any that it does not know is dead. The types are those of the engine's own world.
type Ghosts interface {
	Alive(ghost Entity) bool
	// Value returns a component, or nil, with the ids in it as [Grid.Translate] gives them. It is good until the next call.
	// Positions in it are as the owner has them.
	Value(c *core.Component, ghost Entity) mem.Ptr
	// Pose returns the world pose, with the shift of [Grid.Neighbour]. rounded asks for it as clients have it.
	Pose(ghost Entity, rounded bool) (geom.Affine, bool)
	// Key returns "" for none.
	Key(ghost Entity) string
	// Targets returns the translated targets of a ghost, oldest first.
	Targets(r *core.Relation, ghost Entity) []Entity
	// Seen is [Engine.Sees] for a ghost. A predictor's is never asked.
	Seen(player string, since time.Duration, ghost Entity) bool
}

// IsGhost reports whether an id is of the kind that ghosts have, be there such a ghost or not.
// A nil game has none.
func (g *Game) IsGhost(id Entity) bool {
	tag := Direction(id.Index() >> directionShift)
	return tag != 0 && tag <= Directions && g != nil && g.Grid != nil
}

// IsGhost is that of the engine's game.
func (e *Engine) IsGhost(id Entity) bool { return e.Game.IsGhost(id) }

// GhostValue is [Ghosts.Value] for a system, with a type that may be unknown and an id that may be no ghost's.
func (e *Engine) GhostValue(t reflect.Type, ghost Entity) mem.Ptr {
	e.World.MustNotBeFrozen()
	c := e.World.FindComponent(t)
	if c == nil || e.Ghosts == nil || !e.IsGhost(ghost) {
		return mem.Ptr{}
	}
	return e.Ghosts.Value(c, ghost)
}

// OwnerOf returns the sector that has, or last had, the original of a ghost, and its id there. For any other id
// that is this sector and the id itself. The sector is "" if the id leads off the map.
func (e *Engine) OwnerOf(id Entity) (sector string, there Entity) {
	if !e.IsGhost(id) {
		return e.Sector, id
	}
	g := e.Game.Grid
	d, there, _ := SplitGhost(id)
	cell, isCell := g.CellNamed(e.Sector)
	owner, _, ok := g.Neighbour(cell, d)
	if !isCell || !ok {
		return "", there
	}
	return g.SectorName(owner), there
}

// ghosts returns where to read an id, or nil unless it is a ghost's. It fails a reactor, whose replay would have none.
func (s *Scope) ghosts(op string, id Entity) Ghosts {
	e := s.Engine()
	if !e.IsGhost(id) {
		return nil
	}
	if s.reactor != nil {
		s.Must(op, id, "", errGhostInReactor)
	}
	return e.Ghosts
}

// mustNotBeGhost refuses a read for which a ghost has too little.
func (s *Scope) mustNotBeGhost(op string, id Entity) {
	if s.ghosts(op, id) != nil {
		s.Must(op, id, "", fmt.Errorf("%w: it is a ghost, which has only the targets of its edges; use game.Targets", core.ErrValue))
	}
}

// Key returns the key of an entity or a ghost, or "".
func (s *Scope) Key(e Entity) string {
	if ghosts := s.ghosts("Key", e); ghosts != nil {
		return ghosts.Key(e)
	}
	return s.tx.Key(e)
}

// value returns the address of the component of an entity or a ghost, or nil. inWorld is as for the overlay's Get.
func (s *Scope) value(c *core.Component, e Entity) (value mem.Ptr, inWorld bool) {
	if ghosts := s.ghosts("Get", e); ghosts != nil {
		return ghosts.Value(c, e), false
	}
	return s.tx.Get(c, e)
}
