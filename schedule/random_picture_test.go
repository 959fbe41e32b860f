package schedule_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
)

type (
	Idle struct{}
	// Stunned and Resting are sparse.
	Stunned struct{}
	Resting struct{}
	Busy    int
	Follows struct{}
	Needs   struct{}
	Serves  struct{}
	Wields  struct{}
	Carries struct{}
	// Mortal is on every entity that may die, so that one hook hears of each death.
	Mortal struct{}
)

// The components of a random world, by position.
const (
	hull = iota
	shield
	docked
	stunned
	idle // this and the next two exclude each other
	busy
	resting
	gauge // the alias, which is not stored
)

// The relations of a random world, by position. The last three have rules.
const (
	childOf = iota
	likes
	follows
	needs
	serves
	wields
	carries
	relationCount
)

// absent is the value of a component that an entity lacks. That of a tag is 1.
const absent = 0

// figure is all that an entity has.
type figure struct {
	values  [gauge + 1]int
	targets [relationCount][]ecs.Entity
	stuns   int // how often Stunned has been set while it had that already
}

// picture is a copy of a world, made entity by entity with no query or tracker.
type picture map[ecs.Entity]*figure

func (p picture) entities() []ecs.Entity { return slices.Sorted(maps.Keys(p)) }

type componentHandle struct {
	with      ecs.Filter
	value     func(n int) any
	get       func(ecs.Entity) int
	set       func(ecs.Entity, int) error
	remove    func(ecs.Entity) error
	setAll    func(*ecs.Query, int) error
	removeAll func(ecs.Rows[struct{}]) error
	inner     *core.Component
}

func number[T ~int](w *ecs.World, options ...ecs.TypeOption) componentHandle {
	c := ecs.Of[T](w, options...)
	return componentHandle{
		with: ecs.With[T](), remove: c.Remove, removeAll: ecs.RemoveAll[T, struct{}], inner: core.ComponentOf[T]((*core.World)(w)),
		value:  func(n int) any { return T(n) },
		get:    func(e ecs.Entity) int { v, _ := c.Get(e); return int(v) },
		set:    func(e ecs.Entity, n int) error { return c.Set(e, T(n)) },
		setAll: func(q *ecs.Query, n int) error { return ecs.SetAll(q, T(n)) },
	}
}

func tag[T ~struct{}](w *ecs.World, options ...ecs.TypeOption) componentHandle {
	c := ecs.Of[T](w, options...)
	return componentHandle{
		with: ecs.With[T](), remove: c.Remove, removeAll: ecs.RemoveAll[T, struct{}], inner: core.ComponentOf[T]((*core.World)(w)),
		value:  func(int) any { return T{} },
		get:    func(e ecs.Entity) int { return truth(c.Has(e)) },
		set:    func(e ecs.Entity, _ int) error { return c.Set(e, T{}) },
		setAll: func(q *ecs.Query, _ int) error { return ecs.SetAll(q, T{}) },
	}
}

func truth(b bool) int {
	if b {
		return 1
	}
	return absent
}

type relationHandle struct {
	edges interface {
		Name() string
		Add(source, target ecs.Entity) error
		Remove(source, target ecs.Entity) error
		RemoveAll(source ecs.Entity) error
		Targets(source ecs.Entity) []ecs.Entity
	}
	related   func(...ecs.Filter) ecs.Filter
	relatedTo func(ecs.Entity) ecs.Filter
	paths     [3]ecs.Path // first target, all targets, all sources
	groups    func(*ecs.World, ...ecs.Filter) *ecs.Groups[ecs.Entity]
	hook      func(func())
}

func relation[R any](w *ecs.World, options ...ecs.TypeOption) relationHandle {
	r := ecs.RelationOf[R](w, options...)
	return relationHandle{
		r, ecs.Related[R], ecs.RelatedTo[R],
		[3]ecs.Path{ecs.FirstTarget[R](), ecs.AllTargets[R](), ecs.AllSources[R]()},
		ecs.GroupByTarget[R],
		func(f func()) {
			r.OnAdd(func(_, _ ecs.Entity, _ *R) { f() })
			r.OnRemove(func(_, _ ecs.Entity, _ *R) { f() })
		},
	}
}

