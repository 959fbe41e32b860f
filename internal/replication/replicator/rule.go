package replicator

import (
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
)

// rule applies the viewers of a game.Restrict or a game.Replicated to the entities that have its component.
type rule struct {
	*rules.Viewers
	component *core.Component
	number    int // its position in tree.rules
	// restricts means that it hides entities, and not just its component.
	restricts bool

	holders bitset.Set
	// listed has the holders, for predicates, unless listStale is set.
	listed    []Entity
	listStale bool
	// privileged has the viewers whose role passes it.
	privileged []*Viewer
}

// admits reports whether the rule lets a viewer see one of its holders.
func (r *rule) admits(v *Viewer, pg *page, i uint32) bool {
	answers := &v.answers[r.number]
	return answers.byRole ||
		r.Owner && pg.ownerOf(i) == v.account ||
		r.Near && v.near.has(i) ||
		answers.chosen.has(i)
}

// askPredicates has a viewer review the holders about which the rule's predicates have changed their minds.
func (r *rule) askPredicates(p *Planner, v *Viewer) {
	answers := &v.answers[r.number]
	if len(r.Predicates) == 0 || answers.byRole {
		return
	}
	if r.listStale {
		r.listed, r.listStale = r.listed[:0], false
		for i := range r.holders.All() {
			r.listed = append(r.listed, p.world.EntityAt(i))
		}
	}
	err := p.engine.ApplyPredicates(r.Viewers, v.player, r.listed, func(e Entity) { p.found.Add(e.Index()) })
	if err != nil {
		p.report(err)
	}
	v.pending = answers.chosen.replace(&p.found, v.pending)
	p.found.Clear()
	p.work += len(r.listed)
}
