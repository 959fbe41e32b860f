package cargo

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/core"
	"github.com/orrery/orrery/internal/edge"
	"github.com/orrery/orrery/internal/mem"
)

// gatherer fills a dock's load.
type gatherer struct {
	*Dock
	op       string
	settings *Settings
	// patches is for the members that lose an edge that has a compensation.
	patches []core.Patch
	// outsiders finds, by entity index, those that a Border has added to the load.
	outsiders map[uint32]uint32
}

// Gather returns the load of the trees under the roots. It is valid until Finish,
// which the caller must call even after an error, and the world must stay deferred
// until then. The caller owns its IDs, whose capacity has room for as many again.
func (d *Dock) Gather(op string, roots []Entity, settings *Settings) (*Load, error) {
	if err := d.check(op, settings); err != nil {
		return nil, err
	}
	s, l := &d.selection, &d.load
	if err := s.gather(op, settings.Along, roots); err != nil {
		return nil, err
	}
	l.source, l.Roots, l.IDs = s, len(roots), d.newIDs(len(s.members))
	g := gatherer{Dock: d, op: op, settings: settings}
	flags, err := g.places()
	if err == nil {
		err = g.links(flags)
	}
	if err == nil && len(g.patches) > 0 {
		err = g.applyPatches()
	}
	if err == nil && len(d.policies) > 0 {
		err = g.customs()
	}
	if err == nil && settings.Border {
		err = d.remember(l, len(l.Places), func(n uint32, c *core.Component) mem.Ptr { return c.Get(l.IDs[n]) })
	}
	for n := 0; settings.Keys && core.HasKeys(flags) && n < len(l.Places); n++ {
		if key := d.world.Key(l.IDs[n]); key != "" {
			l.Keys = append(l.Keys, Key{uint32(n), key})
		}
	}
	return l, err
}

// newIDs returns n ids of the caller's own, with room for as many again.
func (d *Dock) newIDs(n int) []Entity {
	const block = 128
	if 2*n > len(d.spareIDs) {
		d.spareIDs = make([]Entity, max(2*n, block))
	}
	ids := d.spareIDs[: n : 2*n]
	if d.spareIDs = d.spareIDs[2*n:]; len(d.spareIDs) == 0 {
		d.spareIDs = nil // or it could keep a large block alive
	}
	return ids
}

// Finish ends a Gather. The load keeps its memory for the next.
func (d *Dock) Finish() {
	d.selection.reset()
	l := &d.load
	clear(l.Groups)
	for n := range l.Links {
		l.Links[n] = Links{Edges: l.Links[n].Edges[:0]}
	}
	l.IDs, l.Dropped, l.Severed, l.Customs, l.Keys = nil, 0, false, nil, nil
	l.Places, l.Groups, l.Links, d.tables = l.Places[:0], l.Groups[:0], l.Links[:0], d.tables[:0]
}

// places finds each member's row, and returns the union of their slot flags.
func (g *gatherer) places() (flags uint32, err error) {
	l, slots, members := &g.load, g.world.Index().Slots(), g.selection.members
	l.Places = slices.Grow(l.Places, len(members))[:len(members)]
	ids, places := l.IDs[:len(members)], l.Places
	var table, group uint32
	for n, i := range members {
		slot := &slots[i]
		if ids[n] = slot.ID(i); slot.Table != table {
			if group, err = g.groupOf(slot.Table, ids[n]); err != nil {
				return 0, err
			}
			table = slot.Table
		}
		places[n] = Place{Group: group, Row: slot.Row}
		flags |= slot.Flags
	}
	return flags, nil
}

// groupOf returns the group for a table, which holds e.
func (g *gatherer) groupOf(table uint32, e Entity) (uint32, error) {
	l := &g.load
	if int(table) >= len(g.groups) {
		g.groups = append(g.groups, make([]uint32, len(g.world.Tables())-len(g.groups))...)
	}
	if group := g.groups[table]; int(group) < len(g.tables) && g.tables[group] == table {
		return group, nil
	}
	t := g.world.Tables()[table]
	shape, err := g.shapeOf(t, e)
	if err != nil {
		return 0, err
	}
	_, columns := t.Stored()
	g.groups[table], g.tables, l.Groups = uint32(len(l.Groups)), append(g.tables, table), append(l.Groups, Group{shape, columns})
	return g.groups[table], nil
}