func (s *story) photograph() picture {
	p := picture{}
	for _, e := range s.cast {
		if !s.w.Alive(e) {
			continue
		}
		f := &figure{stuns: s.stuns[e]}
		for c, handle := range s.components {
			f.values[c] = handle.get(e)
		}
		if f.values[gauge] = f.values[hull]; f.values[hull] == absent && s.shieldIsGauge {
			f.values[gauge] = f.values[shield]
		}
		for r, handle := range s.relations {
			f.targets[r] = handle.edges.Targets(e)
		}
		p[e] = f
	}
	return p
}

// value returns e's value of a component or of the alias.
func (p picture) value(e ecs.Entity, c int) int {
	if p[e] == nil {
		return absent
	}
	return p[e].values[c]
}

// reach follows a path of relationHandle.paths.
func (p picture) reach(e ecs.Entity, r, direction int) []ecs.Entity {
	switch targets := p[e].targets[r]; direction {
	case 0:
		return targets[:min(1, len(targets))]
	case 1:
		return targets
	}
	return slices.DeleteFunc(p.entities(), func(source ecs.Entity) bool { return !slices.Contains(p[source].targets[r], e) })
}

// condition is a filter, with its text and its plain meaning.
type condition struct {
	filter ecs.Filter
	text   string
	holds  func(picture, ecs.Entity) bool
}

func (c condition) matches(p picture) []ecs.Entity {
	return slices.DeleteFunc(p.entities(), func(e ecs.Entity) bool { return !c.holds(p, e) })
}

// requiring returns c for a query that has the given components as fields.
func (c condition) requiring(components ...int) condition {
	holds := c.holds
	c.holds = func(p picture, e ecs.Entity) bool {
		return !slices.ContainsFunc(components, func(c int) bool { return p.value(e, c) == absent }) && holds(p, e)
	}
	return c
}

// condition returns a random filter, which half the time comes from its text.
func (s *story) condition() condition {
	c := s.nested(s.IntN(5))
	if s.chance(2) {
		var err error
		c.filter, err = ecs.ParseFilter(s.w, c.text)
		must(s.t, err)
	}
	return c
}

func (s *story) nested(depth int) condition {
	r := s.IntN(len(s.relations))
	handle := s.relations[r]
	name := handle.edges.Name()
	if depth == 0 {
		switch c, target := s.IntN(gauge+3), s.anyone(); c {
		case gauge + 1:
			return condition{handle.related(), name, func(p picture, e ecs.Entity) bool { return len(p[e].targets[r]) > 0 }}
		case gauge + 2:
			return condition{handle.relatedTo(target), fmt.Sprintf("%s(#%d)", name, uint64(target)),
				func(p picture, e ecs.Entity) bool { return slices.Contains(p[e].targets[r], target) }}
		default:
			filter := ecs.With[Gauge]()
			if c != gauge {
				filter = s.components[c].with
			}
			return condition{filter, [...]string{"Hull", "Shield", "Docked", "Stunned", "Idle", "Busy", "Resting", "Gauge"}[c],
				func(p picture, e ecs.Entity) bool { return p.value(e, c) != absent }}
		}
	}
	a, b := s.nested(depth-1), s.nested(s.IntN(depth))
	switch s.IntN(6) {
	case 0:
		return condition{ecs.All(a.filter, b.filter), "(" + a.text + ", " + b.text + ")",
			func(p picture, e ecs.Entity) bool { return a.holds(p, e) && b.holds(p, e) }}
	case 1:
		return condition{ecs.Any(a.filter, b.filter), "(" + a.text + " | " + b.text + ")",
			func(p picture, e ecs.Entity) bool { return a.holds(p, e) || b.holds(p, e) }}
	case 2:
		return condition{ecs.Not(a.filter), "!" + a.text, func(p picture, e ecs.Entity) bool { return !a.holds(p, e) }}
	}
	return condition{handle.related(a.filter), name + "(" + a.text + ")", func(p picture, e ecs.Entity) bool {
		return slices.ContainsFunc(p[e].targets[r], func(target ecs.Entity) bool { return a.holds(p, target) })
	}}
}
