package change

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/entity"
)

// State folds a log into one world: a change from an empty one, the base, and the changes since. It keeps
// only the latest state of each slot and value, so it costs what the world does.
type State struct {
	// Spliced is the bytes of all the values that it has built from splices.
	Spliced int64

	base    *Change
	slots   map[uint32]entity.SlotState
	columns map[columnKey]*columnState
}

type columnKey struct {
	role Role
	name string
}

// columnState is what has become of one type since the base.
type columnState struct {
	typ  *Type
	base RowFinder
	// rows has memory of its own, which patches write to.
	rows map[uint32]Row
	// edits has, by source, the edits of edges that are yet to be made to its row. They are made many at a
	// time, since that takes a pass over all the source's edges.
	edits map[uint32][]EdgeEdit
}

func newColumnState(base Column) *columnState {
	return &columnState{typ: base.Type, base: RowFinder{Column: base}, rows: map[uint32]Row{}}
}

func keyOf(t *Type) columnKey { return columnKey{t.Role, t.Name} }

// NewState returns the state that a change from an empty world leads to.
func NewState(whole *Change) *State {
	s := &State{base: new(*whole), slots: map[uint32]entity.SlotState{}, columns: map[columnKey]*columnState{}}
	for _, c := range whole.Columns {
		s.columns[keyOf(c.Type)] = newColumnState(c)
	}
	return s
}

// Apply adds a change. It fails if that has another layout for a type than the state has, or a patch
// that does not fit. The state is then of no use.
func (s *State) Apply(c *Change) error {
	s.base.Tick, s.base.Time = c.Tick, c.Time
	for _, slot := range c.Slots {
		s.slots[slot.ID.Index()] = slot
		for _, a := range s.columns {
			delete(a.rows, slot.ID.Index())
			delete(a.edits, slot.ID.Index())
		}
	}
	for _, column := range c.Columns {
		t := column.Type
		a := s.columns[keyOf(t)]
		if a == nil {
			a = newColumnState(Column{Type: t})
			s.columns[keyOf(t)] = a
		}
		if a.typ.encoded != t.encoded {
			return fmt.Errorf("%w: the %v %q changes its layout with no checkpoint between", wire.ErrDamaged, t.Role, t.Name)
		}
		for _, i := range column.Removed {
			a.rows[i] = Row{}
			delete(a.edits, i)
		}
		column.Rows(func(i uint32, row Row) {
			a.rows[i] = Row{row.Count, slices.Clone(row.Targets), slices.Clone(row.Values)}
			delete(a.edits, i)
		})
		if err := s.patch(a, &column); err != nil {
			return err
		}
	}
	return nil
}

// Row returns what an entity has of a type, in the state's layout. It is valid until the next Apply.
func (s *State) Row(t *Type, index uint32) Row {
	a := s.columns[keyOf(t)]
	if a == nil {
		return Row{}
	}
	s.makeEdits(a, index)
	row, _ := s.find(a, index)
	return row
}

// find returns a row without its waiting edits, and whether that has memory of its own.
func (s *State) find(a *columnState, index uint32) (row Row, owned bool) {
	row, owned = a.rows[index]
	if _, reset := s.slots[index]; owned || reset {
		return row, owned
	}
	return a.base.Find(index), false
}

// patch applies a column's patches.
func (s *State) patch(a *columnState, c *Column) error {
	if len(c.Patches.Indexes) == 0 {
		return nil
	}
	if c.Type.Role == Relation {
		s.noteEdits(a, c)
		return nil
	}
	edits, data := wire.NewReader(c.Patches.Edits), wire.NewReader(c.Patches.Data)
	for _, i := range c.Patches.Indexes {
		row, owned := s.find(a, i)
		switch {
		case row.Count == 0:
			edits.Damaged("there is no value to patch")
		case c.Type.fieldEnds == nil:
			row.Values = c.Type.applySplices(row.Values, edits, data)
			s.Spliced += int64(len(row.Values))
		case owned:
			c.Type.applyFields(row.Values, edits, data)
		default:
			row.Values = slices.Clone(row.Values)
			c.Type.applyFields(row.Values, edits, data)
		}
		if err := edits.Err(); err != nil {
			return fmt.Errorf("the %v %q of slot %d: %w", c.Type.Role, c.Type.Name, i, err)
		}
		a.rows[i] = row
	}
	return nil
}

// maxWaitingEdits is how many edits of one source may wait, which bounds their memory.
const maxWaitingEdits = 1 << 14

func (s *State) noteEdits(a *columnState, c *Column) {
	if a.edits == nil {
		a.edits = map[uint32][]EdgeEdit{}
	}
	for edit := range c.EdgeEdits() {
		edit.Value = slices.Clone(edit.Value)
		a.edits[edit.Source] = append(a.edits[edit.Source], edit)
		if len(a.edits[edit.Source]) == maxWaitingEdits {
			s.makeEdits(a, edit.Source)
		}
	}
}

func (s *State) makeEdits(a *columnState, source uint32) {
	if edits := a.edits[source]; edits != nil {
		row, _ := s.find(a, source)
		a.rows[source] = a.typ.editEdges(row, edits)
		delete(a.edits, source)
	}
}

// Whole returns the state as one change from an empty world, which it has checked.
func (s *State) Whole() (*Change, error) {
	whole := &Change{Tick: s.base.Tick, Time: s.base.Time}
	if err := s.mergeSlots(whole); err != nil {
		return nil, err
	}
	for _, a := range s.columns {
		if column := s.merge(a); len(column.Indexes) > 0 {
			whole.Columns = append(whole.Columns, column)
		}
	}
	slices.SortFunc(whole.Columns, func(a, b Column) int { return Compare(a.Type, b.Type) })
	return whole, whole.CheckWhole()
}

func (s *State) mergeSlots(whole *Change) error {
	later := slices.Sorted(maps.Keys(s.slots))
	if n := len(later); n > 0 && later[n-1] > 2*entity.MaxLimit-1 {
		return fmt.Errorf("%w: no world has a slot %d", wire.ErrDamaged, later[n-1])
	}
	for base := s.base.Slots; len(base)+len(later) > 0; {
		var slot entity.SlotState
		if len(later) == 0 || len(base) > 0 && base[0].ID.Index() < later[0] {
			slot, base = base[0], base[1:]
		} else {
			slot, later = s.slots[later[0]], later[1:]
			if len(base) > 0 && base[0].ID.Index() == slot.ID.Index() {
				base = base[1:]
			}
		}
		if !slot.Unused() {
			whole.Slots = entity.AppendState(whole.Slots, slot)
		}
	}
	return nil
}

func (s *State) merge(a *columnState) Column {
	for source := range a.edits {
		s.makeEdits(a, source)
	}
	if len(s.slots)+len(a.rows) == 0 {
		return a.base.Column
	}
	column, later := Column{Type: a.typ}, slices.Sorted(maps.Keys(a.rows))
	a.base.Rows(func(i uint32, row Row) {
		for ; len(later) > 0 && later[0] < i; later = later[1:] {
			column.AppendRow(later[0], a.rows[later[0]])
		}
		if _, reset := s.slots[i]; !reset && (len(later) == 0 || later[0] != i) {
			column.AppendRow(i, row)
		}
	})
	for _, i := range later {
		column.AppendRow(i, a.rows[i])
	}
	return column
}
