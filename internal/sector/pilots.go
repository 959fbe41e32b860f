package sector

import (
	"cmp"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/inputs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// This file keeps track of which player controls which entity, and takes in their inputs.

// rememberFor is how long a pilot outlasts its entity. A successor then gets none of the inputs that the entity has had,
// and those for one that has left are forwarded.
const rememberFor = 10 * time.Second

// pilot is a player who controls an entity in the sector, has lately done so, or is about to.
type pilot struct {
	player string
	// entity is 0 while the player controls none here. The buffer is attached exactly when it is not.
	entity ecs.Entity
	buffer inputs.Buffer
	// progress is what the entity has in its rules.InputProgress, or had when it left.
	progress inputs.Position
	// found is scratch for rebind.
	found ecs.Entity
	// expires is when a pilot with no entity is forgotten.
	expires time.Time
	// to is the sector that the entity has left for, or empty. away is the id that it had here, if that is known.
	to   string
	away ecs.Entity
	// seenBy is who could see it leave. Nobody else is told where for.
	seenBy *replicator.Access
	// arrived is when a handoff last brought the entity.
	arrived time.Time

	// sent is the type of the last input that the player has sent here, or nil.
	sent *rules.Definition
	// viewTime is the time that the player has last counted as drawing.
	viewTime time.Duration

	// The rest is about the stream of the last step. input is the type of the entity's last input, or nil.
	stream uint64
	input  *rules.Definition
	spawns spawnLog
	// slack is the least that the buffer has had after a tick that belongs to the frame with the number slackFrame.
	slack      int
	slackFrame uint64
}

// pilots is all of a machine's. In a game that defines no input it stays empty, and controllers is nil.
type pilots struct {
	limits                *inputs.Limits
	controllers, progress *core.Component
	// changes has the entities whose Controller may have changed since rebind.
	changes core.Watcher

	byPlayer map[string]*pilot
	// active has those with an entity, in the order of its id. vacant has the rest.
	active, vacant []*pilot
	// restless means that the world has changed since the steps last ran, or that they have changed it.
	restless bool
	// rewinds means that the game keeps a history, and so has a use for view times.
	rewinds bool
	// spawned counts the entities that steps with inputs have spawned.
	spawned uint64
	counts  InputCounts
	scratch []byte
}

// InputCounts is what has become of inputs, for operators.
type InputCounts struct {
	// Applied counts the inputs that steps have consumed, and Dropped those that no buffer has taken.
	Applied, Dropped int
	// Waits counts the ticks in which an entity had no step, as its next input had not come.
	Waits int
}

// TakeInputCounts returns the counts since the last call.
func (m *Machine) TakeInputCounts() InputCounts {
	counts := m.pilots.counts
	m.pilots.counts = InputCounts{}
	return counts
}

// PlayerInput is one input of a player. The machine copies its value.
type PlayerInput struct {
	Player string
	inputs.Input
}

// Inputs gives the machine some inputs, whose types and schemas have been checked. They wait for the ticks that
// consume them. Those of a player who has controlled nothing here lately are dropped.
type Inputs struct{ List []PlayerInput }

func (in *Inputs) run(m *Machine) {
	m.rebindIfChanged()
	for n := range in.List {
		next := &in.List[n]
		m.takeInput(m.pilots.byPlayer[next.Player], next.Input, m.config.Name, 0)
	}
}

// takeInput buffers an input, and forwards it if the entity has left. It has been forwarded some times, last by a sector.
func (m *Machine) takeInput(p *pilot, in inputs.Input, from string, hops byte) {
	switch {
	case p == nil || !p.buffer.Put(in):
		m.pilots.counts.Dropped++
	case p.to != "" && p.to != from:
		m.forward(p, in, hops)
	}
}

// watchControllers is called once the world is set up, and before it has any entity.
func (m *Machine) watchControllers() {
	if !m.engine.Game.HasInputs() {
		return
	}
	ps := &m.pilots
	ps.limits, ps.byPlayer = inputs.LimitsFor(m.config.Interval), map[string]*pilot{}
	ps.controllers = core.ComponentOf[game.Controller](m.world)
	ps.progress = core.ComponentOf[rules.InputProgress](m.world)
	ps.controllers.Watch(&ps.changes)
}

// newPilot adds one that is in neither list.
func (ps *pilots) newPilot(player string) *pilot {
	p := &pilot{player: player, buffer: inputs.New(ps.limits)}
	ps.byPlayer[player] = p
	return p
}

// controllerOf returns the player in an entity's Controller, or "".
func (ps *pilots) controllerOf(e ecs.Entity) string {
	if !ps.controllers.World().Alive(e) {
		return ""
	}
	if c := mem.As[game.Controller](ps.controllers.At(e.Index())); c != nil {
		return c.Player
	}
	return ""
}

// rebindIfChanged calls rebind if any Controller has been added, written or removed. Some entities may just have arrived.
func (m *Machine) rebindIfChanged(arrivals ...ecs.Entity) {
	ps := &m.pilots
	if ps.controllers == nil {
		return
	}
	m.world.PublishLoopWrites(&ps.changes)
	if !ps.changes.Touched.IsEmpty() {
		m.rebind(arrivals)
	}
}

// reviewPilots is rebindIfChanged that also notices deaths, and forgets the pilots that have expired.
func (m *Machine) reviewPilots() {
	ps := &m.pilots
	m.rebindIfChanged()
	if slices.ContainsFunc(ps.active, func(p *pilot) bool { return !m.world.Alive(p.entity) }) {
		m.rebind(nil)
	}
	ps.vacant = slices.DeleteFunc(ps.vacant, func(p *pilot) bool {
		if m.engine.Now.Before(p.expires) || p.away != 0 && m.world.InTransit(p.away) {
			return false
		}
		m.stopForwarding(p)
		delete(ps.byPlayer, p.player)
		return true
	})
}

// rebind gives each player the lowest entity that has their Controller. It costs in proportion to the controllers.
func (m *Machine) rebind(arrivals []ecs.Entity) {
	ps := &m.pilots
	ps.changes.Touched.Clear()
	all := slices.Concat(ps.active, ps.vacant)
	for e := range ps.controllers.Holders {
		player := ps.controllerOf(e)
		if player == "" {
			continue
		}
		p := ps.byPlayer[player]
		if p == nil {
			p = ps.newPilot(player)
			all = append(all, p)
		}
		if p.found == 0 || e < p.found {
			p.found = e
		}
	}
	// One player's numbers mean nothing to the next, who could otherwise be left with no stream to rise to.
	for _, p := range ps.active {
		if p.found != p.entity && m.world.Alive(p.entity) && ps.controllerOf(p.entity) != p.player {
			m.setProgress(p.entity, inputs.Position{})
		}
	}
	ps.active, ps.vacant = ps.active[:0], ps.vacant[:0]
	for _, p := range all {
		if p.found != p.entity {
			m.bind(p, p.found, slices.Contains(arrivals, p.found))
		}
		p.found = 0
		if p.entity != 0 {
			ps.active = append(ps.active, p)
		} else {
			ps.vacant = append(ps.vacant, p)
		}
	}
	slices.SortFunc(ps.active, func(a, b *pilot) int { return cmp.Compare(a.entity, b.entity) })
}

// bind gives a pilot another entity, or none.
func (m *Machine) bind(p *pilot, e ecs.Entity, arrived bool) {
	p.entity, p.input, m.pilots.restless = e, nil, true
	m.engine.ForgetViewTime(p.player)
	if e == 0 {
		p.buffer.Detach()
		p.expires = m.engine.Now.Add(rememberFor)
		return
	}
	p.progress = inputs.Position{}
	if stored := mem.As[rules.InputProgress](m.pilots.progress.Get(e)); stored != nil {
		p.progress = inputs.Position{Stream: stored.Stream, Number: stored.Consumed}
	}
	if arrived {
		p.buffer.Arrive(p.progress)
		p.arrived = m.engine.Now
	} else {
		p.buffer.Attach(p.progress)
	}
	if p.buffer.Consumed() != p.progress {
		// It goes on from another entity's place. A crash must not take it back to inputs that have made facts there.
		m.beginDirectChange()
		m.storeProgress(p)
		m.log.journal.Touch(e)
	}
	m.stopForwarding(p)
	p.noteSlack(m.watchers.frame)
}

// storeProgress has a pilot's entity say how far its buffer has got.
func (m *Machine) storeProgress(p *pilot) {
	if consumed := p.buffer.Consumed(); consumed != p.progress {
		p.progress = consumed
		m.setProgress(p.entity, consumed)
	}
}

// setProgress writes an entity's rules.InputProgress. To add that component is logged, so an entity gets it only
// with its first stream.
func (m *Machine) setProgress(e ecs.Entity, to inputs.Position) {
	progress := rules.InputProgress{Stream: to.Stream, Consumed: to.Number}
	if stored := mem.As[rules.InputProgress](m.pilots.progress.Mut(e)); stored != nil {
		*stored = progress
	} else if to.Stream != 0 {
		m.addProgress(e, progress)
	}
}

// addProgress is apart from setProgress, as its value escapes to the heap.
func (m *Machine) addProgress(e ecs.Entity, progress rules.InputProgress) {
	m.changeWorld(func() { m.pilots.progress.PutNow(e, mem.PtrOf(&progress)) })
}

// noteSlack follows a tick. frame is the number of the last frame.
func (p *pilot) noteSlack(frame uint64) {
	slack := p.buffer.Slack()
	if p.slackFrame != frame+1 || slack < p.slack {
		p.slack, p.slackFrame = slack, frame+1
	}
}

// maxSpawns is how many of a stream's spawns are kept for the states of watches that are behind.
const maxSpawns = 2 * protocol.MaxInputs

// spawnLog has the latest entities that a stream's steps have spawned.
type spawnLog struct {
	kept []protocol.Spawned
	// numbers has the place of each among all the spawns of steps in the sector, from 1.
	numbers []uint64
}

// add keeps a spawn that has a number. It forgets all the spawns of an input together.
func (l *spawnLog) add(number uint64, spawned protocol.Spawned) {
	l.kept, l.numbers = append(l.kept, spawned), append(l.numbers, number)
	if len(l.kept) > maxSpawns {
		oldest := l.kept[0].Input
		for len(l.kept) > 0 && l.kept[0].Input == oldest {
			l.kept, l.numbers = l.kept[1:], l.numbers[1:]
		}
	}
}

// after returns the spawns with numbers above one.
func (l *spawnLog) after(number uint64) []protocol.Spawned {
	if len(l.numbers) == 0 || l.numbers[len(l.numbers)-1] <= number {
		return nil
	}
	at, _ := slices.BinarySearch(l.numbers, number+1)
	return l.kept[at:]
}
