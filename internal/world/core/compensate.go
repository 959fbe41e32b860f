package core

import "github.com/orrery/orrery/internal/world/mem"

// Patch is a new value for a component of an entity. A nil Value removes it.
type Patch struct {
	Entity    Entity
	Component *Component
	Value     mem.Ptr
}

// Compensation makes up for an edge that a source loses without asking: because
// its target dies, or is left out of a snapshot.
type Compensation struct {
	// Needs is the component without which a source gets no patches.
	Needs *Component
	// Patches is called while the edges are still there, and changes nothing. It
	// returns the patches of each source in turn. A nil draft stands for the world itself.
	Patches func(d Draft, sources []Entity) []Patch
	// Touches lists the components that Patches may change.
	Touches []*Component
	// Rejoin returns the patches for a source that is about to get its edge back. had gives
	// each of Touches as it was before the edge was lost, or nil.
	Rejoin func(source, target Entity, had func(*Component) mem.Ptr) []Patch
}

// Compensate gives an exclusive relation its compensation.
func (r *Relation) Compensate(c Compensation) { r.compensation = &c }

// Compensation returns the relation's compensation, or nil.
func (r *Relation) Compensation() *Compensation { return r.compensation }

// orphanPatches returns the patches for the sources that outlive a target that is being destroyed.
func (w *World) orphanPatches() (patches []Patch) {
	for r := range w.relationsAt(w.destroyingFlags) {
		if r.compensation != nil && r.hasOrphans(w.destroying) {
			patches = append(patches, r.compensation.Patches(nil, r.orphans(w.destroying))...)
		}
	}
	return patches
}

// PatchNow applies patches as one change, along with whatever also does.
func (w *World) PatchNow(patches []Patch, also func()) {
	for _, p := range patches {
		if p.Value.IsNil() {
			p.Component.RunRemoveHooks(p.Entity, 0) // which Atomically skips
		}
	}
	w.withdrawForecast() // which a remove hook may have made
	w.Atomically(func() {
		also()
		for _, p := range patches {
			p.Component.PutNow(p.Entity, p.Value)
		}
	})
}
