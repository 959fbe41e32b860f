package protocol_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/value/wire"
)

func FuzzFollowed(f *testing.F) {
	manifest := harbour(f).Manifest
	outlook := protocol.Outlook{
		IsCell: true, Period: [3]float64{256, 512}, Avatar: 1 << 21, Needs: []string{"0-0", "0-1"}, Neighbours: []protocol.Place{{Sector: "0-1", Entity: 1 << 50}},
		Arrivals: []protocol.Arrival{{Entity: 1 << 21, Former: []protocol.Place{{Sector: "0-1", Entity: 3 << 21}}}},
	}
	bare := protocol.AppendFollowed(nil, "0-0", outlook.Append(nil))
	f.Add(bare[1:])
	f.Add(bare[1 : len(bare)-1])
	f.Add(append(bare[1:len(bare):len(bare)], bare...))
	f.Add(protocol.AppendControlled(bare[1:], "0-0", new(protocol.ControlState).Append(nil)))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := wire.NewReader(data)
		u := protocol.ReadUpdate(protocol.Followed, r, manifest)
		if err := r.End(); err != nil {
			if !errors.Is(err, wire.ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		r = wire.NewReader(protocol.AppendFollowed(nil, u.Sector, u.Outlook.Append(nil))[1:])
		again := protocol.ReadUpdate(protocol.Followed, r, manifest)
		if r.End() != nil || !reflect.DeepEqual(again.Outlook, u.Outlook) || u.Frame != nil && u.Frame.Sector != u.Sector {
			t.Fatalf("%+v comes back as %+v, %v", u.Outlook, again.Outlook, r.Err())
		}
	})
}
