package persist_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/format/change"
	"github.com/orrery/orrery/internal/value/wire"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/snapshot"
)

type (
	likes struct{ Much int }
	body  struct{ Mass int } // with a custom policy
	score struct{ Points int }
)

func never(reflect.Type) bool { return false }

func loggedWorld() *ecs.World {
	w := emptyWorld()
	ecs.Of[body](w)
	ecs.RelationOf[likes](w)
	ecs.ResourceOf[score](w)
	snapshot.SetPolicy[body](w, snapshot.Custom[body, int]{
		Capture: func(_ snapshot.Site, b *body) (int, error) { return -b.Mass, nil },
		Materialize: func(at snapshot.Site, n int) (body, error) {
			if !at.World.Alive(at.Entity) {
				return body{}, errors.New("its entity does not exist")
			}
			return body{-n}, nil
		},
	})
	return w
}

// changeAtRandom makes one change. Some fail, as when a key is in use, and so change nothing.
func changeAtRandom(w *ecs.World, r *rand.Rand) {
	all := append([]ecs.Entity{0}, (*core.World)(w).Entities()...)
	e, other, n := all[r.IntN(len(all))], all[r.IntN(len(all))], r.IntN(9)
	changes := []func(){
		func() { w.Spawn(speed{X: float64(n)}) },
		func() { w.Spawn(hold{[]int{n}}, body{n}) },
		func() { _ = w.Destroy(e) },
		func() { _ = w.SetParent(e, other) },
		func() { _ = w.SetKey(e, []string{"", "a", "b"}[n%3]) },
		func() { _ = ecs.Of[label](w).Set(e, label{fmt.Sprint(n)}) },
		func() { _ = ecs.Of[body](w).Set(e, body{n}) },
		func() { _ = ecs.Of[body](w).Remove(e) },
		func() { _ = ecs.Of[speed](w).Remove(e) },
		func() { _ = ecs.RelationOf[likes](w).Set(e, other, likes{n}) },
		func() { _ = ecs.RelationOf[likes](w).Remove(e, other) },
		func() { _ = ecs.RelationOf[follows](w).Set(e, other, follows{float32(n)}) },
		func() { ecs.ResourceOf[score](w).Set(score{n}) },
		func() { ecs.ResourceOf[score](w).Remove() },
	}
	changes[r.IntN(len(changes))]()
}

func encoded(t *testing.T, w *ecs.World) []byte {
	whole, err := catalogOf(w).Capture("test")
	must(t, err)
	return whole.Append(nil)
}

func TestAWorldThatAppliesEachCutIsStoredAlike(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		leader, follower := loggedWorld(), loggedWorld()
		journal := catalogOf(leader).NewJournal(never)
		for round := range 60 {
			for range r.IntN(20) {
				changeAtRandom(leader, r)
			}
			cut, err := journal.Cut("test")
			must(t, err)
			must(t, catalogOf(follower).Apply("test", logged(t, cut)), (*core.World)(follower).Check())
			if !bytes.Equal(encoded(t, follower), encoded(t, leader)) {
				t.Fatalf("seed %d: the worlds differ after round %d", seed, round)
			}
		}
	}
}

// logged returns a change as a reader of the log gets it.
func logged(t *testing.T, c *change.Change) *change.Change {
	var types []*change.Type
	r := wire.NewReader(c.AppendLogged(nil, func(t *change.Type) int {
		types = append(types, t)
		return len(types) - 1
	}))
	read := change.ReadLogged(r, func(r *wire.Reader) *change.Type { return types[r.Uvarint()] })
	must(t, r.End())
	return read
}

type owes struct{ Sums []int }

