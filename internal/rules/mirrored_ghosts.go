package rules

import (
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/value/clone"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
	"github.com/orrery/orrery/internal/world/search"
	"github.com/orrery/orrery/internal/world/spatial"
	"github.com/orrery/orrery/transform"
)

// Mirror is a client's copy of a sector. Its spatial index must be kept up.
type Mirror struct {
	Sector string
	World  *core.World
	// Ahead is how far its clock is ahead of that of the world which reads it.
	Ahead time.Duration
}

// ReadAsGhosts has a predictor, whose world mirrors the sector home, read other mirrors as that sector reads its ghosts:
// with the same ids, and no further than the margin. It passes over those that are no neighbours, and replaces any earlier ones.
func (e *Engine) ReadAsGhosts(home string, mirrors []Mirror) {
	g, index := e.Game.Grid, search.Find(e.World)
	if index == nil {
		return
	}
	e.Ghosts = nil
	index.SetNeighbours(nil)
	cell, ok := g.CellNamed(home)
	if !ok || g.Margin == 0 {
		return
	}
	ghosts := &mirroredGhosts{engine: e, cell: cell}
	var neighbours []*search.Neighbour
	for d := range Directions {
		other, shift, ok := g.Neighbour(cell, d)
		at := slices.IndexFunc(mirrors, func(m Mirror) bool { return m.Sector == g.SectorName(other) })
		if !ok || d == Centre || at < 0 || search.Find(mirrors[at].World) == nil {
			continue
		}
		columns, rows := d.Opposite().Offset()
		side := &mirroredSide{world: mirrors[at].World, reach: g.Box(Cell{other.Column + columns, other.Row + rows}, g.Reach())}
		side.Neighbour = search.Neighbour{Index: search.Find(side.world), Shift: shift, Ahead: mirrors[at].Ahead, Name: func(id Entity) Entity {
			if !side.shows(id) {
				return 0
			}
			return GhostID(d, id)
		}}
		ghosts.sides[d] = side
		neighbours = append(neighbours, &side.Neighbour)
	}
	e.Ghosts = ghosts
	index.SetNeighbours(neighbours)
}

// mirroredGhosts implements [Ghosts] by mirrors.
type mirroredGhosts struct {
	engine *Engine
	cell   Cell
	sides  [Directions]*mirroredSide
}

// mirroredSide is the neighbour in one direction.
type mirroredSide struct {
	search.Neighbour
	world *core.World
	// reach is where its entities are ghosts, by its own positions.
	reach geom.Box
}

func (s *mirroredSide) shows(e Entity) bool {
	box, ok := s.Index.BoxAt(e.Index())
	return ok && s.world.Alive(e) && search.Touches(&box, &s.reach)
}

// find returns nil for a ghost that is not there.
func (m *mirroredGhosts) find(ghost Entity) (*mirroredSide, Direction, Entity) {
	d, e, _ := SplitGhost(ghost)
	if side := m.sides[d]; side != nil && side.shows(e) {
		return side, d, e
	}
	return nil, d, e
}

func (m *mirroredGhosts) Alive(ghost Entity) bool {
	side, _, _ := m.find(ghost)
	return side != nil
}

func (m *mirroredGhosts) Value(c *core.Component, ghost Entity) mem.Ptr {
	side, d, e := m.find(ghost)
	if side == nil {
		return mem.Ptr{}
	}
	there := side.world.FindComponent(c.Type().Go)
	if there == nil || there.Get(e).IsNil() {
		return mem.Ptr{}
	}
	h, err := m.engine.handleOf(c.Type().Go)
	if err != nil || h.plan == nil {
		return there.Get(e)
	}
	own := c.Type().New()
	c.Type().Copy(own, there.Get(e))
	cloner := clone.Cloner{Rename: func(id Entity) Entity { return m.engine.Game.Grid.Translate(m.cell, d, id) }}
	if cloner.Apply(h.plan, c.Type(), own) != nil {
		return mem.Ptr{}
	}
	return own
}

func (m *mirroredGhosts) Pose(ghost Entity, _ bool) (geom.Affine, bool) {
	side, _, e := m.find(ghost)
	if side == nil || side.world.FindComponent(reflect.TypeFor[transform.Local]()).Get(e).IsNil() {
		return geom.Identity(), false
	}
	return Shifted(spatial.Of(side.world).Pose(nil, e), side.Shift), true
}

func (m *mirroredGhosts) Key(ghost Entity) string {
	if side, _, e := m.find(ghost); side != nil {
		return side.world.Key(e)
	}
	return ""
}

func (m *mirroredGhosts) Targets(r *core.Relation, ghost Entity) (targets []Entity) {
	side, d, e := m.find(ghost)
	if side == nil || side.world.FindRelation(r.Type().Go) == nil {
		return nil
	}
	for target := range side.world.FindRelation(r.Type().Go).Edges(e) {
		targets = append(targets, GhostID(d, target))
	}
	return targets
}

func (*mirroredGhosts) Seen(string, time.Duration, Entity) bool { return true }

// Shifted returns a pose that is moved by some way.
func Shifted(pose geom.Affine, by geom.Vec3) geom.Affine {
	pose[0][3] += by.X
	pose[1][3] += by.Y
	pose[2][3] += by.Z
	return pose
}