// shapeOf returns what is taken from the table, which holds e.
func (g *gatherer) shapeOf(t *core.Table, e Entity) (*Shape, error) {
	whole := g.settings.Components == nil && g.settings.For == nil
	cache := &g.shapes
	if g.settings.Stored != nil {
		cache = &g.storedShapes
	}
	if whole && t.ID() < len(*cache) && (*cache)[t.ID()] != nil {
		return (*cache)[t.ID()], nil
	}
	var kinds, stored []*Kind
	for _, c := range t.Components() {
		var kind *Kind
		if g.takesComponent(g.settings, c) {
			var err error
			if kind, err = g.kindAt(e, &c.Kind); err != nil {
				return nil, err
			}
			if kinds = append(kinds, kind); kind.Custom != nil {
				kind = nil
			}
		}
		if c.Type().Size > 0 {
			stored = append(stored, kind)
		}
	}
	shape := NewShape(kinds, stored)
	if whole {
		*cache = append(*cache, make([]*Shape, max(0, t.ID()+1-len(*cache)))...)
		(*cache)[t.ID()] = shape
	}
	return shape, nil
}

func (g *gatherer) kindAt(e Entity, k *core.Kind) (*Kind, error) {
	kind, err := g.KindOf(k)
	if err != nil {
		return nil, &core.Error{Op: g.op, Entity: e, Component: k.Name(), Err: err}
	}
	return kind, nil
}

