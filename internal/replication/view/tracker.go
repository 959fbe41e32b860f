package view

import (
	"maps"
	"slices"
	"time"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/world/entity"
)

const (
	// maxTransit is how long an entity stays while it is in no mirror, and maxAvatarTransit is that for the avatar.
	maxTransit, maxAvatarTransit = 2 * time.Second, 10 * time.Second
	// grace is how long one stays that is not expected to show again, but may.
	grace = 250 * time.Millisecond
	// switchAfter is how long a tree that was between two sectors at their snapshots is given to show.
	switchAfter = 750 * time.Millisecond
	// formerMemory is how long a place that an entity has left is known as that.
	formerMemory = time.Minute
)

// A subject is an entity of the view.
type subject struct {
	id entity.Entity
	// place is its latest. present means that the mirror still has it there. Otherwise it is dropped at until.
	place   protocol.Place
	present bool
	until   time.Duration
	// root is that of the tree with which it has left, or zero once the view has lost track of that.
	root entity.Entity
	// held keeps it out of the view until the snapshots after a break have come.
	held bool
	// shown is the place that the view has it from, or zero.
	shown protocol.Place
}

// A sector is one that has sent a snapshot.
type sector struct {
	subjects map[entity.Entity]*subject
	outlook  protocol.Outlook
	// stale means that it waits for another snapshot.
	stale bool
}

// A change is an entity that enters the view, with no from, leaves it, with no to, or crosses.
type change struct {
	id       entity.Entity
	from, to protocol.Place
}

type formerPlace struct {
	id      entity.Entity
	expires time.Duration
}

type tracker struct {
	sectors map[string]*sector
	// former has the places that entities are known to have left for good, and formerOrder has them oldest first.
	former      map[protocol.Place]formerPlace
	formerOrder []protocol.Place
	// away has the subjects that are not present, and dirty those that may have to be shown otherwise.
	away, dirty []*subject

	// After a break, what the new snapshots lack leaves, and what is new enters, all at switchAt. Until then an
	// entity that has crossed meanwhile could be missing, or be there twice. waiting has both kinds, and switchAt is 0 if none is due.
	switchAt time.Duration
	waiting  []*subject

	avatar *subject
	// avatarSector is as the last Avatar message has it.
	avatarSector string
	// home is the avatar's last sector, or empty. The view has only those that are one place with it.
	home       string
	homeIsCell bool

	free      []entity.Entity
	lastIndex uint32
}

// idOf returns the view's id for a place, or zero.
func (t *tracker) idOf(place protocol.Place) entity.Entity {
	if s := t.at(place); s != nil {
		return s.id
	}
	return t.former[place].id
}

func (t *tracker) at(place protocol.Place) *subject {
	if sec := t.sectors[place.Sector]; sec != nil {
		return sec.subjects[place.Entity]
	}
	return nil
}

// A report is an update in the server's ids.
type report struct {
	protocol.Update
	// gone has what the frame takes out of the mirror, and roots the root of each entity whose tree it says has left.
	gone  []entity.Entity
	roots map[entity.Entity]entity.Entity
}

func (t *tracker) apply(now time.Duration, r report) {
	sec := t.sectors[r.Sector]
	isFirst, isSnapshot := sec == nil, r.Frame != nil && r.Frame.Snapshot
	if isSnapshot {
		if isFirst {
			sec = &sector{subjects: map[entity.Entity]*subject{}}
			t.sectors[r.Sector] = sec
		}
		sec.stale = false
	}
	if sec == nil {
		return
	}
	former := map[entity.Entity][]protocol.Place{}
	if r.Outlook != nil {
		sec.outlook = *r.Outlook
		sec.outlook.Arrivals = nil
		for _, a := range r.Outlook.Arrivals {
			former[a.Entity] = a.Former
		}
	}
	if isSnapshot {
		t.planSwitch(now, isFirst)
		t.loseTrack(r.Sector)
	}
	if r.Frame != nil {
		t.takeGone(now, sec, r)
		t.takeMoves(now, r)
		for _, e := range r.Frame.Born {
			t.takeBorn(now, protocol.Place{Sector: r.Sector, Entity: e}, former[e])
		}
	}
	if s := sec.subjects[sec.outlook.Avatar]; s != nil && s.present && r.Outlook != nil {
		t.setAvatar(s, sec)
	}
}

