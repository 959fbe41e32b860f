package replicator

import (
	"github.com/orrery/orrery/internal/world/entity"
	"github.com/orrery/orrery/internal/world/mem"
)

// page is what a planner knows of 64 slots, apart from their rows.
type page struct {
	at uint32
	// before is now as it was in the last frame.
	now, before pageState

	// In this frame, replaced has the slots in which an entity has started or stopped being shown, and restructured
	// those whose place in the tree of owners has been worked out again. changed has every slot about which a player
	// may have to be told something. A page that has any of them is in Planner.dirty.
	replaced, restructured, changed uint64
	// tracked has the slots whose rows the columns keep.
	tracked uint64

	// above has, for each guarded entity, its nearest restricted ancestor, or 0, or unreachable.
	above *[64]uint32
	// owners has the owner of each entity under a rule that goes by owners.
	owners *[64]*account
	// bornAt has the frame in which each slot was last replaced, for Planner.sawLast.
	bornAt *[64]uint32

	// viewers has those with a pane for this page. passers counts, for each slot, those of them who pass its rules,
	// and passed has the slots where that is not zero.
	viewers []*Viewer
	passers *[64]uint32
	passed  uint64
}

// pageState is a page in one frame.
type pageState struct {
	// shown has the entities that exist for players, as they have a replicated component. Slot 0, which has the
	// resources, counts as one.
	shown uint64
	// guarded has the entities that are restricted, or have an ancestor that is.
	guarded uint64
	// loose has the tracked entities that some player may see apart from their spatial parent.
	loose uint64
	// generations has those of the shown entities. It is written only in the frame that has made it.
	generations *[64]uint32
}

// public returns the entities that everyone sees.
func (s *pageState) public() uint64 { return s.shown &^ s.guarded }

// seen returns the entities that a player sees who passes the rules of some of those that are guarded.
func (s *pageState) seen(passes uint64) uint64 { return s.shown & (^s.guarded | passes) }

// id returns the entity that is shown in a slot, or zero.
func (s *pageState) id(i uint32) Entity {
	if i == 0 || s.shown&bitOf(i) == 0 {
		return 0
	}
	return entity.New(i, s.generations[i&63])
}

// pageOf returns the page of a slot, which may come from a value and be any number. It is nil if there is none.
func (p *Planner) pageOf(i uint32) *page {
	if int64(i>>6) < int64(len(p.pages)) {
		return p.pages[i>>6]
	}
	return nil
}

// page returns a page of the world's slots, and makes it if need be.
func (p *Planner) page(at uint32) *page {
	p.pages = mem.Extend(p.pages, int(at)+1)
	if p.pages[at] == nil {
		p.pages[at] = &page{at: at}
	}
	return p.pages[at]
}

// markChanged notes that players may have to be told something about some slots of a page.
func (p *Planner) markChanged(pg *page, slots uint64) {
	pg.changed |= slots
	p.dirty.Add(pg.at)
}

// shows reports whether e exists for anyone.
func (p *Planner) shows(e Entity) bool {
	pg := p.pageOf(e.Index())
	return e != 0 && pg != nil && pg.now.id(e.Index()) == e
}

// updateIDs finds the entities that have started or stopped being shown.
func (p *Planner) updateIDs() {
	recheck := &p.presence.Touched
	recheck.AddAll(&p.deaths.Touched)
	for at, slots := range wordsOf(recheck) {
		pg := p.page(at)
		for i := range each(at, slots) {
			var e Entity
			if p.visibility.shown(i) {
				e = p.world.EntityAt(i)
			}
			// One that has gone and come back with its id is the same to players.
			if e != pg.now.id(i) {
				p.replace(pg, i, e)
			}
			p.work++
		}
		// No column's feed tells of a death, or that an entity is shown again.
		stale := (wordOf(&p.deaths.Touched, at) | pg.replaced) & pg.tracked
		for n := 0; n < len(p.stored) && stale != 0; n++ {
			p.stored[n].Touched.AddWord(at, stale)
		}
	}
	recheck.Clear()
}

// replace has a slot show another entity, or none.
func (p *Planner) replace(pg *page, i uint32, e Entity) {
	if e != 0 && pg.now.generations == pg.before.generations {
		pg.now.generations = p.copyGenerations(pg.before.generations)
	}
	if e != 0 {
		pg.now.generations[i&63] = e.Generation()
	}
	pg.now.shown = withBit(pg.now.shown, i, e != 0)
	pg.replaced |= bitOf(i)
	p.markChanged(pg, bitOf(i))
	if p.tree.bySight && p.IsReady() {
		if pg.bornAt == nil {
			pg.bornAt = new([64]uint32)
			for n := range pg.bornAt {
				pg.bornAt[n] = p.readyAt
			}
		}
		pg.bornAt[i&63] = p.frame
	}
}

// copyGenerations returns a copy of some generations, or of none.
func (p *Planner) copyGenerations(old *[64]uint32) (generations *[64]uint32) {
	if last := len(p.spareGenerations) - 1; last >= 0 {
		generations, p.spareGenerations = p.spareGenerations[last], p.spareGenerations[:last]
	} else {
		generations = new([64]uint32)
	}
	if old != nil {
		*generations = *old
	}
	return generations
}

// rollPages makes this frame's state of each page that of the last.
func (p *Planner) rollPages() {
	const maxSpare = 256
	for at := range p.dirty.All() {
		pg := p.pages[at]
		// A catch-up that is under way may still read the old generations.
		old := pg.before.generations
		if old != nil && old != pg.now.generations && p.catchUp == nil && len(p.spareGenerations) < maxSpare {
			p.spareGenerations = append(p.spareGenerations, old)
		}
		pg.before, pg.replaced, pg.restructured, pg.changed = pg.now, 0, 0, 0
	}
	p.dirty.Clear()
}

// wanted returns the entities that a viewer sees, or that any would.
func (pg *page) wanted() uint64 { return pg.now.seen(pg.passed) }

// track has the columns keep the rows of the entities in a page that somebody has come to see. It comes after they
// have been updated for the frame.
func (p *Planner) track(pg *page) {
	slots := pg.wanted() &^ pg.tracked
	if slots == 0 {
		return
	}
	pg.tracked |= slots
	loose := p.poses.findLoose(pg, slots)
	pg.now.loose |= loose
	pg.before.loose |= loose
	for _, c := range p.stored {
		c.load(pg, slots)
	}
}

// untrack lets go of the rows of the entities that the last frame has shown nobody, as far as a slice of work goes.
func (p *Planner) untrack() {
	// What has been tracked in one frame can be let go in one, so that the rest does not pile up.
	start, budget := p.work, p.slice()+p.work-p.untrackedAt
	for at, ok := p.unwanted.Next(0); ok && p.work-start < budget; at, ok = p.unwanted.Next(at) {
		p.unwanted.Remove(at)
		pg := p.pages[at]
		slots := pg.tracked &^ pg.wanted()
		if slots == 0 {
			continue
		}
		pg.tracked &^= slots
		pg.now.loose &^= slots
		pg.before.loose &^= slots
		for _, c := range p.stored {
			c.drop(at, slots)
		}
	}
	p.untrackedAt = p.work
}
