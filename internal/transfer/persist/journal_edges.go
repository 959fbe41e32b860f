package persist

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
)

// fewEdges is how many edges a source may have and still be logged whole.
const fewEdges = 4

// edgeChanges has the edges of one relation that have changed since the last cut, so that a cut costs what
// has changed however many edges a source has. A nil one can patch nothing.
type edgeChanges struct {
	relation *core.Relation
	// sources has each source with a change, and whole those whose changes are not all in list.
	sources *bitset.Set
	whole   bitset.Set
	// list may have an edge many times, unless compact is set. It is compacted when it reaches limit.
	list    []edgeChange
	compact bool
	limit   int
	// links counts the edges that have been made.
	links uint64
	value []byte // scratch
}

type edgeChange struct {
	source, target uint32
	// linked is the value of links once the edge was made, or 0 for another change.
	linked uint64
}

func (c *edgeChanges) note(news core.Change) {
	source := news.Entity.Index()
	c.sources.Add(source)
	if news.Target == 0 || c.whole.Has(source) || c.relation.TargetCount(source) <= fewEdges {
		c.whole.Add(source)
		return
	}
	changed := edgeChange{source: source, target: news.Target}
	if news.Event == core.Added {
		c.links++
		changed.linked = c.links
	}
	c.list, c.compact = append(c.list, changed), false
	if len(c.list) >= max(c.limit, reusedValues) {
		c.compactList()
		c.limit = 2 * len(c.list)
	}
}

// compactList leaves each edge once. It orders them by source, and then puts those that have been made last, oldest first.
func (c *edgeChanges) compactList() {
	slices.SortFunc(c.list, func(a, b edgeChange) int {
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.target, b.target), cmp.Compare(b.linked, a.linked))
	})
	c.list = slices.CompactFunc(c.list, func(a, b edgeChange) bool { return a.source == b.source && a.target == b.target })
	slices.SortFunc(c.list, func(a, b edgeChange) int {
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.linked, b.linked), cmp.Compare(a.target, b.target))
	})
	c.compact = true
}

// of returns the edges of a source that have changed.
func (c *edgeChanges) of(source uint32) []edgeChange {
	if !c.compact {
		c.compactList()
	}
	first, _ := slices.BinarySearchFunc(c.list, source, func(e edgeChange, source uint32) int { return cmp.Compare(e.source, source) })
	end := first
	for end < len(c.list) && c.list[end].source == source {
		end++
	}
	return c.list[first:end]
}

// canPatch reports whether a source's changes are known, and are fewer than its edges.
func (c *edgeChanges) canPatch(source uint32) bool {
	return c != nil && !c.whole.Has(source) && len(c.of(source)) < c.relation.TargetCount(source)
}

// addPatches adds an edit for each edge of e that has changed.
func (c *edgeChanges) addPatches(x *encoder, w *columnWriter, e Entity) {
	for _, changed := range c.of(e.Index()) {
		edit := change.EdgeEdit{Source: changed.source, Target: changed.target, Action: change.Unlinked}
		if data := c.relation.Data(changed.source, changed.target); !data.IsNil() {
			c.value = x.appendValue(c.value[:0], w, e, x.world.EntityAt(changed.target), data)
			edit.Action, edit.Value = change.Rewritten, c.value
			if changed.linked != 0 {
				edit.Action = change.Linked
			}
		}
		w.Patches.AddEdge(edit)
	}
}

func (c *edgeChanges) reset() {
	if c == nil {
		return
	}
	c.whole.Clear()
	if cap(c.list) > reusedValues {
		c.list = nil
	}
	c.list, c.limit = c.list[:0], 0
}
