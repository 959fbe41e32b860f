package persist

import (
	"bytes"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file finds out whether a world that has just been loaded is still what was stored. Migrations may have made it
// differ, and so may hooks and materializers, whose writes no watcher hears of.

// HasLayouts reports whether the world writes each of some stored types just as it was written, if it writes it at all.
func (c *Catalog) HasLayouts(stored []*change.Type) bool {
	for _, t := range stored {
		k := c.Find(t)
		if k == nil {
			continue
		}
		layout, err := c.LayoutOf(k)
		if err != nil || layout.Type.Encoded() != t.Encoded() {
			return false
		}
	}
	return true
}

// Holds reports whether the world has the values and edges of the change that Load has just filled it from, in the same
// layouts, and no others. Call it from Load's callback, when all changes of structure are still in the queue. It reads
// each value at most once, and copies none.
func (c *Catalog) Holds(whole *change.Change) (same bool) {
	held := 0
	for _, slot := range whole.Slots {
		if slot.Held() {
			held++
		}
	}
	if held != c.world.Index().Used() {
		return false
	}
	x := c.newEncoder("comparing")
	err := c.world.Guard(func() { same = x.holdsColumns(whole.Columns) })
	return same && err == nil && x.err == nil
}

func (x *encoder) holdsColumns(columns []change.Column) bool {
	unseen := len(columns)
	if unseen > 0 && columns[unseen-1].Type.Role == change.Key {
		unseen--
	}
	exposed := x.world.HooksRun() > 0 || slices.ContainsFunc(x.world.Kinds(), x.isMaterialized)
	for _, k := range x.world.Kinds() {
		if !x.hasColumn(k) || !hasValues(k) {
			continue
		}
		w := x.worldWriter(k)
		if w == nil {
			return false
		}
		at := slices.IndexFunc(columns, func(c change.Column) bool { return c.Type.Encoded() == w.Type.Encoded() })
		if at < 0 {
			return false
		}
		// Only the game's code can make a component of plain data differ from its bytes.
		intact := !exposed && k.Component() != nil && w.canWait()
		if !intact && !x.holdsColumn(w, k, columns[at]) {
			return false
		}
		unseen--
	}
	return unseen == 0
}

// isMaterialized reports whether the load has run a custom policy for a kind.
func (c *Catalog) isMaterialized(k *core.Kind) bool {
	custom, _ := c.custom(k)
	return custom != nil && hasValues(k)
}

func hasValues(k *core.Kind) bool {
	if roleOf(k) == change.Resource {
		return !k.ValueOf(0, 0).IsNil()
	}
	return k.InUse()
}

func (x *encoder) holdsColumn(w *columnWriter, k *core.Kind, stored change.Column) bool {
	switch roleOf(k) {
	case change.Component:
		return k.Component().Len() == len(stored.Indexes) && x.holdsComponent(w, k.Component(), stored)
	case change.Relation:
		return x.holdsEdges(w, k.Relation(), stored)
	}
	x.add(w, 0, 0, k.ValueOf(0, 0))
	return bytes.Equal(w.Values, stored.Values)
}

func (x *encoder) holdsComponent(w *columnWriter, c *core.Component, stored change.Column) bool {
	rest, size := stored.Values, w.codec.Raw()
	for _, i := range stored.Indexes {
		value := c.At(i)
		if value.IsNil() {
			return false
		}
		var encoded []byte
		if size != 0 && w.custom == nil {
			encoded = mem.Slice[byte](value, size)
		} else {
			w.reset()
			x.add(w, x.world.EntityAt(i), 0, value)
			encoded = w.Values
		}
		if !bytes.HasPrefix(rest, encoded) {
			return false
		}
		rest = rest[len(encoded):]
	}
	return len(rest) == 0
}

func (x *encoder) holdsEdges(w *columnWriter, r *core.Relation, stored change.Column) bool {
	n, rest := 0, stored.Values
	for source := range r.Holders {
		if r.Rules()&core.Exclusive != 0 && w.custom == nil && w.Type.Schema.IsTag() {
			if n == len(stored.Indexes) || stored.Indexes[n] != source.Index() || stored.Targets[n] != r.Target(source.Index()) {
				return false
			}
			n++
			continue
		}
		w.reset()
		x.addEdges(w, r, source)
		end := min(n+len(w.Indexes), len(stored.Indexes))
		if !slices.Equal(w.Indexes, stored.Indexes[n:end]) || !slices.Equal(w.Targets, stored.Targets[n:end]) || !bytes.HasPrefix(rest, w.Values) {
			return false
		}
		n, rest = end, rest[len(w.Values):]
	}
	return n == len(stored.Indexes) && len(rest) == 0
}
