package replicator

import (
	"slices"
)

// view is what one viewer may see beyond what everyone does. It is kept up by reviews: whatever may change the viewer's
// right to an entity puts that in pending, and a review that changes whether they pass it does the same for its children.
type view struct {
	account *account // nil unless it is attached to a planner
	// answers has an item for each rule. hasRoles means that they follow the player's roles as they are.
	answers  []answers
	hasRoles bool
	// near has the entities under a rule of distance that the player's sights have in range, or keep in their margin.
	// nearCount is how many they found in their last search.
	near      sparse
	nearCount int

	// panes is sorted by page. grants has an item for each pane and rule.
	panes  []pane
	grants []grant
	// hint is the position of the pane that was last looked for.
	hint int

	// pending is a stack. Its lowest words, as many as deferred says, have been left over by earlier frames.
	pending  []word
	deferred int
	// settled is unset from a join or a change of roles until pending has been emptied, which may take several frames.
	// wasSettled is that for the last frame. Without it, what the panes say of that frame may be more than the player saw.
	settled, wasSettled bool
	// flipped has the pages whose panes have changed in this frame. concerned has those of the others that are dirty.
	flipped, concerned []uint32

	past viewHistory
}

// answers is what a rule says of one player, apart from owners and distances.
type answers struct {
	byRole bool
	chosen sparse // the holders that a predicate admits
}

// pane is a viewer's part in a page. There is one wherever they pass an entity or a rule admits them to one.
type pane struct {
	at        uint32
	isFlipped bool
	// passes has the guarded entities all of whose restrictions the player passes. passed is that for the last frame.
	passes, passed uint64
}

// grant has the holders in a page to which one rule admits a player, in this frame and in the last.
type grant struct{ now, before uint64 }

// noPane is the position of a pane that a view lacks.
const noPane = -1

func (v *view) searchPanes(at uint32) (position int, found bool) {
	low, high := 0, len(v.panes)
	// Most searches are for the same pane as the last, or for the next.
	if n := v.hint; n < high && v.panes[n].at <= at {
		low = n
		if n+1 < high && v.panes[n+1].at >= at {
			high = n + 1
		}
	}
	for low < high {
		if middle := (low + high) / 2; v.panes[middle].at < at {
			low = middle + 1
		} else {
			high = middle
		}
	}
	found = low < len(v.panes) && v.panes[low].at == at
	if found {
		v.hint = low
	}
	return low, found
}

// findPane returns the position of the pane for a page, or noPane.
func (v *view) findPane(at uint32) int {
	if n, found := v.searchPanes(at); found {
		return n
	}
	return noPane
}

// paneAt returns a copy of the pane at a position, which is empty for noPane.
func (v *view) paneAt(n int) pane {
	if n == noPane {
		return pane{}
	}
	return v.panes[n]
}

func (v *view) grantsOf(n int) []grant { return v.grants[n*len(v.answers):][:len(v.answers)] }

// grantAt is paneAt for the grant of a rule.
func (v *view) grantAt(n int, r *rule) grant {
	if n == noPane {
		return grant{}
	}
	return v.grantsOf(n)[r.number]
}

func (v *view) passes(i uint32) bool { return v.paneAt(v.findPane(i>>6)).passes&bitOf(i) != 0 }

// rightsIn returns the entities of a pane that the player passes or is admitted to, in this frame or the last.
func (v *view) rightsIn(n int) uint64 {
	if n == noPane {
		return 0
	}
	slots := v.panes[n].passes | v.panes[n].passed
	for _, g := range v.grantsOf(n) {
		slots |= g.now | g.before
	}
	return slots
}

// review notes that the player's right to some entities of a page may have changed.
func (v *view) review(at uint32, slots uint64) {
	if last := len(v.pending) - 1; last >= v.deferred && v.pending[last].at == at {
		v.pending[last].slots |= slots
	} else if slots != 0 {
		v.pending = append(v.pending, word{at, slots})
	}
}

