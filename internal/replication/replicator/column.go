package replicator

import (
	"math/bits"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// column is one replicated type: its rows as players have them, and this frame's changes. A row is a
// value's encoding or, for a relation, all of a source's edges as a frame has them. Only tracked entities have rows.
type column struct {
	*rules.ReplicatedType
	planner *Planner
	number  int // its position in Planner.stored
	// At most one of these is set, and none for keys.
	component *core.Component
	relation  *core.Relation
	resource  *core.Resource
	core.Watcher

	// rule is nil unless only some of an entity's viewers get the component.
	rule *rule
	// refers means that rows can name entities, and hasFields that they can do so in another way than as the target of
	// an edge. If values have a fixed size, entityOffsets says where.
	refers, hasFields bool
	entityOffsets     []int
	// posed means that a row says where an entity is relative to its parent. A player who sees the entity
	// detached gets the row of standIn in its place, or none if that is nil.
	posed   bool
	standIn *column
	// standsIn is set in such a column, which is sent only through the other.
	standsIn bool
	// inPlace means that a row is the start of a component's memory, names no entity, and is exact.
	inPlace bool
	// editable means that a change may be sent as an edit to some elements or edges.
	editable bool

	layout layout
	pages  []*columnPage // nil where there is no row
	// lists has, by slot, the sources whose edges are in a list. Their rows are placeholders. It is nil if there can be none.
	lists map[uint32]*edgeList
	// dirtyLists has those that have anything to forget before the next frame, perhaps more than once.
	dirtyLists []*edgeList
	// dirty has the pages that have a change in this frame.
	dirty []*columnPage
	// changes has room for theirs. Its items stay where they are when it grows.
	changes   []*pageChanges
	unchanged pageChanges
	// patches has the encoded change of each changed row, in order, each after one byte. Within a page that
	// byte is the gap from the row before, as in a frame, so that a run of patches can be copied at once.
	patches chunks
	// formers has what some of the rows that have changed or gone were in the last frame.
	formers chunks
	// buffers hold an unpacked row each: an older and a newer one.
	buffers [2][]byte
}

// columnPage is a column's part in a page of slots.
type columnPage struct {
	rows
	at uint32
	// pageChanges is the column's unchanged, which nobody writes, unless the page is in dirty.
	*pageChanges
}

func (p *Planner) newColumn(r *rules.ReplicatedType) *column {
	c := &column{ReplicatedType: r, planner: p, number: len(p.stored), layout: layoutOf(r.Schema.FixedSize())}
	c.hasFields, c.editable = r.Schema.HasEntities(), r.Editable()
	c.refers = c.hasFields || r.Kind == protocol.KindRelation
	if size, fixed := r.Schema.FixedSize(); fixed && c.hasFields {
		c.entityOffsets = r.Schema.Entities(wire.NewReader(make([]byte, size)))
	}
	p.stored = append(p.stored, c)
	return c
}

// watch subscribes a column to its type's changes.
func (c *column) watch() {
	p, w := c.planner, c.planner.world
	switch c.Kind {
	case protocol.KindComponent:
		c.component = w.FindComponent(c.Go)
		c.component.Watch(&c.Watcher)
		c.component.Watch(&p.presence)
		c.inPlace = c.Encoder.InPlace() && !c.refers && c.Exact()
	case protocol.KindRelation:
		c.relation, c.layout = w.FindRelation(c.Go), layout{form: varied}
		if c.relation.Rules()&core.Exclusive != 0 || c.hasFields {
			c.relation.Watch(&c.Watcher)
		} else {
			c.lists = map[uint32]*edgeList{}
			c.relation.Watch(&core.Watcher{Notify: c.hear})
		}
		p.relations = append(p.relations, c)
	case protocol.KindResource:
		c.resource = w.RegisterResource(c.Go, "")
	default:
		w.WatchKeys(&c.Watcher)
	}
	if c.inPlace {
		c.layout.form = flat
	}
}

// pageAt returns a page of the column, or nil.
func (c *column) pageAt(at uint32) *columnPage {
	if int(at) < len(c.pages) {
		return c.pages[at]
	}
	return nil
}

func (c *column) ensurePage(at uint32) *columnPage {
	c.pages = mem.Extend(c.pages, int(at)+1)
	if c.pages[at] == nil {
		c.pages[at] = &columnPage{at: at, pageChanges: &c.unchanged}
	}
	return c.pages[at]
}

// row returns the row of a slot, or nil.
func (c *column) row(i uint32) []byte {
	if l := c.listOf(i); l != nil {
		return l.row(&c.buffers[1], false)
	}
	if cp := c.pageAt(i >> 6); cp != nil {
		return cp.get(&c.layout, i, &c.buffers[1])
	}
	return nil
}

// former returns the row that a slot had in the last frame, or nil. The row must be of a kind that is remembered.
func (c *column) former(i uint32) []byte {
	switch cp := c.pageAt(i >> 6); {
	case cp == nil || cp.toggled&cp.has&bitOf(i) != 0:
		return nil
	case cp.remembered&bitOf(i) != 0:
		n := int(cp.firstFormer) + rank(cp.remembered, i)
		return c.formers.run(n, n)
	case c.listOf(i) != nil:
		return c.listOf(i).row(&c.buffers[0], true)
	default:
		return cp.get(&c.layout, i, &c.buffers[0])
	}
}

// put gives a slot of a page a row, or none for nil.
func (c *column) put(cp *columnPage, i uint32, row []byte) {
	if len(c.lists) > 0 {
		delete(c.lists, i)
	}
	l := c.makeList(row)
	if l != nil {
		c.lists[i], row = l, row[:1]
	}
	if row == nil {
		cp.remove(&c.layout, i)
	} else {
		cp.put(&c.layout, i, row)
	}
}

// size returns about how many bytes the rows of some slots of a page have.
func (c *column) size(cp *columnPage, slots uint64) int {
	size := cp.size(&c.layout, slots)
	for ; len(c.lists) > 0 && slots != 0; slots &= slots - 1 {
		if l := c.lists[lowest(cp.at, slots)]; l != nil {
			size += l.size
		}
	}
	return size
}

// encode returns the row that a shown entity, or the world for slot 0, should have. It is nil if there is none, and
// good until the next call.
func (c *column) encode(pg *page, i uint32) []byte {
	p, e := c.planner, pg.now.id(i)
	if e == 0 && (i != 0 || c.resource == nil) || e != 0 && c.resource != nil {
		return nil
	}
	var value mem.Ptr
	switch {
	case c.standsIn:
		value = p.poses.standInValue(c, pg, e)
	case c.component != nil:
		value = c.component.At(i)
	case c.resource != nil:
		value = c.resource.Get()
	case c.relation != nil:
		return c.encodeEdges(e)
	case p.world.Key(e) != "":
		p.scratch = wire.AppendString(p.scratch[:0], p.world.Key(e))
		return p.scratch
	}
	if value.IsNil() {
		return nil
	}
	row, err := c.Encoder.Append(p.scratch[:0], value)
	return c.encoded(e, row, err)
}

func (c *column) encodeEdges(source Entity) []byte {
	count := c.relation.TargetCount(source.Index())
	if count == 0 {
		return nil
	}
	row := wire.AppendCount(c.planner.scratch[:0], count)
	var err error
	for target, data := range c.relation.Edges(source) {
		row, err = c.Encoder.Append(wire.AppendUvarint(row, uint64(target)), data)
		if err != nil {
			break
		}
	}
	return c.encoded(source, row, err)
}

// encoded returns a row that has been written in the planner's scratch, or nil if that has failed.
func (c *column) encoded(e Entity, row []byte, err error) []byte {
	if err != nil {
		c.planner.report(&core.Error{Op: "replicating", Entity: e, Component: c.Name, Err: err})
		return nil
	}
	c.planner.scratch = row
	return row
}

// load adds the rows of some entities that nobody has seen until now.
func (c *column) load(pg *page, slots uint64) {
	switch {
	case c.standsIn:
		slots &= pg.now.loose
	case c.resource != nil && pg.at != 0:
		return
	}
	var cp *columnPage
	for i := range each(pg.at, slots) {
		row := c.encode(pg, i)
		if row == nil {
			continue
		}
		cp = c.ensurePage(pg.at)
		c.put(cp, i, row)
		cp.reserve(bits.OnesCount64(slots>>(i&63)) - 1)
		c.index(i, row)
		c.planner.work += costOf(1, len(row))
	}
	if cp != nil {
		cp.trim()
	}
}

// drop removes the rows of some entities that nobody sees. It comes between two frames.
func (c *column) drop(at uint32, slots uint64) {
	// A catch-up must also remember that a slot had no row, as one may be loaded for it later.
	c.planner.catchUp.preserve(c, at, slots)
	cp := c.pageAt(at)
	if cp == nil {
		return
	}
	for i := range each(at, slots&cp.has) {
		if c.hasFields {
			c.unindex(i, c.row(i))
		}
		c.put(cp, i, nil)
		c.planner.work++
	}
	if cp.has == 0 {
		c.pages[at] = nil
	} else if cap(cp.data) > 2*len(cp.data) {
		cp.trim()
	}
}
