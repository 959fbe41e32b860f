package core

// removeKey takes the key from the entity in slot i, if it has one.
func (w *World) removeKey(i uint32) {
	slot := &w.index.Slots()[i]
	if slot.Flags&flagKeyed == 0 {
		return
	}
	key := w.keys.remove(i)
	slot.Flags &^= flagKeyed
	w.publishKey(Removed, slot.ID(i), key)
}

// Key returns e's key, or "".
func (w *World) Key(e Entity) string {
	if slot := w.index.Find(e); slot != nil && slot.Flags&flagKeyed != 0 {
		return w.keys.keyAt(e.Index())
	}
	return ""
}

// Lookup returns the entity with a key, or zero.
func (w *World) Lookup(key string) Entity { return w.keys.find(key) }

// CopyKeys returns every key with its entity, in no order.
func (w *World) CopyKeys() []Keyed {
	all := make([]Keyed, 0, w.keys.len())
	for _, entry := range w.keys.entries {
		if entry.Entity != 0 {
			all = append(all, entry.Keyed)
		}
	}
	return all
}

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
		w.keys.add(e, key)
		w.index.Find(e).Flags |= flagKeyed
		w.publishKey(Added, e, key)
	}
	return nil
}
