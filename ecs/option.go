package ecs

import (
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/core"
)

// TypeOption says something about a type when [Of], [RelationOf] or
// [ResourceOf] registers it. It has to be given only once per world.
type TypeOption struct{ apply func(*typeSpec) }

type typeSpec struct {
	name  string
	rules core.Rules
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

func rule(rules core.Rules) TypeOption {
	return TypeOption{func(s *typeSpec) { s.rules |= rules }}
}

func specOf(options []TypeOption) (spec typeSpec) {
	for _, option := range options {
		option.apply(&spec)
	}
	return spec
}

// nameOf returns the name, if any, from the options of a type that is no relation.
func nameOf(t reflect.Type, options []TypeOption) string {
	if len(options) == 0 {
		return ""
	}
	spec := specOf(options)
	if spec.rules != 0 {
		panic(fmt.Sprintf("ecs: %v is given a relation's rule; register it with RelationOf", t))
	}
	return spec.name
}
