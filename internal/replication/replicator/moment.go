package replicator

import "github.com/orrery/orrery/internal/world/bitset"

// moment is the world as one player may see it in one frame: this one, the last, or the one in which their catch-up began.
type moment interface {
	// sees takes any id, which may come from a field. The others take the slot of an entity that the player sees.
	sees(e Entity) bool
	admits(r *rule, i uint32) bool
	isLoose(i uint32) bool
	has(c *column, i uint32) bool
	// row returns a row as it is stored, or nil. It is good until the next call for that column.
	row(c *column, i uint32) []byte
}

// asSent returns a row of an entity that the player sees as that player is to have it, or nil if they are to have none.
func (c *column) asSent(m moment, i uint32) []byte {
	if c.rule != nil && !m.admits(c.rule, i) {
		return nil
	}
	from := c
	if c.posed && c.planner.poses.isDetached(m, i) {
		from = c.standIn
	}
	if from == nil {
		return nil
	}
	row := m.row(from, i)
	if row != nil && c.refers {
		return c.masked(row, m)
	}
	return row
}

// liveMoment is the moment of this frame or of the last.
type liveMoment struct {
	planner *Planner
	view    *view
	isLast  bool
	// asked, unless it is nil, collects the entities about which another view might have given another answer.
	asked *bitset.Set
}

func (m *liveMoment) state(pg *page) *pageState {
	if m.isLast {
		return &pg.before
	}
	return &pg.now
}

func (m *liveMoment) sees(e Entity) bool {
	i := e.Index()
	pg := m.planner.pageOf(i)
	switch {
	case e == 0 || pg == nil || m.state(pg).id(i) != e:
		return false
	case m.state(pg).guarded&bitOf(i) == 0:
		return true
	}
	pn := m.view.paneAt(m.findPane(i))
	if m.isLast {
		return pn.passed&bitOf(i) != 0
	}
	return pn.passes&bitOf(i) != 0
}

func (m *liveMoment) findPane(i uint32) int {
	if m.asked != nil {
		m.asked.Add(i)
	}
	return m.view.findPane(i >> 6)
}

func (m *liveMoment) admits(r *rule, i uint32) bool {
	g := m.view.grantAt(m.findPane(i), r)
	if m.isLast {
		return g.before&bitOf(i) != 0
	}
	return g.now&bitOf(i) != 0
}

func (m *liveMoment) isLoose(i uint32) bool {
	return m.state(m.planner.pages[i>>6]).loose&bitOf(i) != 0
}

func (m *liveMoment) has(c *column, i uint32) bool {
	switch cp := c.pageAt(i >> 6); {
	case cp == nil:
		return false
	case m.isLast:
		return (cp.has^cp.toggled)&bitOf(i) != 0
	default:
		return cp.has&bitOf(i) != 0
	}
}

func (m *liveMoment) row(c *column, i uint32) []byte {
	if m.isLast {
		return c.former(i)
	}
	return c.row(i)
}

// frozenMoment keeps a frame as one player saw it while the planner goes on. Freezing copies a few words for each
// page. A row is copied only if it changes later.
type frozenMoment struct {
	// pages has the state of each page, with only what the player sees as shown.
	pages []pageState
	view  view
	// saved has, for each column, the rows that have been touched since.
	saved  []map[uint32]*savedRows
	buffer []byte
}

// savedRows has what the rows of some slots of a page were.
type savedRows struct {
	rows
	slots uint64
}

func (p *Planner) freeze(v *Viewer) *frozenMoment {
	m := &frozenMoment{pages: make([]pageState, len(p.pages)), saved: make([]map[uint32]*savedRows, len(p.stored))}
	m.view = view{answers: make([]answers, len(v.answers)), panes: append([]pane(nil), v.panes...), grants: append([]grant(nil), v.grants...)}
	for pg, seen := range p.seenPages(v) {
		m.pages[pg.at] = pageState{shown: seen, loose: pg.now.loose, generations: pg.now.generations}
	}
	return m
}

// preserve comes before the rows of some slots of a page are changed or dropped.
func (m *frozenMoment) preserve(c *column, at uint32, slots uint64) {
	if int(at) >= len(m.pages) || slots&m.pages[at].shown == 0 {
		return
	}
	if m.saved[c.number] == nil {
		m.saved[c.number] = map[uint32]*savedRows{}
	}
	saved := m.saved[c.number][at]
	if saved == nil {
		saved = &savedRows{}
		m.saved[c.number][at] = saved
	}
	for i := range each(at, slots&m.pages[at].shown&^saved.slots) {
		if row := c.row(i); row != nil {
			saved.put(&c.layout, i, row)
		}
		saved.slots |= bitOf(i)
	}
}

func (m *frozenMoment) sees(e Entity) bool {
	i := e.Index()
	return e != 0 && int64(i>>6) < int64(len(m.pages)) && m.pages[i>>6].id(i) == e
}

func (m *frozenMoment) admits(r *rule, i uint32) bool {
	return m.view.grantAt(m.view.findPane(i>>6), r).now&bitOf(i) != 0
}

func (m *frozenMoment) isLoose(i uint32) bool { return m.pages[i>>6].loose&bitOf(i) != 0 }

func (m *frozenMoment) has(c *column, i uint32) bool { return m.row(c, i) != nil }

func (m *frozenMoment) row(c *column, i uint32) []byte {
	if saved := m.saved[c.number][i>>6]; saved != nil && saved.slots&bitOf(i) != 0 {
		return saved.get(&c.layout, i, &m.buffer)
	}
	return c.row(i)
}

// candidates returns slots of a page among which are all that had a row of a column.
func (m *frozenMoment) candidates(c *column, at uint32) (slots uint64) {
	if saved := m.saved[c.number][at]; saved != nil {
		return saved.has
	}
	return 0
}
