package replicator

import (
	"math"
	"slices"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
)

// Entity is an entity id.
type Entity = core.Entity

// Planner follows one world. It changes nothing in it.
type Planner struct {
	// Slice bounds what one frame spends on each kind of work that grows with the world and not with its changes: the first
	// pass over it, the views of players who join, and a large snapshot or merged frame. A unit is about one entity or one
	// row. Zero means no bound, so that every viewer is served at once.
	Slice int

	engine     *rules.Engine
	world      *core.World
	report     func(error)
	visibility *Visibility
	frame      uint32
	// work counts the units of work that have been done. untrackedAt is that count when rows were last let go.
	work, untrackedAt int

	// The first pass looks at every slot, and has come to scanned. The second loads the rows of the public entities, and
	// has come to the page loaded. readyAt is the frame in which that has ended, or 0. No view is attached before.
	scanned, loaded, readyAt uint32

	// presence collects the entities that have gained or lost a replicated component, and deaths those that have died.
	presence, deaths core.Watcher
	pages            []*page
	// These three are sets of pages: those with a change in this frame, those with a public entity, and those with rows
	// that nobody may want any more.
	dirty, anyPublic, unwanted bitset.Set
	// publicPages has the dirty pages with a change to an entity that is public, or was.
	publicPages []uint32

	// columns has those that are sent, and relations those of them that have edges. stored has the stand-ins too.
	columns, relations, stored []*column
	// referrers has, by page, the rows whose fields may name one of its entities, sorted.
	referrers map[uint32][]referrer

	tree     tree
	accounts accounts
	poses    poses
	nearby   nearby
	history  history

	sightHistory sightHistory
	losses       losses

	// viewers has those that are attached.
	viewers []*Viewer
	// settlingBudget is what is left of this frame's slice for views that are not settled.
	settlingBudget int
	// catchUp is the one that is frozen, or nil. snapshots has those that this frame has begun.
	catchUp   *catchUp
	snapshots []snapshot

	encoder encoder
	differ  protocol.Differ
	// public is for the clients that do not take edits, and then for those that do.
	public [2]publicFrame
	// head is that of this frame with only state, once it has been made, and unchanged is emptyBody.
	head, unchanged []byte

	scratch          []byte
	exact            liveMoment
	references       []Entity
	pageList         []uint32
	found            bitset.Set
	spareGenerations []*[64]uint32
}

// publicFrame is this frame's state for a player whom no rule admits to anything.
type publicFrame struct {
	encoded bool
	body    []byte
	// asked has the entities on whose being hidden it depends.
	asked bitset.Set
}

const (
	unbounded = math.MaxInt / 2
	// rowsPerEntity is a guess, for work that must be bounded before its rows are known.
	rowsPerEntity = 4
)

// New returns a planner for an engine's world, at a cost that does not depend on its entities. report gets what goes
// wrong in the game's code.
func New(engine *rules.Engine, report func(error)) *Planner {
	w := engine.World
	p := &Planner{
		engine: engine, world: w, report: report, visibility: NewVisibility(engine, report),
		referrers: map[uint32][]referrer{}, accounts: accounts{}, unchanged: []byte(emptyBody), scratch: []byte{},
	}
	p.history = history{floor: engine.Events, roster: roster{}, observed: map[Entity]observed{}}
	p.presence.Only, p.deaths.Only = core.Spawned|core.Added|core.Removed, core.Destroyed
	w.WatchEntities(&p.deaths)
	for _, r := range engine.Game.Replicated {
		c := p.newColumn(r)
		c.watch()
		if r.Viewers != nil {
			c.rule = p.tree.newRule(c.component, r.Viewers)
		}
		p.columns = append(p.columns, c)
	}
	p.tree.setUp(p)
	p.poses.setUp(p)
	p.nearby.setUp(p)
	p.encoder = encoder{planner: p, remask: make([]bitset.Set, len(p.stored)), sections: make([]struct{ lost, rows list }, len(p.columns))}
	first := p.page(0)
	first.now.shown, first.before.shown = 1, 1 // the resources
	p.anyPublic.Add(0)
	return p
}

