package modeltest

import (
	"errors"
	"reflect"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/transform"
)

// world is a real world beside its model.
type world struct {
	*ecs.World
	*run
	name  string
	model *model

	components []componentHandle // by kind; the second world lacks the last
	relations  [relationCount]relationHandle
	watchers   [kindCount]*ecs.Watcher
	space      *transform.Space
	queries    [6]*query
	ordered    *orderedQuery

	hooks    hookLog
	failures []error      // what the error handler was told
	recent   []ecs.Entity // ids that calls have named lately
	loops    int          // how many query loops are open
}

// newWorld registers the types in a random order, so that their numbers differ
// between the two worlds.
func newWorld(r *run, name string, registered kind) *world {
	limit := oneOf(r, 12, 30, 30, 80, 200)
	w := &world{run: r, name: name, model: newModel(limit), components: make([]componentHandle, registered)}
	w.hooks = hookLog{events: map[subject][]event{}, removed: map[subject]int{}, owned: map[subject]bool{}}
	w.World = ecs.NewWorld(ecs.EntityLimit(limit), ecs.OnError(func(err error) {
		if w.Deferred() {
			w.failf("the error handler ran while deferred, with %v", err)
		}
		w.failures = append(w.failures, err)
	}))
	for _, k := range r.random.Perm(int(registered)) {
		if kind(k) == kindStunned && (name == "A" || r.seed%2 == 0) {
			ecs.Of[stunned](w.World, ecs.Sparse())
		}
		w.components[k] = kinds[k].bind(w.World)
	}
	for _, rel := range r.random.Perm(int(relationCount)) {
		w.relations[rel] = relations[rel].bind(w.World)
	}
	w.space = transform.Of(w.World)
	if r.mode.hooksFirst {
		for k := range registered {
			w.hookKind(k)
		}
		for rel := range relationCount {
			w.hookRelation(rel)
		}
	}
	return w
}

// compare checks the invariants, and everything that can be read.
func (w *world) compare() {
	m := w.model
	if err := (*core.World)(w.World).Check(); err != nil {
		w.failf("world %s breaks an invariant: %v", w.name, err)
	}
	agree(w, "Len", 0, w.Len(), len(m.things))
	agree(w, "Deferred", 0, w.Deferred(), m.depth > 0)
	agree(w, "Dropped", 0, w.Dropped(), m.dropped)
	ids := append(m.living(), w.recent...)
	for _, e := range ids {
		w.compareEntity(e)
	}
	for r := range relationCount {
		w.compareEdges(r, ids)
	}
	for _, key := range keys {
		e, ok := w.Lookup(key)
		agree(w, "Lookup of "+key, 0, orNil(e, ok), orNil(m.lookup(key), m.lookup(key) != 0))
	}
	w.compareHooks()
	if m.depth == 0 {
		w.compareFailures()
	}
}

func (w *world) compareEntity(e ecs.Entity) {
	m := w.model
	agree(w, "Alive", e, w.Alive(e), m.alive(e))
	agree(w, "Dying", e, w.Dying(e), m.dying[e])
	var want thing
	if m.alive(e) {
		want = *m.things[e]
	}
	key, keyed := w.Key(e)
	agree(w, "Key", e, orNil(key, keyed), orNil(want.key, want.key != ""))
	for k, c := range w.components {
		w.agreeOnValue(kind(k).String(), e, c.get(e), want.values[k])
		agree(w, "Has", e, c.Has(e), want.values[k] != nil)
	}
}

func (w *world) compareEdges(r relation, ids []ecs.Entity) {
	m, handle, sources := w.model, w.relations[r], w.model.sources(r)
	onTargets, onSources := "the targets by "+r.String(), "the sources by "+r.String()
	for _, e := range ids {
		targets := m.targets(r, e)
		w.agreeOnList(onTargets, e, handle.Targets(e), targets)
		agree(w, onTargets, e, handle.TargetCount(e), len(targets))
		first, ok := handle.Target(e)
		agree(w, onTargets, e, first, m.target(r, e))
		agree(w, onTargets, e, ok, len(targets) > 0)
		w.agreeOnList(onSources, e, handle.Sources(e), sources[e])
		agree(w, onSources, e, handle.SourceCount(e), len(sources[e]))
		for _, target := range targets {
			w.agreeOnValue(r.String(), e, handle.get(e, target), m.edge(r, e, target).data)
		}
	}
}

// compareFailures ignores their order, which for hooks is the engine's choice.
func (w *world) compareFailures() {
	got := w.failures
	for _, cause := range w.model.failures {
		i := slices.IndexFunc(got, func(err error) bool { return errors.Is(err, cause) })
		if i < 0 {
			w.failf("the error handler of %s was not told %q; it was told %v", w.name, cause, got)
		}
		got = slices.Delete(got, i, i+1)
		w.seen[outcome{"handler", cause}]++
	}
	if len(got) > 0 {
		w.failf("the error handler of %s was also told %v", w.name, got)
	}
	w.failures, w.model.failures = nil, nil
}

func agree[T comparable](w *world, what string, e ecs.Entity, got, want T) {
	if got != want {
		w.disagree(what, e, got, want)
	}
}

func (w *world) agreeOnList(what string, e ecs.Entity, got, want []ecs.Entity) {
	if !slices.Equal(got, want) {
		w.disagree(what, e, got, want)
	}
}

func (w *world) agreeOnValue(what string, e ecs.Entity, got, want any) {
	if !sameValue(got, want) {
		w.disagree(what, e, got, want)
	}
}

func sameValue(got, want any) bool {
	switch want := want.(type) {
	case cargo:
		return reflect.DeepEqual(got, want)
	case transform.WorldPose:
		got, ok := got.(transform.WorldPose)
		return ok && sameBits(got.Affine, want.Affine)
	}
	return got == want
}

func (w *world) disagree(what string, e ecs.Entity, got, want any) {
	if e != 0 {
		what += " of " + e.String()
	}
	w.failf("in world %s, %s: got %+v, want %+v", w.name, what, got, want)
}

// agreeOnError checks that a call failed for the model's cause, or not at all.
func (w *world) agreeOnError(call string, got, cause error) {
	var typed *ecs.Error
	if !errors.Is(got, cause) || got != nil && !errors.As(got, &typed) {
		w.failf("in world %s, %s returned %v, want %v", w.name, call, got, cause)
	}
	w.seen[outcome{call, cause}]++
}