func TestTheEdgesOfAHubArePatched(t *testing.T) {
	newWorld := func() *ecs.World {
		w := loggedWorld()
		ecs.RelationOf[owes](w)
		return w
	}
	patches := 0
	for seed := range uint64(10) {
		r := rand.New(rand.NewPCG(seed, 1))
		leader, follower := newWorld(), newWorld()
		auditor, journal := catalogOf(leader).NewAuditor(never, never), catalogOf(leader).NewJournal(never)
		must(t, auditor.Audit())
		state, all := change.NewState(&change.Change{}), make([]ecs.Entity, 30)
		liking, owing := ecs.RelationOf[likes](leader), ecs.RelationOf[owes](leader)
		for round := range 100 {
			for range r.IntN(25) {
				at, n := r.IntN(len(all)), r.IntN(1000)
				if !leader.Alive(all[at]) {
					all[at] = leader.Spawn()
				}
				hub, other := all[r.IntN(2)], all[at]
				switch pick := r.IntN(40); {
				case pick == 0:
					must(t, leader.Destroy(other))
				case pick < 5:
					_ = liking.Remove(hub, other)
				case pick < 9:
					_ = owing.Remove(hub, other)
				case pick < 15: // a write that only the auditor finds
					if debt, found := owing.Get(hub, other); found {
						debt.Sums[0] = n
					}
				case pick < 25:
					_ = owing.Set(hub, other, owes{[]int{n}})
				default:
					_ = liking.Set(hub, other, likes{n})
				}
			}
			must(t, auditor.Audit())
			cut, err := journal.Cut("test")
			must(t, err)
			cut = logged(t, cut)
			for _, column := range cut.Columns {
				patches += len(column.Patches.Indexes)
			}
			must(t, catalogOf(follower).Apply("test", cut), (*core.World)(follower).Check(), state.Apply(cut))
			if len(cut.Slots) == 0 { // as after a checkpoint that has these edits already
				must(t, state.Apply(cut))
			}
			if !bytes.Equal(encoded(t, follower), encoded(t, leader)) {
				t.Fatalf("seed %d: the worlds differ after round %d", seed, round)
			}
			if round%10 != 9 {
				continue
			}
			whole, err := state.Whole()
			must(t, err)
			if !bytes.Equal(whole.Append(nil), encoded(t, leader)) {
				t.Fatalf("seed %d: the folded log differs after round %d", seed, round)
			}
		}
	}
	if patches < 3000 {
		t.Errorf("there were only %d patches", patches)
	}
}

func TestOneEdgeOfManyIsAllThatIsEncoded(t *testing.T) {
	type member struct{ Rank int }
	w, captures := emptyWorld(), 0
	members, guild := ecs.RelationOf[member](w), w.Spawn()
	snapshot.SetPolicy[member](w, snapshot.Custom[member, int]{
		Capture:     func(_ snapshot.Site, m *member) (int, error) { captures++; return m.Rank, nil },
		Materialize: func(_ snapshot.Site, rank int) (member, error) { return member{rank}, nil },
	})
	for range 1000 {
		must(t, members.Set(guild, w.Spawn(), member{1}))
	}
	journal, newest := catalogOf(w).NewJournal(never), w.Spawn()
	for rank := range 10_000 { // more changes than the journal lists
		must(t, members.Set(guild, newest, member{rank}))
	}
	cut, err := journal.Cut("test")
	must(t, err)
	edits := slices.Collect(cut.Columns[0].EdgeEdits())
	if captures != 1 || len(edits) != 1 || edits[0].Action != change.Linked || len(cut.Columns[0].Indexes) > 0 {
		t.Errorf("%d edges were encoded, and the edits are %v", captures, edits)
	}
}

func TestAChangeThatNamesNobodyIsRefused(t *testing.T) {
	leader := loggedWorld()
	e := leader.Spawn(speed{})
	journal := catalogOf(leader).NewJournal(never)
	must(t, ecs.Of[speed](leader).Set(e, speed{X: 1}))
	cut, err := journal.Cut("test")
	must(t, err)
	if err := catalogOf(loggedWorld()).Apply("test", cut); !errors.Is(err, wire.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestAnAuditPutsAWriteThroughACopyInTheCut(t *testing.T) {
	w := emptyWorld()
	e, c := w.Spawn(hold{[]int{1}}), catalogOf(w)
	auditor := c.NewAuditor(never, never)
	must(t, auditor.Audit())
	journal := c.NewJournal(never)
	for added, columns := range []int{0, 1} {
		copied, _ := ecs.Of[hold](w).Get(e)
		copied.Crates[0] += added
		must(t, auditor.Audit())
		copied.Crates[0] = 99 // the world has its own slice by now
		cut, err := journal.Cut("test")
		must(t, err)
		if now, _ := ecs.Of[hold](w).Get(e); len(cut.Columns) != columns || now.Crates[0] != 1+added {
			t.Errorf("after adding %d the cut has %d columns, and the value is %v", added, len(cut.Columns), now)
		}
	}
}