func (g *gatherer) links(flags uint32) error {
	along := g.settings.Along
	if along != nil {
		if err := g.linksOf(along); err != nil {
			return err
		}
	}
	for r := range g.world.RelationsAt(flags) {
		if r != along {
			if err := g.linksOf(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// linksOf lists the edges of r among the members, and deals with those that leave.
func (g *gatherer) linksOf(r *core.Relation) error {
	l, s := &g.load, &g.selection
	taken, compensation, hasData := g.takesRelation(g.settings, r), r.Compensation(), r.Type().Size > 0
	if !taken && compensation == nil {
		return nil
	}
	l.Links = slices.Grow(l.Links, 1)
	links := &l.Links[:len(l.Links)+1][len(l.Links)]
	edges := links.Edges[:0]
	var severed []uint32
	var nodes []edge.Node
	if r.Rules()&core.Exclusive != 0 && taken && !hasData {
		nodes = r.Tree().Nodes()
	}
	for n, i := range s.members {
		if int(i) < len(nodes) {
			if target := nodes[i].Target; target == 0 {
				continue
			} else if place := s.places[target]; place != 0 {
				edges = append(edges, Edge{Source: uint32(n), Target: place - 1})
				continue
			}
		}
		for target := range r.Targets(i) {
			place := s.place(target)
			if g.settings.Border && (place < 0 || !taken) {
				l.Severed, place = l.Severed || compensation != nil, g.outsider(target)
			}
			if place >= 0 && taken {
				kept := Edge{Source: uint32(n), Target: uint32(place)}
				if hasData {
					kept.Row = r.Find(i, target)
				}
				edges = append(edges, kept)
				continue
			}
			if compensation != nil && !g.settings.Border {
				severed = append(severed, i)
			}
			if taken && (r != g.settings.Along || n >= l.Roots) {
				if l.Dropped++; g.settings.RefuseExternal {
					return &core.Error{Op: g.op, Entity: l.IDs[n], Component: r.Name(), Err: external(g.world.Index().At(target))}
				}
			}
		}
	}
	if g.settings.Border && taken {
		edges = g.appendIncoming(edges, r)
	}
	if len(severed) > 0 && g.takesComponent(g.settings, compensation.Needs) {
		g.patches = append(g.patches, compensation.Patches(severed)...)
	}
	if links.Edges = edges; len(edges) == 0 {
		return nil
	}
	kind, err := g.kindAt(l.IDs[edges[0].Source], &r.Kind)
	if err != nil {
		return err
	}
	links.Kind, links.Rules, links.Data = kind, r.Rules(), r.DataColumn()
	l.Links = l.Links[:len(l.Links)+1]
	return nil
}

func external(e Entity) error { return fmt.Errorf("%w: %v", ErrExternal, e) }

// applyPatches gives each patched member a group of its own, with a copy of its row.
func (g *gatherer) applyPatches() error {
	l := &g.load
	for rest := g.patches; len(rest) > 0; {
		e := rest[0].Entity
		values := map[*core.Component]mem.Ptr{}
		for _, c := range g.world.Tables()[g.world.Index().Find(e).Table].Components() {
			values[c] = c.Get(e)
		}
		for ; len(rest) > 0 && rest[0].Entity == e; rest = rest[1:] {
			values[rest[0].Component] = rest[0].Value
		}
		var components []*core.Component
		for c, value := range values {
			if !value.IsNil() {
				components = append(components, c)
			}
		}
		t := g.world.TableOf(components)
		shape, err := g.shapeOf(t, e)
		if err != nil {
			return err
		}
		group := Group{Shape: shape}
		stored, _ := t.Stored()
		for _, c := range stored {
			column := mem.NewColumn(c.Type(), 1)
			c.Type().Copy(column.At(0), values[c])
			group.Columns = append(group.Columns, column)
		}
		l.Places[g.selection.place(e.Index())] = Place{Group: uint32(len(l.Groups))}
		l.Groups = append(l.Groups, group)
	}
	return nil
}

// customs calls the capture functions: those of components, then those of edges.
func (g *gatherer) customs() error {
	l := &g.load
	for n, place := range l.Places {
		for _, kind := range l.Groups[place.Group].Shape.Kinds {
			if kind.Custom == nil {
				continue
			}
			at := slices.IndexFunc(l.Customs, func(c Customs) bool { return c.Kind == kind })
			if at < 0 {
				at, l.Customs = len(l.Customs), append(l.Customs, Customs{Kind: kind})
			}
			l.Customs[at].Members = append(l.Customs[at].Members, uint32(n))
		}
	}
	slices.SortFunc(l.Customs, func(a, b Customs) int { return cmp.Compare(a.Kind.Custom.Rank, b.Kind.Custom.Rank) })
	for n := range l.Customs {
		c := &l.Customs[n]
		component := g.world.FindComponent(c.Kind.Go)
		c.Values = mem.NewColumn(c.Kind.Type, len(c.Members))
		for row, member := range c.Members {
			e := l.IDs[member]
			if err := g.capture(c.Kind, Site{g.world, e, 0}, component.Get(e), c.Values.At(uint32(row))); err != nil {
				return err
			}
		}
	}
	for n := range l.Links {
		links := &l.Links[n]
		if links.Kind.Custom == nil {
			continue
		}
		captured := mem.NewColumn(links.Kind.Type, len(links.Edges))
		for row := range links.Edges {
			edge := &links.Edges[row]
			at := Site{g.world, l.IDs[edge.Source], l.IDs[edge.Target]}
			if err := g.capture(links.Kind, at, links.Data.At(edge.Row), captured.At(uint32(row))); err != nil {
				return err
			}
			edge.Row = uint32(row)
		}
		links.Data = captured
	}
	return nil
}

func (g *gatherer) capture(kind *Kind, at Site, value, captured mem.Ptr) error {
	return CallUser(g.op, kind, at, func() error { return kind.Custom.Capture(at, value, captured) })
}

// CallUser returns the error or the panic of a policy's function.
func CallUser(op string, kind *Kind, at Site, f func() error) (err error) {
	if panicked := at.World.Guard(func() { err = f() }); panicked != nil {
		err = panicked
	}
	if err != nil {
		return failure(op, at.Entity, kind, err)
	}
	return nil
}
