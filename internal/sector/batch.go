package sector

import (
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/sector/home"
)

// Batch is a record, and all that must wait until it and the records before it are durable. The driver then
// delivers the fields in their order here. The results of calls that have no [Caller] may be told after the mail.
type Batch struct {
	// Record is nil if nothing had to be logged. It lies in Builder, which is free once it has been written.
	Record  []byte
	Builder *record.Builder
	// Sequence is its number, and LastEvent that of the last event so far.
	Sequence, LastEvent uint64
	// HasChange means that it has more than [Config.DriverKeys].
	HasChange bool
	// Effort is the [record.Effort] that it adds to a recovery.
	Effort int64
	// Blobs are written after the record, which does not count as durable until they are.
	Blobs []home.Write

	// Keys has the keys that have come or gone. It precedes the mail, so a travelling key is always listed somewhere.
	Keys map[string]Place
	// Transactions has those that have emitted events, if [Config.ListEvents] is set.
	Transactions []*rules.Tx
	Mail         []handoff.Message
	Frames       []Frame
	// Answers follow the frames that show their effects, and Removals the answer of the call that caused them.
	Answers  []Answer
	Removals []Removal
}

// IsEmpty reports whether there is nothing to write or to deliver.
func (b *Batch) IsEmpty() bool {
	return b.Record == nil && len(b.Keys)+len(b.Transactions)+len(b.Mail)+len(b.Frames)+len(b.Answers)+len(b.Removals) == 0
}

// Place is where a sector has a key.
type Place uint8

// The places.
const (
	Gone Place = iota
	Here
	// InTransit is the place of a key whose tree has left, until the verdict comes.
	InTransit
	// Parked is Gone for a key whose tree has been parked, and so is about to turn up in no other sector.
	Parked
)

// Removal is a call of RemovePlayer.
type Removal struct{ Player, Reason string }

// Seal ends the record that is being filled, and plans the frames and answers that wait for it. It makes a
// batch even if that is empty.
type Seal struct{}

func (Seal) run(m *Machine) { m.seal() }

// seal is also called in the midst of some inputs, at points where the world is at rest.
func (m *Machine) seal() {
	framesAreDue := m.framesAreDue()
	switch {
	case !m.started:
	case framesAreDue:
		m.reviewPilots()
	default:
		m.rebindIfChanged() // so that a Controller is logged with its entity's place in the inputs
	}
	m.reportDestroyed()
	if m.home != nil {
		m.home.vault.StoreCounts()
		home.StoreKeyPrefix(m.ledger, m.avatarKey(""))
	}
	m.updateListing()
	m.finishRecord()
	if m.failure != nil {
		return
	}
	if framesAreDue {
		m.reviewSights()
		m.watchers.planFrames(&m.next, m.config.Plan)
	}
	m.finishVerdicts()
	l, b := &m.log, &m.next
	for key := range b.Keys {
		if m.world.Lookup(key) != 0 {
			b.Keys[key] = Here
		} else if m.world.KeyInTransit(key) {
			b.Keys[key] = InTransit
		}
	}
	if b.Builder != nil {
		b.Record = m.sealRecord(b.Builder)
		b.Effort = record.Effort(int64(max(len(b.Record), b.Builder.Len())), l.spliced)
		l.spliced = 0
	}
	b.Sequence, b.LastEvent = l.head.Sequence, l.head.Events
	if m.home != nil {
		b.Blobs = m.home.vault.TakeWrites(b.Sequence)
	}
	m.memory.volatiles.seal(m.systems, l.head.Sequence)
	m.ghostsSealed()
	m.sealed = append(m.sealed, m.next)
	m.next = Batch{}
}

// noteKey has the next batch say where a key is by then.
func (m *Machine) noteKey(key string) {
	if m.next.Keys == nil {
		m.next.Keys = map[string]Place{}
	}
	m.next.Keys[key] = Gone
	m.keyChanged(key)
}

// TakeBatches returns the batches that have been sealed since the last call, oldest first. They are good even if
// the machine has failed since.
func (m *Machine) TakeBatches() []Batch {
	batches := m.sealed
	m.sealed = nil
	return batches
}

// TakeMail takes the mail out of the batch that is being filled, for a driver that must know what each of its
// steps has sent. It must still not deliver that until the next batch is durable.
type TakeMail struct{ Mail []handoff.Message }

func (t *TakeMail) run(m *Machine) {
	m.endGhostRound()
	m.updateListing()
	m.finishVerdicts()
	t.Mail, m.next.Mail = m.next.Mail, nil
}

// Unsealed returns the size of the batch that is being filled: its record's bytes, how many transactions and
// messages wait for that, and how many answers.
func (m *Machine) Unsealed() (bytes, deliveries, answers int) {
	if m.next.Builder != nil {
		bytes = m.next.Builder.Size()
	}
	return bytes, len(m.next.Transactions) + len(m.next.Mail), len(m.watchers.answers)
}

// Durable says that the record with a number is durable, and all before it.
type Durable uint64

func (d Durable) run(m *Machine) {
	m.memory.volatiles.forgetDone(uint64(d))
	if m.home != nil {
		m.home.vault.Written(uint64(d))
	}
	m.ghostsDurable(uint64(d))
}
