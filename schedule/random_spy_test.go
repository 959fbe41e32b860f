package schedule_test

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/schedule"
)

// spy is a system with a random filter and callbacks, and a model of its inbox.
type spy struct {
	*story
	system    *schedule.System
	condition condition
	fields    []int
	lenses    []lens
	period    uint64

	hasEnter, hasExit, disabled bool
	onEntry                     map[int]bool // by each component that it has Update for

	members  []ecs.Entity
	inbox    []*note
	draining bool
	due      []*note // the rest of the drain

	ran               bool
	visited, expected []ecs.Entity // whom Each has visited, and whom it must
}

// note is an event that a spy should hear.
type note struct {
	kind      string
	entity    ecs.Entity
	component int // of an update
	moment    int // notes of one moment may come in any order of entities
	seen      picture
}

// lens is a projection.
type lens struct {
	relation, direction int
	fields              []int
	read                func() []string
}

func level[T ~int](p *T) int {
	if p == nil {
		return absent
	}
	return int(*p)
}

func gaugeLevel(p *Gauge) int {
	if p == nil {
		return absent
	}
	return (*p).Level()
}

func (s *story) addSpy() {
	if s.lastCondition.holds == nil || s.chance(2) {
		s.lastCondition, s.lastQuery = s.condition(), s.IntN(5)
	}
	y := &spy{story: s, condition: s.lastCondition, period: uint64(1 + s.IntN(2)*s.IntN(4)), onEntry: map[int]bool{}}
	phase := []schedule.Phase{schedule.Load, schedule.Update, schedule.Store}[s.IntN(3)]
	y.system = s.schedule.Add(fmt.Sprint(s.fresh(), ": ", y.condition.text), schedule.In(phase), schedule.On(schedule.EveryNth(int(y.period))))
	y.system.Run(func(schedule.Tick) { y.endDrain() })
	switch filter := y.condition.filter; s.lastQuery {
	case 0:
		equip(y, ecs.NewQuery1[Gauge](s.w, filter), func(r ecs.Row1[Gauge]) []int { return []int{gaugeLevel(r.Get())} }, nil, gauge)
	case 1:
		equip(y, ecs.NewQuery2[Shield, Hull](s.w, filter), func(r ecs.Row2[Shield, Hull]) []int {
			a, b := r.Get()
			return []int{level(a), level(b)}
		}, func(r ecs.Row2[Shield, Hull]) {
			_, b := r.Get()
			*b = Hull(s.fresh())
		}, shield, hull)
	case 2:
		equip(y, ecs.NewQuery2[Hull, Stunned](s.w, filter), func(r ecs.Row2[Hull, Stunned]) []int {
			a, b := r.Get()
			return []int{level(a), truth(b != nil)}
		}, func(r ecs.Row2[Hull, Stunned]) {
			a, _ := r.Get()
			*a = Hull(s.fresh())
		}, hull, stunned)
	default:
		equip(y, ecs.NewQuery(s.w, filter), func(struct{}) []int { return nil }, nil)
	}
	y.observe(s.now, s.now)
	s.spies = append(s.spies, y)
}

// equip gives a spy some callbacks and projections, in a random order. If write is not nil, they call it on some rows.
func equip[R any](y *spy, query ecs.Rows[R], values func(R) []int, write func(R), fields ...int) {
	y.fields, y.condition = fields, y.condition.requiring(fields...)
	m := schedule.Match(y.system, query)
	hear := func(kind string, component int) func(ecs.Entity, R) {
		return func(e ecs.Entity, row R) {
			y.hear(kind, component, e, values(row))
			if write != nil && y.chance(6) {
				write(row)
				y.story.observe()
			}
		}
	}
	update := func(c int, register func(*schedule.Members[R], func(ecs.Entity, R), ...schedule.UpdateOption) *schedule.Members[R]) {
		var options []schedule.UpdateOption
		if y.onEntry[c] = y.chance(2); y.onEntry[c] {
			options = append(options, schedule.OnEntry())
		}
		register(m, hear("Update", c), options...)
	}
	parts := []func(){
		func() { y.hasEnter = true; m.Enter(hear("Enter", 0)) },
		func() { y.hasExit = true; m.Exit(hear("Exit", 0)) },
		func() { update(hull, schedule.OnUpdate[Hull, R]) },
		func() { update(busy, schedule.OnUpdate[Busy, R]) },
		func() { update(stunned, schedule.OnUpdate[Stunned, R]) },
		func() { update(gauge, schedule.OnUpdate[Gauge, R]) },
		func() {
			project(y, m, ecs.NewProjection2[Hull, Busy], func(r ecs.Row2[Hull, Busy]) []int {
				a, b := r.Get()
				return []int{level(a), level(b)}
			}, hull, busy)
		},
		func() {
			project(y, m, ecs.NewProjection2[Docked, Gauge], func(r ecs.Row2[Docked, Gauge]) []int {
				a, b := r.Get()
				return []int{truth(a != nil), gaugeLevel(b)}
			}, docked, gauge)
		},
		func() {
			project(y, m, ecs.NewProjection1[Resting], func(r ecs.Row1[Resting]) []int { return []int{truth(r.Get() != nil)} }, resting)
		},
	}
	if y.chance(2) {
		parts = parts[:6] // a projection has every change posted at once, so half have none
	}
	for _, n := range y.Perm(len(parts)) {
		if !y.chance(4) {
			parts[n]()
		}
	}
	m.Each(func(_ schedule.Tick, e ecs.Entity, row R) {
		y.visited = append(y.visited, e)
		y.compare("Each", e, values(row), y.now, y.now)
	})
}

