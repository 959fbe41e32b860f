package sector

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/format/record"
	"github.com/orrery/orrery/internal/rules"
	"github.com/orrery/orrery/internal/sector/handoff"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/entity"
)

const replaying = "Replay"

// Divergence is host.Divergence, which documents it.
type Divergence struct {
	Sector             string
	First, Last        uint64
	Entity             ecs.Entity
	Trait              string
	Recorded, Replayed string
	Err                error
}

func (d *Divergence) Error() string { return "the reactors do not give what the log has" }

// Replay runs the events of some records through a game's reactors, from the state before the first. It returns how
// many events it went through, and a [*Divergence] for the first trait that differs.
func Replay(g *rules.Game, name string, start *record.State, records iter.Seq2[*record.Record, error]) (events int, err error) {
	w := core.NewWorld[ecs.ChildOf](core.Config{EntityLimit: 1 << 30})
	r := replay{engine: g.Install(w, name)}
	w.Mute()
	findPresets(w, start.Ledger)
	if _, err := r.engine.Catalog.Load(replaying, start.World, persist.ReadOptions{}, nil); err != nil {
		return 0, fmt.Errorf("sector %q: %w", name, err)
	}
	away := transit{world: w, trees: map[string]handoff.Contents{}}
	if err := away.hold(start.Ledger.Under("")); err != nil {
		return 0, fmt.Errorf("sector %q: %w", name, err)
	}
	values := change.NewResolver(start.World)
	for rec, err := range records {
		for n := 0; err == nil && n < len(rec.Entries); n++ {
			if err := values.Resolve(rec.Entries[n].Change); err != nil {
				return r.events, fmt.Errorf("sector %q, record %d: %w", name, rec.Sequence, err)
			}
			err = away.follow(&rec.Entries[n], r.entry)
		}
		if err != nil {
			return r.events, err
		}
	}
	return r.events, nil
}

type replay struct {
	engine *rules.Engine
	events int
	// affected has the entities that were alive when one of the entry's transactions touched them.
	affected []ecs.Entity
}

// traitAt is one trait of the entity in a slot.
type traitAt struct {
	index uint32
	trait *core.Component
}

func (r *replay) entry(entry *record.Entry) error {
	for _, t := range entry.Transactions {
		r.events += len(t.Events)
	}
	catalog, n := r.engine.Catalog, len(entry.Transactions)
	if n == 0 {
		return catalog.Apply(replaying, entry.Change)
	}
	last := entry.Transactions[n-1].Events
	d := &Divergence{Sector: r.engine.Sector, First: entry.Transactions[0].Events[0].Number, Last: last[len(last)-1].Number}
	recorded := entry.Change
	if !entry.Reacted {
		// No reactor ran at the time, so one that has been added since must change no trait.
		if err := catalog.Apply(replaying, recorded); err != nil {
			return err
		}
		recorded = &change.Change{Tick: recorded.Tick, Time: recorded.Time}
		for n := range entry.Transactions {
			// Its ids were never spawned, and a system may have taken their slots since.
			if t := &entry.Transactions[n]; r.engine.World.CanTake(replaying, t.IDs) != nil {
				t.IDs, t.Decided = nil, 0
			}
		}
	}
	expected := map[traitAt]*traitValues{}
	if err := r.run(entry, expected, d); err != nil {
		return err
	}
	r.addRecorded(expected, recorded)
	for at, v := range expected {
		v.replayed = r.value(at)
		v.entity = cmp.Or(r.engine.World.EntityAt(at.index), v.entity)
	}
	r.revive(recorded)
	d.Err = catalog.Apply(replaying, recorded)
	if d.Err != nil {
		return d
	}
	return r.compare(expected, d)
}

// revive has a change bring back, bare, the entities that only the replay has destroyed.
func (r *replay) revive(recorded *change.Change) {
	logged := recorded.Slots
	for _, e := range slices.Compact(slices.Sorted(slices.Values(r.affected))) {
		_, found := slices.BinarySearchFunc(logged, e.Index(), func(s entity.SlotState, i uint32) int { return cmp.Compare(s.ID.Index(), i) })
		if !found && !r.engine.World.Alive(e) {
			recorded.Slots = append(recorded.Slots, entity.SlotState{ID: e, State: entity.Alive})
		}
	}
	r.affected = r.affected[:0]
}

// traitValues is what is known of a trait that the log or the replay has changed.
type traitValues struct {
	entity ecs.Entity
	// before is its value before the entry, if the replay has changed it and the log has not.
	before   *string
	replayed string
}

