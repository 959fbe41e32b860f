package replicator

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/mem"
)

// catchUp writes the state of a frame that may be as large as the world: a snapshot, or the merged frame of a viewer
// who has fallen behind. It is of the frame in which it began. If that takes more than a slice of work, the frame
// is frozen and the rest is done in later ones. A planner has one such at a time.
type catchUp struct {
	moment moment
	frozen *frozenMoment // nil unless that is the moment
	// viewers counts those who wait for it, and size is about how many bytes it will have.
	viewers, size int
	// In the frame with the number steppedAt, it has been given so much work on top of a slice.
	steppedAt uint32
	extra     int

	// debts has the pages that are yet to be encoded.
	debts []debt
	// gone and born are the frame's lists of entities, and have the entries of the slice that is being encoded.
	gone, born list
	// Each slice adds a piece to each of these. The state is all of them in this order, with the counts of the lists.
	gonePieces, bornPieces, sectionPieces [][]byte
	// pieces has, once all is encoded, what is yet to be copied to body.
	pieces [][]byte
	body   []byte
	done   bool
}

// copiedPerUnit is how many bytes are copied for one unit of work.
const copiedPerUnit = 64

// costOf returns the work of encoding some rows.
func costOf(rows, bytes int) int { return rows + bytes/(2*copiedPerUnit) }

// sizeOf returns about how large a frame with some rows is. Each has a gap, and a mask or a generation.
func sizeOf(rows, bytes int) int { return 3*rows + bytes }

// seenPages yields the pages in which a viewer sees something, in order, with what they see.
func (p *Planner) seenPages(v *Viewer) iter.Seq2[*page, uint64] {
	return func(yield func(*page, uint64) bool) {
		panes := v.panes
		public, anyPublic := p.anyPublic.Next(0)
		for anyPublic || len(panes) > 0 {
			pn := pane{at: public}
			if len(panes) > 0 && (!anyPublic || panes[0].at <= public) {
				pn, panes = panes[0], panes[1:]
			}
			if anyPublic && public == pn.at {
				public, anyPublic = p.anyPublic.Next(public + 1)
			}
			pg := p.pages[pn.at]
			if seen := pg.now.seen(pn.passes); seen != 0 && !yield(pg, seen) {
				return
			}
		}
	}
}

// debtsOf yields what a viewer must be told to be up to date, in no order.
func (p *Planner) debtsOf(v *Viewer) iter.Seq[debt] {
	return func(yield func(debt) bool) {
		if !v.hasSnapshot {
			for pg, seen := range p.seenPages(v) {
				if !yield(debt{at: pg.at, born: seen}) {
					return
				}
			}
		}
		for _, d := range v.missed {
			if !yield(*d) {
				return
			}
		}
	}
}

// measureDebts returns about how many rows and bytes a viewer's catch-up has. It stops as soon as there are enough.
func (p *Planner) measureDebts(v *Viewer, enough func(rows, bytes int) bool) (rows, bytes int) {
	for d := range p.debtsOf(v) {
		rows += bits.OnesCount64(d.gone) + bits.OnesCount64(d.born)
		for _, c := range p.columns {
			cp := c.pageAt(d.at)
			if cp == nil {
				continue
			}
			slots := (d.born | d.rowsOf(c)) & cp.has
			if c.rule != nil {
				slots &= v.grantAt(v.findPane(d.at), c.rule).now
			}
			rows, bytes = rows+bits.OnesCount64(slots), bytes+c.size(cp, slots)
		}
		if enough(rows, bytes) {
			break
		}
	}
	return rows, bytes
}

// sharedSnapshot returns the snapshot of this frame that a viewer needs, if one has been begun for another.
func (p *Planner) sharedSnapshot(v *Viewer) *catchUp {
	for n := 0; n < len(p.snapshots) && !v.hasSnapshot; n++ {
		if p.seesTheSame(v, p.snapshots[n].viewer) {
			return p.snapshots[n].catchUp
		}
	}
	return nil
}

// snapshot is one that has been begun in this frame, with the viewer that it was for.
type snapshot struct {
	viewer  *Viewer
	catchUp *catchUp
}

// beginCatchUp returns what brings a viewer up to date as of this frame. It returns nil if that is large, and must wait for
// another that is.
func (p *Planner) beginCatchUp(v *Viewer) *catchUp {
	if shared := p.sharedSnapshot(v); shared != nil {
		return shared
	}
	isLarge := func(rows, bytes int) bool { return costOf(rows, bytes) > p.slice() }
	large := isLarge(p.measureDebts(v, isLarge))
	if large && p.catchUp != nil {
		return nil
	}
	u := &catchUp{debts: slices.Collect(p.debtsOf(v)), steppedAt: p.frame}
	slices.SortFunc(u.debts, func(a, b debt) int { return cmp.Compare(a.at, b.at) })
	if !v.hasSnapshot {
		p.snapshots = append(p.snapshots, snapshot{v, u})
	}
	if large {
		u.size = sizeOf(p.measureDebts(v, func(int, int) bool { return false }))
		u.frozen = p.freeze(v)
		u.moment, p.catchUp = u.frozen, u
		return u
	}
	u.moment = &liveMoment{planner: p, view: &v.view}
	u.work(p, unbounded)
	return u
}

