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
	var sources []uint32
	for n, i := range g.selection.members {
		sources = r.AppendSources(sources[:0], i)
		for _, source := range sources {
			if g.selection.place(source) < 0 {
				edges = append(edges, Edge{Source: uint32(g.outsider(source)), Target: uint32(n), Row: r.Find(source, i)})
			}
		}
	}
	slices.SortStableFunc(edges[first:], bySource)
	return edges
}

func bySource(a, b Edge) int { return cmp.Compare(a.Source, b.Source) }

// touched returns the components that the loss of an edge of r changes, and that a load
// holds as they are.
func (d *Dock) touched(r *core.Relation) []*core.Component {
	if r.Compensation() == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Compensation().Touches), func(c *core.Component) bool {
		mode := d.Policy(c.Type().Go).Mode
		return mode == Custom || mode == Never
	})
}

// remember adds to a load that is only for storing what its outsiders have that a compensation
// is going to change. They have no Places, so the values go with the Customs.
func (d *Dock) remember(l *Load, members int, value func(n uint32, c *core.Component) mem.Ptr) error {
	for _, links := range l.Links {
		for _, c := range d.touched(d.world.FindRelation(links.Kind.Go)) {
			var outsiders []uint32
			for _, edge := range links.Edges {
				if int(edge.Source) >= members && !value(edge.Source, c).IsNil() {
					outsiders = append(outsiders, edge.Source)
				}
			}
			if len(outsiders) == 0 {
				continue
			}
			kind, err := d.KindOf(&c.Kind)
			if err != nil {
				return err
			}
			values := mem.NewColumn(kind.Type, len(outsiders))
			for row, n := range outsiders {
				kind.Type.Copy(values.At(uint32(row)), value(n, c))
			}
			l.Customs = append(l.Customs, Customs{kind, outsiders, values})
		}
	}
	return nil
}

// value returns a plain component of the entity at position n, or nil.
func (l *Load) value(n uint32, c *core.Component) mem.Ptr {
	place := l.Places[n]
	group := l.Groups[place.Group]
	for i, kind := range group.Shape.Stored {
		if kind != nil && kind.Go == c.Type().Go {
			return group.Columns[i].At(place.Row)
		}
	}
	return mem.Ptr{}
}

// Border is the edges between the members of a load and outsiders.
type Border struct {
	whole   Load // with its outsiders
	members uint32
	links   []Links
}

// CutBorder leaves only the first members in a load that was gathered with a Border,
// stored and read back, and returns the edges that it has taken out.
func (l *Load) CutBorder(members int) Border {
	b := Border{whole: *l, members: uint32(members)}
	if members == len(l.IDs) {
		return b
	}
	l.IDs, l.Places = l.IDs[:members], l.Places[:members]
	for n := range l.Customs {
		end, _ := slices.BinarySearch(l.Customs[n].Members, b.members)
		l.Customs[n].Members = l.Customs[n].Members[:end]
	}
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
// unless a rule of its relation has come to forbid it. A member that goes without an edge is
// compensated with its values in abroad, which is the members as they were detached, or nil.
// The caller holds the only scope.
func (d *Dock) Mend(op string, b Border, abroad *Load) error {
	w := d.world
	for _, links := range b.links {
		r := w.FindRelation(links.Kind.Go)
		for _, edge := range links.Edges {
			at := Site{w, b.whole.IDs[edge.Source], b.whole.IDs[edge.Target]}
			var patches []core.Patch
			if !w.Alive(at.Entity) || !w.Alive(at.Target) || !fits(r, at) {
				if edge.Source < b.members && abroad != nil {
					for _, c := range d.touched(r) {
						patches = append(patches, core.Patch{Entity: at.Entity, Component: c, Value: abroad.value(edge.Source, c)})
					}
					w.PatchNow(patches, func() {})
				}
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
			// An outsider was compensated for its loss, which is undone.
			if c := r.Compensation(); c != nil && edge.Source >= b.members {
				patches = c.Rejoin(at.Entity, at.Target, func(c *core.Component) mem.Ptr { return b.whole.value(edge.Source, c) })
			}
			w.PatchNow(patches, func() { r.JoinNow(at.Entity.Index(), at.Target.Index(), data) })
		}
	}
	return nil
}

func fits(r *core.Relation, at Site) bool {
	source, target := at.Entity.Index(), at.Target.Index()
	if r.Rules()&core.Exclusive != 0 && r.Target(source) != 0 || r.Find(source, target) != 0 {
		return false
	}
	if (r.Rules()&core.Acyclic != 0 || r == at.World.ChildOf()) && r.Reaches(target, source) {
		return false
	}
	return r.Admits(source, target) == nil
}

// Pending returns the edges of a border that cannot be mended yet, because one end lives and the
// other is away. There is a load for each entity that is away, which is the first of its IDs. Such
// a load is only for storing, and has no members: CutBorder(0) gives its edges.
func (d *Dock) Pending(b Border) ([]*Load, error) {
	w, ids := d.world, b.whole.IDs
	var parts []*borderPart
	byEnd := map[uint32]*borderPart{}
	for _, links := range b.links {
		for _, edge := range links.Edges {
			away, other := edge.Source, edge.Target
			if w.Alive(ids[away]) {
				away, other = other, away
			}
			if !w.Away(ids[away]) || !w.Alive(ids[other]) {
				continue
			}
			if byEnd[away] == nil {
				byEnd[away] = &borderPart{positions: map[uint32]uint32{away: 0}, former: []uint32{away}}
				parts = append(parts, byEnd[away])
			}
			byEnd[away].add(links, edge)
		}
	}
	var loads []*Load
	for _, p := range parts {
		l := &Load{Links: p.links}
		for _, n := range p.former {
			l.IDs = append(l.IDs, ids[n])
		}
		for _, links := range l.Links {
			slices.SortStableFunc(links.Edges, bySource)
		}
		if err := d.remember(l, 0, func(n uint32, c *core.Component) mem.Ptr { return b.whole.value(p.former[n], c) }); err != nil {
			return nil, err
		}
		loads = append(loads, l)
	}
	return loads, nil
}

// borderPart is some edges of a border, with their ends numbered afresh.
type borderPart struct {
	positions map[uint32]uint32 // by position in the border
	former    []uint32          // the reverse
	links     []Links
}

func (p *borderPart) add(of Links, edge Edge) {
	if n := len(p.links); n == 0 || p.links[n-1].Kind != of.Kind {
		p.links = append(p.links, Links{Kind: of.Kind, Data: of.Data})
	}
	last := &p.links[len(p.links)-1]
	last.Edges = append(last.Edges, Edge{Source: p.position(edge.Source), Target: p.position(edge.Target), Row: edge.Row})
}

func (p *borderPart) position(former uint32) uint32 {
	if _, known := p.positions[former]; !known {
		p.positions[former], p.former = uint32(len(p.former)), append(p.former, former)
	}
	return p.positions[former]
}
