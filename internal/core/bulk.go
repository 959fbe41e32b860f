package core

import "maps"

// CopyKeys returns each key by its entity's index.
func (w *World) CopyKeys() map[uint32]string { return maps.Clone(w.keys.byIndex) }

// Used reports whether the relation has ever had an edge.
func (r *Relation) Used() bool { return r.used }
