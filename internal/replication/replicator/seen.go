package replicator

import (
	"maps"
	"slices"
	"time"
)

// This file answers for searches that are rewound to what a player saw: may they see an entity's pose now, and could they
// in every frame since some time? Whatever is in sight has been so since it last came into sight, so that time is all
// that is kept, and only for as long as the spatial index's history. A game with no history keeps nothing.

// sightings has, by slot, the time of the frame in which an entity last came into sight, if that was lately.
type sightings struct {
	times    map[uint32]time.Duration
	prunedAt time.Duration
}

func (s *sightings) note(at uint32, slots uint64, now time.Duration) {
	if s.times == nil && slots != 0 {
		s.times = map[uint32]time.Duration{}
	}
	for i := range each(at, slots) {
		s.times[i] = now
	}
}

func (s *sightings) isAfter(i uint32, since time.Duration) bool {
	t, found := s.times[i]
	return found && t > since
}

// prune forgets what no search can be rewound to, once in each span. The clock may have been set back.
func (s *sightings) prune(now, span time.Duration) {
	if now >= s.prunedAt && now < s.prunedAt+span {
		return
	}
	s.prunedAt = now
	maps.DeleteFunc(s.times, func(_ uint32, t time.Duration) bool { return t < now-span || t > now })
	if len(s.times) == 0 {
		s.times = nil
	}
}

// sightHistory is a planner's part of the record.
type sightHistory struct {
	// span is how far back a search can go, and now is the time of this frame, as clients are told it.
	span, now time.Duration
	// start is the time of the first frame. Nothing is known of what was hidden before.
	start time.Duration
	// shown has the entities that have started to exist for players, and opened those that have stopped being guarded.
	shown, opened sightings
	// openedPages has the pages with an entity that has been opened in this frame.
	openedPages []uint32
}

// viewHistory is a view's part of the record.
type viewHistory struct {
	// start is the time of the frame in which the view has settled. Before that, only what was public counts as seen.
	start  time.Duration
	gained sightings
}

// noteSightings ends Advance.
func (p *Planner) noteSightings() {
	h := &p.sightHistory
	h.span = p.engine.SpaceHistory()
	if h.span == 0 {
		return
	}
	h.now = p.world.Clock().Time.Truncate(time.Microsecond)
	h.start, h.openedPages = min(h.start, h.now), h.openedPages[:0]
	if !p.IsReady() || p.readyAt == p.frame {
		h.start = h.now
		return
	}
	h.shown.prune(h.now, h.span)
	h.opened.prune(h.now, h.span)
	for at := range p.dirty.All() {
		pg := p.pages[at]
		h.shown.note(at, pg.replaced&pg.now.shown, h.now)
		if opened := pg.before.guarded & pg.now.public(); opened != 0 {
			h.opened.note(at, opened, h.now)
			h.openedPages = append(h.openedPages, at)
		}
	}
}

// noteGains follows a viewer's reviews in each frame.
func (p *Planner) noteGains(v *Viewer) {
	h := &p.sightHistory
	if h.span == 0 {
		return
	}
	if !v.settled || !v.wasSettled {
		v.past = viewHistory{start: h.now}
		return
	}
	v.past.start = min(v.past.start, h.now)
	v.past.gained.prune(h.now, h.span)
	for _, pages := range [...][]uint32{v.flipped, h.openedPages} {
		for _, at := range pages {
			now, before := p.posesSeen(v, p.pages[at])
			v.past.gained.note(at, now&^before, h.now)
		}
	}
}

// poseRule returns the rule of transform.Local, or nil if whoever sees an entity may know where it is.
func (p *Planner) poseRule() *rule {
	if p.poses.local == nil {
		return nil
	}
	return p.poses.local.rule
}

// posesSeen returns the entities of a page whose poses a viewer may see in this frame, and those of the last.
func (p *Planner) posesSeen(v *Viewer, pg *page) (now, before uint64) {
	n := v.findPane(pg.at)
	pn := v.paneAt(n)
	now, before = pg.now.seen(pn.passes), pg.before.seen(pn.passed)
	if r := p.poseRule(); r != nil {
		g := v.grantAt(n, r)
		now, before = now&g.now, before&g.before
	}
	return now, before
}

// HasSeen reports whether a player who watches may see an entity's pose now, and could in every frame since a time of the
// world's clock. That time is within the history of the spatial index. It may be asked between frames.
func (p *Planner) HasSeen(player string, since time.Duration, e Entity) bool {
	h, account := &p.sightHistory, p.accounts[player]
	if account == nil || !p.shows(e) || h.shown.isAfter(e.Index(), since) {
		return false
	}
	for _, v := range account.viewers {
		if v.preparedAt == p.frame && p.keptInSight(v, e.Index(), since) && p.maySeeNow(v, e.Index()) {
			return true
		}
	}
	return false
}

// keptInSight reports whether a viewer could see the pose in a slot in every frame from some time to the last.
func (p *Planner) keptInSight(v *Viewer, i uint32, since time.Duration) bool {
	h, pg := &p.sightHistory, p.pages[i>>6]
	if v.settled && since >= v.past.start {
		now, _ := p.posesSeen(v, pg)
		return now&bitOf(i) != 0 && !v.past.gained.isAfter(i, since)
	}
	known := since >= h.start || len(p.tree.restrictions) == 0
	return known && p.poseRule() == nil && pg.now.public()&bitOf(i) != 0 && !h.opened.isAfter(i, since)
}

// maySeeNow finds what has hidden an entity since the last frame. Distances alone count as they were then.
func (p *Planner) maySeeNow(v *Viewer, i uint32) bool {
	p.visibility.begin()
	if r := p.poseRule(); r != nil && !p.admitsNow(r, v, i) {
		return false
	}
	childOf, restricted := p.world.ChildOf(), false
	for left := p.world.Len(); i != 0 && len(p.tree.restrictions) > 0; i, left = childOf.Target(i), left-1 {
		if left == 0 { // the ancestors end in a cycle
			return !restricted
		}
		for _, r := range p.tree.restrictions {
			holds := r.component.HasAt(i)
			if holds && !p.admitsNow(r, v, i) {
				return false
			}
			restricted = restricted || holds
		}
	}
	return true
}

// admitsNow is rule.admits for the world as it is.
func (p *Planner) admitsNow(r *rule, v *Viewer, i uint32) bool {
	if slices.ContainsFunc(r.Roles, v.player.Is) || r.Near && v.near.has(i) || r.Owner && p.visibility.owners.of(i) == v.player.ID {
		return true
	}
	if len(r.Predicates) == 0 {
		return false
	}
	admitted := false
	err := p.engine.ApplyPredicates(r.Viewers, v.player, []Entity{p.world.EntityAt(i)}, func(Entity) { admitted = true })
	if err != nil {
		p.report(err)
	}
	return admitted
}
