package replicator

import (
	"bytes"
	"math/bits"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/bitset"
)

// encoder writes the state in a frame, which takes a player from the last frame to this one. It looks only at the pages
// in which something has changed that the player sees or saw.
type encoder struct {
	planner     *Planner
	view        *view
	before, now liveMoment
	edits       bool // whether the client takes them
	// missed, unless it is nil, is told what the frame would have, and nothing is written.
	missed missed

	// spans has the pages to look at. unlike has those of them in which the player's rights have changed, or
	// those of everyone, so that a column which has no change of its own may have something to send.
	spans, unlike []span
	// remask has, for each column, the rows that name an entity which has come or gone for this player alone.
	remask   []bitset.Set
	remasked bitset.Set // has the slots of them all
	// retargeted has each list to whose flipped a target has been added for this player, once for each.
	retargeted  []*edgeList
	pages       bitset.Set   // scratch
	edgeChanges []edgeChange // scratch

	lost, rows list
	body       []byte
	// sections has the two lists of each column, for a catch-up.
	sections []struct{ lost, rows list }
}

// span is a page as one player has it.
type span struct {
	*page
	pane int
	// saw and sees have the entities that the player sees in the last frame and in this. kept has those that are in
	// both, as the same entity.
	saw, sees, kept uint64
}

// list is a counted list of a frame that is being written.
type list struct {
	count int
	last  uint32
	data  []byte
}

// add starts an entry with the gap from the index before.
func (l *list) add(i uint32) {
	l.data = wire.AppendUvarint(l.data, uint64(i-l.last))
	l.count, l.last = l.count+1, i
}

func (l *list) addAll(at uint32, slots uint64) {
	for i := range each(at, slots) {
		l.add(i)
	}
}

// addBorn adds some new entities of a page, each with its generation.
func (l *list) addBorn(at uint32, slots uint64, generations *[64]uint32) {
	for i := range each(at, slots) {
		if i != 0 {
			l.add(i)
			l.data = wire.AppendUvarint(l.data, uint64(generations[i&63]))
		}
	}
}

// addChange adds what takes a player from an old row, or from none for nil, to another. It reports whether they would
// see a difference, and otherwise adds nothing.
func (l *list) addChange(c *column, i uint32, old, row []byte, edits bool) (differs bool) {
	before := *l
	l.add(i)
	l.data, differs = c.appendChange(l.data, old, row, edits)
	if !differs {
		l.count, l.last, l.data = before.count, before.last, l.data[:len(before.data)]
	}
	return differs
}

func (l *list) flush(dst []byte) []byte {
	dst = append(wire.AppendCount(dst, l.count), l.data...)
	*l = list{data: l.data[:0]}
	return dst
}

// appendSection appends a column's two lists, unless both are empty, and empties them.
func appendSection(dst []byte, c *column, lost, rows *list) []byte {
	if lost.count+rows.count == 0 {
		return dst
	}
	return rows.flush(lost.flush(wire.AppendCount(dst, c.Position)))
}

// emptyBody is the state of a frame that changes nothing.
const emptyBody = "\x00\x00"

// encode returns the state of a view's frame, or nil if that changes nothing. asked is as in a liveMoment.
func (e *encoder) encode(v *view, edits bool, asked *bitset.Set) []byte {
	e.edits = edits
	e.begin(v, asked)
	for _, s := range e.unlike {
		e.lost.addAll(s.at, s.saw&^s.kept)
		e.rows.addBorn(s.at, s.sees&^s.kept, s.now.generations)
	}
	e.body = e.rows.flush(e.lost.flush(e.body[:0]))
	for _, c := range e.planner.columns {
		e.section(c)
		e.body = appendSection(e.body, c, &e.lost, &e.rows)
	}
	e.end()
	if string(e.body) == emptyBody {
		return nil
	}
	return bytes.Clone(e.body)
}

