package core

import (
	"maps"
)

// keyIndex maps keys to living entities and back.
type keyIndex struct {
	byKey     map[string]Entity
	byIndex   map[uint32]string // has exactly the slots with flagKeyed
	inTransit map[string]bool
}

// removeKey takes the key from the entity in slot i, if it has one.
func (w *World) removeKey(i uint32) {
	slot := &w.index.Slots()[i]
	if slot.Flags&flagKeyed == 0 {
		return
	}
	key := w.keys.byIndex[i]
	delete(w.keys.byKey, key)
	delete(w.keys.byIndex, i)
	slot.Flags &^= flagKeyed
	w.publishKey(Removed, slot.ID(i), key)
}

// Key returns e's key, or "".
func (w *World) Key(e Entity) string {
	if slot := w.index.Find(e); slot != nil && slot.Flags&flagKeyed != 0 {
		return w.keys.byIndex[e.Index()]
	}
	return ""
}

// Lookup returns the entity with a key, or zero.
func (w *World) Lookup(key string) Entity { return w.keys.byKey[key] }

// CopyKeys returns each key by its entity's index.
func (w *World) CopyKeys() map[uint32]string { return maps.Clone(w.keys.byIndex) }

// SetKey gives e a key, or takes its key away if key is empty.
func (w *World) SetKey(e Entity, key string) error {
	return w.Do("SetKey", e, func() error { return w.SetKeyNow(e, key) }, func() {
		w.enqueue(opSetKey, 0, uint32(len(w.queue.keys)), e, 0)
		w.queue.keys = append(w.queue.keys, key)
	})
}

// SetKeyNow is SetKey for a living entity, without queueing.
func (w *World) SetKeyNow(e Entity, key string) error {
	if err := w.Structure(nil).CheckKey(e, key); err != nil {
		return failure("SetKey", e, nil, err)
	}
	w.removeKey(e.Index())
	if key != "" {
		w.keys.byKey[key], w.keys.byIndex[e.Index()] = e, key
		w.index.Find(e).Flags |= flagKeyed
		w.publishKey(Added, e, key)
	}
	return nil
}
