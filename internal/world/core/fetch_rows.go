package core

import "github.com/orrery/orrery/internal/world/kernel"

const (
	// mostFetched is the longest run that is worth fetching. The processor foresees the rest of a longer one.
	mostFetched = 16
	// narrowestFetched is the size of the smallest value that is worth fetching.
	narrowestFetched = 32
)

// fetchRows starts to load a few rows that are about to be copied or overwritten. They need not be in use.
// The copy of a small tree is too short for the processor to foresee, and would wait for each column in turn.
func (t *table) fetchRows(first, n int) {
	if n > mostFetched || first < 0 || first >= cap(t.entities) {
		return
	}
	for _, column := range t.columns {
		if size := column.Type.Size; size >= narrowestFetched {
			kernel.Fetch(column.At(uint32(first)), uintptr(n)*size)
		}
	}
}
