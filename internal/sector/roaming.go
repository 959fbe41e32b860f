package sector

import (
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/geom"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/transform"
)

// This file hands the roaming roots of a grid's cell to the cells that they have walked into.

// fenceFor is how long the borders stop a root whose handoff has failed.
const fenceFor = time.Second

// roaming is what a cell knows of its roaming roots.
type roaming struct {
	grid *rules.Grid
	cell rules.Cell
	// home is where a root needs no attention.
	home geom.Box

	local    *core.Component
	markers  []*core.Component
	attached *core.Relation
	// roamers has the slots of the entities with a marker, and perhaps some dead ones.
	roamers bitset.Set
	// marked hears of markers, and moved of poses and parents.
	marked, moved core.Watcher
	// fenced has the time until which each root is kept inside.
	fenced map[ecs.Entity]time.Time
	strays []ecs.Entity // scratch
}

// startRoaming does nothing unless the sector is a cell.
func (m *Machine) startRoaming() {
	g, w := m.config.Game.Grid, m.world
	cell, ok := g.CellNamed(m.config.Name)
	if !ok {
		return
	}
	r := &roaming{grid: g, cell: cell, home: g.Box(cell, g.Hysteresis), fenced: map[ecs.Entity]time.Time{}}
	r.local, r.attached = core.ComponentOf[transform.Local](w), core.RelationOf[transform.AttachedTo](w)
	if !g.Wraps {
		r.home = geom.Box{Min: g.Confine(r.home.Min, cell), Max: g.Confine(r.home.Max, cell)}
	}
	r.marked.Only = core.Spawned | core.Added | core.Removed
	for _, t := range g.Roaming {
		marker := w.FindComponent(t)
		r.markers = append(r.markers, marker)
		marker.Watch(&r.marked)
	}
	if len(r.markers) > 0 {
		r.local.Watch(&r.moved)
		r.attached.Watch(&r.moved)
		w.ChildOf().Watch(&r.moved)
		for e := range r.local.Holders {
			r.marked.Touched.Add(e.Index())
		}
	}
	m.roaming = r
}

func (r *roaming) isMarked(e ecs.Entity) bool {
	return slices.ContainsFunc(r.markers, func(c *core.Component) bool { return c.Resolve(e) != nil })
}

// findStrays returns the roaming roots that have moved, and are away from home.
func (r *roaming) findStrays(w *core.World) []ecs.Entity {
	moved := &r.moved.Touched
	for slot := range r.marked.Touched.All() {
		if e := w.EntityAt(slot); e != 0 && r.isMarked(e) {
			r.roamers.Add(slot)
			moved.Add(slot)
		} else {
			r.roamers.Remove(slot)
		}
	}
	r.marked.Touched.Clear()
	r.strays = r.strays[:0]
	roamers := r.roamers.Words()
	for word, ok := moved.NextWord(0); ok && int(word) < len(roamers); word, ok = moved.NextWord(word + 1) {
		for rest := moved.Words()[word] & roamers[word]; rest != 0; rest &= rest - 1 {
			e := w.EntityAt(word<<6 + uint32(bits.TrailingZeros64(rest)))
			if pose := core.Find[transform.Local](r.local, e); pose != nil && !r.isHome(pose.Position) && r.isRoamingRoot(w, e) {
				r.strays = append(r.strays, e)
			}
		}
	}
	moved.Clear()
	return r.strays
}

func (r *roaming) isHome(p geom.Vec3) bool {
	x, y := r.grid.Flat(p)
	left, bottom := r.grid.Flat(r.home.Min)
	right, top := r.grid.Flat(r.home.Max)
	return x >= left && x <= right && y >= bottom && y <= top
}

func (r *roaming) isRoamingRoot(w *core.World, e ecs.Entity) bool {
	return r.isMarked(e) && w.ChildOf().Target(e.Index()) == 0 && r.attached.Target(e.Index()) == 0 && !w.Held(e)
}

// roam ends a tick. It asks for the handoff of each root that has left the cell, or puts it back.
func (m *Machine) roam() {
	r := m.roaming
	if r == nil || m.failure != nil {
		return
	}
	maps.DeleteFunc(r.fenced, func(_ ecs.Entity, until time.Time) bool { return !m.engine.Now.Before(until) })
	for _, root := range r.findStrays(m.world) {
		pose := core.Find[transform.Local](r.local, root)
		if pose == nil || m.failure != nil {
			continue // the work of an earlier one has taken it
		}
		position := m.finitePosition(root, pose.Position)
		kept := r.grid.Confine(position, r.cell)
		switch _, fenced := r.fenced[root]; {
		case r.isHome(kept):
			m.setPosition(root, kept)
		case fenced:
			m.setPosition(root, r.inside(kept))
		case m.ghosts != nil && m.ghosts.IsUnannounced(root): // or they would have no ghost of it while it travels
			r.moved.Touched.Add(root.Index())
		default:
			m.setPosition(root, kept)
			m.engine.Effects = append(m.engine.Effects, rules.Effect{Kind: rules.Handoff, Root: root, To: r.grid.SectorName(r.grid.CellAt(kept))})
			m.serveEffects()
			m.fence(root)
		}
	}
}

// inside returns the point of the cell that is nearest to a position.
func (r *roaming) inside(p geom.Vec3) geom.Vec3 {
	box := r.grid.Box(r.cell, 0)
	return geom.Vec3{X: min(max(p.X, box.Min.X), box.Max.X), Y: min(max(p.Y, box.Min.Y), box.Max.Y), Z: min(max(p.Z, box.Min.Z), box.Max.Z)}
}

// finitePosition replaces each coordinate that is on no map by that of the cell's middle.
func (m *Machine) finitePosition(root ecs.Entity, p geom.Vec3) geom.Vec3 {
	g := m.roaming.grid
	finite := func(x, middle float64) float64 {
		if math.Abs(x) <= math.MaxFloat64 {
			return x
		}
		m.warn("a roaming root is put back in its cell", fmt.Errorf("entity %v: %w: its position is %v", root, core.ErrValue, p))
		return middle
	}
	x, y := g.Flat(p)
	middleX, middleY := g.Flat(g.Middle(m.roaming.cell))
	return g.WithFlat(p, finite(x, middleX), finite(y, middleY))
}

func (m *Machine) setPosition(root ecs.Entity, position geom.Vec3) {
	pose := *core.Find[transform.Local](m.roaming.local, root)
	if pose.Position != position {
		pose.Position = position
		m.changeWorld(func() { m.fail(core.Set(m.roaming.local, root, pose)) })
	}
}

// fence has the borders stop a root for a while, if it is still or again here after a handoff.
func (m *Machine) fence(root ecs.Entity) {
	if r := m.roaming; r != nil && m.world.Alive(root) {
		r.fenced[root] = m.engine.Now.Add(fenceFor)
		r.moved.Touched.Add(root.Index())
	}
}

// wrapArrival brings a root that has come over the seam of a map to this side of it. No hook has seen it yet.
func (m *Machine) wrapArrival(root ecs.Entity) {
	if r := m.roaming; r != nil && r.grid.Wraps {
		if pose := core.Find[transform.Local](r.local, root); pose != nil {
			pose.Position = r.grid.Confine(pose.Position, r.cell)
		}
	}
}

// entityLimit keeps the ids of a game with a grid apart from those of ghosts.
func (c *Config) entityLimit() int {
	if c.Game.Grid != nil {
		return min(c.EntityLimit, rules.MaxCellEntities)
	}
	return c.EntityLimit
}
