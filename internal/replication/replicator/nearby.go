package replicator

import (
	"slices"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/grid"
	"github.com/orrery/orrery/internal/world/mem"
)

// sightMargin is the part of its range by which a sight keeps hold of what it has had in range.
const sightMargin = 0.05

// pointsPerSearch is how many points a search finds for as much again as it costs to start it.
const pointsPerSearch = 16

// reach is how well some sights cover a place.
type reach uint8

const (
	outOfReach reach = iota
	// inMargin keeps an entity near if it was in the last frame.
	inMargin
	inRange
)

func withMargin(s grid.Sphere) grid.Sphere {
	s.Radius *= 1 + sightMargin
	return s
}

func reachOf(sight, point grid.Sphere) reach {
	switch {
	case sight.Touches(point):
		return inRange
	case withMargin(sight).Touches(point):
		return inMargin
	}
	return outOfReach
}

// sightAt returns what the game.Sight in a slot has in range. One with no pose, or a negative range, is blind.
func sightAt(component *core.Component, space *space, i uint32) (_ grid.Sphere, sees bool) {
	value := mem.As[game.Sight](component.At(i))
	if value == nil {
		return grid.Sphere{}, false
	}
	at, posed := space.position(i)
	return grid.Sphere{Center: at, Radius: value.Range}, posed && value.Range >= 0
}

// sight is a game.Sight that has an owner and is not blind, as of the last frame.
type sight struct {
	grid.Sphere
	account *account
	// fading is [Sight.Fading].
	fading bool
}

// nowhere touches nothing.
var nowhere = grid.Sphere{Radius: -1}

// proper returns where the sight brings entities near.
func (s *sight) proper() grid.Sphere {
	if s.fading {
		return nowhere
	}
	return s.Sphere
}

func (s *sight) reach(point grid.Sphere) reach {
	if s.fading {
		return min(reachOf(s.Sphere, point), inMargin)
	}
	return reachOf(s.Sphere, point)
}

// nearby keeps up, for each viewer, the set of the entities that are near them.
type nearby struct {
	planner *Planner
	// component is game.Sight, or nil if no rule goes by distance.
	component *core.Component
	writes    core.Watcher // to that

	// holders has the entities under a rule of distance. points has where those with a pose were in the last frame.
	holders bitset.Set
	points  grid.Index
	// seers has the entities with a Sight, and lookouts has each that is not blind with its margin. They are as of the last
	// call of follow, but keep the dead until the next frame.
	seers    bitset.Set
	lookouts grid.Index
	sights   map[uint32]*sight
	// remote has the planner's RemoteSights as of the last frame, by their numbers.
	remote map[uint32]*sight
	// These two have the slots that must be looked at again in the next frame.
	movedPoints, movedSights bitset.Set

	// crowded means that so much has moved in this frame that it is cheaper for every viewer to search again.
	crowded bool
	// questions has the entities that may have come near a player, or left.
	questions []question
	found     []uint32
	arrivals  []word
}

type question struct {
	account *account
	slot    uint32
}

func (n *nearby) setUp(p *Planner) {
	n.planner = p
	if p.poses.locals == nil || !slices.ContainsFunc(p.tree.rules, func(r *rule) bool { return r.Near }) {
		return
	}
	n.component, n.sights = core.ComponentOf[game.Sight](p.world), map[uint32]*sight{}
	n.remote = map[uint32]*sight{}
	n.component.Watch(&n.writes)
	p.poses.watchMotion()
	p.visibility.nearby = n
}

// place is told of each entity that the tree has placed, and whether it is under a rule of distance.
func (n *nearby) place(i uint32, holds bool) {
	if n.component == nil {
		return
	}
	if holds || n.holders.Has(i) {
		n.movedPoints.Add(i)
	}
	setMember(&n.holders, i, holds)
	if n.seers.Has(i) || n.component.HasAt(i) {
		n.writes.Touched.Add(i)
	}
}

// noteMoved is told of some entities of a page whose world poses may have changed.
func (n *nearby) noteMoved(at uint32, slots uint64) {
	if n.component == nil {
		return
	}
	addWord(&n.movedPoints, at, slots&wordOf(&n.holders, at))
	addWord(&n.writes.Touched, at, slots&wordOf(&n.seers, at))
}

