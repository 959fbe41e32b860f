package rules

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/transfer/persist"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/spatial"
	"github.com/orrery/orrery/transform"
)

// dryRun sets up a world, to find at start-up what would otherwise fail in a sector.
func (l *linker) dryRun() {
	e := l.newEngine(core.NewWorld[ecs.ChildOf](core.Config{}), "")
	for _, d := range l.Definitions {
		if err := persist.Protect(func() error { e.register(d); return nil }); err != nil {
			l.problem(d.Plugin, "registering %s: %w", d.label(), withoutStack(err))
		}
	}
	for _, p := range l.Plugins {
		for _, m := range p.Modules {
			if err := persist.Protect(func() error { e.load(m); return nil }); err != nil {
				l.problem(p, "loading the module %q: %w", m.Name, withoutStack(err))
			}
		}
	}
	if e.World.Index().Used() > 0 {
		l.problems = append(l.problems, errors.New("a module spawns entities as it is set up, which every restart would repeat; spawn them in the sector's seed"))
	}
	for _, d := range l.Definitions {
		if other := l.byType[d.Go]; d.Kind == Configured && other != nil {
			l.problem(d.Plugin, "it configures %s, which the plugin %q defines; options go with the definition", d.label(), other.Plugin.Name)
		} else if d.Kind == Configured && !e.registers(d.Go) {
			l.problem(d.Plugin, "it configures %s, which no module registers; %s", d.label(), howToRegister(d.Go))
		}
		if d.Durability == Checkpointed && e.World.FindRelation(d.Go) != nil {
			l.problem(d.Plugin, "the relation %s cannot be checkpointed, as edges are always logged", d.label())
		}
		if m := d.declaration.Migrations; len(m) > 0 && m[len(m)-1].To.Go != d.Go && cargo.Of(e.World).Policy(d.Go).Mode != cargo.Custom {
			l.problem(d.Plugin, "the last migration of %s gives %v, and must give %v", d.label(), m[len(m)-1].To.Go, d.Go)
		}
		if c := e.World.FindComponent(d.Go); c != nil && c.Protected() {
			if at := slices.IndexFunc(c.Excludes(), func(rival *core.Component) bool { return !rival.Protected() }); at >= 0 {
				l.problem(d.Plugin, "the trait %s shares a group with %s, which is no trait, so a system could remove it", c.Name(), c.Excludes()[at].Name())
			}
		}
		for _, r := range d.reactors {
			l.checkAccess(e, d, r)
		}
	}
	l.buildManifest(e)
	l.checkSteps(e)
	l.checkRoaming(e)
	for _, role := range []change.Role{change.Component, change.Relation, change.Resource} {
		for _, k := range e.Catalog.Kinds(role) {
			if err := e.Catalog.CanStore(k); err != nil {
				l.problems = append(l.problems, &core.Error{Op: "storing the " + role.String(), Component: k.Name(), Err: err})
			} else if layout, err := e.Catalog.LayoutOf(k); err == nil && e.Catalog.Stores(k.Type().Go) {
				l.Stored = append(l.Stored, layout.Type)
			}
		}
	}
	for _, d := range l.Definitions {
		if d.Kind == Event && d.Type != nil {
			l.Stored = append(l.Stored, d.Type)
		}
	}
	if len(l.problems) == 0 {
		l.StepHashes = hashSteps(e)
	}
}

// withoutStack drops the stack of a panic that is a message about setting up.
func withoutStack(err error) error {
	if p, ok := errors.AsType[*core.PanicError](err); ok {
		if message, ok := p.Value.(string); ok {
			return errors.New(message)
		}
	}
	return err
}

const loadTransforms = "call game.Load(p, transform.Module())"

// howToRegister says what to do about a type that a world does not have.
func howToRegister(t reflect.Type) string {
	if t.PkgPath() == reflect.TypeFor[transform.Local]().PkgPath() {
		return loadTransforms
	}
	if t.Name() == ControllerName && strings.HasSuffix(t.PkgPath(), "/orrery/game") {
		return "only a game with an input has it, so call game.DefineInput"
	}
	return "define it, or give game.Load a module that uses it"
}

func (e *Engine) registers(t reflect.Type) bool {
	_, err := e.handleOf(t)
	return !errors.Is(err, core.ErrUnknown)
}

func (l *linker) checkAccess(e *Engine, event *Definition, r *Reactor) {
	used := slices.Concat(r.Reads, r.Writes)
	switch {
	case event.Durability == Transient && (r.Spawns || r.Destroys):
		l.problem(r.plugin, "the reactor %s spawns or destroys: %w", r.Name, ErrTransient)
	case event.Durability == Transient && r.Reparents:
		l.problem(r.plugin, "the reactor %s reparents: %w", r.Name, ErrTransient)
	case r.Reparents && spatial.Of(e.World).Attached == nil:
		l.problem(r.plugin, "the reactor %s reparents, and the game has no transforms; %s", r.Name, loadTransforms)
	case r.Reparents:
		used = append(used, reparented...)
	}
	for _, t := range used {
		h, err := e.handleOf(t)
		if d := l.byType[t]; err == nil && d != nil && !r.plugin.mayUse(d) {
			err = notNeeded(d)
		}
		switch writes := r.writes(t); {
		case err != nil:
			l.problem(r.plugin, "the reactor %s: %w", r.Name, err)
		case writes && h.component != nil && h.component.Base() != nil:
			l.problem(r.plugin, "the reactor %s writes %s: %w", r.Name, h.kind.Name(), core.ErrDerived)
		case t == reflect.TypeFor[transform.WorldPose]():
			l.problem(r.plugin, "the reactor %s reads transform.WorldPose, which lags behind a transaction; declare game.Reads[transform.Local]() and call game.Pose", r.Name)
		case writes && event.Durability == Transient && !e.affectsNothingStored(h):
			l.problem(r.plugin, "the reactor %s writes %s: %w", r.Name, h.kind.Name(), ErrTransient)
		}
	}
}

// affectsNothingStored reports whether no write to a type can change what is stored.
func (e *Engine) affectsNothingStored(h *handle) bool {
	stored := func(c *core.Component) bool { return e.Catalog.Stores(c.Type().Go) }
	return !e.Catalog.Stores(h.kind.Type().Go) &&
		(h.component == nil || !slices.ContainsFunc(h.component.Excludes(), stored)) &&
		(h.relation == nil || h.relation.Rules()&core.OwnsTargets == 0)
}