// planSwitch follows a snapshot, which may be its sector's first.
func (t *tracker) planSwitch(now time.Duration, isFirst bool) {
	if t.switchAt == 0 && (!isFirst || t.hasStale()) {
		t.switchAt = now + maxTransit
	}
}

func (t *tracker) hasStale() bool {
	for _, sec := range t.sectors {
		if sec.stale {
			return true
		}
	}
	return false
}

// isLoading reports whether a sector that is needed has yet to send its first snapshot.
func (t *tracker) isLoading() bool {
	isMissing := func(name string) bool { return t.sectors[name] == nil }
	for _, sec := range t.sectors {
		if slices.ContainsFunc(sec.outlook.Needs, isMissing) {
			return true
		}
	}
	return t.avatarSector != "" && isMissing(t.avatarSector)
}

// loseTrack has the trees that left a sector before its new snapshot count as what that lacks. The news of what became of
// them may be lost, and one that has gone on unseen comes back as another entity.
func (t *tracker) loseTrack(sector string) {
	for _, s := range t.away {
		if s.root != 0 && s.place.Sector == sector && !t.isAvatarAt(sector, s.root) {
			s.root = 0
			t.waiting = append(t.waiting, s)
		}
	}
}

// loseTree has the members of a tree in transit leave as soon as what is new enters, which may be they under other ids.
func (t *tracker) loseTree(now time.Duration, root protocol.Place) {
	for _, s := range t.away {
		if s.root != root.Entity || s.place.Sector != root.Sector {
			continue
		}
		s.root = 0
		if t.switchAt == 0 {
			s.until = now
		} else {
			t.waiting = append(t.waiting, s)
		}
	}
}

func (t *tracker) isAvatarAt(sector string, e entity.Entity) bool {
	return t.avatar != nil && t.avatar.place == protocol.Place{Sector: sector, Entity: e}
}

func (t *tracker) takeGone(now time.Duration, sec *sector, r report) {
	for _, e := range r.gone {
		s := sec.subjects[e]
		if s == nil {
			continue
		}
		s.present, s.until, s.root = false, now, r.roots[e]
		t.away = append(t.away, s)
		switch {
		case s.root != 0 && t.isAvatarAt(r.Sector, s.root):
			s.until += maxAvatarTransit
		case s.root != 0:
			s.until += maxTransit
		case r.Frame.Snapshot:
			s.until += maxTransit
			t.waiting = append(t.waiting, s)
		}
	}
}

// takeMoves cuts short the wait for the trees that are not going to show in another sector.
func (t *tracker) takeMoves(now time.Duration, r report) {
	for n, move := range r.Frame.Moves {
		leavesAgain := slices.ContainsFunc(r.Frame.Moves[n:], func(m protocol.Move) bool { return m.Kind == protocol.Departed && m.Root == move.Root })
		isWatched := t.sectors[move.Sector] != nil || slices.Contains(t.sectors[r.Sector].outlook.Needs, move.Sector)
		until := now
		switch {
		case move.Kind == protocol.Returned && !leavesAgain:
		case move.Kind == protocol.Completed && (move.There == 0 || !isWatched):
			until += grace
		default:
			continue
		}
		for _, s := range t.away {
			if s.root == move.Root && s.place.Sector == r.Sector {
				s.until = min(s.until, until)
			}
		}
	}
}

func (t *tracker) takeBorn(now time.Duration, place protocol.Place, former []protocol.Place) {
	if _, left := t.former[place]; left {
		return
	}
	s := t.at(place)
	for _, old := range former {
		if earlier := t.at(old); earlier != nil && s == nil {
			s = earlier
		} else if earlier != nil && earlier != s {
			earlier.present, earlier.until = false, now
			t.away = append(t.away, earlier)
		}
	}
	// A player has one avatar, even if no sector remembers the way that it has come.
	if a := t.avatar; s == nil && a != nil && place.Entity == t.sectors[place.Sector].outlook.Avatar && (!a.present || t.sectors[a.place.Sector].stale) {
		s = a
		t.loseTree(now, a.place)
	}
	if s == nil {
		s = &subject{id: t.newID(), place: place, held: t.switchAt != 0}
		if s.held {
			t.waiting = append(t.waiting, s)
		}
	}
	for _, old := range former {
		t.noteFormer(now, old, s.id)
	}
	delete(t.sectors[s.place.Sector].subjects, s.place.Entity)
	s.place, s.present, s.root = place, true, 0
	t.sectors[place.Sector].subjects[place.Entity] = s
	t.dirty = append(t.dirty, s)
}