// value returns a trait as JSON, or "".
func (r *replay) value(at traitAt) string {
	p := at.trait.Get(r.engine.World.EntityAt(at.index))
	layout, err := r.engine.Catalog.LayoutOf(&at.trait.Kind)
	if p.IsNil() || err != nil {
		return ""
	}
	data, _ := layout.Encoder.Append(nil, p) // it was encoded on its way into the world
	return string(record.Value{Type: layout.Type, Data: data}.JSON())
}

// run commits an entry's transactions, and notes each trait that they touch as it was before.
func (r *replay) run(entry *record.Entry, expected map[traitAt]*traitValues, d *Divergence) error {
	for n := range entry.Transactions {
		t := &entry.Transactions[n]
		tx, err := r.engine.Replay(t)
		if err != nil && !entry.Reacted && strings.HasPrefix(t.Events[0].Type.Name, rules.Builtin+".") {
			continue // one of the engine's own events, which are logged even if their reactors fail
		}
		if err == nil {
			for _, e := range tx.Affected() {
				if r.engine.World.Alive(e) {
					r.affected = append(r.affected, e)
				}
				r.eachTrait(e.Index(), func(at traitAt) {
					if expected[at] == nil {
						expected[at] = &traitValues{entity: e, before: new(r.value(at))}
					}
				})
			}
			r.engine.World.Defer(func() { err = tx.Commit() })
		}
		r.engine.Effects = nil
		if err != nil {
			d.First, d.Last, d.Err = t.Events[0].Number, t.Events[len(t.Events)-1].Number, err
			return d
		}
	}
	return nil
}

func (r *replay) eachTrait(index uint32, f func(traitAt)) {
	for _, c := range r.engine.World.Components() {
		if c.Protected() && r.engine.Catalog.Stores(c.Type().Go) && cargo.Of(c.World()).Policy(c.Type().Go).Mode != cargo.Custom {
			f(traitAt{index, c})
		}
	}
}

// addRecorded adds the traits that the log has changed.
func (r *replay) addRecorded(expected map[traitAt]*traitValues, recorded *change.Change) {
	logged := func(at traitAt) {
		if expected[at] == nil {
			expected[at] = &traitValues{}
		}
		expected[at].before = nil
	}
	for _, s := range recorded.Slots {
		r.eachTrait(s.ID.Index(), logged)
	}
	for _, column := range recorded.Columns {
		kind := r.engine.Catalog.Find(column.Type)
		for _, i := range slices.Concat(column.Indexes, column.Removed) {
			r.eachTrait(i, func(at traitAt) {
				if &at.trait.Kind == kind {
					logged(at)
				}
			})
		}
	}
}

// compare finds the first trait that differs, once the world has followed the log.
func (r *replay) compare(expected map[traitAt]*traitValues, d *Divergence) error {
	order := func(a, b traitAt) int {
		return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(a.trait.Name(), b.trait.Name()))
	}
	for _, at := range slices.SortedFunc(maps.Keys(expected), order) {
		v := expected[at]
		d.Recorded = r.value(at)
		if v.before != nil {
			d.Recorded = *v.before
		}
		if d.Recorded != v.replayed {
			d.Entity, d.Trait, d.Replayed = cmp.Or(v.entity, r.engine.World.EntityAt(at.index)), at.trait.Name(), v.replayed
			return d
		}
	}
	return nil
}

// transit tells a world that follows a log which ids and keys are away. Reactors can ask
// that, and only the ledger has it.
type transit struct {
	world *core.World
	types change.TypeCache
	trees map[string]handoff.Contents // by their keys in the ledger
}

// follow calls apply, which brings the world past an entry, and keeps up with it.
func (t *transit) follow(entry *record.Entry, apply func(*record.Entry) error) error {
	// A tree comes back in an entry that is no reactor's, and needs its ids and keys.
	if !entry.Reacted {
		t.release(entry.Postings)
	}
	if err := apply(entry); err != nil {
		return err
	}
	t.release(entry.Postings)
	return t.hold(entry.Postings)
}

func (t *transit) release(postings []record.Posting) {
	for _, p := range postings {
		if tree, held := t.trees[p.Key]; held && p.Value == nil {
			setInTransit(t.world, tree, false)
			delete(t.trees, p.Key)
		}
	}
}

func (t *transit) hold(postings []record.Posting) error {
	for _, p := range postings {
		if !handoff.IsParcelKey(p.Key) || !handoff.IsTree(p.Value) {
			continue
		}
		tree, err := handoff.Open(&t.types, p.Value)
		if err == nil {
			err = t.world.CanTake(replaying, membersOf(tree))
		}
		if err != nil {
			return err
		}
		t.trees[p.Key] = tree
		setInTransit(t.world, tree, true)
	}
	return nil
}
