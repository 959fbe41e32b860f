package persist

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// Image is a copy of a world, with its values still in the order in which the world kept them. It is never written
// once it is made, and any goroutine may encode it, which puts them in the order of their entities.
type Image struct {
	copy   *core.Copy // of the ids, and of components
	living int
	keys   []core.Keyed
	// encoded has the clock, and the columns that had to be encoded at once.
	encoded    *change.Change
	components []copiedComponent
	relations  []copiedRelation
}

type copiedComponent struct {
	Layout
	count int
}

// copiedRelation has a target, or 0, and data for each slot.
type copiedRelation struct {
	Layout
	targets []uint32
	data    mem.Array
}

// Living returns how many entities there are.
func (m *Image) Living() int { return m.living }

// Change returns the change from an empty world.
func (m *Image) Change() *change.Change {
	c := &change.Change{Tick: m.encoded.Tick, Time: m.encoded.Time, Slots: m.copy.IDs.States(), Columns: slices.Clone(m.encoded.Columns)}
	for _, d := range m.drafts() {
		c.Columns = append(c.Columns, d.Column())
	}
	slices.SortFunc(c.Columns, func(a, b change.Column) int { return change.Compare(a.Type, b.Type) })
	return c
}

// Pieces returns the encoding of Change, without making that. It shares the image's memory.
func (m *Image) Pieces() change.Pieces {
	drafts := m.drafts()
	for n := range m.encoded.Columns {
		drafts = append(drafts, m.encoded.Columns[n].Draft())
	}
	slices.SortFunc(drafts, func(a, b *change.Draft) int { return change.Compare(a.Type, b.Type) })
	return change.Assemble(m.encoded.Tick, m.encoded.Time, m.copy.IDs, drafts)
}

// drafts encodes all that Freeze has only copied.
func (m *Image) drafts() []*change.Draft {
	drafts := m.componentDrafts()
	for _, r := range m.relations {
		d := change.EdgeDraft(r.Type, r.targets)
		var values []byte
		for i := 0; !r.Type.Schema.IsTag() && i < len(r.targets); i++ {
			if r.targets[i] != 0 {
				values = r.Encoder.AppendAll(values, r.data.At(uint32(i)), 1)
			}
		}
		d.Values = change.Pieces{values}
		drafts = append(drafts, d)
	}
	if len(m.keys) > 0 {
		d := change.NewDraft(change.KeyType(), len(m.keys))
		var values []byte
		byIndex := func(a, b core.Keyed) int { return cmp.Compare(a.Entity.Index(), b.Entity.Index()) }
		for _, keyed := range slices.SortedFunc(slices.Values(m.keys), byIndex) {
			d.AddRun(keyed.Entity.Index(), 1)
			values = wire.AppendString(values, keyed.Key)
		}
		d.Values = change.Pieces{values}
		drafts = append(drafts, d)
	}
	return drafts
}

// sharedRun is the size from which values that lie in order are not copied again.
const sharedRun = 16 << 10

// componentDraft is a component whose values are being put in order.
type componentDraft struct {
	copiedComponent // its count is of those still to come
	draft           *change.Draft
	values          []byte // those after the draft's
}

func (m *Image) componentDrafts() (drafts []*change.Draft) {
	all := make([]componentDraft, len(m.components))
	for n, c := range m.components {
		all[n] = componentDraft{copiedComponent: c, draft: change.NewDraft(c.Type, c.count)}
	}
	m.copy.EachRun(func(component int, first uint32, n int, values mem.Ptr) { all[component].add(first, n, values) })
	for _, g := range all {
		if len(g.values) > 0 {
			g.draft.Values = append(g.draft.Values, g.values)
		}
		drafts = append(drafts, g.draft)
	}
	return drafts
}

// add adds the values of n consecutive slots.
func (g *componentDraft) add(first uint32, n int, values mem.Ptr) {
	g.draft.AddRun(first, n)
	if size := n * g.Encoder.Raw(); size >= sharedRun {
		if len(g.values) > 0 {
			g.draft.Values, g.values = append(g.draft.Values, g.values), g.values[len(g.values):]
		}
		g.draft.Values = append(g.draft.Values, mem.Slice[byte](values, size))
	} else {
		if g.values == nil {
			g.values = make([]byte, 0, g.count*g.Type.Schema.Least())
		}
		g.values = g.Encoder.AppendAll(g.values, values, n)
	}
	g.count -= n
}

// ValuesOf returns a function that gives the bytes which an image has for a component or a resource, or nil. Those
// are valid until its next call. It may be used only while the world is as Freeze has left it.
func (c *Catalog) ValuesOf(m *Image) func(t *change.Type, index uint32) []byte {
	finders := map[*change.Type]func(uint32) []byte{}
	for _, column := range m.encoded.Columns {
		rows := &change.RowFinder{Column: column}
		finders[column.Type] = func(i uint32) []byte { return rows.Find(i).Values }
	}
	var scratch []byte
	for _, copied := range m.components {
		// These are encoded with no code of the game's, so the world gives the same bytes as the copy will.
		component := c.Find(copied.Type).Component()
		finders[copied.Type] = func(i uint32) []byte {
			value := component.At(i)
			if value.IsNil() {
				return nil
			}
			scratch = copied.Encoder.AppendAll(scratch[:0], value, 1)
			return scratch
		}
	}
	return func(t *change.Type, index uint32) []byte {
		if find := finders[t]; find != nil {
			return find(index)
		}
		return nil
	}
}