// follow brings lookouts up to date. It may come between two frames.
func (n *nearby) follow() {
	poses := &n.planner.poses
	poses.findMoved()
	for i := range n.writes.Touched.All() {
		setMember(&n.seers, i, n.component.HasAt(i))
		if n.seers.Has(i) {
			poses.follow(i)
		}
		if sphere, sees := sightAt(n.component, &poses.space, i); sees {
			n.lookouts.Set(i, withMargin(sphere))
		} else {
			n.lookouts.Remove(i)
		}
		n.movedSights.Add(i)
		n.planner.work++
	}
	n.writes.Touched.Clear()
}

// update takes in a frame's moves. Unless it is crowded, it leaves every view's near up to date.
func (n *nearby) update() {
	if n.component == nil {
		return
	}
	p := n.planner
	n.follow()
	n.crowded = n.isCrowded()
	n.forgetDead()
	// The sights come first, so that they find the points where those were.
	for i := range n.movedSights.All() {
		n.moveSight(i)
	}
	n.moveRemoteSights()
	for i := range n.movedPoints.All() {
		n.movePoint(i)
	}
	n.movedSights.Clear()
	n.movedPoints.Clear()
	for _, q := range n.questions {
		n.answer(q)
	}
	p.work += len(n.questions)
	clear(n.questions)
	n.questions = emptied(n.questions)
}

// isCrowded weighs two searches for each point that has moved against one for each sight, with all that it finds.
func (n *nearby) isCrowded() bool {
	if n.movedPoints.IsEmpty() {
		return false
	}
	searching := 0
	for _, v := range n.planner.viewers {
		searching += 2*pointsPerSearch*len(v.account.sights) + max(v.nearCount, len(v.near))
	}
	return 2*pointsPerSearch*n.movedPoints.Len() > searching
}

// forgetDead keeps the next entity in a slot from getting the margin of the last. The tree sees to the views that are settled.
func (n *nearby) forgetDead() {
	p := n.planner
	if p.deaths.Touched.IsEmpty() {
		return
	}
	for _, v := range p.viewers {
		if v.settled {
			continue
		}
		for at, slots := range wordsOf(&p.deaths.Touched) {
			v.near.remove(at, slots)
		}
	}
}

func (n *nearby) moveSight(i uint32) {
	p := n.planner
	var is sight
	if sphere, sees := sightAt(n.component, &p.poses.space, i); sees {
		is = sight{Sphere: sphere, account: p.accounts.ofOwner(p.tree.owners.of(i))}
	}
	n.replaceSight(n.sights, i, is)
}

// replaceSight changes one of some sights. One with no account is none.
func (n *nearby) replaceSight(sights map[uint32]*sight, i uint32, is sight) {
	p := n.planner
	var was sight
	s := sights[i]
	if s != nil {
		was = *s
	}
	if was.account == is.account {
		if s != nil && was != is {
			*s = is
			n.askAbout(is.account, is.Sphere, was.proper())
			n.askAbout(is.account, withMargin(was.Sphere), withMargin(is.Sphere))
		}
		return
	}
	if s != nil {
		n.askAbout(was.account, withMargin(was.Sphere), nowhere)
		was.account.sights = without(was.account.sights, s)
		p.accounts.release(was.account)
		delete(sights, i)
	}
	if is.account != nil {
		n.askAbout(is.account, is.Sphere, nowhere)
		sights[i] = new(is)
		is.account.sights = append(is.account.sights, sights[i])
	}
}

// askAbout asks, for a player, about the points that are in one sphere and not in another.
func (n *nearby) askAbout(a *account, in, except grid.Sphere) {
	if n.crowded || len(a.viewers) == 0 {
		return
	}
	n.found = n.points.AppendDifference(n.found[:0], in, except)
	for _, i := range n.found {
		n.questions = append(n.questions, question{a, i})
	}
}

