package home

import (
	"encoding/binary"
	"fmt"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/value/wire"
)

// Under these and a hash of a type is how often the blobs use it, and then the type. So a start can tell whether a
// program could take every parked avatar, and read none.
const (
	statePrefix = "parked-state/"
	eventPrefix = "parked-event/"
)

func (v *Vault) countTypes(c handoff.Contents, by int64) {
	for _, event := range c.Events() {
		v.countType(eventPrefix, event.Type, by)
	}
	if c.Original == nil {
		return
	}
	for _, column := range c.Original.Change.Columns {
		if len(column.Indexes) > 0 && column.Type.Role != change.Key {
			v.countType(statePrefix, column.Type, by)
		}
	}
}

func (v *Vault) countType(prefix string, t *change.Type, by int64) {
	hash := idOf([]byte(t.Encoded()))
	key := prefix + string(hash[:])
	count, _ := binary.Varint(v.ledger.Get(key))
	if count+by <= 0 {
		v.ledger.Put(key, nil)
		return
	}
	v.ledger.Put(key, wire.AppendString(binary.AppendVarint(nil, count+by), t.Encoded()))
}

// Types returns the types of the parked avatars' components and relations, and those of their timers and mail.
func (v *Vault) Types() (state, events []*change.Type, err error) {
	state, err = v.typesUnder(statePrefix)
	if err == nil {
		events, err = v.typesUnder(eventPrefix)
	}
	return state, events, err
}

func (v *Vault) typesUnder(prefix string) (types []*change.Type, err error) {
	for _, p := range v.ledger.Under(prefix) {
		r := wire.NewReader(p.Value)
		r.Varint()
		types = append(types, v.types.ReadType(r))
		if err := r.End(); err != nil {
			return nil, fmt.Errorf("a type of the parked avatars: %w", err)
		}
	}
	return types, nil
}
