package home

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/value/wire"
)

// Audit reads every chain in the vault, and calls visit for each that is whole. stored has the ids of the home's
// checkpoints in the store. Its error names each blob that is missing, damaged, another player's or nobody's.
func (v *Vault) Audit(stored []string, visit func(chain []Link)) (err error) {
	named := map[string]bool{}
	for _, p := range v.ledger.Under(bucketPrefix) {
		for entry := range slices.Chunk(p.Value, entrySize) {
			chain, failure := v.chainFrom(id(entry[idSize:]))
			foreign := func(l Link) bool { return idOf([]byte(l.Player)) != id(entry[:idSize]) }
			if failure == nil && (len(chain) == 0 || slices.ContainsFunc(chain, foreign)) {
				failure = fmt.Errorf("%w: the blob %s is not that of the player who is listed with it", wire.ErrDamaged, id(entry[idSize:]).name())
			}
			if failure != nil {
				err = errors.Join(err, failure)
				continue
			}
			for _, l := range chain {
				named[idOf(l.encode()).name()] = true
			}
			visit(chain)
		}
	}
	if err != nil {
		return err // the rest of a broken chain would pass for orphans
	}
	for _, name := range stored {
		if IsBlob(name) && !named[name] && v.ledger.Get(droppedPrefix+name) == nil {
			err = errors.Join(err, fmt.Errorf("%w: the blob %s belongs to no parked avatar", wire.ErrDamaged, name))
		}
	}
	return err
}
