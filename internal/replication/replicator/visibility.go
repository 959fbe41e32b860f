package replicator

import (
	"iter"
	"slices"

	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/grid"
)

// A planner keeps up all that each player sees, frame by frame. This file answers the other question: who
// sees one entity, at this moment. It reads the world, so it can be asked between two frames.

// accessList says who could see an entity at one moment. It stays true whatever becomes of the world.
type accessList struct {
	// shown is unset if the entity did not exist for anyone.
	shown bool
	// A player must meet every one of conditions.
	conditions []condition
}

// condition is a visibility rule as it stood for one entity.
type condition struct {
	roles   []string
	players []string // sorted
	// partial means that it has a predicate, which could be asked only about the players known at the time.
	partial bool
}

// seenByNobody is the access list of an entity under a cycle of ChildOf that has a restricted entity in it.
func seenByNobody() accessList { return accessList{shown: true, conditions: []condition{{}}} }

func (c accessList) admitsAnyone() bool { return c.shown && len(c.conditions) == 0 }

func (c accessList) admits(player game.Player) bool {
	for _, condition := range c.conditions {
		_, listed := slices.BinarySearch(condition.players, player.ID)
		if !listed && !slices.ContainsFunc(condition.roles, player.Is) {
			return false
		}
	}
	return c.shown
}

// Visibility finds out who sees single entities. It costs nothing until it is asked.
type Visibility struct {
	engine *rules.Engine
	world  *core.World
	report func(error)

	replicated []*core.Component
	// restricted has the component of each of the game's Restrictions.
	restricted []*core.Component
	sight      *core.Component
	owners     owners
	space      space
	// nearby is nil unless a planner keeps an index of the sights.
	nearby *nearby
	// remote is nil unless the sector is a cell of a grid.
	remote *RemoteSights

	ancestors bitset.Set // scratch
	seers     []uint32   // scratch
}

// NewVisibility returns that of an engine's world. report gets what goes wrong in the game's code.
func NewVisibility(engine *rules.Engine, report func(error)) *Visibility {
	w := engine.World
	s := &Visibility{engine: engine, world: w, report: report, owners: newOwners(w), sight: core.ComponentOf[game.Sight](w), space: newSpace(w)}
	for _, r := range engine.Game.Replicated {
		if r.Kind == protocol.KindComponent {
			s.replicated = append(s.replicated, w.FindComponent(r.Go))
		}
	}
	for _, r := range engine.Game.Restrictions {
		s.restricted = append(s.restricted, w.FindComponent(r.Go))
	}
	return s
}

// begin must come before the first question about a world that may have changed.
func (s *Visibility) begin() { s.owners.forget() }

func (s *Visibility) hasAny(i uint32, components []*core.Component) bool {
	return slices.ContainsFunc(components, func(c *core.Component) bool { return !c.At(i).IsNil() })
}

// shown reports whether the entity in a slot has a replicated component, and so exists for players.
func (s *Visibility) shown(i uint32) bool { return s.hasAny(i, s.replicated) }

// accessList returns who sees an entity now. Predicates are asked about the known players.
func (s *Visibility) accessList(e Entity, known iter.Seq[game.Player]) accessList {
	if !s.world.Alive(e) || !s.shown(e.Index()) {
		return accessList{}
	}
	c := accessList{shown: true}
	if len(s.restricted) == 0 {
		return c
	}
	defer s.ancestors.Clear()
	i, childOf := e.Index(), s.world.ChildOf()
	for ; i != 0 && !s.ancestors.Has(i); i = childOf.Target(i) {
		s.ancestors.Add(i)
		for n, component := range s.restricted {
			if component.HasAt(i) {
				c.conditions = append(c.conditions, s.condition(&s.engine.Game.Restrictions[n].Viewers, s.world.EntityAt(i), known))
			}
		}
	}
	// If the ancestors end in a cycle, i is on it, and this goes round it once more.
	for ; s.ancestors.Has(i); i = childOf.Target(i) {
		s.ancestors.Remove(i)
		if s.hasAny(i, s.restricted) {
			return seenByNobody()
		}
	}
	return c
}

func (s *Visibility) condition(v *rules.Viewers, e Entity, known iter.Seq[game.Player]) condition {
	c := condition{roles: v.Roles, partial: len(v.Predicates) > 0}
	if v.Owner {
		c.players = s.appendOwner(c.players, e.Index())
	}
	if v.Near {
		c.players = s.appendNear(c.players, e)
	}
	if c.partial {
		for player := range known {
			err := s.engine.ApplyPredicates(v, player, []Entity{e}, func(Entity) { c.players = append(c.players, player.ID) })
			if err != nil {
				s.report(err)
			}
		}
	}
	slices.Sort(c.players)
	c.players = slices.Compact(c.players)
	return c
}

// appendNear appends the owner of each Sight that has an entity in range, or keeps it within its margin.
func (s *Visibility) appendNear(players []string, e Entity) []string {
	at, posed := s.space.position(e.Index())
	if !posed {
		return players
	}
	point := grid.Sphere{Center: at}
	s.seers = s.seers[:0]
	if s.nearby != nil && s.nearby.planner.IsReady() {
		s.seers = s.nearby.appendSeers(s.seers, point)
	} else {
		for seer := range s.sight.Holders {
			s.seers = append(s.seers, seer.Index())
		}
	}
	for _, i := range s.seers {
		sight, sees := sightAt(s.sight, &s.space, i)
		r := reachOf(sight, point)
		if sees && (r == inRange || r == inMargin && s.nearby != nil && s.nearby.wasNear(s.owners.of(i), e.Index())) {
			players = s.appendOwner(players, i)
		}
	}
	return s.appendRemoteNear(players, e, point)
}

func (s *Visibility) appendOwner(players []string, i uint32) []string {
	if owner := s.owners.of(i); owner != "" {
		return append(players, owner)
	}
	return players
}
