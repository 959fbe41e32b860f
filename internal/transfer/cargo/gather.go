package cargo

import (
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// gatherer fills a batch from its copier's world.
type gatherer struct {
	*Copier
	GatherOptions
	op        string
	selection selection
	located   core.Located
	batch     Batch

	// tookChildren means that some members are there only as the children of others.
	tookChildren bool
	// patches compensates the members that lose an edge, such as the one to a spatial parent.
	patches []core.Patch
	// outsiders has, by entity index, the position in the batch's IDs of each outsider that is there.
	outsiders map[uint32]uint32
	dying     []Entity // scratch of Dependents
}

// Gather returns the batch of the trees under the roots. It is valid until Finish, which the caller must
// call even after an error, and the world must stay deferred until then. The caller may keep its IDs,
// whose capacity has room for as many again.
func (c *Copier) Gather(op string, roots []Entity, options *GatherOptions) (*Batch, error) {
	g := &c.gatherer
	g.op, g.GatherOptions = op, *options
	if err := g.gather(roots); err != nil {
		return nil, err
	}
	return &g.batch, nil
}

// Finish ends a Gather. It keeps the memory for the next, and drops what could keep a value alive.
func (c *Copier) Finish() {
	g, b := &c.gatherer, &c.gatherer.batch
	g.selection.reset()
	g.For, g.patches, g.outsiders = nil, nil, nil
	clear(b.Groups)
	clear(b.Keys)
	for n := range b.Relations {
		clear(b.Relations[n].Edges)
	}
	b.Places, b.Groups, b.Relations = nil, b.Groups[:0], b.Relations[:0]
	b.IDs, b.Captured, b.Keys, b.LeftBehind = nil, nil, b.Keys[:0], nil
	b.Dropped, b.NeedsCompensation = 0, false
}

func (g *gatherer) gather(roots []Entity) error {
	s, b := &g.selection, &g.batch
	if err := g.checkOptions(); err != nil {
		return err
	}
	if err := s.addTrees(g.op, g.Along, roots); err != nil {
		return err
	}
	g.tookChildren = false
	if g.Children && g.Along != g.world.ChildOf() {
		g.tookChildren = s.addChildren(g.Along)
	}
	b.source, b.Roots = s, len(roots)
	if err := g.addRows(); err != nil {
		return err
	}
	g.world.Lend(b.IDs)
	if err := g.addRelations(); err != nil {
		return err
	}
	if err := g.applyPatches(); err != nil {
		return err
	}
	g.countLeftComponents()
	if g.Keys {
		b.Keys = g.located.AppendKeys(b.Keys, g.world, s.members)
	}
	if len(g.policies) > 0 {
		if err := g.capture(); err != nil {
			return err
		}
	}
	if g.ExternalEdges {
		return g.addOutsiderValues(b, func(n uint32, c *core.Component) mem.Ptr { return c.Get(b.IDs[n]) })
	}
	return nil
}

// addRows fills the batch's IDs, Places and Groups.
func (g *gatherer) addRows() error {
	b := &g.batch
	n := len(g.selection.members)
	b.IDs = g.NewIDs(2 * n)[:n]
	g.world.Locate(&g.located, g.selection.members, b.IDs)
	b.Places = g.located.Places
	for _, group := range g.located.Groups {
		shape, err := g.shapeOf(group.Archetype, g.Components, group.First)
		if err != nil {
			return err
		}
		b.Groups = append(b.Groups, Group{Shape: shape, Columns: group.Columns})
	}
	return nil
}

// shapeOf returns what is taken from an archetype under an allow-list. An error names e.
func (g *gatherer) shapeOf(a *core.Archetype, allowed []string, e Entity) (shape *Shape, err error) {
	if allowed != nil || g.For != nil {
		return g.newShape(a, allowed, e)
	}
	shapes := &g.cache.shapes
	if g.Stored != nil {
		shapes = &g.cache.storedShapes
	}
	id, lasts := a.ID()
	if !lasts {
		return g.taggedShapeOf(a, e)
	}
	cached := entry(shapes, id)
	if *cached == nil {
		*cached, err = g.newShape(a, nil, e)
	}
	return *cached, err
}

// taggedShape is the key of the shape of an archetype with sparse tags.
type taggedShape struct {
	archetype *core.Archetype
	stored    bool
}

// taggedShapeOf is shapeOf for an archetype with sparse tags. There may be any number of those, so their cache has a bound.
func (g *gatherer) taggedShapeOf(a *core.Archetype, e Entity) (*Shape, error) {
	key := taggedShape{a, g.Stored != nil}
	if shape := g.cache.taggedShapes[key]; shape != nil {
		return shape, nil
	}
	shape, err := g.newShape(a, nil, e)
	if g.cache.taggedShapes == nil || len(g.cache.taggedShapes) >= maxDestinations {
		g.cache.taggedShapes = map[taggedShape]*Shape{}
	}
	g.cache.taggedShapes[key] = shape
	return shape, err
}

func (g *gatherer) newShape(a *core.Archetype, allowed []string, e Entity) (*Shape, error) {
	shape := NewShape(nil, nil)
	for _, c := range a.Components() {
		var copied *Kind
		if g.takesComponent(c, allowed) {
			kind, err := g.kindAt(e, &c.Kind)
			if err != nil {
				return nil, err
			}
			shape.Kinds = append(shape.Kinds, kind)
			if kind.Custom == nil {
				copied = kind
			}
		} else if c.Base() == nil && g.Stored == nil {
			shape.leftBehind = append(shape.leftBehind, c.Name())
		}
		if c.Type().Size > 0 {
			shape.Stored = append(shape.Stored, copied)
		}
	}
	return shape, nil
}

// kindAt is KindOf with an error that names e.
func (g *gatherer) kindAt(e Entity, k *core.Kind) (*Kind, error) {
	kind, err := g.KindOf(k)
	if err != nil {
		return nil, &core.Error{Op: g.op, Entity: e, Component: k.Name(), Err: err}
	}
	return kind, nil
}

// countLeft counts some values or edges of a type that the members have, and that are not taken.
func (g *gatherer) countLeft(name string, count int) {
	if count == 0 || g.Stored != nil {
		return
	}
	if g.batch.LeftBehind == nil {
		g.batch.LeftBehind = map[string]int{}
	}
	g.batch.LeftBehind[name] += count
}

func (g *gatherer) countLeftComponents() {
	b := &g.batch
	var sizes []int // by group
	for n := range b.Groups {
		for _, name := range b.Groups[n].Shape.leftBehind {
			if sizes == nil {
				sizes = b.groupSizes()
			}
			g.countLeft(name, sizes[n])
		}
	}
}

func (b *Batch) groupSizes() []int {
	sizes := make([]int, len(b.Groups))
	for _, place := range b.Places {
		sizes[place.Group]++
	}
	return sizes
}
