package hierarchy_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/hierarchy"
)

var awkwardNames = []hierarchy.Name{"", "a", "b", "a/b", "/", `\`, `a\`, "a[1]", "[0]", "]", "é\xff"}

type node struct {
	parent   ecs.Entity
	name     hierarchy.Name
	handlers []hierarchy.Flow // what each returns
}

// model is the slow, plain forest that a world is compared with. It has cycles.
type model map[ecs.Entity]*node

func (m model) ids() []ecs.Entity { return slices.Sorted(maps.Keys(m)) }

func (m model) children(e ecs.Entity) []ecs.Entity {
	return slices.DeleteFunc(m.ids(), func(other ecs.Entity) bool { return m[other].parent != e })
}

// line returns e and its ancestors.
func (m model) line(e ecs.Entity) (line []ecs.Entity) {
	for ; e != 0 && !slices.Contains(line, e); e = m[e].parent {
		line = append(line, e)
	}
	return line
}

// walk appends what a walk from e reaches.
func (m model) walk(seen []ecs.Entity, e ecs.Entity, step func(ecs.Entity) hierarchy.Flow) (_ []ecs.Entity, stopped bool) {
	if slices.Contains(seen, e) {
		return seen, false
	}
	seen = append(seen, e)
	if s := step(e); s != hierarchy.Continue {
		return seen, s == hierarchy.Stop
	}
	for _, child := range m.children(e) {
		if seen, stopped = m.walk(seen, child, step); stopped {
			break
		}
	}
	return seen, stopped
}

func (m model) subtree(e ecs.Entity) []ecs.Entity {
	all, _ := m.walk(nil, e, func(ecs.Entity) hierarchy.Flow { return hierarchy.Continue })
	return all
}

// trial makes the same random changes to a world and a model.
type trial struct {
	*testing.T
	model
	random   *rand.Rand
	w        *ecs.World
	tree     hierarchy.Tree
	link     func(child, parent ecs.Entity) error
	cascades bool
	hits     *hierarchy.Events[hit]
	log      []string
}

func TestAgainstAModel(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := ecs.NewWorld()
			r := trial{T: t, model: model{}, random: rand.New(rand.NewPCG(seed, 1)), w: w, cascades: seed%2 == 0}
			if r.cascades {
				r.tree, r.link = hierarchy.Of(w), ecs.RelationOf[ecs.ChildOf](w).Add
			} else {
				r.link = ecs.RelationOf[follows](w, ecs.Exclusive()).Add
				r.tree = hierarchy.Over[follows](w)
			}
			r.hits = hierarchy.EventsOf[hit](r.tree)
			r.hits.OnEvery(func(at, _ ecs.Entity, _ *hit) hierarchy.Flow {
				r.log = append(r.log, at.String())
				return hierarchy.Continue
			})
			for r.spawn(); !t.Failed() && r.random.IntN(200) > 0; {
				r.compareAncestors(r.pick())
				r.compareNames(r.pick())
				r.compareEvents(r.pick())
				r.compareWalkWhileEditing(r.pick())
			}
		})
	}
}

func (r *trial) pick() ecs.Entity { return r.ids()[r.random.IntN(len(r.model))] }

func (r *trial) step() hierarchy.Flow { return hierarchy.Flow(max(0, r.random.IntN(10)-7)) }

func (r *trial) spawn() ecs.Entity {
	e, name := r.w.Spawn(), awkwardNames[r.random.IntN(len(awkwardNames))]
	if name != "" || r.random.IntN(2) == 0 {
		check(ecs.Of[hierarchy.Name](r.w).Set(e, name))
	}
	r.model[e] = &node{name: name}
	return e
}

func (r *trial) edit() {
	switch e, choice := r.pick(), r.random.IntN(10); {
	case choice < 4 && len(r.model) < 30:
		child := r.spawn()
		r.model[child].parent = e
		check(r.link(child, e))
	case choice < 7:
		r.model[e].parent = r.pick()
		check(r.link(e, r.model[e].parent))
	case choice < 9:
		n, step := r.model[e], r.step()
		must(r.hits.On(e, record(&r.log, fmt.Sprint(e, len(n.handlers)), step)))
		n.handlers = append(n.handlers, step)
	default:
		check(r.w.Destroy(e))
		doomed := []ecs.Entity{e}
		if r.cascades {
			doomed = r.subtree(e)
		}
		for _, dead := range doomed {
			for _, child := range r.children(dead) {
				r.model[child].parent = 0
			}
			delete(r.model, dead)
		}
		r.spawn()
	}
}

func (r *trial) compareAncestors(e ecs.Entity) {
	line := r.line(e)
	sameList(r.T, "Ancestors", slices.Collect(r.tree.Ancestors(e)), line[1:]...)
	same(r.T, "ChildCount", r.tree.ChildCount(e), len(r.children(e)))
	if top := line[len(line)-1]; r.model[top].parent == 0 {
		same(r.T, "Root", must(r.tree.Root(e)), top)
		same(r.T, "Depth", must(r.tree.Depth(e)), len(line)-1)
	} else {
		fails(r.T, errorOf(r.tree.Root(e)), "Root", ecs.ErrCycle, "")
		fails(r.T, errorOf(r.tree.Depth(e)), "Depth", ecs.ErrCycle, "")
	}
	for other := range r.model {
		same(r.T, "IsAncestor", r.tree.IsAncestor(other, e), slices.Contains(line[1:], other))
		if path, err := r.tree.Path(other, e); slices.Contains(line, other) {
			same(r.T, path, must(r.tree.FindPath(other, must(path, err))), e)
		} else {
			fails(r.T, err, "Path", hierarchy.ErrNotFound, "")
		}
	}
}

func (r *trial) compareNames(root ecs.Entity) {
	below := r.subtree(root)[1:]
	sameList(r.T, "Descendants", slices.Collect(r.tree.Descendants(root)), below...)
	slices.SortStableFunc(below, func(a, b ecs.Entity) int { return slices.Index(r.line(a), root) - slices.Index(r.line(b), root) })
	for _, name := range awkwardNames {
		if i := slices.IndexFunc(below, func(e ecs.Entity) bool { return r.model[e].name == name }); i >= 0 {
			same(r.T, "Find", must(r.tree.Find(root, name)), below[i])
		} else {
			fails(r.T, errorOf(r.tree.Find(root, name)), "Find", hierarchy.ErrNotFound, "")
		}
	}
}

func (r *trial) compareEvents(origin ecs.Entity) {
	var log []string
	var consumer ecs.Entity
	deliver := func(e ecs.Entity) (next hierarchy.Flow) {
		for i, step := range r.model[e].handlers {
			log = append(log, fmt.Sprint(e, i))
			if next = max(next, step); step == hierarchy.Stop {
				consumer = e
				return step
			}
		}
		log = append(log, e.String())
		return next
	}
	for _, e := range r.line(origin) {
		if deliver(e) == hierarchy.Stop {
			break
		}
	}
	r.log = nil
	same(r.T, "consumer above", must(r.hits.Up(origin, hit{})), consumer)
	consumer = 0
	r.walk(nil, origin, deliver)
	same(r.T, "consumer below", must(r.hits.Down(origin, hit{})), consumer)
	sameList(r.T, "deliveries", r.log, log...)
}

func (r *trial) compareWalkWhileEditing(root ecs.Entity) {
	steps, depths := map[ecs.Entity]hierarchy.Flow{}, map[ecs.Entity]int{}
	want, _ := r.walk(nil, root, func(e ecs.Entity) hierarchy.Flow {
		steps[e], depths[e] = r.step(), slices.Index(r.line(e), root)
		return steps[e]
	})
	var got []ecs.Entity
	check(r.tree.Walk(root, func(e ecs.Entity, depth int) hierarchy.Flow {
		got = append(got, e)
		same(r.T, "depth", depth, depths[e])
		r.edit()
		return steps[e]
	}))
	sameList(r.T, "Walk", got, want...)
}
