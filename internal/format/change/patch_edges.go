package change

import (
	"iter"
	"math"

	"github.com/orrery/orrery/internal/value/wire"
)

// EdgeAction is what has become of an edge. The numbers are stored.
type EdgeAction uint8

// The actions. Each can be made to any edges, and to make a list of them twice changes nothing more. That lets a
// record follow a checkpoint which has some of its edits already, as one that is taken during a load may.
const (
	Unlinked  EdgeAction = iota // the edge is gone, if it was there
	Linked                      // it is the source's newest, whether or not it was there
	Rewritten                   // it has a new value and keeps its place. If it was not there, this is Linked

	actionBits = 2
)

// EdgeEdit is a patch of one edge.
type EdgeEdit struct {
	Source, Target uint32
	Action         EdgeAction
	Value          []byte // none if it is Unlinked
}

// AddEdge appends an edit of a source that is not before the last.
func (p *Patches) AddEdge(e EdgeEdit) {
	offset := int64(e.Target) - int64(e.Source)
	p.Indexes = append(p.Indexes, e.Source)
	p.Edits = wire.AppendUvarint(p.Edits, uint64(offset<<1^offset>>63)<<actionBits|uint64(e.Action))
	p.Data = append(p.Data, e.Value...)
}

func (t *Type) readEdgeEdit(source uint32, edits, data *wire.Reader) EdgeEdit {
	head := edits.Uvarint()
	action, zigzag := EdgeAction(head&(1<<actionBits-1)), head>>actionBits
	target := int64(source) + (int64(zigzag>>1) ^ -int64(zigzag&1))
	if action > Rewritten || target <= 0 || target > math.MaxUint32 {
		edits.Damaged("an edit of an edge has the action %d and the target %d", action, target)
	}
	rest := data.Rest()
	if action != Unlinked {
		t.Schema.Skip(data, 1)
	}
	return EdgeEdit{source, uint32(target), action, rest[:len(rest)-data.Len()]}
}

// EdgeEdits yields the patches of a relation, in the order in which they are made.
func (c *Column) EdgeEdits() iter.Seq[EdgeEdit] {
	return func(yield func(EdgeEdit) bool) {
		edits, data := wire.NewReader(c.Patches.Edits), wire.NewReader(c.Patches.Data)
		for _, source := range c.Patches.Indexes {
			if !yield(c.Type.readEdgeEdit(source, edits, data)) {
				return
			}
		}
	}
}

// editEdges returns the edges of a source after some edits, in new memory.
func (t *Type) editEdges(before Row, edits []EdgeEdit) (after Row) {
	// outcome is what all the edits do to one edge. at is the edit that decides its place.
	type outcome struct {
		action EdgeAction
		at     int
		value  []byte
	}
	outcomes := make(map[uint32]outcome, len(edits))
	for n, e := range edits {
		last, edited := outcomes[e.Target]
		switch {
		case !edited || e.Action != Rewritten:
			outcomes[e.Target] = outcome{e.Action, n, e.Value}
		case last.action == Unlinked:
			outcomes[e.Target] = outcome{Linked, n, e.Value}
		default:
			outcomes[e.Target] = outcome{last.action, last.at, e.Value}
		}
	}
	add := func(target uint32, value []byte) {
		after = Row{after.Count + 1, append(after.Targets, target), append(after.Values, value...)}
	}
	values := wire.NewReader(before.Values)
	for _, target := range before.Targets {
		start := values.Offset()
		t.Schema.Skip(values, 1)
		o, edited := outcomes[target]
		if !edited {
			add(target, before.Values[start:values.Offset()])
		} else if o.action == Rewritten {
			add(target, o.value)
			delete(outcomes, target)
		}
	}
	for n, e := range edits {
		if o := outcomes[e.Target]; o.action != Unlinked && o.at == n {
			add(e.Target, o.value)
		}
	}
	return after
}