func (n *nearby) movePoint(i uint32) {
	p := n.planner
	p.work++
	var is grid.Sphere
	posed := n.holders.Has(i)
	if posed {
		p.poses.follow(i)
		is.Center, posed = p.poses.position(i)
	}
	if !n.crowded && len(p.viewers) > 0 {
		n.askAround(&n.lookouts, n.sights, i, is, posed)
		if len(n.remote) > 0 {
			n.askAround(&p.visibility.remote.lookouts, n.remote, i, is, posed)
		}
	}
	if posed {
		n.points.Set(i, is)
	} else {
		n.points.Remove(i)
	}
}

// askAround asks about a point for the players whose sights, of one index, may have had it or may have it where it is.
func (n *nearby) askAround(lookouts *grid.Index, sights map[uint32]*sight, i uint32, is grid.Sphere, posed bool) {
	n.found = n.found[:0]
	if was, known := n.points.Get(i); known {
		n.found = lookouts.AppendTouching(n.found, was)
	}
	if posed {
		n.found = lookouts.AppendTouching(n.found, is)
	}
	slices.Sort(n.found)
	for _, lookout := range slices.Compact(n.found) {
		if s := sights[lookout]; s != nil && len(s.account.viewers) > 0 {
			n.questions = append(n.questions, question{s.account, i})
		}
	}
}

// answer works out whether an entity is near a player.
func (n *nearby) answer(q question) {
	r := outOfReach
	if point, posed := n.points.Get(q.slot); posed {
		r = n.reachOf(q.account, point)
	}
	for _, v := range q.account.viewers {
		switch was := v.near.has(q.slot); {
		case r == inRange && !was:
			v.near.add(q.slot)
		case r == outOfReach && was:
			v.near.remove(q.slot>>6, bitOf(q.slot))
		default:
			continue
		}
		v.review(q.slot>>6, bitOf(q.slot))
	}
}

// reachOf returns how well a player's sights cover a point.
func (n *nearby) reachOf(a *account, point grid.Sphere) (best reach) {
	const few = 32 // so many are tested as quickly as the index is searched
	if len(a.sights) <= few {
		for _, s := range a.sights {
			best = max(best, s.reach(point))
		}
		return best
	}
	best = n.reachAmong(&n.lookouts, n.sights, a, point)
	if len(n.remote) > 0 {
		best = max(best, n.reachAmong(&n.planner.visibility.remote.lookouts, n.remote, a, point))
	}
	return best
}

// reachAmong is reachOf for the sights of one index.
func (n *nearby) reachAmong(lookouts *grid.Index, sights map[uint32]*sight, a *account, point grid.Sphere) (best reach) {
	n.found = lookouts.AppendTouching(n.found[:0], point)
	for _, i := range n.found {
		if s := sights[i]; s != nil && s.account == a {
			best = max(best, s.reach(point))
		}
	}
	return best
}

// search finds all that is near a viewer, and has them review what has come or gone.
func (n *nearby) search(v *Viewer) {
	p := n.planner
	v.nearCount = 0
	for _, s := range v.account.sights {
		n.found = n.points.AppendTouching(n.found[:0], withMargin(s.Sphere))
		for _, i := range n.found {
			p.found.Add(i)
		}
		v.nearCount += len(n.found)
	}
	// Only what is new has to be within range proper.
	n.arrivals = appendWords(n.arrivals[:0], &p.found)
	for _, w := range n.arrivals {
		for i := range each(w.at, w.slots&^v.near.word(w.at)) {
			if point, _ := n.points.Get(i); n.reachOf(v.account, point) != inRange {
				p.found.Remove(i)
			}
		}
	}
	v.pending = v.near.replace(&p.found, v.pending)
	p.found.Clear()
	p.work += v.nearCount / pointsPerSearch
}

// appendSeers appends the slot of each Sight that may have a point within its margin, at this moment.
func (n *nearby) appendSeers(dst []uint32, point grid.Sphere) []uint32 {
	n.follow()
	return n.lookouts.AppendTouching(dst, point)
}

// wasNear reports whether an entity was near a player in the last frame.
func (n *nearby) wasNear(player string, i uint32) bool {
	a := n.planner.accounts[player]
	return a != nil && !n.planner.deaths.Touched.Has(i) && slices.ContainsFunc(a.viewers, func(v *Viewer) bool { return v.near.has(i) })
}