// attach starts to keep up a viewer's view, which is empty.
func (p *Planner) attach(v *Viewer) {
	v.answers = make([]answers, len(p.tree.rules))
	p.viewers = append(p.viewers, v)
	v.account = p.accounts.of(v.player.ID)
	v.account.viewers = append(v.account.viewers, v)
	v.pending = append(v.pending, v.account.owned...)
	p.nearby.search(v)
}

// takeRoles has an attached view follow its player's roles.
func (p *Planner) takeRoles(v *Viewer) {
	v.settled, v.settlingSince, v.hasRoles = false, p.frame, true
	for _, r := range p.tree.rules {
		byRole := slices.ContainsFunc(r.Roles, v.player.Is)
		if byRole == v.answers[r.number].byRole {
			continue
		}
		v.answers[r.number] = answers{byRole: byRole}
		v.pending = appendWords(v.pending, &r.holders)
		if byRole {
			r.privileged = append(r.privileged, v)
		} else {
			r.privileged = without(r.privileged, v)
		}
	}
	slices.Reverse(v.pending) // panes are cheapest to add in their order
}

// detach stops keeping up a view. The caller takes it out of Planner.viewers.
func (p *Planner) detach(v *Viewer) {
	v.entry.leave(v, p.tree.bySight)
	for _, pn := range v.panes {
		pg := p.pages[pn.at]
		for i := range each(pn.at, pn.passes) {
			p.countPasser(pg, i, false)
		}
		pg.removeViewer(v)
	}
	for _, r := range p.tree.rules {
		if v.answers[r.number].byRole {
			r.privileged = without(r.privileged, v)
		}
	}
	v.account.viewers = without(v.account.viewers, v)
	p.accounts.release(v.account)
	p.leaveCatchUp(v)
	v.view, v.hasSnapshot, v.missed, v.held = view{}, false, nil, nil
}

// without removes an item, which is there, from a list whose order does not matter.
func without[T comparable](list []T, item T) []T {
	last := len(list) - 1
	list[slices.Index(list, item)] = list[last]
	clear(list[last:])
	return list[:last]
}

func (pg *page) removeViewer(v *Viewer) {
	pg.viewers = without(pg.viewers, v)
	if len(pg.viewers) == 0 {
		pg.viewers, pg.passers = nil, nil
	}
}

// countPasser notes that one viewer more, or one fewer, passes an entity.
func (p *Planner) countPasser(pg *page, i uint32, passes bool) {
	if pg.passers == nil {
		pg.passers = new([64]uint32)
	}
	if passes {
		pg.passers[i&63]++
	} else {
		pg.passers[i&63]--
		p.unwanted.Add(pg.at)
	}
	pg.passed = withBit(pg.passed, i, pg.passers[i&63] != 0)
}

// settle does a viewer's pending reviews, and tracks what they have come to see. A settled view is brought up to date
// whole. Any other gets a slice of work in its first frame. In each later one it gets a share in one slice for all, on
// top of the reviews that the frame itself has brought, so that it settles however much keeps changing.
func (p *Planner) settle(v *Viewer) {
	switch {
	case v.settled:
		p.reviewPending(v, 0, unbounded)
	case v.settlingSince == p.frame:
		v.deferred = 0
		p.reviewPending(v, 0, p.slice())
	default:
		p.reviewPending(v, v.deferred, unbounded)
		v.deferred = 0
		start := p.work
		p.reviewPending(v, 0, p.settlingBudget)
		p.settlingBudget -= p.work - start
	}
	v.deferred = len(v.pending)
	if len(v.pending) == 0 {
		if !v.settled {
			// A join leaves much more room than later frames need.
			v.pending, v.panes, v.grants, v.near = nil, slices.Clone(v.panes), slices.Clone(v.grants), slices.Clone(v.near)
		}
		v.settled, v.pending = true, emptied(v.pending)
	}
	for _, at := range v.flipped {
		p.track(p.pages[at])
	}
}

// reviewPending does a viewer's reviews until only some words of them are left, or a budget is spent.
func (p *Planner) reviewPending(v *Viewer, left, budget int) {
	// Most reviews of a view that is not settled lead to loading the entity's rows.
	for start, reviews := p.work, 0; len(v.pending) > left && p.work-start+reviews*rowsPerEntity < budget; reviews++ {
		top := &v.pending[len(v.pending)-1]
		i := lowest(top.at, top.slots)
		top.slots &= top.slots - 1
		if top.slots == 0 {
			v.pending = v.pending[:len(v.pending)-1]
		}
		p.review(v, i)
	}
}

