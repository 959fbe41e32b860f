package storetest

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/orrery/orrery/store"
)

// checkModel compares the store with plain slices and maps over seeded random calls.
func checkModel(s *subject) {
	type model struct {
		records     [][]byte // including the pruned
		pruned      int
		checkpoints map[string][]byte
	}
	models := []*model{{checkpoints: map[string][]byte{}}, {checkpoints: map[string][]byte{}}}
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 250 {
		i := random.IntN(len(models))
		log, m, id := fmt.Sprint(i), models[i], fmt.Sprint(random.IntN(3))
		data := randomBytes(random.IntN(3) * 1500)
		choice := random.IntN(40)
		switch {
		case choice == 0:
			s.must(s.Remove(s.ctx, log, uint64(len(m.records))))
			*m = model{checkpoints: map[string][]byte{}}
		case choice < 18:
			m.records = append(m.records, data)
			s.must(s.retryAppend(log, uint64(len(m.records)), data))
		case choice < 26 && len(m.records) > 0:
			at := m.pruned + random.IntN(len(m.records)-m.pruned)
			want := store.ErrConflict
			if bytes.Equal(m.records[at], data) {
				want = nil
			}
			s.wantError(fmt.Sprintf("step %d: Append over record %d", step, at+1), s.retryAppend(log, uint64(at+1), data), want)
		case choice < 30:
			before := random.IntN(len(m.records) + 3)
			m.pruned = max(m.pruned, min(before, len(m.records))-1)
			s.must(s.Prune(s.ctx, log, uint64(before)))
		case choice < 35:
			m.checkpoints[id] = []byte(id)
			s.must(s.PutCheckpoint(s.ctx, log, id, []byte(id)))
		case choice < 39:
			delete(m.checkpoints, id)
			s.must(s.DeleteCheckpoint(s.ctx, log, id))
		default:
			s.reopen()
		}
		s.wantLog(log, uint64(m.pruned+1), m.records[m.pruned:])
		s.wantIDs(log, slices.Sorted(maps.Keys(m.checkpoints))...)
		for id, data := range m.checkpoints {
			s.wantCheckpoint(log, id, data)
		}
	}
}
