package ecs

import (
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/world/core"
)

// TypeOption says something about a type when [Of], [RelationOf] or
// [ResourceOf] registers it. It has to be given only once per world.
// The zero TypeOption sets nothing.
type TypeOption struct{ apply func(*typeSpec) }

type typeSpec struct {
	name   string
	rules  core.Rules
	oneOf  *core.Parent
	groups []string
	sparse bool
}

// Named sets the stable name by which files, the wire and tools know a type.
// The default is the type's own name without its package; Orrery's own types
// keep theirs, as in "transform.Local". Components and relations
// of one world must have different names.
func Named(name string) TypeOption {
	if name == "" {
		panic("ecs: Named with an empty name; give a name or leave the option out")
	}
	return TypeOption{func(s *typeSpec) { s.name = name }}
}

// Exclusive gives a relation's source at most one target. A new target replaces
// the old in one step.
func Exclusive() TypeOption { return rule(core.Exclusive) }

// Acyclic makes a relation refuse, with [ErrCycle], an edge that would close a
// cycle. The check is free for a source that is nobody's target.
func Acyclic() TypeOption { return rule(core.Acyclic) }

// DestroySources destroys a relation's source when any of its targets is
// destroyed. Without it only the edge goes.
func DestroySources() TypeOption { return rule(core.DestroySources) }

// OneOf makes a relation accept only children of parent as targets. Any other
// edge fails with [ErrRule], and so does taking a target away from parent.
func OneOf(parent Entity) TypeOption { return oneOf(core.Parent{ID: parent}) }

// OneOfKey is [OneOf] for whichever entity has the key when an edge is made. Unlike
// an id, a key holds across worlds and restarts.
func OneOfKey(key string) TypeOption { return oneOf(core.Parent{Key: key}) }

func oneOf(parent core.Parent) TypeOption {
	if parent == (core.Parent{}) {
		panic("ecs: OneOf names no parent; give an entity or a key")
	}
	return TypeOption{func(s *typeSpec) { s.oneOf = &parent }}
}

// OwnsTargets makes each target of a relation its source's child, and destroys the
// target when the edge is removed or replaced. An owned target cannot be given
// another owner or parent ([ErrRule]), nor be an ancestor of its source ([ErrCycle]).
// Hooks and projections see the steps in order: the target becomes a child, the edge
// is made or removed, and the old target dies.
func OwnsTargets() TypeOption { return rule(core.OwnsTargets) }

// ExclusiveIn puts a component in an exclusive group, like the states of a machine.
// Adding one member to an entity removes any other in the same step, and spawning
// with two fails with [ErrRule]. A component may be in several groups.
func ExclusiveIn(name string) TypeOption {
	return TypeOption{func(s *typeSpec) { s.groups = append(s.groups, name) }}
}

// Sparse keeps a tag, which is a component of size zero, out of the tables. Setting or clearing it then
// moves nothing, however many components the entity has, and a query that filters by it tests each row. It suits a state
// that comes and goes, such as stunned or selected. In all else it is a tag like any other, and is stored and sent as one.
//
// Give it before any entity or spawner has the tag.
func Sparse() TypeOption {
	return TypeOption{func(s *typeSpec) { s.sparse = true }}
}

func rule(rules core.Rules) TypeOption {
	return TypeOption{func(s *typeSpec) { s.rules |= rules }}
}

// specOf applies the options of the type t, which is being registered as the given kind.
func specOf(kind string, t reflect.Type, options []TypeOption) (spec typeSpec) {
	for _, option := range options {
		if option.apply != nil {
			option.apply(&spec)
		}
	}
	if kind != "relation" && (spec.rules != 0 || spec.oneOf != nil) {
		panic(fmt.Sprintf("ecs: the %s %v is given a relation's rule; register it with RelationOf", kind, t))
	}
	if kind != "component" && len(spec.groups) > 0 {
		panic(fmt.Sprintf("ecs: the %s %v is given ExclusiveIn, which is for components; leave it out", kind, t))
	}
	if kind != "component" && spec.sparse {
		panic(fmt.Sprintf("ecs: the %s %v is given Sparse, which is for components; leave it out", kind, t))
	}
	return spec
}
