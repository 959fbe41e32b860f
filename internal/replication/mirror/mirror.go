package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
)

// Entity is an entity id.
type Entity = core.Entity

// Mirror is a world that follows a sector.
type Mirror struct {
	Engine *rules.Engine
	world  *core.World
	// maxIndex keeps a frame from costing more memory than a full world would.
	maxIndex uint32
	// partition keeps the client's own entities out of the server's slots. Every slot and id below is the
	// mirror's, but for those inside the bytes of rows.
	partition *entity.Partition

	columns []*column
	// ids has the server's entities, and spawned those of them that the world has been given.
	ids, spawned map[uint32]Entity
	// changedSlots has the slots where the two may differ.
	changedSlots bitset.Set
	// lastEvent is the number of the sector's latest event, as of the last frame.
	lastEvent uint64
}

// New returns an empty mirror, with the game installed in its world.
func New(g *rules.Game, sector string, config core.Config) *Mirror {
	limit := cmp.Or(config.EntityLimit, entity.DefaultLimit)
	w := core.NewWorld[ecs.ChildOf](config)
	// A server's indexes pass its limit by the slots that it has retired.
	m := &Mirror{world: w, maxIndex: uint32(limit + limit/16), ids: map[uint32]Entity{}, spawned: map[uint32]Entity{}}
	m.partition = entity.NewPartition(m.maxIndex)
	w.Index().Confine(m.partition) // before a module's Setup can spawn
	m.Engine = g.Install(w, sector)
	for _, r := range g.Replicated {
		if r.Kind != protocol.KindKey {
			m.columns = append(m.columns, newColumn(w, r))
		}
	}
	m.columns = append(m.columns, newKeyColumn(w))
	w.WatchEntities(&core.Watcher{Only: core.Destroyed, Notify: func(change core.Change) {
		if e := change.Entity; m.spawned[e.Index()] == e {
			delete(m.spawned, e.Index())
			m.changedSlots.Add(e.Index())
		}
	}})
	return m
}

// Event is an event of a frame, as a value of its Go type.
type Event struct {
	Number uint64
	Value  any
	// Position is its place in the frame's list.
	Position int
}

// Step is a frame that has been checked against a mirror, and is good until that changes.
type Step struct {
	// Events leaves out those of types that the game does not define.
	Events []Event

	mirror    *Mirror
	emitted   []rules.Emitted
	lastEvent uint64
	// rewound means that the sector has lost some of its history, as when a backup is restored. It may
	// then have given the id of any of the mirror's entities to another.
	rewound bool
	// born has the new entities, and gone the slots whose rows are void.
	born map[uint32]Entity
	gone map[uint32]bool
	// rows has nil for one that is lost.
	rows map[*column]map[uint32][]byte
	// edits has the rows of relations that the world can follow without visiting the edges that stay.
	edits map[source]protocol.EditedEdges
}

// Prepare checks a frame whose manifest [Fits], and changes nothing. It fails with wire.ErrDamaged,
// [ErrChanged] or what a type's own unmarshalling returns.
func (m *Mirror) Prepare(d *protocol.FrameMessage) (*Step, error) {
	s := &Step{mirror: m, born: map[uint32]Entity{}, gone: map[uint32]bool{}, rows: map[*column]map[uint32][]byte{}}
	s.edits = map[source]protocol.EditedEdges{}
	s.lastEvent, s.rewound = d.LastEvent, d.Snapshot && d.LastEvent < m.lastEvent
	for position, e := range d.Events {
		definition := m.Engine.Game.Defined(e.Type.Name)
		if definition == nil || definition.Kind != rules.Event {
			continue
		}
		if e.Enveloped {
			if err := sameEvent(definition, e.Type); err != nil {
				return nil, err
			}
		}
		value := record.Value{Type: definition.Type, Data: m.FromServer(definition.Type.Schema, e.Value)}
		pointer, err := definition.Decode(value)
		if err != nil {
			return nil, err
		}
		s.Events = append(s.Events, Event{e.Number, reflect.ValueOf(pointer).Elem().Interface(), position})
		s.emitted = append(s.emitted, rules.Emitted{Event: record.Event{Value: value, Number: e.Number}, Definition: definition})
	}
	if err := s.stageEntities(d); err != nil {
		return nil, err
	}
	for _, section := range d.Sections {
		if err := s.stageSection(section); err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(section.Type.Name, "keys"), err)
		}
	}
	return s, nil
}

// Apply runs the shared reactors, and brings the world, which must not be deferred, to the frame's state.
func (s *Step) Apply() {
	m := s.mirror
	m.Engine.Effects = nil // no host serves what local systems ask for
	m.lastEvent = s.lastEvent
	if s.rewound {
		m.clearSlots(s.gone)
	}
	writes, failures := m.Engine.RunShared(s.emitted)
	for _, err := range failures {
		if !causedByHiding(err) {
			m.world.Report(err)
		}
	}
	writes = m.writeLocal(slices.DeleteFunc(writes, m.replicates), false)
	edits := s.usableEdits()
	s.commit()
	m.sync(edits)
	m.writeLocal(writes, true)
}

// clearSlots removes the server's entities in some slots, so that nothing local stays on those that take their ids.
func (m *Mirror) clearSlots(slots map[uint32]bool) {
	removal := Step{mirror: m, gone: slots}
	removal.commit()
	m.sync(nil)
}

// causedByHiding reports whether a reactor has failed on an entity that the player does not see, which is
// dead here, or none. That is no fault of the reactor.
func causedByHiding(err error) bool {
	var failed *core.Error
	return errors.Is(err, core.ErrDead) || errors.As(err, &failed) && failed.Op == "SpawnAt" && failed.Entity == 0
}

func (m *Mirror) replicates(w rules.Write) bool {
	return slices.ContainsFunc(m.columns, func(c *column) bool {
		return w.Component != nil && c.target.Component == w.Component || w.Resource != nil && c.target.Resource == w.Resource
	})
}

// writeLocal makes the reactors' writes to local types. It returns those that must wait for the frame's state:
// their entity is yet to come, or has a replicated component of the same group. Unless this is the
// last try, the later writes to such an entity wait too, to stay in order.
func (m *Mirror) writeLocal(writes []rules.Write, last bool) (waiting []rules.Write) {
	m.world.Enter()
	defer m.world.Leave()
	waits := map[Entity]bool{}
	for _, w := range writes {
		inTheWay := func(rival *core.Component) bool {
			return !w.Value.IsNil() && !rival.Get(w.Entity).IsNil() && m.replicates(rules.Write{Component: rival})
		}
		switch {
		case w.Resource != nil:
			w.Resource.Type().Copy(w.Resource.Ensure(), w.Value)
		case waits[w.Entity] || !m.world.Alive(w.Entity) || slices.ContainsFunc(w.Component.Excludes(), inTheWay):
			waiting = append(waiting, w)
			waits[w.Entity] = !last
		default:
			w.Component.PutNow(w.Entity, w.Value)
		}
	}
	return waiting
}
