package replicator

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file brings a column up to date for a frame, and encodes each of its changes once for all viewers.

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
		l := c.listOf(i)
		if l == nil || !c.updateList(l, pg, i) {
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