func project[R, P any](y *spy, m *schedule.Members[R], build func(*ecs.World, ecs.Path, ...ecs.QueryOption) *ecs.Projection[P], values func(P) []int, fields ...int) {
	l := lens{relation: y.IntN(len(y.relations)), direction: y.IntN(3), fields: fields}
	projected := schedule.Project(m, build(y.w, y.relations[l.relation].paths[l.direction]))
	l.read = func() (rows []string) {
		for e, row := range projected.All() {
			rows = append(rows, fmt.Sprint(e, values(row)))
		}
		return rows
	}
	y.lenses = append(y.lenses, l)
}

func (y *spy) toggle() {
	if y.disabled = !y.disabled && y.chance(2); y.disabled {
		y.system.Disable()
	} else {
		y.system.Enable()
	}
}

// observe notes what differs between two pictures.
func (y *spy) observe(before, after picture) {
	old := y.members
	y.members = y.condition.matches(after)
	for _, e := range old {
		if !slices.Contains(y.members, e) {
			y.inbox = slices.DeleteFunc(y.inbox, func(n *note) bool { return n.kind == "Update" && n.entity == e })
			y.note(y.hasExit, "Exit", e, 0, before)
		}
	}
	for _, e := range y.members {
		entered := !slices.Contains(old, e)
		y.note(entered && y.hasEnter, "Enter", e, 0, after)
		differs := func(c int) bool {
			return before.value(e, c) != after.value(e, c) || c == stunned && before[e].stuns != after[e].stuns
		}
		for c, onEntry := range y.onEntry {
			changed := !entered && (differs(c) && c != gauge || c == gauge && (differs(hull) || y.shieldIsGauge && differs(shield)))
			waits := func(n *note) bool { return n.kind == "Update" && n.entity == e && n.component == c }
			if changed || entered && onEntry {
				y.note(!slices.ContainsFunc(y.inbox, waits) && !slices.ContainsFunc(y.due, waits), "Update", e, c, nil)
			}
		}
	}
}

func (y *spy) note(wanted bool, kind string, e ecs.Entity, component int, seen picture) {
	if wanted && !y.disabled {
		y.inbox = append(y.inbox, &note{kind, e, component, y.moment, seen})
	}
}

// beginDrain works out which notes are to be heard.
func (y *spy) beginDrain() {
	if y.draining {
		return
	}
	cancelled := map[ecs.Entity]bool{}
	y.draining, y.due, y.inbox = true, slices.DeleteFunc(y.inbox, func(n *note) bool {
		switch n.kind {
		case "Enter":
			cancelled[n.entity] = !slices.Contains(y.members, n.entity)
			return cancelled[n.entity]
		case "Exit":
			defer delete(cancelled, n.entity)
			return cancelled[n.entity]
		}
		return y.now.value(n.entity, n.component) == absent
	}), nil
}

func (y *spy) hear(kind string, component int, e ecs.Entity, values []int) {
	y.beginDrain()
	at := slices.IndexFunc(y.due, func(n *note) bool {
		return n.entity == e && (n.kind != "Update" || kind == "Update" && n.component == component)
	})
	if at < 0 || y.due[at].kind != kind || y.due[at].moment != y.due[0].moment {
		y.t.Errorf("%q heard %s(%d) of %v, with these due: %v", y.system.Name(), kind, component, e, y.due)
		return
	}
	switch n := y.due[at]; kind {
	case "Enter":
		y.compare(kind, e, values, n.seen, y.now)
	case "Exit":
		y.compare(kind, e, values, n.seen, n.seen)
	default:
		y.compare(kind, e, values, y.now, y.now)
	}
	y.due = slices.Delete(y.due, at, at+1)
	if y.chance(12) {
		y.change()
	}
}

func (n *note) String() string {
	return fmt.Sprintf("%s(%d) of %v at %d", n.kind, n.component, n.entity, n.moment)
}

// compare checks a callback's row and projections.
func (y *spy) compare(kind string, e ecs.Entity, values []int, edges, components picture) {
	row := func(e ecs.Entity, fields []int) (values []int) {
		for _, c := range fields {
			values = append(values, components.value(e, c))
		}
		return values
	}
	what := fmt.Sprintf("in %s of %v by %q, the ", kind, e, y.system.Name())
	same(y.t, what+"row", values, row(e, y.fields)...)
	for _, l := range y.lenses {
		var want []string
		for _, reached := range edges.reach(e, l.relation, l.direction) {
			want = append(want, fmt.Sprint(reached, row(reached, l.fields)))
		}
		same(y.t, what+"projection", l.read(), want...)
	}
}

func (y *spy) endDrain() {
	if y.beginDrain(); len(y.due) > 0 {
		y.t.Errorf("%q never heard %v", y.system.Name(), y.due)
	}
	y.draining, y.due, y.ran, y.expected = false, nil, true, y.members
	if y.chance(3) {
		y.change()
	}
}

func (y *spy) afterTick() {
	equal(y.t, y.system.Name()+" ran", y.ran, !y.disabled && y.schedule.Now().Number%y.period == 0)
	slices.Sort(y.visited)
	same(y.t, "the members of "+y.system.Name(), y.visited, y.expected...)
	y.ran, y.visited, y.expected = false, nil, nil
}
