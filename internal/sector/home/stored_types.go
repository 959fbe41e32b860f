package home

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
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
	state, events := TypesOf(c)
	for _, t := range state {
		v.countType(statePrefix, t, by)
	}
	for _, t := range events {
		v.countType(eventPrefix, t, by)
	}
}

// MayHaveTimers reports whether the parked avatars in a ledger have any events, which are timers or mail.
func MayHaveTimers(ledger *record.Ledger) bool { return len(ledger.Under(eventPrefix)) > 0 }

// TypesOf returns what a parcel would add to [Vault.Types].
func TypesOf(c handoff.Contents) (state, events []*change.Type) {
	for _, event := range c.Events() {
		events = append(events, event.Type)
	}
	if c.Original == nil {
		return nil, events
	}
	for _, column := range c.Original.Change.Columns {
		if len(column.Indexes) > 0 && column.Type.Role != change.Key {
			state = append(state, column.Type)
		}
	}
	return state, events
}

// typeUse is a type under one of the two prefixes.
type typeUse struct{ prefix, encoded string }

func (v *Vault) countType(prefix string, t *change.Type, by int64) {
	if v.uncounted == nil {
		v.uncounted = map[typeUse]int64{}
	}
	v.uncounted[typeUse{prefix, t.Encoded()}] += by
}

// StoreCounts brings the ledger's counts of types up to date. It must come before each record is sealed.
func (v *Vault) StoreCounts() {
	if v.uncounted == nil {
		return
	}
	inOrder := func(a, b typeUse) int {
		return cmp.Or(cmp.Compare(a.prefix, b.prefix), cmp.Compare(a.encoded, b.encoded))
	}
	for _, use := range slices.SortedFunc(maps.Keys(v.uncounted), inOrder) {
		hash := idOf([]byte(use.encoded))
		key := use.prefix + string(hash[:])
		count, _ := binary.Varint(v.ledger.Get(key))
		count += v.uncounted[use]
		var value []byte
		if count > 0 {
			value = wire.AppendString(binary.AppendVarint(nil, count), use.encoded)
		}
		v.ledger.Put(key, value)
	}
	v.uncounted = nil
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
