package replicator

import "github.com/orrery/orrery/internal/world/mem"

// missed has, by page, what the frames that a viewer has not been sent would have had. Only what those frames would
// have told the player goes into it, so they learn nothing about hidden entities by reading slowly.
type missed map[uint32]*debt

// debt is what a player must be told of a page to be up to date.
type debt struct {
	at uint32
	// gone has the entities that they have and must lose. born has those that they see and must be sent whole.
	gone, born uint64
	// rows has, by column, the rows of other entities that must be sent whole, or be lost.
	rows []uint64
}

func (d *debt) rowsOf(c *column) uint64 {
	if c.number < len(d.rows) {
		return d.rows[c.number]
	}
	return 0
}

func (m missed) debtAt(at uint32) *debt {
	if m[at] == nil {
		m[at] = &debt{at: at}
	}
	return m[at]
}

// addEntities notes that some entities of a page have left the player's view, and that some have then come into it.
func (m missed) addEntities(at uint32, left, entered uint64) {
	if left|entered == 0 {
		return
	}
	d := m.debtAt(at)
	d.gone |= left &^ d.born
	d.born = d.born&^left | entered
	for n := range d.rows {
		d.rows[n] &^= left
	}
}

// addRows notes that some rows of entities that the player sees have changed for them.
func (m missed) addRows(c *column, at uint32, slots uint64) {
	if slots == 0 {
		return
	}
	d := m.debtAt(at)
	d.rows = mem.Extend(d.rows, c.number+1)
	d.rows[c.number] |= slots
}
