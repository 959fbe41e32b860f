package scene

import (
	"reflect"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/transfer/cargo"
	"github.com/orrery/orrery/internal/value/jsontree"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/spell"
)

// binding is all that a plan needs to know of what a name means in a world. The zero
// binding is a name that is skipped.
type binding struct {
	goType reflect.Type
	// These are of its custom snapshot policy, if it has one.
	captured reflect.Type
	rank     int
	releases bool
}

// bind appends the binding of each of the scene's components and then its relations.
func (s *Scene) bind(w *core.World, bindings []binding) ([]binding, error) {
	copier := cargo.Of(w)
	for list, mentions := range [...][]mention{s.components, s.relations} {
		for _, m := range mentions {
			kind, err := s.lookUp(w, m, list == 1)
			if err != nil {
				return nil, err
			}
			if kind == nil {
				bindings = append(bindings, binding{})
				continue
			}
			t := kind.Type().Go
			switch policy := copier.Policy(t); policy.Mode {
			case cargo.Never:
				return nil, m.at.errorf("the world refuses %s: %w", m.name, cargo.ErrForbidden)
			case cargo.Custom:
				bindings = append(bindings, binding{t, policy.Captured.Go, policy.Rank, policy.Release != nil})
			default:
				bindings = append(bindings, binding{goType: t})
			}
		}
	}
	return bindings, nil
}

// lookUp returns the kind that a name means, or nil if it is to be skipped.
func (s *Scene) lookUp(w *core.World, m mention, isRelation bool) (*core.Kind, error) {
	switch c, r := w.Named(m.name); {
	case c == nil && r == nil && s.settings.skipUnknown:
		return nil, nil
	case c == nil && r == nil:
		return nil, unknownName(w, m, isRelation)
	case isRelation && r == nil:
		return nil, m.at.errorf(`%w: %s is a component; put it under "components"`, ecs.ErrValue, m.name)
	case r == w.ChildOf():
		return nil, m.at.errorf(`%w: %s is not written by name; put the entity among its parent's "children"`, ecs.ErrValue, m.name)
	case isRelation:
		return &r.Kind, nil
	case c == nil:
		return nil, m.at.errorf(`%w: %s is a relation; put it under "relations"`, ecs.ErrValue, m.name)
	case c.IsAlias():
		return nil, m.at.errorf("%w: %s is an alias; name a component that implements it", ecs.ErrValue, m.name)
	case c.Base() != nil:
		return nil, m.at.errorf("%s: %w", m.name, ecs.ErrDerived)
	default:
		return &c.Kind, nil
	}
}

func unknownName(w *core.World, m mention, isRelation bool) error {
	what, register := "component", "ecs.Of"
	if isRelation {
		what, register = "relation", "ecs.RelationOf"
	}
	hint := spell.Hint(m.name, func(yield func(string) bool) {
		for name := range w.Names() {
			if _, r := w.Named(name); isRelation == (r != nil) && !yield(name) {
				return
			}
		}
	})
	if hint == "" {
		hint = "; call " + register + " for its type first"
	}
	return m.at.errorf("%s %s is %w%s", what, jsontree.Quote(m.name), ecs.ErrUnknown, hint)
}
