package persist

import (
	"slices"

	"github.com/orrery/orrery/internal/cargo"
	"github.com/orrery/orrery/internal/mem"
)

// arrange sorts the members into groups by their components, and gives each a row. It
// returns the column of each input in each group.
func (r *reading) arrange(inputs []input) [][]*mem.Column {
	// A set of inputs is a node of a tree: its parent's set, and one more.
	type set struct {
		parent, input int
		// child is this set with the input being looked at, if childFor says so.
		child, childFor int
		group           uint32 // one more than its position in the load, or 0
	}
	sets, places := []set{{}}, make([]cargo.Place, len(r.load.IDs))
	for k, in := range inputs {
		for _, i := range in.Indexes {
			at := &places[r.members[i]].Group
			if parent := &sets[*at]; parent.childFor != k+1 {
				parent.child, parent.childFor = len(sets), k+1
				sets = append(sets, set{parent: int(*at), input: k})
			}
			*at = uint32(sets[*at].child)
		}
	}

	var used, rows []int // by group
	for n := range places {
		s := &sets[places[n].Group]
		if s.group == 0 {
			used, rows = append(used, int(places[n].Group)), append(rows, 0)
			s.group = uint32(len(used))
		}
		places[n] = cargo.Place{Group: s.group - 1, Row: uint32(rows[s.group-1])}
		rows[s.group-1]++
	}

	columns := make([][]*mem.Column, len(inputs))
	for k := range columns {
		columns[k] = make([]*mem.Column, len(used))
	}
	for g, at := range used {
		var kinds, stored []*cargo.Kind
		var group cargo.Group
		for ; at != 0; at = sets[at].parent {
			kind := inputs[sets[at].input].kind
			if kinds = append(kinds, kind); kind.Custom != nil {
				continue
			}
			column := mem.NewColumn(kind.Type, rows[g])
			if columns[sets[at].input][g] = column; kind.Type.Size > 0 {
				stored, group.Columns = append(stored, kind), append(group.Columns, column)
			}
		}
		slices.Reverse(kinds)
		group.Shape = r.shapeOf(kinds, stored)
		r.load.Groups = append(r.load.Groups, group)
	}
	r.load.Places = places
	return columns
}

// shapeTree finds a shape by its kinds, so that the parcels of like trees share their route into the world.
type shapeTree struct {
	shape *cargo.Shape
	more  map[*cargo.Kind]*shapeTree
}

func (r *reading) shapeOf(kinds, stored []*cargo.Kind) *cargo.Shape {
	if r.load.Verbatim { // its kinds are its own
		return cargo.NewShape(kinds, stored)
	}
	at := &r.shapes
	for _, kind := range kinds {
		next := at.more[kind]
		if next == nil {
			if next = new(shapeTree); at.more == nil {
				at.more = map[*cargo.Kind]*shapeTree{}
			}
			at.more[kind] = next
		}
		at = next
	}
	if at.shape == nil {
		at.shape = cargo.NewShape(kinds, stored)
	}
	return at.shape
}
