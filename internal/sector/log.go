package sector

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/supervise"
)

// This file turns what happens to the world into the entries of the record that is being filled.

// log is what a machine knows of its log.
type log struct {
	journal *persist.Journal
	// differ turns the journal's values into patches, and types numbers their types.
	differ *change.Differ
	types  *record.Numbering
	// spliced is the bytes of the values that the record being filled patches by splices.
	spliced int64
	// auditor and presets see to it that the log has all that a restart needs.
	auditor *persist.Auditor
	presets []preset
	// unreclaimed means that code with access to the world may have run since findWrites last did.
	unreclaimed bool
	// head is that of the last record that was sealed.
	head record.Head
	// hasRandom means that this machine has sealed a record, and so knows that the log has the head's Random.
	hasRandom bool
	// closing means that the machine is about to end, so every waiting Update must be stored.
	closing bool

	// The entry that is being filled has these transactions. A replay needs what reactors did apart from
	// the changes that were made directly, so it has either of reacted and direct, and never both.
	transactions    []record.Transaction
	reacted, direct bool
	postings        []record.Posting // scratch
	// read has the entities whose checkpointed components are in the log as they are.
	read bitset.Set
}

// reclaimWorld takes the world back from game code that has returned. It finishes what that code
// has left queued and finds what it has written unnoticed, or else fails the machine.
func (m *Machine) reclaimWorld() {
	if m.failure == nil {
		m.fail(m.world.CloseOpenLoops())
	}
	m.findWrites()
}

// findWrites tells the journal of the writes that it has missed. It fails the machine if a type is
// no longer stored as set-up has declared it.
func (m *Machine) findWrites() {
	l := &m.log
	if l.unreclaimed {
		l.unreclaimed = false
		l.auditor.SuspectShared()
		m.fail(m.engine.Catalog.CheckUnchanged("committing"))
	}
	if m.failure == nil {
		m.fail(l.auditor.Audit())
	}
}

// lendWorld calls f, which gives the world to the game's code, and then does what that code has asked for.
func (m *Machine) lendWorld(f func()) {
	m.beginDirectChange()
	f()
	m.serveEffects()
}

// changeWorld calls f, in which the machine itself changes the world. What hooks queue follows when f returns.
func (m *Machine) changeWorld(f func()) {
	m.beginDirectChange()
	m.world.Enter()
	defer m.world.Leave()
	f()
}

// beginDirectChange starts an entry for changes that are no reactor's, unless there is one.
func (m *Machine) beginDirectChange() {
	if m.log.reacted {
		m.cut()
	}
	m.log.direct, m.log.unreclaimed, m.pilots.restless = true, true, true
	m.log.read.Clear()
}

// commit makes a transaction's changes, and logs it.
func (m *Machine) commit(tx *rules.Tx) {
	l := &m.log
	m.pilots.restless = true
	if tx.Reacted {
		// What a reactor has read must not be rewound while what it has written is kept.
		for _, e := range tx.ReadEntities {
			if !l.read.Has(e.Index()) {
				l.read.Add(e.Index())
				l.journal.Touch(e)
				l.direct = true
			}
		}
		for _, r := range tx.ReadResources {
			l.journal.TouchResource(r)
			l.direct = true
		}
		if l.direct {
			m.cut()
		}
		l.reacted = true
		for _, e := range tx.Written {
			l.journal.Touch(e)
		}
		for r := range tx.WrittenResources {
			l.journal.TouchResource(r)
		}
	}
	if tx.Reply.Type != nil {
		l.types.Expect(tx.Reply.Type)
	}
	planner := m.watchers.planner
	if planner != nil {
		planner.BeforeCommit(tx.Emitted...) // while the entities that it will destroy or hide can be seen
	}
	m.world.Enter()
	hooks := m.world.HooksRun()
	m.fail(tx.Commit())
	if len(tx.Events) > 0 {
		l.transactions = append(l.transactions, tx.Transaction)
	}
	hooked := m.world.Queued() || m.world.HooksRun() != hooks
	if hooked {
		m.beginDirectChange() // what hooks have written or queued is no reactor's work
	}
	m.world.Leave()
	if hooked {
		m.reclaimWorld()
	}
	if m.config.ListEvents && len(tx.Emitted) > 0 {
		m.next.Transactions = append(m.next.Transactions, tx)
	}
	if planner != nil {
		planner.AfterCommit(tx.Emitted...)
	}
}

