package results

import (
	"encoding/binary"

	"github.com/orrery/orrery/internal/value/wire"
)

// Erase forgets a player's results, and leaves nothing that names them. Their ids pass to their group, so that a
// command which is repeated afterwards is still not run again.
func (b *Book) Erase(player string) {
	for source := fromUnknown; source <= FromSession; source++ {
		issuer := Issuer{Source: source, Player: player}
		for len(b.byPlayer[issuer]) > 0 {
			b.forgetOldest(issuer)
		}
		if source == fromUnknown { // which has no groups, and covers the ids of these two
			b.forgotten.dissolve(issuer, FromSubmit, FromPlayer)
		} else {
			b.forgotten.dissolve(issuer, source)
		}
	}
}

// dissolve moves the forgotten ids of a player to their groups in some sources.
func (f *forgottenIDs) dissolve(player Issuer, sources ...Source) {
	numberKey := issuerKey(forgottenPrefix, player)
	times, number := f.times[player], f.ledger.Get(numberKey)
	if times == nil && number == nil {
		return
	}
	f.grouped = true
	for _, source := range sources {
		group := f.groupOf(Issuer{Source: source, Player: player.Player})
		if highest, _ := binary.Uvarint(number); highest > f.highest(group) {
			f.ledger.Put(issuerKey(forgottenPrefix, group), wire.AppendUvarint(nil, highest))
		}
		if times == nil {
			continue
		}
		shared := f.set(group)
		shared.upTo = max(shared.upTo, times.upTo)
		for _, r := range times.ranges {
			shared.add(r, idAt(f.wall()))
		}
		f.store(group)
	}
	if number != nil {
		f.ledger.Put(numberKey, nil)
		f.numbers[player.Source]--
	}
	if times != nil {
		*times = idSet{}
		f.store(player)
	}
}
