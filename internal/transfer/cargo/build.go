package cargo

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

// BuildOptions says what to build, and with which ids.
type BuildOptions struct {
	// Op names the operation in errors.
	Op    string
	Batch *Batch
	// IDs is as long as the batch's, and receives the new ids.
	IDs []Entity
	// Chosen means that IDs holds the ids already. Either all of them are Pending, or core.World.CanTake
	// allows them.
	Chosen bool
	// Foreign is Chosen for ids from another world, which Build checks. It refuses one that has died here,
	// unless it is reserved.
	Foreign bool
	// RefuseExternal makes an entity field that names a living outsider fail with ErrExternal.
	RefuseExternal bool
	// Reason is what hooks are told.
	Reason core.Reason
	// Admit, if not nil, is called when all is in place and no hook has run. It may refuse the batch.
	Admit func() error
}

// builder builds one batch in its copier's world.
type builder struct {
	*Copier
	BuildOptions
	arrival core.Arrival
	binding
	// unfinished has the rows whose values need the remapper.
	unfinished []groupRun
	order      memberOrder
	// materialized has each value that a custom policy has made, in order.
	materialized []materialized
	// seen means that user code has been given the new ids, so a failure must not issue them again.
	seen bool
}

type materialized struct {
	kind *Kind
	at   Site
}

// Build creates the entities of a batch, all or nothing, and returns how many references to outsiders have
// been left out in all. The caller holds the world's only scope, or is a queued call.
//
// The entities get their plain components, then their keys, their custom components and their edges. Only
// then do hooks run, and systems hear of them.
func (c *Copier) Build(options BuildOptions) (dropped int, err error) {
	b := &c.builder
	b.BuildOptions = options
	reason := c.world.SetReason(b.Reason)
	defer b.reset(reason)
	if err := b.prepare(); err != nil {
		return 0, err
	}
	if err := b.build(); err != nil {
		b.withholdForeignIDs()
		return 0, err
	}
	return b.Batch.Dropped + c.remapper.dropped, nil
}

func (b *builder) reset(reason core.Reason) {
	b.world.SetReason(reason)
	b.remapper.end()
	b.Batch, b.IDs, b.Admit, b.arrival = nil, nil, nil, core.Arrival{}
	b.destinations, b.relations = b.destinations[:0], b.relations[:0]
	clear(b.unfinished)
	b.unfinished, b.materialized, b.seen = b.unfinished[:0], nil, false
}

// prepare checks whatever can be checked before anything changes.
func (b *builder) prepare() error {
	batch := b.Batch
	if b.Foreign {
		b.Chosen = true
		if err := b.checkForeignIDs(b.Op, b.IDs); err != nil {
			return err
		}
	}
	if err := b.bindChecked(b.Op, batch, &b.binding); err != nil {
		return err
	}
	for _, k := range batch.Keys {
		if holder := b.world.Lookup(k.Key); holder != 0 {
			return &core.Error{Op: b.Op, Entity: batch.IDs[k.Member], Err: fmt.Errorf("%w: entity %v of the destination has %q", core.ErrKeyInUse, holder, k.Key)}
		}
	}
	if b.Chosen {
		return nil
	}
	if err := b.world.Index().Room(len(b.IDs)); err != nil {
		return &core.Error{Op: b.Op, Err: err}
	}
	return nil
}

func (b *builder) build() error {
	b.remapper.begin(b.Op, b.Batch, b.IDs, b.RefuseExternal)
	b.arrival = b.world.Arrive(b.IDs[:len(b.Batch.Places)], b.Chosen)
	b.addRows()
	if err := b.complete(); err != nil {
		b.release(false)
		b.arrival.Abort(b.seen)
		return err
	}
	var first *core.Relation
	if len(b.relations) > 0 {
		first = b.relations[0]
	}
	b.seen = true
	return b.arrival.Commit(first, func() { b.release(true) })
}