// note adds what a view's frame would have to what its player has missed.
func (e *encoder) note(v *view, to missed) {
	e.begin(v, nil)
	e.missed, e.edits = to, true
	for _, s := range e.unlike {
		to.addEntities(s.at, s.saw&^s.kept, s.sees&^s.kept)
	}
	for _, c := range e.planner.columns {
		e.section(c)
	}
	e.missed = nil
	e.end()
}

// begin finds the spans of a view.
func (e *encoder) begin(v *view, asked *bitset.Set) {
	p := e.planner
	e.view, e.before, e.now = v, liveMoment{p, v, true, asked}, liveMoment{p, v, false, asked}
	for _, at := range p.publicPages {
		e.pages.Add(at)
	}
	for _, at := range v.concerned {
		e.pages.Add(at)
	}
	for _, at := range v.flipped {
		e.pages.Add(at)
		e.findRemasks(e.spanOf(at))
	}
	e.spans, e.unlike = e.spans[:0], e.unlike[:0]
	for at := range e.pages.All() {
		s := e.spanOf(at)
		p.work++
		isUnlike := (s.saw|s.sees)&^s.kept != 0 || v.paneAt(s.pane).isFlipped || wordOf(&e.remasked, at) != 0 ||
			(s.now.loose|s.before.loose)&s.changed != 0
		if isUnlike {
			e.unlike = append(e.unlike, s)
		}
		if isUnlike || s.kept&s.changed != 0 {
			e.spans = append(e.spans, s)
		}
	}
	e.pages.Clear()
}

func (e *encoder) end() {
	for _, l := range e.retargeted {
		l.flipped = l.flipped[:len(l.flipped)-1]
	}
	e.retargeted = nil
	if e.remasked.IsEmpty() {
		return
	}
	e.remasked.Clear()
	for n := range e.remask {
		e.remask[n].Clear()
	}
}

// release lets go of the scratch memory that the last frame has not needed.
func (e *encoder) release() {
	e.spans, e.unlike, e.body = emptied(e.spans), emptied(e.unlike), emptied(e.body)
	if e.body == nil {
		e.lost, e.rows = list{}, list{}
	}
	if e.planner.catchUp == nil {
		clear(e.sections)
	}
}

func (e *encoder) spanOf(at uint32) span {
	s := span{page: e.planner.pages[at], pane: e.view.findPane(at)}
	pn := e.view.paneAt(s.pane)
	s.saw, s.sees = s.before.seen(pn.passed), s.now.seen(pn.passes)
	s.kept = s.saw & s.sees &^ s.replaced
	return s
}

// findRemasks finds the rows that the player keeps, and that name an entity of a span to which their right has changed.
func (e *encoder) findRemasks(s span) {
	p, slots := e.planner, s.saw^s.sees
	if local := p.poses.local; local != nil && local.rule != nil {
		g := e.view.grantAt(s.pane, local.rule)
		slots |= (g.now ^ g.before) & s.kept
	}
	if slots == 0 {
		return
	}
	p.findReferrers(s.at, slots, func(c *column, at uint32, slots uint64, target uint32) {
		if cp := c.pageAt(at); cp == nil || cp.has&slots == 0 {
			return
		}
		if kept := slots & e.spanOf(at).kept; kept != 0 {
			e.remask[c.number].AddWord(at, kept)
			e.remasked.AddWord(at, kept)
			e.pages.Add(at)
			if l := c.listOf(lowest(at, kept)); l != nil {
				l.flipped, e.retargeted = append(l.flipped, target), append(e.retargeted, l)
			}
		}
	})
}

// section fills the two lists with a column's changes.
func (e *encoder) section(c *column) {
	spans := e.unlike
	if len(c.dirty) > 0 {
		spans = e.spans
	}
	none := columnPage{pageChanges: &c.unchanged}
	for n := range spans {
		s := &spans[n]
		if cp := c.pageAt(s.at); cp != nil {
			e.sectionIn(c, cp, s)
		} else if c.posed && s.now.loose|s.before.loose != 0 {
			e.sectionIn(c, &none, s) // a detached entity may get an Offset where none has one
		}
	}
}

