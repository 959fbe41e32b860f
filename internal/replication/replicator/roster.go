package replicator

import (
	"cmp"
	"maps"
	"slices"

	"github.com/orrery/orrery/game"
)

// A roster remembers up to this many players who have stopped watching, in up to this many bytes.
const (
	maxAbsent      = 1024
	maxAbsentBytes = 16 << 20
)

// roster has the players who watch, and those who have stopped most recently, by id. A predicate of game.Where
// cannot list the players whom it admits, so when an event happens it is asked about each of these.
type roster map[string]*rosterEntry

// rosterEntry is a player of the roster. All their viewers share it.
type rosterEntry struct {
	player game.Player
	// since is the number of the sector's last event when they were put on the roster.
	since uint64
	// frame is the number of the last frame that they were there for. viewer is the last of theirs that was given it, while
	// that is attached. After that, passed has the guarded entities that it passed, if Planner.sawLast can need them.
	frame  uint32
	viewer *Viewer
	passed sparse
	// registeredAt is the number of the last frame before they last began to watch.
	registeredAt uint32
	// lastEvent is the number of the sector's last event as of their last frame.
	lastEvent uint64
}

// away returns how many frames ago they were last there. That is at most 1 for one who is watching.
func (m *rosterEntry) away(frame uint32) uint32 { return min(frame-m.frame, frame-m.registeredAt) }

func (m *rosterEntry) size() int {
	const overhead, wordSize = 256, 16
	return overhead + wordSize*len(m.passed)
}

// attend notes that one of the player's viewers has been given a frame.
func (m *rosterEntry) attend(v *Viewer, frame uint32, lastEvent uint64) {
	m.viewer, m.passed, m.frame, m.lastEvent = nil, nil, frame, lastEvent
	if v.settled {
		m.viewer = v
	}
}

// leave notes that a viewer is the player's no longer, and keeps what it has passed if asked.
func (m *rosterEntry) leave(v *Viewer, keep bool) {
	if m.viewer != v {
		return
	}
	m.viewer = nil
	for n := 0; n < len(v.panes) && keep; n++ {
		if pn := v.panes[n]; pn.passes != 0 {
			m.passed = append(m.passed, word{pn.at, pn.passes})
		}
	}
}

// knownPlayers yields the roster's players. It forgets those who have missed more events than are kept, as
// they will be told of a gap in any case.
func (p *Planner) knownPlayers(yield func(game.Player) bool) {
	h := &p.history
	for id, m := range h.roster {
		if m.away(p.frame) > 1 && m.lastEvent < h.floor {
			delete(h.roster, id)
		} else if !yield(m.player) {
			return
		}
	}
}

// Register makes a viewer's player known, so that events from here on reach them. Frame does so too.
func (p *Planner) Register(v *Viewer) {
	r := p.history.roster
	v.entry = r[v.player.ID]
	if v.entry == nil {
		r.trim(p.frame)
		v.entry = &rosterEntry{since: p.engine.Events, frame: p.frame}
		r[v.player.ID] = v.entry
	}
	v.entry.player, v.entry.registeredAt = v.player, p.frame
}

// trim forgets those who have been away longest, until the rest are within the limits.
func (r roster) trim(frame uint32) {
	absent := slices.DeleteFunc(slices.Collect(maps.Values(r)), func(m *rosterEntry) bool { return m.away(frame) <= 1 })
	bytes := 0
	for _, m := range absent {
		bytes += m.size()
	}
	if len(absent) <= maxAbsent && bytes <= maxAbsentBytes {
		return
	}
	slices.SortFunc(absent, func(a, b *rosterEntry) int {
		return cmp.Or(cmp.Compare(b.away(frame), a.away(frame)), cmp.Compare(a.player.ID, b.player.ID))
	})
	for ; len(absent) > maxAbsent || bytes > maxAbsentBytes; absent = absent[1:] {
		bytes -= absent[0].size()
		delete(r, absent[0].player.ID)
	}
}

// lastAccessList returns who saw an entity in the last frame, as far as that can still be told. It is for an
// entity that has gone or been hidden since, in a change that no event came with.
func (p *Planner) lastAccessList(e Entity) accessList {
	t := &p.tree
	// An entity that has changed ahead of the first pass is shown, but its rules are not known yet. No frame has had it.
	if !p.shows(e) || len(t.rules) > 0 && !t.isPlaced(e.Index()) {
		return accessList{}
	}
	c := accessList{shown: true}
	for holder := t.groupOf(e.Index()); holder != 0; holder = t.above(holder) {
		if holder == unreachable {
			return seenByNobody()
		}
		for _, r := range t.restrictions {
			if r.holders.Has(holder) {
				c.conditions = append(c.conditions, p.lastCondition(r, holder, e))
			}
		}
	}
	return c
}

// lastCondition returns who passed a rule on an ancestor of e, or on e itself, in the last frame. Distances
// and predicates cannot be asked about the past, so for those it goes by what each player saw. What a player
// who is away saw is older, and counts only if the entity is gone.
func (p *Planner) lastCondition(r *rule, holder uint32, e Entity) condition {
	c := condition{roles: r.Roles}
	if owner := p.pages[holder>>6].ownerOf(holder); r.Owner && owner != nil {
		c.players = append(c.players, owner.player)
	}
	switch {
	case !r.Near && len(r.Predicates) == 0:
	case p.world.Alive(e):
		for _, player := range p.Watching(e) {
			c.players = append(c.players, player.ID)
		}
	default:
		for id, m := range p.history.roster {
			if p.sawLast(m, e) {
				c.players = append(c.players, id)
			}
		}
	}
	slices.Sort(c.players)
	return c
}

// sawLast reports whether a player's last frame had a guarded entity that is still shown.
func (p *Planner) sawLast(m *rosterEntry, e Entity) bool {
	i := e.Index()
	bornAt := p.pages[i>>6].bornAt
	if bornAt != nil && int32(bornAt[i&63]-m.frame) > 0 {
		return false
	}
	return m.passed.has(i) || m.viewer != nil && m.viewer.passes(i)
}
