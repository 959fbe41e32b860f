package persist

import (
	"errors"
	"hash/maphash"
	"reflect"

	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/value/clone"
	"github.com/orrery/orrery/internal/value/refs"
	"github.com/orrery/orrery/internal/world/bitset"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// Auditor finds the writes to a world's stored values that its watchers have missed, as through the map in a
// copy from Get, and tells the watchers. It then gives each value that game code has had its own maps, slices
// and pointers, so that none is shared with a variable or another value from one call to the next.
//
// Resources need none of this, since a journal compares their bytes.
type Auditor struct {
	*Catalog
	checkpointed, replicated func(reflect.Type) bool
	encoder                  *encoder
	seed                     maphash.Seed

	// pending has those of kinds of which something has been written or lent.
	kinds, pending []*audited
	// seen is how many of the world's kinds it has looked at.
	seen int
	// altered is a type in which the last round of Audit has found a write, or nil.
	altered *core.Kind
}

var errNeverSettles = errors.New("a grouping's key function or a policy's Capture changes it each time it is read; have those only read")

// audited is what an auditor keeps for one component or relation.
type audited struct {
	*core.Exposure
	kind *core.Kind

	// The rest is for an opaque type. detacher is nil if its values are left in place.
	detacher *clone.Detacher
	// mayBeShared means that a variable may go on sharing stored memory with a value, since that is not copied.
	mayBeShared bool
	writer      *columnWriter
	// digests has, by entity index, a hash of the stored bytes as of the last Audit.
	digests []uint64
	// edgeDigests takes its place for a relation, whose journal must know which edge has changed. It has
	// each source's edges, oldest first. spare is memory for the next of those lists.
	edgeDigests map[uint32][]edgeDigest
	spare       []edgeDigest
	// begun is set once the values that were there at first have their digests.
	begun bool
}

type edgeDigest struct {
	target Entity
	digest uint64
}

// NewAuditor returns an auditor, which starts its work at the first Audit.
func (c *Catalog) NewAuditor(checkpointed, replicated func(reflect.Type) bool) *Auditor {
	return &Auditor{Catalog: c, checkpointed: checkpointed, replicated: replicated, encoder: c.newEncoder("committing"), seed: maphash.MakeSeed()}
}

// ShieldTraits makes game code get only copies of the world's traits. Their policies must be set.
func (c *Catalog) ShieldTraits() {
	for _, component := range c.world.Components() {
		if t := component.Type(); component.Protected() && t.Size > 0 {
			var copier core.Copier
			if !c.isHandle(t.Go) {
				copier = clone.NewDetacher(t)
			}
			component.Shield(copier)
		}
	}
}

// isHandle reports whether the values of a type stand for something that a copy would not have.
func (c *Catalog) isHandle(t reflect.Type) bool {
	mode := c.copier.Policy(t).Mode
	return mode == cargo.Custom || mode == cargo.Never
}

// Audit is called when game code has returned. It costs in proportion to the values that the code
// has written or been given. It fails if one of them cannot be stored.
func (a *Auditor) Audit() error {
	// The end of the scope may run a grouping's callbacks, which are game code again.
	for range core.SettleRounds {
		a.addNewTypes()
		a.altered = nil
		a.pending = a.pending[:0]
		for _, k := range a.kinds {
			if !k.IsEmpty() {
				a.pending = append(a.pending, k)
			}
		}
		if len(a.pending) == 0 || a.encoder.err != nil {
			break
		}
		a.world.Enter()
		a.encoder.fail(0, "", a.world.Guard(a.auditPending))
		a.world.Leave()
	}
	if a.altered != nil {
		a.encoder.fail(0, a.altered.Name(), errNeverSettles)
	}
	return a.encoder.err
}

// addNewTypes starts to audit the types that have been registered since the last call.
func (a *Auditor) addNewTypes() {
	for _, k := range a.world.Kinds()[a.seen:] {
		a.seen++
		if t := k.Type(); k.Component() != nil {
			a.addComponent(k.Component())
		} else if k.Relation() != nil && t.Opaque && a.Stores(t.Go) {
			a.add(k)
		}
	}
}

func (a *Auditor) addComponent(component *core.Component) {
	t := component.Type()
	if t.Size == 0 || component.IsAlias() || !a.Stores(t.Go) || isUnknown(t.Go) || component.Sealed() && !t.Opaque {
		return
	}
	offsets, flat := refs.EntityOffsets(t.Go)
	checkpointed := flat && a.checkpointed(t.Go)
	switch {
	case checkpointed && len(offsets) == 0 && !a.replicated(t.Go):
		// Only a checkpoint looks at its writes, and that copies every value as it is.
	case checkpointed && !t.Opaque:
		component.AuditReads()
	default:
		a.add(&component.Kind)
	}
}

// add counts the opaque values that exist as written, since whoever made them may still hold them.
func (a *Auditor) add(kind *core.Kind) {
	k := &audited{Exposure: kind.Expose(), kind: kind}
	a.kinds = append(a.kinds, k)
	t := k.kind.Type()
	if !t.Opaque {
		return
	}
	if !a.isHandle(t.Go) {
		// A reference that is not copied may lead into the parts that are, as an index does, and
		// would be left pointing at the old ones. Nothing writes a trait through such an index.
		detacher := clone.NewDetacher(t)
		if detacher.Complete() || kind.Component() != nil && kind.Component().Protected() {
			k.detacher = detacher
		}
		k.mayBeShared = detacher.SharesStored || detacher.Copies() && k.detacher == nil
	}
	addHolders(k.kind, &k.Written.Touched)
}

// addHolders adds the entities that have a component, or edges of a relation, to a set.
func addHolders(k *core.Kind, to *bitset.Set) {
	for e := range k.Holders {
		to.Add(e.Index())
	}
}

// SuspectShared is called when code has run that may have kept references from an earlier call. It has
// the next Audit look at every value of the types that cannot be given their own copies.
func (a *Auditor) SuspectShared() {
	for _, k := range a.kinds {
		if k.mayBeShared {
			addHolders(k.kind, &k.Lent)
		}
	}
}

func (a *Auditor) auditPending() {
	for _, k := range a.pending {
		if k.kind.Type().Opaque {
			a.auditOpaque(k)
			k.begun = true
		} else {
			k.kind.Component().ReportMissedWrites()
		}
		k.Reset()
	}
}

func (a *Auditor) auditOpaque(k *audited) {
	k.Lent.AddAll(&k.Written.Touched)
	sealed := k.kind.Component() != nil && k.kind.Component().Sealed()
	for i := range k.Lent.All() {
		e := a.world.EntityAt(i)
		if e == 0 {
			delete(k.edgeDigests, i)
			continue
		}
		noticed, changed := k.Written.Touched.Has(i), false
		if k.kind.Relation() != nil {
			changed = a.auditEdges(k, e)
		} else if !sealed {
			changed = a.renewDigest(k, e)
			if changed && !noticed {
				k.kind.ReportWrite(e)
			}
		}
		if changed && !noticed {
			a.altered = k.kind
		}
		for _, value := range k.kind.ValuesOf(e) {
			if k.detacher != nil {
				k.detacher.Detach(value)
			}
		}
	}
}

// auditEdges hashes what would be stored of each edge of e. It reports a write to each that has changed, and
// returns whether there are any.
func (a *Auditor) auditEdges(k *audited, e Entity) (changed bool) {
	relation, w := k.kind.Relation(), k.writer
	if w == nil && relation.TargetCount(e.Index()) > 0 {
		w = a.encoder.worldWriter(k.kind)
		k.writer, k.edgeDigests = w, map[uint32][]edgeDigest{}
	}
	if w == nil {
		return false
	}
	before, after := k.edgeDigests[e.Index()], k.spare[:0]
	rest := before
	for target, data := range relation.Edges(e) {
		w.Values = a.encoder.appendValue(w.Values[:0], w, e, target, data)
		now := edgeDigest{target, maphash.Bytes(a.seed, w.Values)}
		after = append(after, now)
		for len(rest) > 0 && rest[0].target != target { // edges keep their order, and new ones come last
			rest = rest[1:]
		}
		if len(rest) == 0 || rest[0] != now {
			changed = true
			if k.begun {
				relation.Mut(e, target)
			}
		}
	}
	w.reset()
	k.spare, k.edgeDigests[e.Index()] = after, append(before[:0], after...)
	if len(after) == 0 {
		delete(k.edgeDigests, e.Index())
	}
	return changed
}

// renewDigest hashes what would be stored of e's component, and reports whether that has changed.
func (a *Auditor) renewDigest(k *audited, e Entity) (changed bool) {
	for target, value := range k.kind.ValuesOf(e) {
		if k.writer == nil {
			k.writer = a.encoder.worldWriter(k.kind)
		}
		if k.writer != nil {
			a.encoder.add(k.writer, e, target, value)
		}
	}
	w := k.writer
	if w == nil || len(w.Indexes) == 0 {
		return false
	}
	digest := maphash.Bytes(a.seed, w.Values)
	w.reset()
	k.digests = mem.Extend(k.digests, int(e.Index())+1)
	changed = k.digests[e.Index()] != digest
	k.digests[e.Index()] = digest
	return changed
}
