package storetest

import "github.com/orrery/orrery/store"

// checkRemove removes a log beside another, only at its last record, and uses its name again.
func checkRemove(s *subject) {
	kept, records, large := s.fill("kept", 2), s.fill("a", 3), randomBytes(300<<10)
	s.must(s.retryAppend("a", 4, large))
	s.must(s.PutCheckpoint(s.ctx, "a", "x", large))
	s.must(s.PutCheckpoint(s.ctx, "kept", "x", []byte("state")))
	for _, last := range []uint64{0, 3, 5} {
		s.wantError("Remove at another record than the last", s.Remove(s.ctx, "a", last), store.ErrConflict)
	}
	s.wantLog("a", 1, append(records, large))
	s.wantCheckpoint("a", "x", large)

	s.must(s.Remove(s.ctx, "a", 4))
	s.acrossReopen(func() {
		s.wantError("Append to a removed log", s.retryAppend("a", 5, nil), store.ErrConflict)
		s.wantError("a repeated Append to a removed log", s.retryAppend("a", 3, records[2]), store.ErrConflict)
		s.wantLogs("kept")
		s.wantLog("a", 1, nil)
		s.wantIDs("a")
		s.wantNoCheckpoint("a", "x")
		s.must(s.Remove(s.ctx, "a", 4))
	})

	s.must(s.retryAppend("a", 1, []byte("anew")))
	s.must(s.PutCheckpoint(s.ctx, "a", "x", []byte("other")))
	s.wantError("a late Append", s.retryAppend("a", 5, nil), store.ErrConflict)
	s.wantError("a late Remove", s.Remove(s.ctx, "a", 4), store.ErrConflict)
	s.acrossReopen(func() {
		s.wantLogs("a", "kept")
		s.wantLog("a", 1, [][]byte{[]byte("anew")})
		s.wantCheckpoint("a", "x", []byte("other"))
		s.wantLog("kept", 1, kept)
		s.wantCheckpoint("kept", "x", []byte("state"))
	})

	// A checkpoint that has come too late for its log goes with the next removal.
	s.must(s.PutCheckpoint(s.ctx, "none", "x", nil))
	s.must(s.Remove(s.ctx, "none", 0))
	s.wantIDs("none")
	s.wantError("Remove of an invalid name", s.Remove(s.ctx, "", 1), store.ErrName)
}