func (t *tracker) noteFormer(now time.Duration, place protocol.Place, id entity.Entity) {
	if _, known := t.former[place]; !known {
		t.former[place] = formerPlace{id, now + formerMemory}
		t.formerOrder = append(t.formerOrder, place)
	}
}

// isNearHome reports whether a sector is one place with the avatar's last.
func (t *tracker) isNearHome(name string) bool {
	return t.home == name || t.homeIsCell && t.sectors[name].outlook.IsCell
}

func (t *tracker) setAvatar(s *subject, sec *sector) {
	elsewhere := !t.isNearHome(s.place.Sector)
	t.avatar, t.home, t.homeIsCell = s, s.place.Sector, sec.outlook.IsCell
	if elsewhere {
		t.reviewAll()
	}
}

func (t *tracker) reviewAll() {
	for _, name := range slices.Sorted(maps.Keys(t.sectors)) {
		subjects := t.sectors[name].subjects
		for _, e := range slices.Sorted(maps.Keys(subjects)) {
			t.dirty = append(t.dirty, subjects[e])
		}
	}
}

func (t *tracker) newID() entity.Entity {
	if last := len(t.free) - 1; last >= 0 {
		id := t.free[last]
		t.free = t.free[:last]
		return entity.New(id.Index(), id.Generation()+1)
	}
	t.lastIndex++
	return entity.New(t.lastIndex, 0)
}

// interrupt is told that a sector's frames have ceased for a while.
func (t *tracker) interrupt(name string) {
	if sec := t.sectors[name]; sec != nil {
		sec.stale = true
	}
}

// interruptAll is told that the connection has gone. No later snapshot has a place that an entity had left by now, but
// a server that stores nothing may use its id again.
func (t *tracker) interruptAll() {
	for _, sec := range t.sectors {
		sec.stale = true
	}
	clear(t.former)
	t.formerOrder = nil
}

// drop forgets a sector, and returns what that changes.
func (t *tracker) drop(now time.Duration, name string) []change {
	sec := t.sectors[name]
	if sec == nil {
		return nil
	}
	for _, e := range slices.Sorted(maps.Keys(sec.subjects)) {
		s := sec.subjects[e]
		s.present, s.until = false, now
		t.away = append(t.away, s)
	}
	if t.home == name && !t.homeIsCell {
		t.home = ""
		t.reviewAll()
	}
	changes := t.settle(now)
	delete(t.sectors, name)
	return changes
}

// settle does what is due, and returns the changes since the last call.
func (t *tracker) settle(now time.Duration) (changes []change) {
	for len(t.formerOrder) > 0 && t.former[t.formerOrder[0]].expires <= now {
		delete(t.former, t.formerOrder[0])
		t.formerOrder = t.formerOrder[1:]
	}
	// The wait for a snapshot also ends when its sector is dropped, or is needed no more.
	if t.switchAt > now+switchAfter && !t.hasStale() && !t.isLoading() {
		t.switchAt = now + switchAfter
	}
	if t.switchAt != 0 && t.switchAt <= now {
		for _, s := range t.waiting {
			if !s.present && s.root == 0 {
				s.until = now
			}
			s.held = false
		}
		t.dirty = append(t.dirty, t.waiting...)
		t.switchAt, t.waiting = 0, nil
	}
	t.away = slices.DeleteFunc(t.away, func(s *subject) bool {
		if !s.present && s.until <= now && t.at(s.place) == s {
			t.remove(s)
		}
		return s.present || s.until <= now
	})
	for _, s := range t.dirty {
		if to := t.placeToShow(s); to != s.shown {
			changes = append(changes, change{s.id, s.shown, to})
			s.shown = to
		}
	}
	t.dirty = nil
	return changes
}

func (t *tracker) remove(s *subject) {
	delete(t.sectors[s.place.Sector].subjects, s.place.Entity)
	t.dirty = append(t.dirty, s)
	if s.id.Generation() < entity.MaxGeneration {
		t.free = append(t.free, s.id)
	}
	if t.avatar == s {
		t.avatar = nil
	}
}

// placeToShow returns zero for a subject that is not to be in the view.
func (t *tracker) placeToShow(s *subject) protocol.Place {
	if t.at(s.place) != s || s.held || !s.present && s.shown != s.place {
		return protocol.Place{}
	}
	if t.home != "" && !t.isNearHome(s.place.Sector) {
		return protocol.Place{}
	}
	return s.place
}
