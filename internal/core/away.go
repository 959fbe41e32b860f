package core

import "github.com/orrery/orrery/internal/entity"

// An entity is away while it is on its way to another world and may still come back. Its
// id is reserved and its key is held, and nothing else can take either.

// Away reports whether e is away.
func (w *World) Away(e Entity) bool {
	return w.index.State(e) == entity.Reserved && w.index.Slots()[e.Index()].Flags&flagAway != 0
}

// KeyAway reports whether the entity that has a key is away.
func (w *World) KeyAway(key string) bool { return w.keys.away[key] }

// SetAway marks reserved ids and free keys as away, or as no longer so.
func (w *World) SetAway(ids []Entity, keys []string, away bool) {
	for _, e := range ids {
		slot := &w.index.Slots()[e.Index()]
		if slot.Flags &^= flagAway; away {
			slot.Flags |= flagAway
		}
	}
	for _, key := range keys {
		if delete(w.keys.away, key); away {
			w.keys.away[key] = true
		}
		w.keys.changed(0, key)
	}
}

// WithdrawNow destroys the members and nothing else, and reserves their ids. An edge from
// an outsider is removed, with its compensation and whatever its rules say.
func (w *World) WithdrawNow(members []Entity, isMember func(i uint32) bool) {
	for _, e := range members {
		for r := range w.RelationsAt(w.index.Find(e).Flags) {
			if r.rules&DestroySources == 0 {
				continue
			}
			var outsiders []uint32
			for source := range r.Sources(e.Index()) {
				if !isMember(source) {
					outsiders = append(outsiders, source)
				}
			}
			for _, source := range outsiders {
				r.PartNow(source, e.Index())
			}
		}
	}
	w.DestroyNow(members...)
	for _, e := range members {
		_ = w.index.Claim(e) // its slot has just been freed
	}
}