// complete does the steps that may fail once the entities exist.
func (b *builder) complete() error {
	batch := b.Batch
	if err := b.remapRows(); err != nil {
		return err
	}
	for _, k := range batch.Keys {
		if err := b.world.SetKeyNow(b.IDs[k.Member], k.Key); err != nil {
			return err
		}
	}
	for _, column := range batch.Captured {
		for row, member := range column.Members {
			if err := b.materialize(member, 0, column.Kind, column.Values.At(uint32(row))); err != nil {
				return err
			}
		}
	}
	for n, r := range b.relations {
		set := &batch.Relations[n]
		r.LinkAmong(b.IDs, set.Edges)
		r.LinkAll(set.Sources, set.Targets)
	}
	for n, r := range b.relations {
		if err := b.completeEdges(r, &batch.Relations[n]); err != nil {
			return err
		}
	}
	if b.Admit == nil {
		return nil
	}
	b.seen = true
	return b.Admit()
}

// completeEdges checks the edges against the finished tree, and gives them their data.
func (b *builder) completeEdges(r *core.Relation, set *EdgeSet) error {
	kind := set.Kind
	if r.Rules()&(core.OneOf|core.OwnsTargets) == 0 && kind.Custom == nil && kind.Type.Size == 0 {
		return nil
	}
	// Edges that come back to their own world were allowed when they were made, and a check could now refuse
	// them: the key of a OneOf's parent may have moved on, and a returning tree has yet to be reconnected.
	trusted := b.Batch.Verbatim && (r.OneOf().Key != "" || b.Reason == core.Arriving)
	for _, edge := range set.Edges {
		source, target := b.IDs[edge.Source], b.IDs[edge.Target]
		var err error
		if !trusted {
			err = b.world.Structure(nil).Admits(r, source, target)
		}
		switch {
		case err != nil:
			err = kind.failure(b.Op, b.Batch.IDs[edge.Source], err)
		case kind.Custom != nil:
			err = b.materialize(edge.Source, target, kind, edge.Data)
		default:
			data := r.Get(source, target)
			kind.Type.Copy(data, edge.Data)
			err = b.remapper.remap(edge.Source, kind, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// materialize has a custom policy make a member's component or, if target is not zero, the data of its edge.
func (b *builder) materialize(member uint32, target Entity, kind *Kind, captured mem.Ptr) error {
	own := kind.Type.New()
	kind.Type.Copy(own, captured)
	if err := b.remapper.remap(member, kind, own); err != nil {
		return err
	}
	b.seen = true
	made := materialized{kind, Site{b.world, b.IDs[member], target}}
	if err := kind.materialize(b.Op, made.at, own, made.value()); err != nil {
		return err
	}
	b.materialized = append(b.materialized, made)
	return nil
}

func (m materialized) value() mem.Ptr {
	return m.at.World.FindKind(m.kind.Go).ValueOf(m.at.Entity, m.at.Target)
}

// release undoes what the custom policies have made, last first: by their Release, or else by the type's
// remove hooks. If add hooks have run, the entities are about to be destroyed, which runs the remove hooks.
func (b *builder) release(addHooksRan bool) {
	for _, m := range slices.Backward(b.materialized) {
		k := b.world.FindKind(m.kind.Go)
		if addHooksRan && k.Hooked(core.OnRemove) {
			continue
		}
		released := m.kind.Release(b.Op, m.at, m.value())
		if !released {
			k.RunRemoveHooks(m.at.Entity, m.at.Target)
		}
	}
}

// withholdForeignIDs follows a failed build. No spawn may get an id that user code has seen, in this
// attempt or an earlier one, but the build may be tried again with it.
func (b *builder) withholdForeignIDs() {
	index := b.world.Index()
	for _, e := range b.IDs {
		if b.Foreign && (b.seen || index.Passed(e)) {
			index.Withhold(e) // which leaves a reserved one as it is
		}
	}
}
