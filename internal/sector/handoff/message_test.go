package handoff_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/value/wire"
)

func FuzzReadMessage(f *testing.F) {
	for _, m := range []handoff.Message{
		{From: "a", To: "b", Number: 300, Floor: 7, Parcel: []byte{1, 2}, Refuse: true, Lead: -5},
		{From: "a", To: "b", Channel: 1 << 40, Epoch: 300, Signal: handoff.Gone, Opens: true, Repeated: true, Parcel: []byte{}},
		{From: "a", To: "b", Ask: 300, Parcel: []byte{}},
		{From: "a", To: "b", Number: 300, Floor: 7, Parcel: []byte{1, 2}, Refuse: true, Observers: []byte{0, 9}},
		{From: "a", To: "b", Number: 2, Verdict: &handoff.Verdict{Accepted: true, Became: 5, Others: []uint64{3}}, Observers: []byte{0, 9}},
		{From: "a", To: "b", Number: 1, Verdict: &handoff.Verdict{Accepted: true, Became: 1 << 40, Others: []uint64{3, 1 << 30}, Reason: "why"}},
	} {
		if diff := cmp.Diff(m, handoff.ReadMessage(wire.NewReader(m.Append(nil)), "b")); diff != "" {
			f.Error(diff)
		}
		f.Add(m.Append(nil))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := wire.NewReader(data)
		if m := handoff.ReadMessage(r, "b"); r.Err() == nil {
			if diff := cmp.Diff(m, handoff.ReadMessage(wire.NewReader(m.Append(nil)), "b"), cmpopts.EquateEmpty()); diff != "" {
				t.Error(diff)
			}
		}
	})
}
