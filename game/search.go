package game

import "github.com/orrery/orrery/spatial"

// Space searches the entities that have a pose, whether or not the player may see them. The game must [Load]
// spatial.Module. Results come by distance and then by id, and the view works only until the function returns.
//
// A validate or an [Answer] finds entities where they are now. Other checks find them as of the last tick or command.
// Reactors cannot search, since a replay must agree with them: put what has been found in the event.
func (c *Check) Space() spatial.View { return spatial.View(c.s.Space()) }

// SpaceAsSeen is [Check.Space] at the time that the player's client was drawing at their latest input, so that what they
// have aimed at is where they saw it. For a player who is sending no inputs that is the present.
//
// The game must load spatial.Module with a spatial.History, which is the furthest that a client can have a search rewound.
// It finds only entities whose transform.Local the player may see now, and has been able to see ever since that time. So
// it finds nothing for a player who does not watch the sector. A predicate of [Where] cannot call it.
func (c *Check) SpaceAsSeen() spatial.View { return spatial.View(c.s.SpaceAsSeen()) }

// Space is [Check.Space] without the step's own entity. On the server it finds entities where they were before the
// tick's first step, and on a client where the latest frame has them.
func (s *Step) Space() spatial.View { return spatial.View(s.s.Space()) }

// SpaceAsSeen is [Check.SpaceAsSeen] for the time at which the step's input was sampled, without the step's own entity.
// Only searches are rewound: [Get] and [Pose] give the present. A step of [Simulate] has no player, and cannot call it.
func (s *Step) SpaceAsSeen() spatial.View { return spatial.View(s.s.SpaceAsSeen()) }

// SpaceAsSeenBy is [Check.SpaceAsSeen] for a system, with a player's id. Ask anew in each tick, and do not search it in
// the workers of a parallel loop. For the present, use spatial.Of.
func (s Sector) SpaceAsSeenBy(player string) spatial.View {
	return spatial.View(s.engine.SpaceAsSeenBy(player))
}
