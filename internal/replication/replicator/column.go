package replicator

import (
	"bytes"
	"math/bits"
	"slices"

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

// pageChanges is what has happened to the rows of a page in this frame.
type pageChanges struct {
	// firstPatch and firstFormer are where the page's items start in the column's patches and formers.
	firstPatch, firstFormer uint32
	// In this frame a row in changed has been written and has a patch, and one in toggled has come or gone. One in
	// remembered has a former. One in maskable may differ for some players in another way than by its patch.
	// The patch of one in edited is an edit, which not every client can read.
	changed, toggled, remembered, maskable, edited uint64
}

// chunks is a list of byte strings that lie end to end.
type chunks struct {
	data []byte
	ends []uint32
}

// end makes an item of what has been appended to data since the last.
func (c *chunks) end() { c.ends = append(c.ends, uint32(len(c.data))) }

// run returns the items from first to last.
func (c *chunks) run(first, last int) []byte {
	if first == 0 {
		return c.data[:c.ends[last]]
	}
	return c.data[c.ends[first-1]:c.ends[last]]
}

func (c *chunks) reset() { c.data, c.ends = emptied(c.data), emptied(c.ends) }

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
	if l := c.makeList(row); l != nil {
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
	cp := c.pageAt(at)
	if cp == nil {
		return
	}
	c.planner.catchUp.preserve(c, at, slots)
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

// roll forgets the last frame's changes.
func (c *column) roll() {
	for _, cp := range c.dirty {
		*cp.pageChanges, cp.pageChanges = pageChanges{}, &c.unchanged
		if cp.has == 0 {
			c.pages[cp.at] = nil
		}
	}
	for _, l := range c.dirtyLists {
		l.roll()
	}
	c.dirtyLists = nil
	clear(c.dirty)
	c.dirty = emptied(c.dirty)
	if c.dirty == nil {
		c.changes = nil
	}
	c.patches.reset()
	c.formers.reset()
}

// markDirty comes before the changes of a page are written.
func (c *column) markDirty(cp *columnPage) {
	if cp.pageChanges != &c.unchanged {
		return
	}
	if len(c.changes) == len(c.dirty) {
		c.changes = append(c.changes, new(pageChanges))
	}
	cp.pageChanges, c.dirty = c.changes[len(c.dirty)], append(c.dirty, cp)
}

// markMaskable notes that some rows of a page may have changed for some players, though they have no patch.
func (c *column) markMaskable(cp *columnPage, slots uint64) {
	c.markDirty(cp)
	cp.maskable |= slots
	c.planner.markChanged(c.planner.pages[cp.at], slots)
}

// update brings the rows that have been touched up to date.
func (c *column) update() {
	p := c.planner
	if c.resource != nil {
		c.Touched.Add(0) // a resource has no feed
	}
	for at, slots := range wordsOf(&c.Touched) {
		pg := p.pageOf(at << 6)
		if pg == nil || slots&pg.tracked == 0 {
			continue
		}
		slots &= pg.tracked
		p.work += bits.OnesCount64(slots)
		p.catchUp.preserve(c, at, slots)
		c.updatePage(pg, slots)
	}
	c.Touched.Clear()
}

func (c *column) updatePage(pg *page, slots uint64) {
	firstPatch, firstFormer := len(c.patches.ends), len(c.formers.ends)
	if cp := c.pageAt(pg.at); c.inPlace && cp != nil {
		slots = c.patchInPlace(cp, slots)
	}
	for i := range each(pg.at, slots) {
		if l := c.listOf(i); l == nil || !c.updateList(l, pg, i) {
			c.store(pg, i, c.encode(pg, i))
		}
	}
	if cp := c.pageAt(pg.at); cp != nil && cp.changed|cp.toggled != 0 {
		cp.firstPatch, cp.firstFormer = uint32(firstPatch), uint32(firstFormer)
		c.planner.markChanged(pg, cp.changed|cp.toggled)
	}
}

// patchInPlace updates those of some rows that have neither come nor gone, and returns the others.
func (c *column) patchInPlace(cp *columnPage, slots uint64) (others uint64) {
	size, end, ends := c.layout.size, len(c.patches.data), c.patches.ends
	out := slices.Grow(c.patches.data, 64*(1+size+protocol.PatchSlack))
	out = out[:cap(out)]
	var changed uint64
	var last uint32
	for rest := slots & cp.has; rest != 0; rest &= rest - 1 {
		i := lowest(cp.at, rest)
		value := c.component.At(i)
		if value.IsNil() {
			continue
		}
		slots &^= rest & -rest
		old, row := cp.data[rank(cp.has, i)*size:][:size], mem.Slice[byte](value, size)
		if n := c.PutPatch(out[end+1:], old, row); n > 1 {
			out[end] = byte(i - last)
			end, changed, last = end+1+n, changed|rest&-rest, i
			ends = append(ends, uint32(end))
			copy(old, row)
		}
	}
	c.patches = chunks{out[:end], ends}
	if changed != 0 {
		c.markDirty(cp)
		cp.changed = changed
	}
	return slots
}

// store gives a slot a row, or none for nil. The calls for a page are in the order of the slots.
func (c *column) store(pg *page, i uint32, row []byte) {
	old := c.row(i)
	if (old == nil) == (row == nil) && bytes.Equal(old, row) {
		if l := c.listOf(i); l != nil {
			l.stale = false
		}
		return
	}
	cp := c.ensurePage(pg.at)
	c.markDirty(cp)
	if old == nil || row == nil {
		cp.toggled |= bitOf(i)
	} else {
		c.patch(cp, i, old, row)
	}
	// A row that may be masked or replaced for some player is compared with the old one for each.
	differs := (cp.changed|cp.toggled)&bitOf(i) != 0
	personal := c.refers || c.standsIn || cp.edited&bitOf(i) != 0 || c.posed && (pg.now.loose|pg.before.loose)&bitOf(i) != 0
	if differs && old != nil && personal {
		c.formers.data = append(c.formers.data, old...)
		c.formers.end()
		cp.remembered |= bitOf(i)
	}
	if c.refers && differs && !c.reindex(i, old, row) {
		cp.maskable |= bitOf(i)
	}
	c.put(cp, i, row)
}

// patch adds the patch from a row to its new value, unless they are the same once they are quantised.
func (c *column) patch(cp *columnPage, i uint32, old, row []byte) {
	start, gap := len(c.patches.data), int(i&63)+1-bits.Len64(cp.changed)
	data, differs := c.appendChange(append(c.patches.data, byte(gap)), old, row, true)
	if !differs {
		c.patches.data = data[:start]
		return
	}
	c.patches.data = data
	c.patches.end()
	cp.changed |= bitOf(i)
	if c.editable && c.IsEdit(data[start+1:]) {
		cp.edited |= bitOf(i)
	}
}

// appendChange appends what takes a player from an old row, or from none for nil, to another. If they
// would see no difference it appends nothing, and reports so. With edits, it may append an edit.
func (c *column) appendChange(dst, old, row []byte, edits bool) (_ []byte, differs bool) {
	switch {
	case edits && c.editable && old != nil:
		return c.planner.differ.AppendRow(dst, c.Type, old, row)
	case c.relation == nil:
		dst, differs = c.AppendPatch(dst, old, row)
		return dst, differs || old == nil
	case bytes.Equal(old, row):
		return dst, false
	}
	return append(dst, row...), true
}