// cut ends the entry that is being filled, and reports whether there was anything in it.
func (m *Machine) cut() (logged bool) {
	l := &m.log
	m.findWrites()
	if m.failure != nil {
		return false
	}
	for _, p := range l.presets {
		p.post(m.ledger)
	}
	changed, err := l.journal.Cut("committing")
	if err == nil {
		err = m.engine.Catalog.CheckLoadable("committing", changed)
	}
	if err != nil {
		m.memory.quarantine.encodeEach = true
		m.fail(err)
	}
	logged = err == nil && (!changed.IsEmpty() || len(l.transactions) > 0 || m.ledger.Changed())
	if logged {
		l.postings = m.ledger.Drain(l.postings)
		m.addEntry(&record.Entry{Transactions: l.transactions, Reacted: l.reacted, Change: changed, Postings: l.postings})
	}
	l.transactions, l.postings, l.reacted, l.direct = emptied(l.transactions), emptied(l.postings), false, false
	return logged
}

// emptied returns a slice to fill again, which has the memory of the given one unless that is large.
func emptied[T any](used []T) []T {
	if cap(used) > 1<<10 {
		return nil
	}
	clear(used)
	return used[:0]
}

// addEntry adds an entry to the record. Its change is of no use afterwards.
func (m *Machine) addEntry(entry *record.Entry) {
	b := &m.next
	if b.Builder == nil && m.config.NewRecord != nil {
		b.Builder = m.config.NewRecord()
	} else if b.Builder == nil {
		b.Builder = &record.Builder{}
	}
	m.log.spliced += m.log.differ.Patch(entry.Change, m.world.Len())
	b.Builder.Add(m.log.types, entry)
	isChange := func(p record.Posting) bool { return !slices.Contains(m.config.DriverKeys, p.Key) }
	b.HasChange = b.HasChange || !entry.Change.IsEmpty() || len(entry.Transactions) > 0 || slices.ContainsFunc(entry.Postings, isChange)
}

// sealRecord returns the bytes of the record that has been filled.
func (m *Machine) sealRecord(b *record.Builder) []byte {
	l, head := &m.log, m.head()
	random := head.Random
	if l.hasRandom && bytes.Equal(random, l.head.Random) {
		head.Random = nil
	}
	head.Sequence++
	data := b.Seal(l.types, &head, l.head.Hash)
	l.types.Post(m.ledger, head.Sequence)
	head.Random = random
	l.head, l.hasRandom = head, true
	return data
}

// openLog readies the machine to write records that follow its ledger.
func (m *Machine) openLog() (err error) {
	l := &m.log
	l.differ = change.NewDiffer()
	l.types, err = record.NewNumbering(&m.types, m.ledger)
	if err != nil {
		return err
	}
	for _, t := range m.engine.Catalog.StoredTypes() {
		l.types.Expect(t)
	}
	for _, d := range m.engine.Game.Definitions {
		if d.Kind == rules.Event {
			l.types.Expect(d.Type)
		}
	}
	return nil
}

// head returns the head of the last record, brought up to date.
func (m *Machine) head() record.Head {
	head, e := m.log.head, m.engine
	head.Random, _ = e.Random.MarshalBinary() // it cannot fail
	head.At, head.Events, head.Timers = e.Now, e.Events, e.Timers
	return head
}