// preserve comes before the rows of some slots of a page are changed or dropped. u may be nil.
func (u *catchUp) preserve(c *column, at uint32, slots uint64) {
	if u != nil && u.frozen != nil {
		u.frozen.preserve(c, at, slots)
	}
}

// step does this frame's work, for a viewer who has been made to hold so many bytes of a later frame. The work grows with
// those, so that what is held for a viewer stays smaller than the catch-up itself.
func (u *catchUp) step(p *Planner, held int) {
	budget := 0
	if u.steppedAt != p.frame {
		u.steppedAt, u.extra, budget = p.frame, 0, p.slice()
	}
	const heldPerUnit = 8
	if extra := held / heldPerUnit; extra > u.extra {
		u.extra, budget = extra, budget+extra-u.extra
	}
	u.work(p, budget)
}

// work goes on until the state is whole, or a budget is spent.
func (u *catchUp) work(p *Planner, budget int) {
	for start := p.work; !u.done && p.work-start < budget; {
		switch left := budget - (p.work - start); {
		case len(u.debts) > 0:
			u.encodeSlice(p, left)
		case u.body == nil:
			u.gather()
		default:
			u.copyPieces(p, left)
		}
	}
	if u.done && p.catchUp == u {
		p.catchUp = nil
	}
}

// encodeSlice encodes some of the debts. They get sections of their own, as a type may have several.
func (u *catchUp) encodeSlice(p *Planner, budget int) {
	lists := p.encoder.sections
	for start := p.work; len(u.debts) > 0 && p.work-start < budget; u.debts = u.debts[1:] {
		d := &u.debts[0]
		state := &p.pages[d.at].now
		if u.frozen != nil {
			state = &u.frozen.pages[d.at]
		}
		u.gone.addAll(d.at, d.gone)
		u.born.addBorn(d.at, d.born, state.generations)
		p.work += 1 + bits.OnesCount64(d.gone|d.born)
		for n, c := range p.columns {
			u.encodeRows(c, d, state, &lists[n].lost, &lists[n].rows)
		}
	}
	size := 0
	for _, l := range lists {
		const headSize = 16
		size += headSize + len(l.lost.data) + len(l.rows.data)
	}
	sections := make([]byte, 0, size)
	for n, c := range p.columns {
		sections = appendSection(sections, c, &lists[n].lost, &lists[n].rows)
	}
	u.gonePieces, u.bornPieces = append(u.gonePieces, u.gone.data), append(u.bornPieces, u.born.data)
	u.sectionPieces, u.gone.data, u.born.data = append(u.sectionPieces, sections), nil, nil
}

func (u *catchUp) encodeRows(c *column, d *debt, state *pageState, lost, rows *list) {
	var candidates uint64 // among the new entities, for having a row
	if cp := c.pageAt(d.at); cp != nil {
		candidates = cp.has
	}
	if u.frozen != nil {
		candidates |= u.frozen.candidates(c, d.at)
	}
	if c.standIn != nil {
		candidates |= state.loose
	}
	for i := range each(d.at, d.born&candidates|d.rowsOf(c)) {
		row := c.asSent(u.moment, i)
		if row != nil {
			rows.addChange(c, i, nil, row, false)
		} else if d.born&bitOf(i) == 0 {
			lost.add(i)
		}
		c.planner.work += costOf(1, len(row))
	}
}

// gather puts the pieces in order, and makes room for them.
func (u *catchUp) gather() {
	goneCount, bornCount := [][]byte{wire.AppendCount(nil, u.gone.count)}, [][]byte{wire.AppendCount(nil, u.born.count)}
	pieces, size := slices.Concat(goneCount, u.gonePieces, bornCount, u.bornPieces, u.sectionPieces), 0
	for _, piece := range pieces {
		size += len(piece)
	}
	*u = catchUp{viewers: u.viewers, size: size, steppedAt: u.steppedAt, extra: u.extra, pieces: pieces, body: mem.Uncleared(size)}
}

func (u *catchUp) copyPieces(p *Planner, budget int) {
	for start := p.work; len(u.pieces) > 0 && p.work-start < budget; u.pieces = u.pieces[1:] {
		u.body = append(u.body, u.pieces[0]...)
		p.work += len(u.pieces[0]) / copiedPerUnit
		u.pieces[0] = nil
	}
	u.done = len(u.pieces) == 0
}

// leaveCatchUp has a viewer stop waiting for theirs, if they have one. It is given up if nobody else waits for it.
func (p *Planner) leaveCatchUp(v *Viewer) {
	u := v.catchUp
	if u == nil {
		return
	}
	v.catchUp = nil
	u.viewers--
	if u.viewers == 0 && p.catchUp == u {
		p.catchUp = nil
	}
}
