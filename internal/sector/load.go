package sector

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/game"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/backlog"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/home"
	"github.com/orrery/orrery/internal/sector/results"
	"github.com/orrery/orrery/internal/sector/timer"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/value/refs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/supervise"
	"github.com/orrery/orrery/schedule"
)

// newMachine returns a machine whose modules are set up, and whose world is neither seeded nor loaded.
func newMachine(config *Config, state *record.State, now Time) (*Machine, error) {
	m := &Machine{config: config, memory: config.Memory, ledger: state.Ledger, retries: map[topic]*timer.Entry{}}
	m.supervisor = supervisor{Memory: config.Memory, monitor: config.Monitor, trials: map[string]uint64{}}
	m.world = core.NewWorld[ecs.ChildOf](core.Config{EntityLimit: config.entityLimit(), OnError: m.report})
	m.world.RecordActivities(config.Activities)
	m.engine = config.Game.Install(m.world, config.Name)
	m.schedule = schedule.Of((*ecs.World)(m.world))
	m.superviseSystems()
	m.engine.Catalog.Handles = []reflect.Type{reflect.TypeFor[game.Timer]()}
	m.transfers.stash = cargo.Of(m.world).NewStash(m.engine.Catalog.Stores)
	m.events = eventReader{m.engine.Game, &m.types, refs.NewFinder[ecs.Entity](), refs.NewFinder[game.Timer]()}
	m.watchControllers()
	m.setUpSights()
	if config.Game.HasSteps() || config.Game.HasInputs() {
		m.stepper = m.engine.NewStepper()
	}
	m.engine.Catalog.EndSetup()
	m.world.GuardNewKinds(m.checkLateType)

	m.log.head = state.Head
	m.log.head.Format = record.Format
	m.engine.Now, m.engine.Events, m.engine.Timers = state.At, state.Events, record.UniqueTimer(config.Name, state.Timers)
	m.log.auditor = m.engine.Catalog.NewAuditor(m.isCheckpointed, func(t reflect.Type) bool {
		return slices.ContainsFunc(m.engine.Game.Replicated, func(r *rules.ReplicatedType) bool { return r.Go == t })
	})
	m.log.presets = findPresets(m.world, m.ledger)
	m.setTime(now)
	if clock := config.Clock.encode(); !bytes.Equal(clock, m.ledger.Get(clockKey)) {
		m.ledger.Put(clockKey, clock)
	}
	if err := m.openLog(); err != nil {
		return nil, err
	}
	if err := m.readLedger(); err != nil {
		return nil, err
	}
	return m, errors.Join(m.readLetters(), m.openHome())
}

// superviseSystems has the schedule note the work that waits, and the callbacks that fail.
func (m *Machine) superviseSystems() {
	logged := map[*core.Component]bool{}
	m.systems = supervise.LinkOf(m.world).Schedule
	m.systems.Supervise(func(c *core.Component) bool {
		if _, known := logged[c]; !known {
			t := c.Type().Go
			logged[c] = m.engine.Catalog.Stores(t) && !m.isCheckpointed(t)
		}
		return logged[c]
	})
	m.supervisor.world, m.supervisor.schedule, m.supervisor.systems = m.world, m.schedule, m.systems
	m.backlog = backlog.New(m.world, m.systems, m.ledger)
}

func (m *Machine) isCheckpointed(t reflect.Type) bool {
	return m.engine.Game.Durability(t) == rules.Checkpointed
}

func (m *Machine) readLedger() (err error) {
	c, written := m.config, m.log.head.At
	timing := handoff.Timing{Repeat: time.Second, GiveUp: c.HandoffTimeout}
	m.handoffs, err = handoff.New(c.Name, m.ledger, handoffHandler{m}, timing, m.engine.Now)
	if err != nil {
		return err
	}
	m.timers, err = timer.Open(c.Name, m.ledger, &m.types, written)
	if err != nil {
		return err
	}
	for _, t := range m.timers.All() {
		if t.Tries > 0 {
			event, _ := m.engine.Game.Payload(t.Event) // checkTimers reports one that cannot be read
			m.noteRetry(t, topicOf(event))
		}
	}
	m.carried = carriedTimers{m.timers, m.world, m.engine.Game, m.events.timerFields, map[ecs.Entity][]*timer.Entry{}}
	if err := m.transfers.trails.open(m.ledger, m.handoffs); err != nil {
		return err
	}
	if err := m.readInstance(); err != nil {
		return err
	}
	m.results, err = results.Open(m.ledger, c.KeepResults, written, func() time.Time { return m.wall }, c.Entropy)
	return err
}