// finishRecord ends the last entry of a record, and adds what has become of the backlog. Every record, frame
// and checkpoint comes after it, and it fails the machine unless the world is at rest.
func (m *Machine) finishRecord() {
	m.reclaimWorld()
	m.fail(m.engine.Catalog.CheckUnchanged("committing")) // seeds, and hooks during a load, are no direct change
	if m.failure != nil {
		return
	}
	m.logEntered()
	m.cut()
	if m.failure != nil {
		return
	}
	// Work that is new matters only if its cause has been logged, so it needs no record of its own.
	depth := supervise.Done
	if m.log.closing {
		depth = supervise.All
	} else if m.next.Builder != nil {
		depth = supervise.Logged
	}
	m.backlog.Store(depth)
	if m.next.Builder != nil || m.ledger.Changed() {
		m.backlog.StoreClocks()
		m.supervisor.forgetDeadSuspects()
	}
	if m.ledger.Changed() {
		m.cut()
	}
}

// logEntered logs the checkpointed components of the entities whose Enter is about to count as done.
// A crash would otherwise rewind what that Enter has set up, and not call it again.
func (m *Machine) logEntered() {
	l, begun := &m.log, false
	// With no entry so far, an entity that has entered since the last record is in the next entry anyway.
	split := m.next.Builder != nil || l.reacted
	for _, call := range m.systems.Heard() {
		if !call.Stored && !split || !m.world.Alive(call.Entity) {
			continue
		}
		if !begun {
			m.beginDirectChange()
			begun = true
		}
		l.journal.Touch(call.Entity)
	}
	m.systems.ClearHeard()
}

// endWork follows a piece of work that can be blamed. Once a value could not be stored, it encodes that work at once.
func (m *Machine) endWork() {
	if m.memory.quarantine.encodeEach {
		m.cut()
	}
}

// A key under removedPrefix and a resource's name says that the game has removed the value that a
// module's Setup gave it. The world alone could not tell that from a Setup that is new.
const removedPrefix = "removed/"

// preset is a stored resource to which a module's Setup has given a value.
type preset struct {
	resource *core.Resource
	key      string
}

// findPresets is called when a world has been set up, and before anything is loaded into it. It
// takes away the values that the ledger says were removed.
func findPresets(w *core.World, ledger *record.Ledger) (presets []preset) {
	catalog := persist.Of(w)
	for _, r := range w.Resources() {
		if r.Get().IsNil() || !catalog.Stores(r.Type().Go) {
			continue
		}
		p := preset{r, removedPrefix + r.Name()}
		presets = append(presets, p)
		if ledger.Get(p.key) != nil {
			r.Remove()
		}
		for _, was := range catalog.Declaration(r.Type().Go).Was {
			if ledger.Get(removedPrefix+was) != nil {
				ledger.Put(removedPrefix+was, nil)
				ledger.Put(p.key, []byte{1})
				r.Remove()
			}
		}
	}
	return presets
}

// post brings the ledger in line with the world.
func (p preset) post(ledger *record.Ledger) {
	removed, posted := p.resource.Get().IsNil(), ledger.Get(p.key) != nil
	if removed && !posted {
		ledger.Put(p.key, []byte{1})
	} else if posted && !removed {
		ledger.Put(p.key, nil)
	}
}

// checkLateType is asked before a value is written of a type that set-up has not registered. If that is a stored
// type, no later start could read it.
//
// In the work of systems the write is refused and the tick goes on, as the next tick would only try again.
// Any other work has someone to tell, so it fails whole.
func (m *Machine) checkLateType(kind *core.Kind) error {
	if m.seeding {
		return nil // all that a seed has written is checked when it returns
	}
	err := m.engine.Catalog.CheckLate(kind)
	if err == nil {
		return nil
	}
	if !m.supervisor.inSystems {
		m.fail(err)
		return err
	}
	m.warn("a write is refused", err)
	m.supervisor.notice(kind.Type().Go, fmt.Sprintf("writes are refused: %v", err))
	return err
}