// Visibility returns what says who sees single entities of the planner's world.
func (p *Planner) Visibility() *Visibility { return p.visibility }

func (p *Planner) slice() int {
	if p.Slice <= 0 {
		return unbounded
	}
	return p.Slice
}

// IsReady reports whether the first passes over the world have ended. No viewer is served before.
func (p *Planner) IsReady() bool { return p.readyAt != 0 }

// Advance starts a frame: it takes in what has changed since the last. Then Frame must be called for every
// viewer, with the world as it is. A viewer that is left out has stopped watching.
func (p *Planner) Advance() {
	p.endFrame()
	p.frame = max(p.frame+1, 1) // 0 stands for no frame, also once the count has gone round
	p.settlingBudget = p.slice()
	p.losses.forgetOld(p.engine.Now)
	h := &p.history
	h.frameEvents, h.events = h.events, h.frameEvents[:0]
	h.frameMoves, h.moves = h.moves, h.frameMoves[:0]

	p.tree.update()
	budget := p.scan()
	p.updateIDs()
	p.poses.update()
	p.nearby.update()
	p.deaths.Touched.Clear()
	for _, c := range p.stored {
		c.update()
	}
	if p.IsReady() {
		p.markMaskable()
	}
	for at := range p.dirty.All() {
		p.announce(p.pages[at])
	}
	p.loadPublic(budget)
	p.noteSightings()
}

// endFrame forgets the last frame's changes, and the viewers that were left out of it.
func (p *Planner) endFrame() {
	p.viewers = slices.DeleteFunc(p.viewers, func(v *Viewer) bool {
		if v.preparedAt != p.frame {
			p.detach(v)
			return true
		}
		p.rollView(v)
		return false
	})
	for _, c := range p.stored {
		c.roll()
	}
	p.rollPages()
	p.untrack()
	p.encoder.release()
	for n := range p.public {
		p.public[n].asked.Clear()
		p.public[n].encoded, p.public[n].body = false, nil
	}
	p.head, p.snapshots = nil, nil
	p.publicPages = emptied(p.publicPages)
}

// scan goes on with the first pass, and returns what is left of a slice.
func (p *Planner) scan() (budget int) {
	budget = p.slice()
	for ; int64(p.scanned) < int64(p.world.SlotCount()) && budget > 0; p.scanned += 64 {
		at := p.scanned >> 6
		start := p.work
		for i := range each(at, math.MaxUint64) {
			if p.world.EntityAt(i) == 0 {
				continue
			}
			p.presence.Touched.Add(i)
			if len(p.tree.rules) > 0 {
				p.tree.place(i)
			}
			budget--
		}
		budget -= 1 + p.work - start
	}
	if int64(p.scanned) >= int64(p.world.SlotCount()) {
		p.scanned, p.tree.early = math.MaxUint32, bitset.Set{}
	}
	return budget
}

// loadPublic goes on with the second pass, if the first has ended.
func (p *Planner) loadPublic(budget int) {
	if p.IsReady() || p.scanned != math.MaxUint32 {
		return
	}
	for start := p.work; p.work-start < budget; {
		at, ok := p.anyPublic.Next(p.loaded)
		if !ok {
			p.readyAt = p.frame
			return
		}
		p.track(p.pages[at])
		p.loaded = at + 1
	}
}

// announce tells those whom it may concern of a dirty page.
func (p *Planner) announce(pg *page) {
	setMember(&p.anyPublic, pg.at, pg.now.public() != 0)
	if p.IsReady() || pg.at < p.loaded {
		p.track(pg)
	}
	if pg.tracked&^pg.wanted() != 0 {
		p.unwanted.Add(pg.at)
	}
	if pg.changed&(pg.now.public()|pg.before.public()) != 0 {
		p.publicPages = append(p.publicPages, pg.at)
	}
	for n := 0; n < len(pg.viewers) && pg.changed != 0; n++ {
		v := pg.viewers[n]
		v.concerned = append(v.concerned, pg.at)
	}
	p.work += 1 + len(pg.viewers)
}
