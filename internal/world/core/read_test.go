package core_test

import (
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/orrery/orrery/ecs"
	"github.com/orrery/orrery/internal/world/core"
	"github.com/orrery/orrery/internal/world/mem"
)

func TestRunsGiveEntitiesWithTheirValues(t *testing.T) {
	w, inner := newWorld(t)
	health, label := core.ComponentOf[Health](inner), core.ComponentOf[Label](inner)
	e := ids{w.Spawn(Health(0)), w.Spawn(Health(1)), w.Spawn(Health(2), Label("")), w.Spawn(Health(3)), w.Spawn(Label(""))}
	values := func(runs iter.Seq[core.Run]) (text []string) {
		for run := range runs {
			text = append(text, fmt.Sprint(mem.Slice[Health](run.Values(health), len(run.Entities))))
		}
		return text
	}
	same(t, "with one", values(inner.Runs(health)), "[0 1 3]", "[2]")
	same(t, "with two", values(inner.Runs(health, label)), "[2]")
	same(t, "of a list", values(inner.RunsOf(ids{e[1], e[3], e[2], e[0], e[3]})), "[1 3]", "[2]", "[0]", "[3]")
	same(t, "components", inner.ComponentsOf(e[2]), health, label)
	equal(t, "values that are lacking", slices.Collect(inner.RunsOf(e[4:]))[0].Values(health), mem.Ptr{})
}

func TestEntityAtGivesOnlyTheLiving(t *testing.T) {
	w, inner := newWorld(t)
	living, dead, reserved := w.Spawn(), w.Spawn(), first(w.AllocateID())
	must(t, w.Destroy(dead))
	var got ids
	for _, i := range []uint32{living.Index(), dead.Index(), reserved.Index(), 0, uint32(inner.SlotCount())} {
		got = append(got, inner.EntityAt(i))
	}
	same(t, "entities", got, living, 0, 0, 0, 0)
}

func TestKindsGiveTheirHoldersAndValues(t *testing.T) {
	type owes int
	w, inner := newWorld(t)
	health, debts := core.ComponentOf[Health](inner), core.RelationOf[owes](inner)
	same(t, "in use at first", []bool{health.InUse(), debts.InUse()}, false, false)
	a, b, c := w.Spawn(Health(1)), w.Spawn(), w.Spawn(Health(3), Label(""))
	for n, edge := range [][2]ecs.Entity{{c, b}, {c, a}, {b, a}} {
		must(t, ecs.RelationOf[owes](w).Set(edge[0], edge[1], owes(n)))
	}
	values := func(k *core.Kind, e ecs.Entity) (text []string) {
		for target, value := range k.ValuesOf(e) {
			equal(t, "the value by its target", k.ValueOf(e, target), value)
			text = append(text, fmt.Sprint(target, " ", k.Type().Value(value)))
		}
		return text
	}
	same(t, "entities", inner.Entities(), a, b, c)
	same(t, "holders", slices.Sorted(health.Holders), a, c)
	same(t, "sources", slices.Collect(debts.Holders), b, c)
	equal(t, "count", health.Len(), 2)
	same(t, "by slot", []bool{health.HasAt(a.Index()), health.HasAt(b.Index()), debts.HasAt(a.Index()), debts.HasAt(b.Index())}, true, false, false, true)
	same(t, "a component", values(&health.Kind, c), "none 3")
	same(t, "one that is lacking", values(&health.Kind, b))
	same(t, "edges", values(&debts.Kind, c), b.String()+" 0", a.String()+" 1")
}

func TestLocateFindsEachValueWhenFilledAgain(t *testing.T) {
	w, inner := newWorld(t)
	health := core.ComponentOf[Health](inner)
	e := ids{w.Spawn(Health(0)), w.Spawn(Health(1), Label("")), w.Spawn(Health(2))}
	must(t, w.SetKey(e[0], "first"))
	var located core.Located
	for _, want := range []ids{{e[2], e[1], e[0]}, {e[1], e[2]}} {
		var slots []uint32
		for _, one := range want {
			slots = append(slots, one.Index())
		}
		got := make(ids, len(want))
		inner.Locate(&located, slots, got)
		same(t, "ids", got, want...)
		equal(t, "groups", len(located.Groups), 2)
		var keys []core.MemberKey
		if at := slices.Index(want, e[0]); at >= 0 {
			keys = append(keys, core.MemberKey{Member: uint32(at), Key: "first"})
		}
		same(t, "keys", located.AppendKeys(nil, inner, slots), keys...)
		for n, place := range located.Places {
			group := located.Groups[place.Group]
			same(t, "components", group.Components(), inner.ComponentsOf(want[n])...)
			equal(t, "value", group.Columns[slices.Index(group.Components(), health)].At(place.Row), health.Get(want[n]))
		}
	}
}

func TestACopyGivesOldValuesInTheOrderOfSlots(t *testing.T) {
	w, inner := newWorld(t)
	gone := w.Spawn(Health(1))
	w.Spawn(Health(2))
	w.Spawn(Health(3))
	w.Spawn(Health(4), Label(""))
	w.Spawn(Health(5))
	must(t, w.Destroy(gone)) // which moves the last row to the front
	copied := inner.Copy([]*core.Component{core.ComponentOf[Health](inner)})
	must(t, w.Clear())
	w.Spawn(Health(9))
	var runs []string
	copied.EachRun(func(_ int, first uint32, n int, values mem.Ptr) {
		runs = append(runs, fmt.Sprint(first, mem.Slice[Health](values, n)))
	})
	same(t, "runs", runs, "2 [2 3]", "4 [4]", "5 [5]")
}
