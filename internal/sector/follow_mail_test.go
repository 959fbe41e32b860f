package sector

import (
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/protocol"
	"github.com/orrery/orrery/internal/replication/replicator"
	"github.com/orrery/orrery/internal/value/wire"
)

// FuzzFollowMail has what one sector reads of another's sights and former places come back the same.
func FuzzFollowMail(f *testing.F) {
	f.Add(appendSights(nil, 7, []replicator.Sight{{Player: "ada"}}))
	f.Add(appendFormer(nil, map[ecs.Entity][]formerPlace{1 << 21: {{protocol.Place{Sector: "0-0", Entity: 1 << 22}, replicator.OnlyFor([]string{"ada"}), nil}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := wire.NewReader(data)
		if stamp, list := readSights(r); r.Err() == nil {
			written := appendSights(nil, stamp, list)
			if stamp, list = readSights(wire.NewReader(written)); !slices.Equal(appendSights(nil, stamp, list), written) {
				t.Errorf("sights come back as %v", list)
			}
		}
		if former := readFormer(data); len(former) > 0 && !reflect.DeepEqual(readFormer(appendFormer(nil, former)), former) {
			t.Errorf("%v comes back otherwise", former)
		}
	})
}