func (e *encoder) sectionIn(c *column, cp *columnPage, s *span) {
	// was and is have the entities whose row, if there is one, the player had and is to have.
	was, is := s.kept, s.sees
	if c.rule != nil {
		g := e.view.grantAt(s.pane, c.rule)
		was, is = was&g.before, is&g.now
	}
	if e.missed != nil {
		is &= s.kept // a new entity is sent whole in any case
	}
	had, has := was&(cp.has^cp.toggled), is&cp.has

	// The rows in personal may be other for this player than they are stored.
	var personal uint64
	if c.refers {
		personal = had ^ has | had&has&(cp.maskable|wordOf(&e.remask[c.number], s.at))
	}
	if !e.edits {
		personal |= had & has & cp.edited
	}
	if loose := s.now.loose | s.before.loose; c.posed && loose != 0 {
		personal |= loose & (was ^ is | was&(s.changed|wordOf(&e.remasked, s.at)|e.poseGrantsFlipped(s)))
	}
	lost, whole, patched := had&^has&^personal, has&^had&^personal, had&has&cp.changed&^personal

	if e.missed != nil {
		for i := range each(s.at, personal) {
			if e.personalRow(c, i, s) {
				patched |= bitOf(i)
			}
		}
		e.lost, e.rows = list{data: e.lost.data[:0]}, list{data: e.rows.data[:0]}
		e.missed.addRows(c, s.at, lost|whole|patched)
		return
	}
	for rest := lost | whole | personal; rest != 0; rest &= rest - 1 {
		i, bit := lowest(s.at, rest), rest&-rest
		e.patches(c, cp, patched&(bit-1))
		patched &^= bit - 1
		switch {
		case personal&bit != 0:
			e.personalRow(c, i, s)
		case lost&bit != 0:
			e.lost.add(i)
		default:
			e.rows.addChange(c, i, nil, c.row(i), false)
		}
		e.planner.work++
	}
	e.patches(c, cp, patched)
}

// poseGrantsFlipped returns the entities of a span whose Local the player has gained or lost the right to.
func (e *encoder) poseGrantsFlipped(s *span) uint64 {
	r := e.planner.poses.local.rule
	if r == nil {
		return 0
	}
	g := e.view.grantAt(s.pane, r)
	return g.now ^ g.before
}

// patches sends the patches of some changed rows, with one copy for each run that leaves none out.
func (e *encoder) patches(c *column, cp *columnPage, slots uint64) {
	for rows := &e.rows; slots != 0; {
		omitted := cp.changed &^ slots & -(slots & -slots)
		run := slots & (omitted&-omitted - 1)
		first, count := lowest(cp.at, run), bits.OnesCount64(run)
		n := int(cp.firstPatch) + rank(cp.changed, first)
		rows.add(first)
		rows.data = append(rows.data, c.patches.run(n, n+count-1)[1:]...)
		rows.count, rows.last, slots = rows.count+count-1, cp.at<<6+uint32(bits.Len64(run)-1), slots&^run
	}
}

// personalRow compares a row as the player had it with what they are to have, sends the difference, and reports whether
// there is one. So a change that lies wholly in what is masked sends nothing, or a player could tell when hidden entities act.
func (e *encoder) personalRow(c *column, i uint32, s *span) (differs bool) {
	isKept := s.kept&bitOf(i) != 0
	if l := c.listOf(i); l != nil && isKept && !l.isNew {
		changes := e.listChanges(l)
		if len(changes) == 0 || e.edits && e.editList(c, i, l, changes) {
			return len(changes) > 0
		}
	}
	var old []byte
	if isKept {
		old = c.asSent(&e.before, i)
	}
	if row := c.asSent(&e.now, i); row != nil {
		return e.rows.addChange(c, i, old, row, e.edits)
	}
	if old != nil {
		e.lost.add(i)
	}
	return old != nil
}