// build returns a machine that fill has given its contents. A panic in set-up or in a hook is an error.
func build(config *Config, state *record.State, now Time, fill func(*Machine) error) (m *Machine, err error) {
	err = persist.Protect(func() (err error) {
		m, err = newMachine(config, state, now)
		if err != nil {
			return err
		}
		return cmp.Or(fill(m), m.failure)
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Machine) startJournal() {
	if m.config.ShareTypes != nil {
		m.config.ShareTypes(m.log.types.Table())
	}
	m.log.journal = m.engine.Catalog.NewJournal(m.isCheckpointed)
	m.world.WatchKeys(&core.Watcher{Notify: func(change core.Change) { m.noteKey(change.Key) }})
}

// Seed returns the machine of a new sector, with the contents that seed gives it. Those are its first record,
// which is also the sign that it has been seeded. random starts its random numbers. Either may be nil.
func Seed(config *Config, now Time, random *[32]byte, seed func(*ecs.World) error) (*Machine, error) {
	config.Memory.volatiles = volatiles{} // those of a seeding whose record was not stored
	empty := &record.State{Head: record.Head{Hash: record.Genesis(config.Name)}, Ledger: &record.Ledger{}}
	return build(config, empty, now, func(m *Machine) (err error) {
		m.beginLife()
		if random != nil {
			m.engine.Random.Seed(*random)
		}
		if seed != nil {
			m.seeding = true
			m.world.Unprotected(func() { err = seed((*ecs.World)(m.world)) })
			m.fail(m.world.CloseOpenLoops())
			m.seeding = false
		}
		err = cmp.Or(err, m.failure)
		if err != nil {
			return fmt.Errorf("seeding: %w", err)
		}
		whole, err := m.engine.Catalog.Capture("seeding")
		if err == nil {
			err = m.engine.Catalog.CheckLoadable("seeding", whole)
		}
		if err != nil {
			return err
		}
		m.startJournal()
		for _, key := range whole.Keys() {
			m.noteKey(key)
		}
		m.addEntry(&record.Entry{Change: whole})
		m.serveEffects()
		return nil
	})
}

// Load returns the machine of a sector as its log has it, and takes over the state. It runs hooks, but no command,
// reactor or system.
//
// It returns a checkpoint only if the log cannot simply go on: a type or the format has changed, or the load has altered
// the world. The driver must then store it, and give [Checkpointed], before it appends a record. So the records that
// follow any checkpoint all have one layout for each type.
func Load(config *Config, state *record.State, now Time) (*Machine, *Checkpoint, error) {
	var first TakeCheckpoint
	m, err := build(config, state, now, func(m *Machine) error {
		if err := m.engine.Random.UnmarshalBinary(state.Random); err != nil {
			return fmt.Errorf("record %d: its random state: %w", state.Sequence, err)
		}
		var failure error
		var unchanged bool
		notes, err := m.engine.Catalog.Load("recovering", state.World, persist.ReadOptions{Strict: true}, func() {
			m.startJournal()
			unchanged = m.continuesLog(state)
			failure = errors.Join(m.holdTrees(), m.checkMessages(), m.checkTimers())
		})
		err = errors.Join(err, failure, m.failure)
		if err != nil {
			return err
		}
		for _, note := range notes {
			config.Monitor.Log(slog.LevelInfo, "a stored type has changed", "change", note.String())
		}
		m.reclaimWorld()
		if !unchanged {
			first.run(m)
		}
		m.beginDirectChange()
		m.memory.volatiles.restore(m.systems, m.log.head.Sequence)
		return m.backlog.Restore()
	})
	return m, first.Taken, err
}

// continuesLog reports whether records can follow a state that has just been loaded, with no checkpoint between.
func (m *Machine) continuesLog(state *record.State) bool {
	catalog := m.engine.Catalog
	if m.config.CheckpointAtLoad || state.Format != record.Format || !catalog.HasLayouts(state.Past.Types) || !catalog.Holds(state.World) {
		return false
	}
	// A journal's first cut has every resource, and the log has those already.
	_, err := m.log.journal.Cut("recovering")
	m.fail(err)
	// What the hooks have queued may run further hooks. No checkpoint will have their writes, so the auditor must
	// know the values by then.
	m.fail(m.log.auditor.Audit())
	return true
}

// CheckLoadable returns the error with which [Load] would fail for the game's types. It builds no entity and runs no hook.
func CheckLoadable(config *Config, state *record.State, now Time) error {
	_, err := build(config, state, now, func(m *Machine) error {
		_, err := m.engine.Catalog.Check("recovering", state.World, persist.ReadOptions{Strict: true})
		return errors.Join(err, m.checkTimers())
	})
	return err
}

// Summary is what a host must know of a sector even if that stays unloaded.
type Summary struct {
	Keys map[string]Place
	// Clock is as it was last stored.
	Clock Clock
	// NextTimer is zero if it has no timer, and no time at which it closes.
	NextTimer time.Time
	// Unsettled means that a parcel waits for its verdict, or that the sector is opening or closing.
	Unsettled bool
	// Listing is that of an open instance, and otherwise nil.
	Listing []byte
	// Incarnation is as in [Config], unless the sector is an instance.
	Incarnation uint64
}

// Summarize reads a state with none of the game's code.
func Summarize(name string, state *record.State) (s Summary, err error) {
	timers, err := timer.Open(name, state.Ledger, &change.TypeCache{}, state.At)
	if err != nil {
		return s, err
	}
	closes, err := readCloses(state.Ledger)
	if err != nil {
		return s, err
	}
	s.NextTimer, s.Listing = Earliest(timers.Next(), closes), state.Ledger.Get(listingKey)
	s.Clock, err = readClock(state.Ledger.Get(clockKey))
	if err != nil {
		return s, err
	}
	if rules.IsHome(name) && home.MayHaveTimers(state.Ledger) {
		s.NextTimer = s.Clock.StampDue(state.At) // they do not fire here, but its time must stay right for them
	}
	books, err := handoff.ReadBooks(state.Ledger)
	if err != nil {
		return s, err
	}
	keys := state.World.Keys()
	s.Incarnation = books.Epoch >> handoff.IncarnationShift
	s.Unsettled = hasUnfinishedMail(name, state.Ledger) || books.Waiting() > 0 || books.Phase != handoff.Running
	s.Keys = make(map[string]Place, len(keys))
	for _, key := range keys {
		s.Keys[key] = Here
	}
	return s, eachTree(books, &change.TypeCache{}, func(tree handoff.Contents) error {
		for _, key := range tree.Original.Change.Keys() {
			s.Keys[key] = InTransit
		}
		return nil
	})
}

// Checkpoint is a copy of a sector as of a record. It shares nothing that the machine will change, so another
// goroutine may encode it.
type Checkpoint struct {
	record.Head
	ledger *record.Ledger
	world  *persist.Image
}

// Encode returns the checkpoint's bytes, and how records name it.
func (c *Checkpoint) Encode() (record.Ref, []byte, error) {
	state := record.State{Head: c.Head, Ledger: c.ledger, World: c.world.Change()}
	return state.Encode()
}

// TakeCheckpoint copies the sector as of its last record. It must come straight after a [Seal].
type TakeCheckpoint struct{ Taken *Checkpoint }

func (t *TakeCheckpoint) run(m *Machine) {
	world, err := m.engine.Catalog.Freeze("checkpointing")
	m.fail(err)
	if err == nil {
		m.log.differ.Checkpoint(m.engine.Catalog.ValuesOf(world))
		t.Taken = &Checkpoint{m.head(), m.ledger.Clone(), world}
	}
}

// Checkpointed says that a checkpoint has been stored. The next record names it as the one to recover from.
type Checkpointed struct {
	record.Ref
}

func (c Checkpointed) run(m *Machine) { m.log.head.Checkpoint = c.Ref }
