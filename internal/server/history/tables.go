package history

import (
	"sync"

	"github.com/orrery/orrery/internal/format/record"
)

// Tables keeps the types of many sectors' logs from one reader to the next. The zero value is ready, and
// goroutines may share it.
type Tables struct {
	mu       sync.Mutex
	bySector map[string]*record.Table
}

// maxTables bounds the memory of a host that reads ever more sectors.
const maxTables = 1 << 14

// Keep makes a table the sector's.
func (t *Tables) Keep(sector string, table *record.Table) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bySector == nil || len(t.bySector) == maxTables {
		t.bySector = map[string]*record.Table{}
	}
	t.bySector[sector] = table
}

// Forget frees a sector's table.
func (t *Tables) Forget(sector string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.bySector, sector)
	if len(t.bySector) == 0 {
		t.bySector = nil
	}
}

func (t *Tables) find(sector string) *record.Table {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.bySector[sector]
}

// lend gives a reader's table some types, and reports whether it could.
func (t *Tables) lend(sector string, wanted record.TableRef, to *record.Table) bool {
	kept := t.find(sector)
	if kept == nil || !kept.Has(wanted) {
		return false
	}
	to.Merge(kept)
	return to.Has(wanted)
}

// learn keeps what a reader has found.
func (t *Tables) learn(sector string, from *record.Table) {
	kept := t.find(sector)
	if kept != nil {
		kept.Merge(from)
	} else if t != nil {
		kept = &record.Table{}
		kept.Merge(from)
		t.Keep(sector, kept)
	}
}