// review works out a viewer's right to the entity in a slot, from the rules on it and from their right to its parent.
func (p *Planner) review(v *Viewer, i uint32) {
	t, pg := &p.tree, p.pages[i>>6]
	above := t.above(i)
	passes := pg.now.guarded&bitOf(i) != 0 && above != unreachable && (above == 0 || v.passes(t.childOf.Target(i)))
	n := v.findPane(pg.at)
	for _, r := range t.rules {
		holds := r.holders.Has(i)
		admitted := holds && r.admits(v, pg, i)
		passes = passes && (admitted || !holds || !r.restricts)
		if admitted != (v.grantAt(n, r).now&bitOf(i) != 0) {
			n = p.flipPane(v, pg)
			v.grantsOf(n)[r.number].now ^= bitOf(i)
		}
	}
	p.work++
	if passes == (v.paneAt(n).passes&bitOf(i) != 0) {
		return
	}
	n = p.flipPane(v, pg)
	v.panes[n].passes ^= bitOf(i)
	p.countPasser(pg, i, passes)
	if !passes && pg.before.id(i) == pg.now.id(i) {
		p.losses.note(pg.now.id(i), v.player.ID)
	}
	for child := range t.childOf.Sources(i) {
		v.review(child>>6, bitOf(child))
	}
}

// flipPane returns the position of a viewer's pane for a page, which is about to change. It makes one if need be.
func (p *Planner) flipPane(v *Viewer, pg *page) int {
	n, found := v.searchPanes(pg.at)
	if !found {
		const panesPerUnit = 128 // moving so many costs about as much as a row
		p.work += (len(v.panes) - n) / panesPerUnit
		v.panes = slices.Insert(v.panes, n, pane{at: pg.at})
		for range v.answers {
			v.grants = append(v.grants, grant{})
		}
		copy(v.grants[(n+1)*len(v.answers):], v.grants[n*len(v.answers):])
		clear(v.grantsOf(n))
		pg.viewers = append(pg.viewers, v)
	}
	if !v.panes[n].isFlipped {
		v.panes[n].isFlipped = true
		v.flipped = append(v.flipped, pg.at)
	}
	return n
}

// rollView makes this frame's state of a view that of the last, and removes the panes that are empty.
func (p *Planner) rollView(v *Viewer) {
	firstEmpty := len(v.panes)
	for _, at := range v.flipped {
		n := v.findPane(at)
		v.panes[n].passed, v.panes[n].isFlipped = v.panes[n].passes, false
		grants := v.grantsOf(n)
		for r := range grants {
			grants[r].before = grants[r].now
		}
		if v.rightsIn(n) == 0 {
			v.panes[n].isFlipped, firstEmpty = true, min(firstEmpty, n) // which marks it for removal
			p.pages[at].removeViewer(v)
		}
	}
	kept := firstEmpty
	for n := firstEmpty; n < len(v.panes); n++ {
		if !v.panes[n].isFlipped {
			v.panes[kept] = v.panes[n]
			copy(v.grantsOf(kept), v.grantsOf(n))
			kept++
		}
	}
	v.panes, v.grants = v.panes[:kept], v.grants[:kept*len(v.answers)]
	v.flipped, v.concerned, v.wasSettled = emptied(v.flipped), emptied(v.concerned), v.settled
}

// seesTheSame reports whether two viewers are due the same snapshot.
func (p *Planner) seesTheSame(a, b *Viewer) bool {
	if !slices.EqualFunc(a.panes, b.panes, func(a, b pane) bool { return a.at == b.at && a.passes == b.passes }) {
		return false
	}
	for _, r := range p.tree.rules {
		for n := 0; n < len(a.panes) && !r.restricts; n++ {
			if a.grantAt(n, r).now != b.grantAt(n, r).now {
				return false
			}
		}
	}
	return true
}
