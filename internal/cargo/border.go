package cargo

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/mem"
)

// outsider returns the position in the load's IDs of the entity at index i, which it
// adds if need be.
func (g *gatherer) outsider(i uint32) int {
	if place := g.selection.place(i); place >= 0 {
		return place
	}
	if g.outsiders == nil {
		g.outsiders = map[uint32]uint32{}
	}
	if _, known := g.outsiders[i]; !known {
		g.outsiders[i], g.load.IDs = uint32(len(g.load.IDs)), append(g.load.IDs, g.world.Index().At(i))
	}
	return int(g.outsiders[i])
}

// appendIncoming appends the edges from outsiders to members.
func (g *gatherer) appendIncoming(edges []Edge, r *core.Relation) []Edge {
	first := len(edges)
	for n, i := range g.selection.members {
		for source := range r.Sources(i) {
			if g.selection.place(source) < 0 {
				edges = append(edges, Edge{uint32(g.outsider(source)), uint32(n), r.Find(source, i)})
			}
		}
	}
	slices.SortStableFunc(edges[first:], func(a, b Edge) int { return cmp.Compare(a.Source, b.Source) })
	return edges
}

// IsMember reports whether the entity at index i is in the gathered load.
func (d *Dock) IsMember(i uint32) bool { return d.selection.place(i) >= 0 }

// Border is the edges between the members of a load and outsiders.
type Border struct {
	ids     []Entity
	members uint32
	links   []Links
}

// CutBorder leaves only the first members in a load that was gathered with a Border,
// stored and read back, and returns the edges that it has taken out.
func (l *Load) CutBorder(members int) Border {
	b := Border{ids: l.IDs, members: uint32(members)}
	if members == len(l.IDs) {
		return b
	}
	l.IDs, l.Places = l.IDs[:members], l.Places[:members]
	inside := func(e Edge) bool { return max(e.Source, e.Target) < b.members }
	for n := range l.Links {
		cut := l.Links[n]
		cut.Edges = slices.DeleteFunc(slices.Clone(cut.Edges), inside)
		l.Links[n].Edges = slices.DeleteFunc(l.Links[n].Edges, func(e Edge) bool { return !inside(e) })
		b.links = append(b.links, cut)
	}
	return b
}

// Mend puts back, once the members are back, each edge of a border whose outsider lives,
// unless a rule of its relation has come to forbid it. The caller holds the only scope.
func (d *Dock) Mend(op string, b Border) error {
	w := d.world
	for _, links := range b.links {
		r := w.FindRelation(links.Kind.Go)
		for _, edge := range links.Edges {
			at := Site{w, b.ids[edge.Source], b.ids[edge.Target]}
			if !w.Alive(at.Entity) || !w.Alive(at.Target) || !fits(r, at) {
				continue
			}
			data := links.Data.At(edge.Row)
			if custom := links.Kind.Custom; custom != nil {
				made := r.Type().New()
				if err := CallUser(op, links.Kind, at, func() error { return custom.Materialize(at, data, made) }); err != nil {
					return err
				}
				data = made
			}
			rejoin(r, at, data, edge.Source >= b.members)
		}
	}
	return nil
}

func fits(r *core.Relation, at Site) bool {
	source, target := at.Entity.Index(), at.Target.Index()
	if r.Rules()&core.Exclusive != 0 && r.Target(source) != 0 {
		return false
	}
	if (r.Rules()&core.Acyclic != 0 || r == at.World.ChildOf()) && r.Reaches(target, source) {
		return false
	}
	return r.Admits(source, target) == nil
}

// rejoin makes an edge. An outsider was compensated for its loss, which is undone.
func rejoin(r *core.Relation, at Site, data mem.Ptr, fromOutsider bool) {
	var patches []core.Patch
	if c := r.Compensation(); c != nil && fromOutsider {
		patches = c.Rejoin(at.Entity, at.Target)
	}
	at.World.PatchNow(patches, func() { r.JoinNow(at.Entity.Index(), at.Target.Index(), data) })
}
