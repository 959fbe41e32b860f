package ghost

import "github.com/orrery/orrery/internal/world/core"

// births knows which entities a crash could still undo. Those that become durable together are a cohort.
type births struct {
	// cohorts has that of the entity in each slot. Slots past its end have cohort 0.
	cohorts []uint64
	// open is the cohort of new entities, and those below safe are durable.
	open, safe uint64
	// sealed has the cohorts that wait for their records, and durable is the number of the last durable record.
	sealed  []sealedCohort
	durable uint64
}

type sealedCohort struct{ cohort, record uint64 }

func (b *births) note(e core.Entity) {
	if missing := int(e.Index()) + 1 - len(b.cohorts); missing > 0 {
		b.cohorts = append(b.cohorts, make([]uint64, missing)...)
	}
	b.cohorts[e.Index()] = b.open
}

func (b *births) isSafe(slot uint32) bool {
	if int(slot) < len(b.cohorts) {
		return b.cohorts[slot] < b.safe
	}
	return b.safe > 0
}

// seal says that every birth so far is in a record, or in one before it.
func (b *births) seal(record uint64) {
	if last := len(b.sealed) - 1; last >= 0 && b.sealed[last].record == record {
		b.sealed = b.sealed[:last]
	}
	b.sealed = append(b.sealed, sealedCohort{b.open, record})
	b.open++
	b.setDurable(b.durable)
}

func (b *births) setDurable(record uint64) {
	b.durable = record
	done := 0
	for ; done < len(b.sealed) && b.sealed[done].record <= record; done++ {
		b.safe = b.sealed[done].cohort + 1
	}
	b.sealed = append(b.sealed[:0], b.sealed[done:]...)
}

// endRound is seal and setDurable for a driver that starts no round until the one before last is durable.
func (b *births) endRound() {
	b.safe = b.open
	b.open++
}
